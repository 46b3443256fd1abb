"""A vector for a phrase or a document: the sum of its words' unit vectors, scaled to length 1."""

import functools
import math
from array import array
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpuvec.errors import InputError

if TYPE_CHECKING:
    from gpuvec.artifacts.model import Model

_UNKNOWN, _PUNCTUATION = -1, -2


class Bags(NamedTuple):
    """Text i's known words are `rows[bounds[i] : bounds[i + 1]]`, and `coverage[i]` is their share of its words."""

    rows: np.ndarray
    bounds: np.ndarray
    coverage: np.ndarray


def checked(texts: Iterable[str]) -> Iterator[str]:
    """The texts, with a missing one (None or NaN) as empty."""
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Give a list or one column of texts, even for a single text.")
    for index, text in enumerate(texts):
        if text is None or (isinstance(text, float) and math.isnan(text)):
            text = ""
        if not isinstance(text, str):
            raise InputError(f"Text {index} is of type {type(text).__name__}. Give each text as one str.")
        yield text


def bags_of_words(model: "Model", texts: Iterable[str]) -> Bags:
    from gpuvec.tokens import tokenize

    @functools.cache
    def row_of(form: str) -> int:
        if not any(map(str.isalnum, form)):
            return _PUNCTUATION
        row = model.lexicon.find(form)
        return _UNKNOWN if row is None else row

    found, ends = array("i"), [0]
    for forms in tokenize(checked(texts), model.lexicon.normalizer.language):
        found.extend(map(row_of, forms))
        ends.append(len(found))
    rows = np.array(found, np.int32)
    bounds, words = (np.searchsorted(np.flatnonzero(rows >= least), ends) for least in (0, _UNKNOWN))
    return Bags(rows[rows >= 0], bounds, np.diff(bounds) / np.maximum(np.diff(words), 1))


def text_vectors(model: "Model", bags: Bags) -> np.ndarray:
    """Texts x dimensions, float32. A text with no known word gets zeros."""
    from scipy.sparse import csr_array

    shape = len(bags.coverage), len(model)
    counts = csr_array((np.ones(len(bags.rows)), bags.rows, bags.bounds), shape, copy=True)
    counts.sum_duplicates()  # In float64, which keeps counting where float32 would stop.
    counts.data = (counts.data * model.inverse_norms[counts.indices]).astype(np.float32)
    vectors = counts @ model.vectors
    norms = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return np.divide(vectors, norms, out=vectors, where=norms > 0)


class Texts(NamedTuple):
    vectors: np.ndarray
    coverage: np.ndarray


def read_texts(model: "Model", texts: Iterable[str]) -> Texts:
    bags = bags_of_words(model, texts)
    return Texts(text_vectors(model, bags), bags.coverage)
