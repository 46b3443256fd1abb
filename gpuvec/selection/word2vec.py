"""word2vec's vectors for a matrix's words: trained by gensim on the corpus, or read from the user's file."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.subcorpus import picked
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.errors import InputError
from gpuvec.interchange.foreign import as_model
from gpuvec.linalg.lengths import normalize
from gpuvec.runtime.optional import require_gensim
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.select import SelectSettings
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.words import tags

DIMENSIONS = 300
# gensim silently drops whatever follows this many words of a sentence.
SENTENCE_LIMIT = 10_000
_REMEDY = "Give the corpus.h5 that was counted with --corpus, or vectors with --vectors."


def unit_vectors(
    matrix: Matrix, rows: np.ndarray, settings: SelectSettings, runtime: Runtime, workspace: Workspace
) -> np.ndarray:
    """A float32 vector of unit length for each of the matrix's `rows`; zeros where the user's file lacks the word."""
    if settings.vectors:
        vectors = _vectors_in_file(settings.vectors, matrix, rows)
    else:
        vectors = trained_vectors(matrix, settings, runtime, workspace)[rows]
    return normalize(vectors)


@dataclasses.dataclass(frozen=True)
class Sentences:
    """A corpus's sentences with only `words` left in them, as gensim reads them.

    `form_rows` gives each form's place among the words, or -1. `advance` is called with the tokens read.
    """

    text: Corpus
    words: list[str]
    form_rows: np.ndarray
    advance: Callable[[float], None] = lambda tokens: None

    def __iter__(self) -> Iterator[list[str]]:
        spellings = np.array(self.words, object)
        for _, tokens in self.text.sentence_blocks():
            token_rows = self.form_rows[tokens & FORM_MASK]
            kept = token_rows >= 0
            words = spellings[token_rows[kept]].tolist()
            starts = (np.cumsum(kept) - kept)[tokens >= SENTENCE_START].tolist()
            for start, stop in itertools.pairwise([*starts, len(words)]):
                for first in range(start, stop, SENTENCE_LIMIT):
                    yield words[first : min(first + SENTENCE_LIMIT, stop)]
            self.advance(len(tokens))


def train(model: Any, matrix: Matrix, corpus: Corpus, runtime: Runtime) -> np.ndarray:
    """Train a new gensim Word2Vec or FastText on the matrix's words in its documents, and return their vectors."""
    text = picked(corpus, matrix.origin.where, runtime)
    form_rows = matrix.lexicon.form_table_rows(corpus.table)
    found = np.bincount(form_rows + 1, text.table.form_counts, len(matrix.words) + 1)[1:].astype(np.int64)
    if len(lacking := np.flatnonzero((found == 0) & ~matrix.lexicon.phrase)):
        raise InputError(f"{corpus.name} lacks the matrix's word {matrix.words[lacking[0]]!r}. {_REMEDY}")
    counts = dict(zip(matrix.words, np.maximum(found, 1).tolist(), strict=True))
    # gensim reads in a thread of its own, and would wait for ever if that failed: a damaged file must fail here.
    for _ in text.sentence_blocks():
        pass
    model.build_vocab_from_freq(counts)
    advance = runtime.track(type(model).__name__, model.epochs * text.token_count)
    sentences = Sentences(text, matrix.words, form_rows, advance)
    with runtime.blas(1):
        model.train(sentences, total_words=sum(counts.values()), epochs=model.epochs)
    return model.wv[matrix.words]


def counted_corpus(matrix: Matrix, given: Path | None) -> Corpus:
    """The corpus at `given`, or else the one that `matrix` was counted from."""
    if given:
        return Corpus(given)
    counted = matrix.origin.corpus
    if isinstance(counted, Corpus):
        return counted
    if counted is None or not counted.is_file():
        raise InputError(f"word2vec needs the corpus of {matrix.path}, which is no longer at {counted}. {_REMEDY}")
    corpus = Corpus(counted)
    if corpus.token_count != matrix.origin.tokens:
        raise InputError(f"{counted} has changed since {matrix.path} was counted from it. {_REMEDY}")
    return corpus


def trained_vectors(matrix: Matrix, settings: SelectSettings, runtime: Runtime, workspace: Workspace) -> np.ndarray:
    """CBOW vectors for every row of the matrix, under gensim's defaults but for their size."""
    corpus = counted_corpus(matrix, settings.corpus)

    def vectors() -> np.ndarray:
        require_gensim("Training word2vec", "Or give vectors of your own with --vectors.")
        from gensim.models import Word2Vec

        # gensim's workers race for the weights, so only one of them repeats a seed's result.
        model = Word2Vec(vector_size=DIMENSIONS, min_count=0, epochs=settings.epochs, seed=settings.seed, workers=1)
        return train(model, matrix, corpus, runtime)

    def key() -> object:
        return [matrix.fingerprint, fingerprint(corpus.path), settings.epochs, settings.seed]

    return workspace.arrays("word2vec.npz", key, lambda: [vectors()])[0]


def _vectors_in_file(path: Path, matrix: Matrix, rows: np.ndarray) -> np.ndarray:
    given, lexicon = as_model(path), matrix.lexicon
    index = {word: row for row, word in enumerate(given.words)}
    # A word that the file lacks, such as a stem, takes the vector of its commonest form that the file has.
    forms = zip(lexicon.form_rows[::-1].tolist(), lexicon.forms.tolist()[::-1], strict=True)
    by_form = {row: index[form] for row, form in forms if form in index}
    words = [lexicon.words[row] for row in rows]
    untagged = [tags.split(word)[0] for word in words] if lexicon.tagged else words
    spellings = zip(words, untagged, rows.tolist(), strict=True)
    found = np.array([index.get(word, index.get(bare, by_form.get(row, -1))) for word, bare, row in spellings])
    vectors = np.zeros((len(rows), len(given.dimensions)), np.float32)
    vectors[found >= 0] = given.vectors[found[found >= 0]]
    known = np.count_nonzero(found >= 0)
    if 2 * known < len(rows):
        raise InputError(
            f"{path} has vectors for only {known:,} of the {len(rows):,} words needed. Give vectors for this "
            "corpus's language, or drop --vectors to train them."
        )
    return vectors
