"""Queries, evaluation and export against gensim, on the same vectors."""

import argparse
import contextlib
import dataclasses
import functools
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import harness
import numpy as np
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess
from harness import Peer, Row, feature, timed
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import gpuvec
from gpuvec.artifacts.corpus import as_text
from gpuvec.evaluation.scores import RESAMPLES
from gpuvec.model.model import Model
from gpuvec.tokens.layout import FORM_MASK

_BATCH = 1000
# gensim answers one question in this many, and writes or reads as text one word in this many.
_SHARE = 8
_DOCUMENTS, _SENTENCE_TOKENS, _DOCUMENT_TOKENS = 10_000, 25, 250


@dataclasses.dataclass(frozen=True)
class Subject:
    """One model, as both sides hold it. `start` is what a gensim program takes to import and to load it."""

    path: Path
    model: Model
    keyed: KeyedVectors
    start: float
    folder: Path

    def peer(self, name: str, work: Callable[[], object], scale: float = 1) -> Peer:
        return Peer(name if scale == 1 else f"{name} (scaled)", scale * timed(work), self.start)


def measure(args: argparse.Namespace) -> Iterable[Row]:
    path, corpus = harness.artefact(args, "model"), harness.artefact(args, "corpus")
    model = gpuvec.load(path)
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder, keyed = Path(name).resolve(), model.to_gensim()
        keyed.save(native := str(folder / "native.kv"))
        start = harness.importing("gensim") + timed(lambda: KeyedVectors.load(native))
        subject = Subject(path, model, keyed, start, folder)
        for part in (_queries, _evaluation, _files, _views):
            yield from part(subject)
        yield from _texts(subject, corpus)
        yield from _opening(model, folder)


