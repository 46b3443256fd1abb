"""A vector for a phrase or a document: a weighted sum of its words' unit vectors, scaled to length 1."""

import functools
import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from gpuvec.artifacts import bag_kernels
from gpuvec.artifacts.checks import wrong_type
from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens import is_word, numbered
from gpuvec.words.function_words import function_words
from gpuvec.words.negation import Role, negation_roles

if TYPE_CHECKING:
    from gpuvec.artifacts.model import Model

T = TypeVar("T")

_BATCH_CHARACTERS = 1 << 21
# Marks that end a clause. Quotes, apostrophes and slashes do not.
_CLAUSE_MARKS = frozenset(".,;:!?()[]…—–。،؛؟।")
_ROLE_BITS = 3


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
    codes = _Codes(lexicon, phrases.rowless)

    def read(batch: list[str]) -> list[T]:
        done = []
        for numbers, firsts, forms in numbered(batch, lexicon.normalizer.language):
            coded = np.fromiter(map(codes.__getitem__, forms), np.int64, len(forms))
            keys, roles = (coded >> _ROLE_BITS).astype(np.int32), (coded % (1 << _ROLE_BITS)).astype(np.uint8)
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


class _Codes(dict[str, int]):
    """Each spelling's key and role, in one number. A key is a row, the number of a phrase's rowless word, or -1."""

    def __init__(self, lexicon: Lexicon, rowless: dict[str, int]) -> None:
        language = lexicon.normalizer.language
        self._lexicon, self._rowless = lexicon, rowless
        self._function_words, self._negations = function_words(language), negation_roles(language)

    def __missing__(self, form: str) -> int:
        lower = form.lower().replace("’", "'")
        if not is_word(form):
            key, role = -1, Role.END if form[0] in _CLAUSE_MARKS else Role.MARK
        else:
            row = self._lexicon.find(form)
            key = self._rowless.get(lower, -1) if row is None else row
            role = self._negations.get(lower, Role.FUNCTION if lower in self._function_words else Role.CONTENT)
        self[form] = code = key << _ROLE_BITS | role
        return code


class PhraseTrie(NamedTuple):
    """A model's phrases, by the keys of their words. A first word's node is its key, and `opens` marks those.

    `edges` are node << 32 | key, ascending. Each leads to one of `children`, and ends one of `rows` or none (-1).
    `rowless` are the keys of the words that have no row, such as the "of" of an explicit model.
    """

    rowless: dict[str, int]
    opens: np.ndarray
    edges: np.ndarray
    children: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, lexicon: Lexicon) -> "PhraseTrie":
        rowless: dict[str, int] = {}

        @functools.cache
        def key_of(word: str) -> int:
            row = lexicon.find(word)
            return rowless.setdefault(word.lower(), len(lexicon) + len(rowless)) if row is None else row

        phrases = {row: list(map(key_of, word.split())) for row, word in enumerate(lexicon.words) if " " in word}
        opens = np.zeros(len(lexicon) + len(rowless), np.bool_)
        children: dict[int, int] = {}
        rows: dict[int, int] = {}
        for row, keys in phrases.items():
            if len(keys) > 1:
                node, opens[keys[0]] = keys[0], True
                for key in keys[1:]:
                    edge = node << 32 | key
                    node = children.setdefault(edge, len(opens) + len(children))
                rows.setdefault(edge, row)
        edges = sorted(children)
        columns = edges, [children[edge] for edge in edges], [rows.get(edge, -1) for edge in edges]
        return cls(rowless, opens, *(np.array(column, np.int64) for column in columns))


_TRIES: "weakref.WeakKeyDictionary[Model, PhraseTrie]" = weakref.WeakKeyDictionary()
