"""How words differ between two models whose dimensions have the same names."""

from dataclasses import dataclass

import numpy as np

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

    `distance` is between its two unit vectors, on the shared dimensions. `typical` is the median distance of words
    that are about as frequent. `dimensions` are (name, value in a, value in b), largest difference first.
    """

    word: str
    counts: tuple[int, int]
    distance: float
    typical: float
    dimensions: list[tuple[str, float, float]]


class Comparison:
    """`dimensions` and `words` are those that both models have."""

    def __init__(self, a: Model, b: Model) -> None:
        self._models = a, b
        self.dimensions, self._columns = _shared(a.dimensions, b.dimensions)
        if not self.dimensions:
            raise InputError("The models share no dimension. Build both with the same --basis.")
        self.words, self._rows = _shared(a.words, b.words)
        if not self.words:
            raise InputError("The models share no word. Build both with the same --normalize and --language.")
        self._counts = np.stack([a.lexicon.counts[self._rows[0]], b.lexicon.counts[self._rows[1]]])
        self._distances = np.empty(len(self.words))
        for start in range(0, len(self.words), _BLOCK):
            rows = self._rows[:, start : start + _BLOCK]
            gap = a.unit_vectors(rows[0])[:, self._columns[0]] - b.unit_vectors(rows[1])[:, self._columns[1]]
            self._distances[start : start + _BLOCK] = np.linalg.norm(gap, axis=1)
        # Sampling variance goes as 1/m + 1/n for counts m and n.
        noise = np.log((1 / np.maximum(self._counts, 1)).sum(axis=0))
        groups = np.array_split(np.argsort(noise, kind="stable"), np.clip(len(noise) // _GROUP, 1, _MOST_GROUPS))
        centres, medians = ([np.median(values[group]) for group in groups] for values in (noise, self._distances))
        self._typical = np.interp(noise, centres, medians)

    def __repr__(self) -> str:
        return f"<gpuvec.Comparison: {len(self.words):,} words x {len(self.dimensions):,} dimensions in common>"

    def word(self, word: str, top: int = TOP) -> Change:
        """How one word differs, with its `top` most different dimensions."""
        for model, which in zip(self._models, ("first", "second"), strict=True):
            if word not in model:
                raise UnknownWordError(f"In the {which} model, {model.lexicon.why_absent(word)}")
        # A bare word may mean bank-n to one model and bank-v to the other.
        spellings = [model.words[model.lexicon.row(word)] for model in self._models]
        for spelling in spellings:
            if spelling in self.words:
                return self._change(self.words.index(spelling), top)
        raise UnknownWordError(f"{word!r} is {' in one model and '.join(spellings)} in the other. Build both alike.")

    def most_different(self, top: int = TOP, min_count: int = MIN_COUNT) -> list[Change]:
        """The words whose distance most exceeds the typical one. By distance alone, rare words would fill the list."""
        frequent = self._counts.min(axis=0) >= min_count
        if not frequent.any():
            raise InputError(f"No word occurs {min_count:,} times in both models. Lower --min-count.")
        excess = np.where(frequent, self._distances - self._typical, -np.inf)
        return [self._change(index, TOP) for index in best(excess[None], top).columns.tolist()]

    def _change(self, index: int, top: int) -> Change:
        a, b = (
            model.vectors[row, columns]
            for model, row, columns in zip(self._models, self._rows[:, index], self._columns, strict=True)
        )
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
