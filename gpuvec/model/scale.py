"""A line between two poles, such as man, he and woman, she, and where words and texts lie on it."""

import functools
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gpuvec.artifacts import tables
from gpuvec.artifacts.checks import listed, whole_number, word_list
from gpuvec.artifacts.frozen import FrozenList, read_only
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model.association import PERMUTATIONS, Association, tails
from gpuvec.model.query import Query, resolve
from gpuvec.model.ranking import TOP, Ranking, largest_ranking, rankings

if TYPE_CHECKING:
    from gpuvec.model.model import Model

#: A list, words with commas between them, or a file of words.
Words: TypeAlias = str | PathLike | Iterable[str]

_SHOWN = 5
_USUAL_WORDS = 200
_SUFFIXES = ".txt", ".csv", ".tsv"


class Scale(Result):
    """The direction from the mean of the low pole's unit vectors to that of the high pole's.

    A word's position is the cosine with it, and is positive if it is nearer, on average, to the high pole's words.
    What all texts have in common leans to one pole, so a text's position leaves that out: an average text lies at 0.
    """

    def __init__(self, model: "Model", low: Words, high: Words) -> None:
        self.model = model
        self._low, self._high = self._pole(low, "low"), self._pole(high, "high")
        self.low, self.high = FrozenList(self._low), FrozenList(self._high)
        _check_apart(self._low, self._high, "both poles")
        vector = _mean(self._high) - _mean(self._low)
        if (length := np.linalg.norm(vector)) < 1e-6:
            raise InputError("The two poles have the same vector in this model. Choose other words.")
        self._vector = vector / length

    def _read(self, query: Any) -> Query:
        """A negated word counts towards the other pole."""
        return resolve(self.model, query, texts=True, opposed=True)

    def _pole(self, words: Words, name: str) -> dict[str, Query]:
        queries = [self._read(word) for word in read_list(self.model, words, f"The {name} pole")]
        if not queries:
            raise InputError(f"The {name} pole has no word. Give one or more.")
        return {query.name: query for query in queries}

    @property
    def vector(self) -> np.ndarray:
        """The direction, of length 1."""
        return read_only(self._vector)

    def __repr__(self) -> str:
        return f"<gpuvec.Scale: from {', '.join(self.low)} to {', '.join(self.high)}>"

    def __getitem__(self, query: Any) -> float:
        """The position of a word, word arithmetic, a vector or a text."""
        return float(self._parts(query).sum())

    def _parts(self, asked: Any) -> np.ndarray:
        query = self._read(asked)
        return query.unit * (self._for_texts if query.kind == "text" else self._vector)

    @functools.cached_property
    def _for_texts(self) -> np.ndarray:
        return without_common_part(self._vector, _average_text(self.model))

    def place(self, words: Iterable[Any]) -> Ranking:
        """(word, position) for each word or text, highest first."""
        queries = [self._read(word) for word in listed(words, "What to place")]
        pairs = sorted(((query.name, self[query]) for query in queries), key=lambda pair: -pair[1])
        return Ranking(pairs, ("word", "position"))

    def transform(self, texts: Iterable[str]) -> np.ndarray:
        """The position of each text, in their order. NaN for one with no known word."""
        from gpuvec.model.bags import text_vectors

        vectors = text_vectors(self.model, texts, opposed=True)
        if empty := np.count_nonzero(~vectors.any(axis=1)):
            warnings.warn(f"{empty:,} of {len(vectors):,} texts have no known word and get NaN.", stacklevel=2)
        return np.where(vectors.any(axis=1), vectors @ self._for_texts.astype(np.float32), np.nan)

    def highest(self, top: int = TOP) -> Ranking:
        """The words that lie highest, other than the poles'."""
        return self._farthest(1, top)

    def lowest(self, top: int = TOP) -> Ranking:
        """The words that lie lowest, other than the poles', from the very lowest."""
        return self._farthest(-1, top)

    def ends(self, top: int = TOP) -> Ranking:
        """The `top` highest and the `top` lowest words, highest first."""
        return Ranking(dict([*self.highest(top), *reversed(self.lowest(top))]).items(), ("word", "position"))

    def _farthest(self, sign: int, top: int) -> Ranking:
        scores = self.model.cosines_with(sign * self._vector[None])
        scores[0, [row for query in (self._low | self._high).values() for row in query.rows]] = -np.inf
        found = rankings(scores, self.model.words, top)[0]
        return Ranking(((word, sign * value) for word, value in found), ("word", "position"))

    def explain(self, query: Any = None, top: int | None = None) -> Ranking:
        """(dimension, value), highest first: the `top` of the largest size, by default all.

        With no query, the scale's own values. With one, each dimension's part of its position, which they sum to.
        """
        values = self._vector if query is None else self._parts(query)
        largest = largest_ranking(values, self.model.dimensions, len(values) if top is None else top)
        return self.model.labelled(largest, "value" if query is None else "part")

    def test(self, first: Words, second: Words, permutations: int = PERMUTATIONS, seed: int = 0) -> Association:
        """Whether two lists of words lie apart on this scale (WEAT). Words with no vector are left out and named."""
        permutations = whole_number(permutations, "--permutations", 1)
        rng = np.random.default_rng(whole_number(seed, "--seed", 0))
        missing: list[str] = []
        ones, others = self._tested(first, "first", missing), self._tested(second, "second", missing)
        _check_apart(ones, others, "both lists")
        _check_apart(ones | others, self._low | self._high, "a pole and a list, and would lie near its own pole")
        if missing:
            warnings.warn(f"Left out of the test, for lack of a vector: {', '.join(missing)}.", stacklevel=2)
        positions = np.array([query.unit @ self._vector for query in (ones | others).values()])
        apart = _mean(ones) - _mean(others)
        leanings = np.array([query.unit @ apart for query in (self._high | self._low).values()])
        difference, spread = float(apart @ self._vector), float(positions.std(ddof=1))
        higher, either = tails(positions, len(ones), permutations, rng)
        return Association(
            self.place(ones.values()),
            self.place(others.values()),
            difference,
            difference / spread if spread else 0.0,
            either,
            higher,
            tails(leanings, len(self._high), permutations, rng)[1],
            missing,
        )

    def _tested(self, words: Words, name: str, missing: list[str]) -> dict[str, Query]:
        """Two spellings of a word count once."""
        found, reason = {}, "It is empty."
        for word in read_list(self.model, words, f"The {name} list"):
            try:
                query = self._read(word)
                found[query.name] = query
            except UnknownWordError as error:
                missing.append(word)
                reason = str(error)
        if not found:
            raise InputError(f"No word of the {name} list has a vector. {reason}")
        return found

    def _table(self) -> Table:
        return self.explain()._table()

    def _repr_html_(self) -> str:
        words, dimensions = self.ends(_SHOWN), self.explain(top=2 * _SHOWN)
        caption = f"From {', '.join(self.low)} to {', '.join(self.high)}: the words at each end"
        ends = Table.of_rows(["word", "position"], words, caption, "position")
        return ends.to_html() + Table(dimensions._table().columns, "The dimensions that make it up", "value").to_html()


