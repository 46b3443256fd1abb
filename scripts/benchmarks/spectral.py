"""Spectral vectors: the transform against PyWavelets, rank scaling, memory, and the share that cannot be spread."""

import argparse
import functools
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np
import pywt
from harness import GPUVEC, Peer, Row
from reading import content

sys.path.append(str(Path(__file__).parents[1] / "spectral"))
from reporting import markdown
from scaling import MPIEXEC, PHASES, Job, phase_table, rank_counts, time_job, unspread_share

import gpuvec
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.spectral import SpectralSettings
from gpuvec.spectral import search
from gpuvec.spectral.components import ontology_components
from gpuvec.spectral.signals import Signals, map_signals
from gpuvec.spectral.spectrum import magnitudes
from gpuvec.spectral.stage import pair_up
from gpuvec.spectral.terms import find_terms

PUBLISHED_DIMS, LARGE_DIMS = 150, 800
PUBLISHED_TEXT_BYTES, PUBLISHED_INDEX_BYTES = 48e9, 2.73e9
PEER_SIGNALS, PEER_BATCH = 4096, 64


def stems(args: argparse.Namespace, name: str = "stems") -> Path:
    """The corpus of stems: as it is, or as one document."""
    path = args.work / f"{name}.h5"
    if path.exists():
        return path
    if name == "stems":
        return gpuvec.ingest(args.text, path, normalize="stem").path
    text = args.work / "one-document.txt"
    text.write_bytes(content(args.text))
    gpuvec.ingest(text, path, normalize="stem", format="text", lines="paragraph")
    text.unlink()
    return path


def dense_magnitudes(signals: np.ndarray, wavelet: str) -> np.ndarray:
    """The peer: PyWavelets on float32 batches that fit the cache. Making the signals dense is not counted."""
    norms = []
    for approximation in np.split(signals, range(PEER_BATCH, len(signals), PEER_BATCH)):
        norm = 0
        while approximation.shape[1] > 1:
            approximation, detail = pywt.dwt(approximation, wavelet, "periodization")
            norm += np.abs(detail, out=detail).sum(axis=1)
        norms.append(norm + np.abs(approximation[:, 0]))
    return np.concatenate(norms)


def transforms(args: argparse.Namespace) -> Iterator[Row]:
    """One thread on each side. The peer skips signals that are all zero, and is timed on a sample of the others."""
    corpus, settings = gpuvec.load(stems(args)), SpectralSettings(dims=PUBLISHED_DIMS)
    runtime, rng = Runtime(ResourceSettings(threads=1)), np.random.default_rng(0)
    terms = find_terms(corpus, settings, runtime)
    _, pairing = pair_up(terms, ontology_components(terms, settings), settings)
    seconds = dict.fromkeys(["haar", "db4"], 0.0)
    sample, ours, nonzero = [], [], 0

    def score(signals: Signals) -> np.ndarray:
        nonlocal nonzero
        values = []
        for wavelet in seconds:
            magnitudes(signals._replace(starts=signals.starts[:0], stops=signals.stops[:0]), wavelet, "l1")  # Loads it.
            start = time.perf_counter()
            values.append(magnitudes(signals, wavelet, "l1"))
            seconds[wavelet] += time.perf_counter() - start
        pairs = np.argwhere(signals.stops > signals.starts)
        nonzero += len(pairs)
        for term, component in pairs[rng.random(len(pairs)) < PEER_SIGNALS / len(pairing.components) / pairing.dims]:
            sample.append(signals.dense(term, component))
            ours.append([some[term, component] for some in values])
        return values[0]

    map_signals(score, corpus, pairing, settings, runtime)
    dense = np.array(sample, np.float32)
    for wavelet, values in zip(seconds, np.transpose(ours), strict=True):
        np.testing.assert_allclose(values, dense_magnitudes(dense, wavelet), rtol=1e-4)
        peer = harness.timed(functools.partial(dense_magnitudes, dense, wavelet)) * nonzero / len(dense)
        work = f"{wavelet} magnitudes of {nonzero:,} signals of {dense.shape[1]:,} bins, one thread"
        yield Row(work, seconds[wavelet], Peer("PyWavelets (scaled)", peer))


@functools.cache
def timing(corpus: Path, ranks: int) -> Job:
    return time_job(corpus, ranks, "--dims", LARGE_DIMS, repeats=2)


def ranks(args: argparse.Namespace) -> Iterator[Row]:
    alone = Peer("one rank", timing(stems(args), 1).slowest(PHASES))
    for count in rank_counts()[1:]:
        work = f"spectral, {LARGE_DIMS} dimensions, {count} ranks: CPU time of each phase's slowest rank"
        yield Row(work, timing(stems(args), count).slowest(PHASES), alone)


def commands(args: argparse.Namespace) -> Iterator[Row]:
    def run(corpus: str, count: int) -> tuple[float, int]:
        options = "--dims", LARGE_DIMS, "--threads", 1, "--quiet", "-o", args.work / "spectral.h5"
        return harness.process(MPIEXEC, "-n", count, *GPUVEC, "spectral", stems(args, corpus), *options)

    work, (alone, peak) = f"spectral, {LARGE_DIMS} dimensions", run("stems", 1)
    yield Row(f"{work}, one rank", command=alone, peak_bytes=peak)
    for count in rank_counts()[1:]:
        seconds, peak = run("stems", count)
        yield Row(f"{work}, {count} ranks", peer=Peer("one rank", alone), command=seconds, peak_bytes=peak)
    seconds, peak = run("one-document", 1)
    yield Row(f"{work}, one rank, the text as one document", command=seconds, peak_bytes=peak)
    word = gpuvec.load(args.work / "spectral.h5").words[0]
    call = functools.partial(search, stems(args), word)
    yield harness.feature("search", call, ["search", stems(args), word, "--quiet"], floor=harness.moving(stems(args)))


def phases(args: argparse.Namespace) -> Iterator[Row]:
    """Prints tables of its own, below the timings."""
    whole, text_bytes = stems(args), len(content(args.text))
    for name, corpus in ("stems", whole), ("lemmas, which are stemmed first", harness.artefact(args, "corpus")):
        jobs = [timing(corpus, count) for count in sorted({1, rank_counts()[-1]})]
        print(f"\nCPU seconds at {LARGE_DIMS} dimensions, from a corpus of {name}.")
        print(f"{unspread_share(corpus, jobs[0], jobs[-1])}\n\n{markdown(*phase_table(jobs))}\n")
    sizes = [
        ["corpus.h5: every token as written, in order", whole.stat().st_size, text_bytes],
        ["published: file, bin and term, without stop terms", PUBLISHED_INDEX_BYTES, PUBLISHED_TEXT_BYTES],
    ]
    rows = [[name, f"{size / 1e6:,.0f}", f"{text / 1e6:,.0f}", f"{size / text:.1%}"] for name, size, text in sizes]
    print(markdown(["index", "MB", "MB of text", "share"], rows))
    yield from ()


def measure(args: argparse.Namespace) -> Iterator[Row]:
    for part in (transforms, ranks, commands):
        yield from part(args)


if __name__ == "__main__":
    harness.main(measure, phases)
