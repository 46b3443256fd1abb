"""From text to a model on the CPU: ingest, count and the anchored build, beside gensim and hyperhyper."""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import harness
import peers
from harness import GPUVEC, Row, process, timed

import gpuvec
from gpuvec.compute.runtime import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.text.files import open_text
from gpuvec.text.source import Source

# gensim's time grows in step with the text, so on a large corpus it gets one line or sentence in every few.
PEER_WORDS = 4_000_000


def measure(args: argparse.Namespace) -> Iterable[Row]:
    corpus = gpuvec.load(harness.artefact(args, "corpus"))
    step = max(1, round(corpus.table.word_counts().sum() / PEER_WORDS))
    scaled = f" (1 in {step}, scaled)" if step > 1 else ""
    gpuvec.build([["compile", "every", "kernel"]] * 9)
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder = Path(name)
        flat = {"weighting": "flat", "device": "cpu"}
        seconds = _gensim_tokens(args.text, step)
        yield from _stage("text to ids", "ingest", args.text, folder, {}, f"gensim{scaled}", seconds)
        seconds = _hyperhyper(corpus, folder)
        yield from _stage("counts, window 10", "count", corpus.stored.path, folder, flat, "hyperhyper", seconds)
        seconds = _skip_gram(corpus, folder, step)
        yield from _stage(
            "text to anchored model", "build", args.text, folder, {"device": "cpu"}, f"skip-gram{scaled}", seconds
        )
        command = "build", corpus.stored.path, "-o", folder / "out.h5", "--method", "explicit", "--device", "cpu", "-q"
        seconds, peak = process(*GPUVEC, *command)
        yield Row("corpus to explicit model, CLI", seconds, peak_bytes=peak)


def starting(_: argparse.Namespace) -> Iterable[Row]:
    libraries, _ = process(sys.executable, "-c", "import numpy, h5py", repeats=5)
    for work, command in [("import gpuvec", ["-c", "import gpuvec"]), ("gpuvec --help", [*GPUVEC[1:], "--help"])]:
        yield Row(work, process(sys.executable, *command, repeats=5)[0], "import numpy, h5py", libraries)
    with tempfile.TemporaryDirectory() as cache:
        for run in ("first run, compiling", "second run"):
            seconds, peak = process("env", f"NUMBA_CACHE_DIR={cache}", *GPUVEC, "demo", "--quiet")
            yield Row(f"gpuvec demo, {run}", seconds, peak_bytes=peak)


def _stage(
    work: str, stage: str, source: Path, folder: Path, options: dict, peer: str, peer_seconds: float
) -> Iterable[Row]:
    """One stage as a whole process, as a call in a warm process, and as that call on one thread."""

    def call(**more: int) -> None:
        getattr(gpuvec, stage)(source, output, **options, **more)
        output.unlink()

    output = folder / "out.h5"
    flags = [f"--{name}={value}" for name, value in options.items()]
    seconds, peak = process(*GPUVEC, stage, source, "-o", output, "--quiet", *flags)
    output.unlink()
    yield Row(f"{work}, CLI", seconds, peer, peer_seconds, peak)
    seconds = timed(call, 3, warm_up=False)
    yield Row(f"{work}, Python", seconds, peer, peer_seconds)
    yield Row(f"{work}, {Runtime().threads} threads", seconds, "1 thread", timed(lambda: call(threads=1), 1, False))


def _gensim_tokens(text: Path, step: int) -> float:
    """simple_preprocess and Dictionary, on lines already in memory. It neither lemmatises nor writes anything."""
    from gensim.corpora import Dictionary
    from gensim.utils import simple_preprocess

    lines = []
    for file in Source(text, IngestSettings()).files:
        with open_text(file, "utf-8") as stream:
            lines += itertools.islice(stream, 0, None, step)
    return step * timed(lambda: Dictionary(map(simple_preprocess, lines)), 1, warm_up=False)


def _hyperhyper(corpus: gpuvec.Corpus, folder: Path) -> float:
    """Its count of pairs alone, from ids on disk. Ours also gives PPMI and writes both matrices.

    It gets the whole corpus, because on a part it would not start its worker processes.
    """
    import hyperhyper

    prepared = hyperhyper.Corpus.from_sents(list(corpus), preproc_func=list, keep_n=45_000)
    bunch = hyperhyper.Bunch(folder / "bunch", prepared)
    options = {"window": 10, "dynamic_window": None, "subsample": None, "delete_oov": False}
    return timed(lambda: hyperhyper.count_pairs(bunch.corpus, **options), 1, warm_up=False)


def _skip_gram(corpus: gpuvec.Corpus, folder: Path, step: int) -> float:
    """Training alone, on all cores. One epoch stands for each of the five."""
    from gensim.models import Word2Vec

    text = folder / "sentences.txt"
    peers.write_sentences(itertools.islice(corpus, 0, None, step), text)
    model = Word2Vec(workers=Runtime().threads, max_final_vocab=45_000, min_count=1, **peers.SKIP_GRAM)
    model.build_vocab(corpus_file=str(text))
    epoch = timed(lambda: model.train(corpus_file=str(text), total_words=model.corpus_total_words, epochs=1), 1, False)
    return step * peers.SKIP_GRAM["epochs"] * epoch


if __name__ == "__main__":
    harness.main(measure, starting)