def without_common_part(direction: np.ndarray, average: np.ndarray) -> np.ndarray:
    """The direction, less its part along the `average` text, which then lies at 0."""
    return direction - average * (direction @ average) / (average @ average or 1)


def _average_text(model: "Model") -> np.ndarray:
    """The vector of a text of _USUAL_WORDS words that are drawn as often as the model's corpus has them."""
    from gpuvec.model.bags import STOP_WEIGHT

    counts = model.lexicon.counts + 0.5
    expected = _USUAL_WORDS * counts / counts.sum()
    # A text weighs a word by the root of its count, and this is near that root's mean for a Poisson count.
    weights = expected / np.sqrt(1 + expected) * np.where(model.lexicon.stop, STOP_WEIGHT, 1)
    return (weights * model.inverse_norms).astype(np.float32) @ model.vectors


def read_list(model: "Model", words: Words, what: str = "A list") -> list[str]:
    if not isinstance(words, str):
        return tables.read_words(words) if isinstance(words, os.PathLike) else word_list(words, what)
    # Path.is_file would raise for a list that is longer than a file's name may be.
    if words not in model and (words.lower().endswith(_SUFFIXES) or os.path.isfile(words)):  # noqa: PTH113
        return tables.read_words(words)
    return [word.strip() for word in words.split(",") if word.strip()]


def _mean(queries: dict[str, Query]) -> np.ndarray:
    return np.mean([query.unit for query in queries.values()], axis=0)


def _check_apart(ones: dict[str, Query], others: dict[str, Query], where: str) -> None:
    if shared := [name for name in ones if name in others]:
        raise InputError(f"{shared[0]!r} is in {where}. Remove it from one.")
