"""A vector for a phrase or a document: a weighted sum of its words' unit vectors, scaled to length 1."""

import itertools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from gpuvec.artifacts.checks import wrong_type
from gpuvec.model import bag_kernels
from gpuvec.model.bag_keys import ModelPhrases, SpellingKeys
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens import numbered
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.negation import Role, negation_roles

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from gpuvec.model.model import Model

T = TypeVar("T")

#: Stop words are half of any text and say little about it.
STOP_WEIGHT = 0.25
#: A negated word counts less, but is still the text's topic. The negation itself counts as much.
NEGATED_WEIGHT = 0.5
# What a thread takes at a time. A text costs about as much as 100 characters beside its own.
_RUN_CHARACTERS, _TEXT_CHARACTERS = 1 << 19, 100
_COUNTERS: "weakref.WeakKeyDictionary[Model, _Counter]" = weakref.WeakKeyDictionary()


class Bags(NamedTuple):
    """Text i is the entries bounds[i]:bounds[i + 1]: its distinct `rows`, their occurrences and their `weights`.

    `plain` and `negated` count the occurrences of each kind. `coverage[i]` is the text's share of known words.
    """

    rows: np.ndarray
    plain: np.ndarray
    negated: np.ndarray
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


def text_vectors(model: "Model", texts: Iterable[str], opposed: bool = False) -> np.ndarray:
    """Texts x dimensions, float32. A text with no known word gets zeros.

    With `opposed`, a negated word counts against itself. That suits a place between two poles, and loses the topic.
    """
    texts, vectors, inverse_norms = checked(texts), model.vectors, model.inverse_norms
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)

    def add_up(part: slice, bags: Bags) -> None:
        bag_kernels.unit_sums(bags.rows, bags.weights, bags.bounds, vectors, inverse_norms, sums[part])

    _read(model, texts, add_up, -NEGATED_WEIGHT if opposed else NEGATED_WEIGHT)
    return sums


def text_coverage(model: "Model", texts: Iterable[str]) -> np.ndarray:
    return np.concatenate([np.zeros(0), *_read(model, checked(texts), lambda _, bags: bags.coverage)])


def text_bags(model: "Model", texts: list[str]) -> Bags:
    """The entries of one or more texts."""
    parts = _read(model, texts, lambda _, bags: bags._replace(bounds=np.diff(bags.bounds)))
    joined = Bags(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(bounds=np.append(0, np.cumsum(joined.bounds)))


def text_weights(model: "Model", texts: list[str]) -> "csr_array":
    """Texts x words, float32: what each word's unit vector counts in each text."""
    from scipy.sparse import csr_array

    bags = text_bags(model, texts)
    return csr_array((bags.weights, bags.rows, bags.bounds), (len(texts), len(model)))


def text_terms(model: "Model", text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A text's rows, their signs (-1 if mostly negated), and what each adds to its vector (rows x dimensions)."""
    bags = text_bags(model, [text])
    terms = bags.weights[:, None] * model.unit_vectors(bags.rows, np.float64)
    return bags.rows, np.where(bags.negated > bags.plain, -1, 1), terms / (np.linalg.norm(terms.sum(axis=0)) or 1)


class _Counter:
    """Turns tokens into bags, for one model."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.phrases, self._stop = ModelPhrases(lexicon), lexicon.stop
        self._row_weights = np.where(lexicon.stop, STOP_WEIGHT, 1)
        roles = negation_roles(lexicon.normalizer.language)
        negations = [word for word, role in roles.items() if role in (Role.BEFORE, Role.AFTER) and word in lexicon.rows]
        self._row_weights[[lexicon.rows[word] for word in negations]] = NEGATED_WEIGHT

    def bags(self, keys: np.ndarray, roles: np.ndarray, firsts: np.ndarray, negated_weight: float) -> Bags:
        """`keys` and `roles` are those of each token, and are overwritten. Text i starts at token firsts[i]."""
        starts, phrase_lengths, phrase_rows = self.phrases.longest(keys, firsts)
        free = roles[starts] != Role.BEFORE  # "no good" is a negation, even where it is a phrase too.
        starts, lengths = starts[free], np.ones(len(keys), np.int32)
        keys[keys >= len(self._stop)] = -1
        keys[starts], lengths[starts], roles[starts] = phrase_rows[free], phrase_lengths[free], Role.CONTENT
        entries, bounds, coverage = bag_kernels.count_rows(firsts, keys, lengths, roles, self._stop)
        rows, plain, negated = entries.T.copy()
        weights = (np.sqrt(plain) + negated_weight * np.sqrt(negated)) * self._row_weights[rows]
        return Bags(rows, plain, negated, weights.astype(np.float32), bounds, coverage)


def _read(
    model: "Model", texts: list[str], take: Callable[[slice, Bags], T], negated_weight: float = NEGATED_WEIGHT
) -> list[T]:
    """What `take` makes of each slice of the texts and its bags, in order. It runs in threads.

    Python sees a distinct spelling once, and no token.
    """
    lexicon = model.lexicon
    if model not in _COUNTERS:
        _COUNTERS[model] = _Counter(lexicon)
    counter = _COUNTERS[model]
    spellings = SpellingKeys(lexicon, counter.phrases.rowless)

    def read(batch: tuple[int, int]) -> list[T]:
        start, taken = batch[0], []
        for numbers, firsts, forms in numbered(texts[slice(*batch)], lexicon.normalizer.language):
            keys, roles = spellings.read(forms)
            bags = counter.bags(keys[numbers], roles[numbers], firsts, negated_weight)
            taken.append(take(slice(start, start + len(bags.coverage)), bags))
            start += len(bags.coverage)
        return taken

    sizes = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + _TEXT_CHARACTERS)
    starts = np.flatnonzero(np.diff(sizes // _RUN_CHARACTERS, prepend=-1)).tolist()
    batches = list(itertools.pairwise([*starts, len(texts)]))
    return list(itertools.chain(*(map(read, batches) if len(batches) < 2 else Runtime().map(read, batches))))
