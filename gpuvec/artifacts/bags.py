"""A vector for a phrase or a document: a weighted sum of its words' unit vectors, scaled to length 1."""

import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from gpuvec.artifacts import bag_kernels
from gpuvec.artifacts.bag_keys import PhraseTrie, Spellings
from gpuvec.artifacts.checks import wrong_type
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens import numbered

if TYPE_CHECKING:
    from gpuvec.artifacts.model import Model

T = TypeVar("T")

_BATCH_CHARACTERS = 1 << 21
_TRIES: "weakref.WeakKeyDictionary[Model, PhraseTrie]" = weakref.WeakKeyDictionary()


class Bags(NamedTuple):
    """Text i is the `rows` and `weights` in bounds[i]:bounds[i + 1]. `coverage[i]` is its share of known words."""

    rows: np.ndarray
    weights: np.ndarray
    bounds: np.ndarray
    coverage: np.ndarray


def checked(texts: Iterable[str]) -> Iterator[str]:
    """The texts, with a missing one (None, NaN or pandas' NA) as empty."""
    if isinstance(texts, str | bytes | dict) or getattr(texts, "ndim", 1) != 1 or not isinstance(texts, Iterable):
        raise wrong_type("The texts", texts, "a list or one column of texts, even for a single text")
    for index, text in enumerate(texts):
        if isinstance(text, str):
            yield text
        elif text is None or (isinstance(text, float) and math.isnan(text)) or type(text).__name__ == "NAType":
            yield ""
        else:
            raise InputError(f"Text {index} is of type {type(text).__name__}. Give each text as one str.")


def text_vectors(model: "Model", texts: Iterable[str]) -> np.ndarray:
    """Texts x dimensions, float32. A text with no known word gets zeros."""
    vectors, inverse_norms = model.vectors, model.inverse_norms
    parts = _of_batches(model, texts, lambda bags: bag_kernels.unit_sums(*bags[:3], vectors, inverse_norms))
    return np.concatenate([np.zeros((0, vectors.shape[1]), np.float32), *parts])


def text_coverage(model: "Model", texts: Iterable[str]) -> np.ndarray:
    return np.concatenate([np.zeros(0), *_of_batches(model, texts, lambda bags: bags.coverage)])


def text_terms(model: "Model", text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A text's rows, their weights, and what each adds to its vector (rows x dimensions)."""
    (bags,) = _of_batches(model, [text], lambda bags: bags)
    terms = bags.weights[:, None] * model.unit_vectors(bags.rows, np.float64)
    return bags.rows, bags.weights, terms / (np.linalg.norm(terms.sum(axis=0)) or 1)


def _of_batches(model: "Model", texts: Iterable[str], finish: Callable[[Bags], T]) -> Iterator[T]:
    """`finish` of each batch's bags, in order. Python sees each distinct spelling, and only kernels each token."""
    lexicon = model.lexicon
    if model not in _TRIES:
        _TRIES[model] = PhraseTrie.of(lexicon)
    phrases = _TRIES[model]
    spellings = Spellings(lexicon, phrases.rowless)

    def read(batch: list[str]) -> list[T]:
        done = []
        for numbers, firsts, forms in numbered(batch, lexicon.normalizer.language):
            keys, roles = spellings.read(forms)
            done.append(finish(Bags(*bag_kernels.bags(numbers, firsts, keys, roles, lexicon.stop, *phrases[1:]))))
        return done

    batches = _batches(checked(texts))
    first = list(itertools.islice(batches, 2))
    mapped = map(read, first) if len(first) < 2 else Runtime().map(read, itertools.chain(first, batches))
    return itertools.chain.from_iterable(mapped)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 100
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
