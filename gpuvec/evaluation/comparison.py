"""How words differ between two models whose dimensions have the same names."""

from dataclasses import dataclass

import numpy as np

from gpuvec.artifacts.lexicon import Absence
from gpuvec.artifacts.model import TOP, Model
from gpuvec.artifacts.ranking import best
from gpuvec.errors import InputError, UnknownWordError

MIN_COUNT = 10

# Words of like frequency are grouped to find the distance that chance gives them.
_GROUP, _MOST_GROUPS = 25, 100
_BLOCK = 1024


@dataclass(frozen=True)
class Change:
    """One word in models a and b.

    `distance` is between its two vectors on the shared dimensions, each divided by its length or, if that is more, by
    the model's median length. `typical` is the median distance of words that are about as frequent. `dimensions` are
    (name, value in a, value in b), largest difference first.
    """

    word: str
    counts: tuple[int, int]
    distance: float
    typical: float
    dimensions: list[tuple[str, float, float]]


class _Side:
    """One model, with the words that it counted but found associated with no dimension: here their zeros matter."""

    def __init__(self, model: Model) -> None:
        lexicon = model.lexicon
        blank = np.flatnonzero(lexicon.absent_reasons == Absence.NO_VECTOR)
        self.model = model
        self.words = [*model.words, *lexicon.absent.take(blank)]
        self.counts = np.concatenate([lexicon.counts, lexicon.absent_counts[blank]])
        # A short vector's direction is mostly noise, so it is not stretched to length 1.
        self.scales = np.minimum(model.inverse_norms, 1 / np.median(1 / model.inverse_norms))

    def spelling(self, word: str) -> str:
        row = self.model.lexicon.find(word)
        return self.model.lexicon.normalizer(word) if row is None else self.words[row]

    def values(self, rows: np.ndarray, columns: np.ndarray, scaled: bool = False) -> np.ndarray:
        values = self.model.vectors.take(rows, axis=0, mode="clip").take(columns, axis=1)
        values[rows >= len(self.model)] = 0
        return values * self.scales.take(rows, mode="clip")[:, None] if scaled else values


class Comparison:
    """`dimensions` and `words` are those that both models have."""

    def __init__(self, a: Model, b: Model) -> None:
        self._sides = first, second = _Side(a), _Side(b)
        self.dimensions, self._columns = _shared(a.dimensions, b.dimensions)
        if not self.dimensions:
            raise InputError("The models share no dimension. Build both with the same --basis.")
        self.words, self._rows = _shared(first.words, second.words)
        if not self.words:
            raise InputError("The models share no word. Build both with the same --normalize and --language.")
        self._counts = np.stack([first.counts[self._rows[0]], second.counts[self._rows[1]]])
        blocks = (self._values(slice(start, start + _BLOCK), True) for start in range(0, len(self.words), _BLOCK))
        self._distances = np.concatenate([np.linalg.norm(one - other, axis=1) for one, other in blocks])
        # Sampling variance goes as 1/m + 1/n for counts m and n.
        noise = np.log((1 / np.maximum(self._counts, 1)).sum(axis=0))
        groups = np.array_split(np.argsort(noise, kind="stable"), np.clip(len(noise) // _GROUP, 1, _MOST_GROUPS))
        centres, medians = ([np.median(values[group]) for group in groups] for values in (noise, self._distances))
        self._typical = np.interp(noise, centres, medians)

    def __repr__(self) -> str:
        return f"<gpuvec.Comparison: {len(self.words):,} words x {len(self.dimensions):,} dimensions in common>"

    def word(self, word: str, top: int = TOP) -> Change:
        """How one word differs, with its `top` most different dimensions."""
        # A bare word may mean bank-n to one model and bank-v to the other.
        spellings = [side.spelling(word) for side in self._sides]
        for spelling in (word, *spellings):
            if spelling in self.words:
                return self._change(self.words.index(spelling), top)
        for side, spelling, which in zip(self._sides, spellings, ("first", "second"), strict=True):
            if spelling not in side.words:
                raise UnknownWordError(f"In the {which} model, {side.model.lexicon.why_absent(word)}")
        raise UnknownWordError(f"{word!r} is {' in one model and '.join(spellings)} in the other. Build both alike.")

    def most_different(self, top: int = TOP, min_count: int = MIN_COUNT) -> list[Change]:
        """The words whose distance most exceeds the typical one. By distance alone, rare words would fill the list."""
        frequent = self._counts.min(axis=0) >= min_count
        if not frequent.any():
            raise InputError(f"No word occurs {min_count:,} times in both models. Lower --min-count.")
        excess = np.where(frequent, self._distances - self._typical, -np.inf)
        return [self._change(index, TOP) for index in best(excess[None], top).columns.tolist()]

    def _values(self, words: slice, scaled: bool = False) -> list[np.ndarray]:
        places = zip(self._sides, self._rows[:, words], self._columns, strict=True)
        return [side.values(rows, columns, scaled) for side, rows, columns in places]

    def _change(self, index: int, top: int) -> Change:
        (a,), (b,) = self._values(slice(index, index + 1))
        largest = best(np.abs(a - b)[None], top, above=0).columns.tolist()
        return Change(
            self.words[index],
            (int(self._counts[0, index]), int(self._counts[1, index])),
            float(self._distances[index]),
            float(self._typical[index]),
            [(self.dimensions[column], float(a[column]), float(b[column])) for column in largest],
        )


def compare(a: Model, b: Model) -> Comparison:
    """Set two models side by side. They should be built on one basis, with the same settings."""
    return Comparison(a, b)


def _shared(first: list[str], second: list[str]) -> tuple[list[str], np.ndarray]:
    """The names in both lists, and their places in each: 2 x names."""
    places = {name: place for place, name in enumerate(second)}
    own = [place for place, name in enumerate(first) if name in places]
    return [first[place] for place in own], np.array([own, [places[first[place]] for place in own]], np.intp)
