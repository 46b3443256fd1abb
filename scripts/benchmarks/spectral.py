"""Spectral vectors: the transform against PyWavelets, rank scaling, memory, the index's size and a cost model."""

import argparse
import dataclasses
import functools
import itertools
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np
import pywt
import smart_open
from harness import GPUVEC, Peer, Row

sys.path.append(str(Path(__file__).parents[1] / "spectral"))
from reporting import markdown
from scaling import MPIEXEC, Timing, rank_counts, time_job

import gpuvec
from gpuvec.artifacts.corpus import FORM_MASK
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
PUBLISHED_TEXT_BYTES, PUBLISHED_INDEX_BYTES, PUBLISHED_RANKS = 48e9, 2.73e9, 112
# What no run on one machine can measure: each rank's share of its node's network link, in bytes a second.
ASSUMED_LINK = 1e9 / 8
PEER_SIGNALS, PEER_BATCH = 4096, 64


def stems(args: argparse.Namespace, name: str = "stems") -> Path:
    """The corpus of stems: as it is; as one document; or the first quarter of its documents."""
    path = args.work / f"{name}.h5"
    if path.exists():
        return path
    if name == "stems":
        return gpuvec.ingest(args.text, path, normalize="stem").stored.path
    corpus = gpuvec.load(stems(args))
    if name == "quarter":
        words = np.array(corpus.table.forms.tolist(), object)
        bounds = corpus.document_bounds[: corpus.document_count // 4 + 2]
        forms = corpus.tokens(0, int(bounds[-1])) & FORM_MASK
        documents = (words[forms[start:stop]].tolist() for start, stop in itertools.pairwise(bounds))
        return gpuvec.ingest(documents, path, normalize="stem").stored.path
    text = args.work / "one-document.txt"
    with text.open("w", encoding="utf-8") as file:
        for piece in text_pieces(args):
            file.write(piece.decode("utf-8", "replace"))
    gpuvec.ingest(text, path, normalize="stem", format="text", lines="paragraph")
    text.unlink()
    return path


def text_pieces(args: argparse.Namespace) -> Iterator[bytes]:
    for path in sorted(args.text.rglob("*")) if args.text.is_dir() else [args.text]:
        if path.is_file():
            with smart_open.open(str(path), "rb") as file:
                yield from iter(lambda: file.read(1 << 24) + file.readline(), b"")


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
def timing(corpus: Path, ranks: int) -> Timing:
    return time_job(corpus, ranks, repeats=2, dims=LARGE_DIMS)


def ranks(args: argparse.Namespace) -> Iterator[Row]:
    alone = timing(stems(args), 1)
    for count in rank_counts()[1:]:
        many, work = timing(stems(args), count), f"spectral, {LARGE_DIMS} dimensions, {count} ranks"
        yield Row(f"{work}: concordance and spectra", many.spread, Peer("one rank", alone.spread))
        yield Row(
            f"{work}: with rank 0's vocabulary and PPMI",
            many.stage,
            Peer("one rank", alone.stage),
            peak_bytes=many.peak_bytes,
        )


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


@dataclasses.dataclass(frozen=True)
class CostModel:
    """seconds = fixed + per_form · forms + tokens / P · (per_token + signal_bytes · (P − 1) / P / link).

    Rank 0 alone sorts through the distinct forms, and takes the PPMI of a fixed number of rows. Each token gives
    `signal_bytes` of partial signals, of which (P − 1) / P cross to another rank at `link` bytes a second.
    """

    fixed: float
    per_form: float
    per_token: float
    signal_bytes: float

    @classmethod
    def fit(cls, path: Path) -> "CostModel":
        """From runs on one rank alone."""
        corpus, totals, alone = gpuvec.load(path), {}, timing(path, 1)
        gpuvec.build(path, method="spectral", dims=LARGE_DIMS, progress=lambda label, _, n: totals.update({label: n}))
        per_token = np.array([alone.spread, totals["Spectra"]]) / corpus.token_count
        return cls(alone.stage - alone.preparing - alone.spread, alone.preparing / len(corpus.table.forms), *per_token)

    def seconds(self, tokens: float, forms: float, count: int, link: float) -> float:
        spread = tokens / count * (self.per_token + self.signal_bytes * (count - 1) / count / link)
        return self.fixed + self.per_form * forms + spread


def cost(args: argparse.Namespace) -> Iterator[Row]:
    """Prints tables of its own, below the timings."""
    whole, quarter = stems(args), stems(args, "quarter")
    model, tokens = CostModel.fit(whole), {path: gpuvec.load(path).token_count for path in (whole, quarter)}
    forms = {path: len(gpuvec.load(path).table.forms) for path in tokens}
    rows = []
    for path, count in [(quarter, 1), *((whole, count) for count in rank_counts()[1:])]:
        # Ranks on one machine copy a message twice, and share the memory's bandwidth.
        predicted = model.seconds(tokens[path], forms[path], count, harness.bandwidth() / 4 / count)
        measured = timing(path, count)
        error = f"{predicted / measured.stage - 1:+.0%}"
        rows.append([f"{tokens[path]:,}", count, predicted, measured.stage, error])
    text_bytes = sum(map(len, text_pieces(args)))
    large = tokens[whole] * PUBLISHED_TEXT_BYTES / text_bytes
    growth = np.log(forms[whole] / forms[quarter]) / np.log(tokens[whole] / tokens[quarter])  # Heaps' law.
    large_forms = forms[whole] * (large / tokens[whole]) ** growth
    predicted = model.seconds(large, large_forms, PUBLISHED_RANKS, ASSUMED_LINK)
    rows.append([f"{large:,.0f} (48 GB)", PUBLISHED_RANKS, predicted, "", ""])
    print(f"\nCost model at {LARGE_DIMS} dimensions, fitted on one rank: on rank 0, ", end="")
    print(f"{model.fixed:.2f} s and {model.per_form * 1e9:.0f} ns a distinct form; spread over the ranks, ", end="")
    print(f"{model.per_token * 1e9:.0f} ns and {model.signal_bytes:.1f} bytes of partial signals a token.\n")
    print(markdown(["tokens", "ranks", "predicted, s", "measured, s", "error"], rows))
    print(
        f"\nThe last row is a prediction. It assumes {ASSUMED_LINK * 8 / 1e9:.0f} Gbit/s a rank, and that a rank's "
        f"{model.signal_bytes * large / PUBLISHED_RANKS / 2**30:.1f} GiB of partial signals fit in half its memory. "
        f"Distinct forms grow to {large_forms:,.0f} by Heaps' law. It leaves out reading the file over a network, and "
        "the margins, which grow with the ranks.\n"
    )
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
    harness.main(measure, cost)
