"""Queries, evaluation and export against gensim, on the same vectors."""

import argparse
import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import harness
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from harness import GPUVEC, Row, process, timed

import gpuvec
from gpuvec.artifacts.model import Model
from gpuvec.evaluation import Questions

_GENSIM_QUERY = (
    "import sys;from gensim.models import KeyedVectors as K;print(K.load(sys.argv[1]).most_similar(sys.argv[2]))"
)
_BATCH = 1000
# gensim answers one question in this many, and writes or reads as text one word in this many.
_SHARE = 8


def measure(args: argparse.Namespace) -> Iterable[Row]:
    path = harness.artefact(args, "model")
    model = gpuvec.load(path)
    keyed = model.to_gensim()
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        yield from _queries(path, model, keyed, Path(folder))
        yield from _evaluation(model, keyed, Path(folder))
        yield from _files(model, keyed, Path(folder))
        yield from _report(model, Path(folder).resolve())


def _queries(path: Path, model: Model, keyed: KeyedVectors, folder: Path) -> Iterable[Row]:
    words = model.words[:: max(1, len(model) // _BATCH)][:_BATCH]
    keyed.save(str(folder / "native.kv"))
    seconds, peak = process(*GPUVEC, "similar", path, words[1], repeats=3)
    peer, _ = process(sys.executable, "-c", _GENSIM_QUERY, folder / "native.kv", words[1], repeats=3)
    yield Row("`gpuvec similar`, cold", seconds, "gensim load + most_similar", peer, peak)
    yield Row(
        f"{len(words):,} nearest-word queries",
        timed(lambda: model.similar_batch(words)),
        "most_similar loop",
        timed(lambda: [keyed.most_similar(word) for word in words], repeats=1),
        floor=2 * len(words) * model.vectors.size / harness.flops(),
    )


def _evaluation(model: Model, keyed: KeyedVectors, folder: Path) -> Iterable[Row]:
    simlex = datapath("simlex999.txt")
    peer = timed(lambda: keyed.evaluate_word_pairs(simlex), 7)
    ours = timed(lambda: gpuvec.evaluate(model, simlex, resamples=0), 7)
    yield Row("SimLex-999", ours, "evaluate_word_pairs", peer)
    ours = timed(lambda: gpuvec.evaluate(model, simlex), 7)
    yield Row("SimLex-999 with 1,000 bootstrap resamples", ours, "evaluate_word_pairs, no interval", peer)
    # gensim does not lemmatise, so both sides get the questions whose words are in the vocabulary as they stand.
    lowered = (tuple(map(str.lower, question)) for question in gpuvec.read_set("analogies").items)
    questions = [question for question in lowered if all(word in keyed for word in question)]
    if share := questions[::_SHARE]:
        (folder / "share.txt").write_text(": all\n" + "".join(" ".join(q) + "\n" for q in share), encoding="utf-8")
        peer = timed(lambda: keyed.evaluate_word_analogies(str(folder / "share.txt")), repeats=1, warm_up=False)
        yield Row(
            f"{len(questions):,} analogies, 3CosAdd and 3CosMul",
            timed(lambda: gpuvec.evaluate(model, Questions("analogies", questions))),
            f"evaluate_word_analogies, 3CosAdd (scaled from 1 in {_SHARE})",
            peer * len(questions) / len(share),
        )


def _files(model: Model, keyed: KeyedVectors, folder: Path) -> Iterable[Row]:
    def fresh(name: str) -> Path:
        """Both sides write a new file. Replacing one would make gpuvec, alone, wait for the disk."""
        with contextlib.suppress(FileNotFoundError):
            (folder / name).unlink()
        return folder / name

    part = KeyedVectors(keyed.vector_size)
    part.add_vectors(model.words[::_SHARE], model.vectors[::_SHARE])
    part.expandos["count"] = model.lexicon.counts[::_SHARE]
    scale, scaled = len(model) / len(part), f" (scaled from 1 word in {_SHARE})"
    yield Row(
        "export, word2vec text",
        timed(lambda: gpuvec.export(model, fresh("ours.txt"))),
        "save_word2vec_format" + scaled,
        scale * timed(lambda: part.save_word2vec_format(str(fresh("theirs.txt"))), repeats=1, warm_up=False),
    )
    yield Row(
        "export, word2vec binary",
        timed(lambda: gpuvec.export(model, fresh("ours.bin")), 7),
        "save_word2vec_format",
        timed(lambda: keyed.save_word2vec_format(str(fresh("theirs.bin")), binary=True), 7),
        floor=timed(lambda: model.vectors.tofile(fresh("bare")), 7),
    )
    yield Row(
        "read word2vec text",
        timed(lambda: gpuvec.as_model(folder / "ours.txt"), repeats=1),
        "load_word2vec_format" + scaled,
        scale * timed(lambda: KeyedVectors.load_word2vec_format(folder / "theirs.txt"), repeats=1),
    )
    yield Row(
        "read word2vec binary",
        timed(lambda: gpuvec.as_model(folder / "ours.bin")),
        "load_word2vec_format",
        timed(lambda: KeyedVectors.load_word2vec_format(folder / "ours.bin", binary=True)),
    )


def _report(model: Model, folder: Path) -> Iterable[Row]:
    if program := shutil.which("chromium"):
        sys.path.append(str(Path(__file__).parents[2]))
        from tests.report.browser import Browser

        def search() -> None:
            browser.open(folder / "page.html")
            browser.press(model.words[0], "Enter")

        gpuvec.write_report(model, folder / "page.html")
        with contextlib.closing(Browser(program, folder / "profile")) as browser:
            size = (folder / "page.html").stat().st_size / 2**20
            yield Row(f"open the {size:.0f} MiB report in Chromium and search a word", timed(search, warm_up=False))


if __name__ == "__main__":
    harness.main(measure)
