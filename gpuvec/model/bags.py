"""A vector for a phrase or a document: a weighted sum of its words' unit vectors, scaled to length 1."""

import itertools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpuvec.artifacts.checks import wrong_type
from gpuvec.model import bag_kernels
from gpuvec.model.bag_keys import PhraseTrie, Spellings
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens import numbered

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from gpuvec.model.model import Model

# What a thread takes at a time. A text costs about as much as 100 characters beside its own.
_RUN_CHARACTERS, _TEXT_CHARACTERS = 1 << 19, 100
_TRIES: "weakref.WeakKeyDictionary[Model, PhraseTrie]" = weakref.WeakKeyDictionary()


class Bags(NamedTuple):
    """Text i is the `rows` and `weights` in bounds[i]:bounds[i + 1]. `coverage[i]` is its share of known words."""

    rows: np.ndarray
    weights: np.ndarray
    bounds: np.ndarray
    coverage: np.ndarray


def checked(texts: Iterable[str]) -> list[str]:
    """The texts, with a missing one (None, NaN or pandas' NA) as empty."""
    if isinstance(texts, str | bytes | dict) or getattr(texts, "ndim", 1) != 1 or not isinstance(texts, Iterable):
        raise wrong_type("The texts", texts, "a list or one column of texts, even for a single text")
    return [text if isinstance(text, str) else _missing(index, text) for index, text in enumerate(texts)]


def _missing(index: int, text: object) -> str:
    if text is None or (isinstance(text, float) and math.isnan(text)) or type(text).__name__ == "NAType":
        return ""
    raise wrong_type(f"Text {index}", text, "each text as one str")


def text_vectors(model: "Model", texts: Iterable[str]) -> np.ndarray:
    """Texts x dimensions, float32. A text with no known word gets zeros."""
    texts, vectors, inverse_norms = checked(texts), model.vectors, model.inverse_norms
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
    _read(model, texts, lambda part, bags: bag_kernels.unit_sums(*bags[:3], vectors, inverse_norms, sums[part]))
    return sums


def text_coverage(model: "Model", texts: Iterable[str]) -> np.ndarray:
    texts = checked(texts)
    coverage = np.zeros(len(texts))
    _read(model, texts, lambda part, bags: np.copyto(coverage[part], bags.coverage))
    return coverage


def text_weights(model: "Model", texts: list[str]) -> "csr_array":
    """Texts x words, float32: what each word's unit vector counts in each text."""
    from scipy.sparse import csr_array, vstack

    parts = {-1: csr_array((0, len(model)), dtype=np.float32)}

    def keep(part: slice, bags: Bags) -> None:
        parts[part.start] = csr_array(
            (bags.weights, bags.rows, bags.bounds), (len(bags.coverage), len(model)), copy=True
        )

    _read(model, texts, keep)
    return vstack([parts[start] for start in sorted(parts)], "csr")


def text_terms(model: "Model", text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A text's rows, their weights, and what each adds to its vector (rows x dimensions)."""
    bag = text_weights(model, [text])
    rows, weights = bag.indices, bag.data
    terms = weights[:, None] * model.unit_vectors(rows, np.float64)
    return rows, weights, terms / (np.linalg.norm(terms.sum(axis=0)) or 1)


def _read(model: "Model", texts: list[str], take: Callable[[slice, Bags], None]) -> None:
    """Give each run of texts and its bags to `take`, in threads. Python sees a distinct spelling once, and no token."""
    lexicon = model.lexicon
    if model not in _TRIES:
        _TRIES[model] = PhraseTrie.of(lexicon)
    phrases = _TRIES[model]
    spellings = Spellings(lexicon, phrases.rowless)

    def read(run: tuple[int, int]) -> None:
        start = run[0]
        for numbers, firsts, forms in numbered(texts[slice(*run)], lexicon.normalizer.language):
            bags = Bags(*bag_kernels.bags(numbers, firsts, *spellings.read(forms), lexicon.stop, *phrases[1:]))
            take(slice(start, start := start + len(bags.coverage)), bags)

    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + _TEXT_CHARACTERS)
    starts = np.flatnonzero(np.diff(sizes // _RUN_CHARACTERS, prepend=-1)).tolist()
    runs = list(itertools.pairwise([*starts, len(texts)]))
    list(map(read, runs) if len(runs) < 2 else Runtime().map(read, runs))