def _queries(subject: Subject) -> Iterable[Row]:
    path, model, keyed = subject.path, subject.model, subject.keyed
    words = keyed.index_to_key[:: max(1, len(model) // _BATCH)][:_BATCH]
    a, b, c = words[1:4]
    one_pass = model.vectors.nbytes / harness.bandwidth()
    peer = subject.peer("most_similar", lambda: keyed.most_similar(a))
    yield feature("similar", lambda: model.similar(a), ["similar", path, a], peer=peer, floor=one_pass)
    yield Row(
        f"similar_batch, {len(words):,} words",
        timed(lambda: model.similar_batch(words)),
        subject.peer("most_similar loop", lambda: [keyed.most_similar(word) for word in words]),
        2 * len(words) * model.vectors.size / harness.flops(),
    )
    peer = subject.peer("most_similar", lambda: keyed.most_similar([b, c], [a]))
    yield feature("analogy", lambda: model.analogy(a, b, c), ["analogy", path, a, b, c], peer=peer, floor=one_pass)
    yield feature("explain", lambda: model.explain(a, b), ["explain", path, a, b])
    yield feature("scale", lambda: model.scale([a], [b]).ends(), ["scale", path, f"--low={a}", f"--high={b}"])
    yield feature("dimension", lambda: model.top_words(model.dimensions[0]), ["dimension", path, model.dimensions[0]])
    yield feature("compare", lambda: gpuvec.compare(model, model).most_different(), ["compare", path, path])


def _evaluation(subject: Subject) -> Iterable[Row]:
    path, model, keyed = subject.path, subject.model, subject.keyed
    simlex = datapath("simlex999.txt")
    peer = subject.peer("evaluate_word_pairs", lambda: keyed.evaluate_word_pairs(simlex))
    yield Row("evaluate, SimLex-999", timed(lambda: gpuvec.evaluate(model, simlex, resamples=0)), peer)

    def with_interval() -> object:
        pairs = [pair for pair in gpuvec.read_set(simlex).items if pair[0] in keyed and pair[1] in keyed]
        columns = [keyed.similarity(a, b) for a, b, _ in pairs], [score for _, _, score in pairs]
        return stats.bootstrap(columns, _spearman, paired=True, n_resamples=RESAMPLES, method="percentile")

    peer = subject.peer("gensim and SciPy's bootstrap", with_interval)
    yield feature(
        "the same, with its interval", lambda: gpuvec.evaluate(model, simlex), ["evaluate", path, simlex], peer=peer
    )
    # gensim does not lemmatise, so both sides get the questions whose words are in the vocabulary as they stand.
    lowered = (" ".join(question).lower() for question in gpuvec.read_set("analogies").items)
    questions = [question for question in lowered if all(word in keyed for word in question.split())]
    if share := questions[::_SHARE]:
        ours, theirs = subject.folder / "all.txt", subject.folder / "share.txt"
        for file, lines in (ours, questions), (theirs, share):
            file.write_text("\n".join([": all", *lines, ""]), encoding="utf-8")
        peer = subject.peer(
            "evaluate_word_analogies", lambda: keyed.evaluate_word_analogies(str(theirs)), len(questions) / len(share)
        )
        work = f"evaluate, {len(questions):,} analogies"
        yield feature(work, lambda: gpuvec.evaluate(model, ours), ["evaluate", path, ours], peer=peer)


def _spearman(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
    return stats.pearsonr(stats.rankdata(first, axis=axis), stats.rankdata(second, axis=axis), axis=axis).statistic


def _files(subject: Subject) -> Iterable[Row]:
    model, keyed = subject.model, subject.keyed
    part = KeyedVectors(keyed.vector_size)
    part.add_vectors(keyed.index_to_key[::_SHARE], model.vectors[::_SHARE])
    part.expandos["count"] = model.lexicon.counts[::_SHARE]
    for kind, suffix, vectors in ("text", ".txt", part), ("binary", ".bin", keyed):
        ours, theirs = subject.folder / f"ours{suffix}", subject.folder / f"theirs{suffix}"
        scale, binary = len(model) / len(vectors), kind == "binary"
        gpuvec.export(model, ours)
        floor = model.vectors.nbytes / harness.bandwidth() + harness.moving(ours)
        peer = subject.peer("save_word2vec_format", functools.partial(_save, vectors, theirs, binary), scale)
        call = functools.partial(gpuvec.export, model, ours)
        yield feature(f"export, word2vec {kind}", call, ["export", subject.path], ours, peer, floor)
        if kind == "binary":
            named = subject.folder / "named.h5"
            yield feature("name, word2vec binary", functools.partial(gpuvec.name, ours, named), ["name", ours], named)
        load = functools.partial(KeyedVectors.load_word2vec_format, theirs, binary=binary)
        seconds = timed(functools.partial(gpuvec.as_model, ours))
        yield Row(f"as_model, word2vec {kind}", seconds, subject.peer("load_word2vec_format", load, scale), floor)


def _save(vectors: KeyedVectors, path: Path, binary: bool) -> None:
    path.unlink(missing_ok=True)
    vectors.save_word2vec_format(str(path), binary=binary)


def _views(subject: Subject) -> Iterable[Row]:
    path, model, words = subject.path, subject.model, subject.model.words[:8]
    page, picture = subject.folder / "page.html", subject.folder / "plot.png"
    yield feature(
        "report", lambda: gpuvec.write_report(model, page, scores=gpuvec.evaluate(model)), ["report", path], page
    )
    yield feature("plot", lambda: gpuvec.plot_heatmap(model, words).savefig(picture), ["plot", path, *words], picture)


def _texts(subject: Subject, corpus: Path) -> Iterable[Row]:
    model, keyed, (a, b) = subject.model, subject.keyed, subject.model.words[:2]
    source = gpuvec.load(corpus)
    tokens = source.tokens(0, _DOCUMENTS * _DOCUMENT_TOKENS) & FORM_MASK
    forms = np.array(source.table.forms.tolist(), object)[tokens].tolist()
    counter, units = CountVectorizer(vocabulary=model.words, dtype=np.float32), keyed.get_normed_vectors()
    transform = gpuvec.TextVectorizer(model).fit([]).transform

    def mean_vectors(texts: list[str]) -> object:
        return [keyed.get_mean_vector(simple_preprocess(text) or [a]) for text in texts]

    def counted(texts: list[str]) -> object:
        return normalize(counter.transform(texts) @ units, copy=False)

    for length in (_SENTENCE_TOKENS, _DOCUMENT_TOKENS):
        texts = [as_text(forms[start : start + length]) for start in range(0, len(forms), length)[:_DOCUMENTS]]
        share = texts[::_SHARE]
        peers = (
            subject.peer("get_mean_vector loop", functools.partial(mean_vectors, share), len(texts) / len(share)),
            subject.peer("CountVectorizer and a sparse product", functools.partial(counted, texts)),
        )
        seconds = timed(functools.partial(transform, texts))
        yield Row(f"transform, {len(texts):,} texts of {length} tokens", seconds, min(peers, key=lambda p: p.seconds))
    call = functools.partial(gpuvec.evidence, corpus, a, b)
    yield feature("evidence", call, ["evidence", corpus, a, b], floor=harness.moving(corpus))


def _opening(model: Model, folder: Path) -> Iterable[Row]:
    if program := shutil.which("chromium"):
        sys.path.append(str(Path(__file__).parents[2]))
        from tests.report.browser import Chromium

        def search() -> None:
            browser.open(folder / "page.html")
            browser.press(model.words[0], "Enter")

        with contextlib.closing(Chromium(program, folder / "profile")) as browser:
            size = (folder / "page.html").stat().st_size / 2**20
            yield Row(f"open the {size:.0f} MiB report in Chromium and search a word", timed(search))


if __name__ == "__main__":
    harness.main(measure)
