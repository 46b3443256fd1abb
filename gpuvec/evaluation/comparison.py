"""How words differ between two models: on the dimensions that they share by name, or once they are aligned."""

from dataclasses import dataclass, field

import numpy as np

from gpuvec.artifacts.checks import check_type, one_word
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.linalg.procrustes import best_rotation
from gpuvec.model.model import TOP, Model
from gpuvec.model.ranking import best
from gpuvec.words.absence import Absence, why_absent

MIN_COUNT = 10

# Words of like frequency are grouped to find the distance that chance gives them.
_GROUP, _MOST_GROUPS = 25, 100
_BLOCK = 1024
# The share of the smaller model's names that must be shared, for models to be compared by name. A model without
# negative values is explicit or spectral: its dimensions mean the same whatever the others are.
_SHARED, _SHARED_EXPLICIT = 0.9, 0.5
# A rotation is fitted on the commonest shared words, and needs some for each dimension.
_ALIGNING_WORDS, _WORDS_A_DIMENSION = 10_000, 2


@dataclass(frozen=True)
class Change(Result):
    """One word in models a and b.

    `distance` is between its two vectors on the shared dimensions, each divided by its length or, if that is more, by
    the model's median length. `typical` is the median distance of words that are about as frequent. `dimensions` are
    (name, value in a, value in b), largest difference first, and `labels` has their labels in a.
    """

    word: str
    counts: tuple[int, int]
    distance: float
    typical: float
    dimensions: list[tuple[str, float, float]]
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def higher(self, in_a: bool) -> str:
        """The first dimensions on which one model has the higher value."""
        return ", ".join([name for name, a, b in self.dimensions if (a > b) == in_a][:3])

    def _table(self) -> Table:
        rows = [(name, ", ".join(self.labels.get(name, ())), a, b, b - a) for name, a, b in self.dimensions]
        caption = f"{self.word}: distance {self.distance:.2f}, where {self.typical:.2f} is typical."
        return Table.of_rows(["dimension", "label", "a", "b", "difference"], rows, caption, bars="difference")


class Changes(list[Change], Result):
    def _table(self) -> Table:
        names = ["word", "count in a", "count in b", "distance", "typical", "higher in a", "higher in b"]
        rows = [(c.word, *c.counts, c.distance, c.typical, c.higher(True), c.higher(False)) for c in self]
        return Table.of_rows(names, rows)


class _Compared:
    """One model. The words that it counted but gave no vector follow its own, as rows of zeros."""

    def __init__(self, model: Model) -> None:
        lexicon = model.lexicon
        zeros = np.flatnonzero(lexicon.absent_reasons == Absence.NO_VECTOR)
        self.model = model
        self.words = [*model.words, *lexicon.absent.take(zeros)]
        self.counts = np.concatenate([lexicon.counts, lexicon.absent_counts[zeros]])
        self.stop = np.concatenate([lexicon.stop, np.zeros(len(zeros), bool)])
        # A short vector's direction is mostly noise, so it is not stretched to length 1.
        self.scales = np.minimum(model.inverse_norms, 1 / np.median(1 / model.inverse_norms))

    def spelling(self, word: str) -> str:
        row = self.model.lexicon.find(word)
        return self.model.lexicon.normalizer(word) if row is None else self.words[row]

    def values(self, rows: np.ndarray, axes: np.ndarray, scaled: bool = False) -> np.ndarray:
        """`axes` are some of the model's columns, or a matrix that rotates its vectors."""
        vectors = self.model.vectors.take(rows, axis=0, mode="clip")
        values = vectors.take(axes, axis=1) if axes.ndim == 1 else vectors @ axes
        values[rows >= len(self.model)] = 0
        return values * self.scales.take(rows, mode="clip")[:, None] if scaled else values


class Comparison(Result):
    """`words` are those that both models have, and `dimensions` those on which they are compared.

    If `aligned`, the models' names differ, so b is rotated onto all of a's dimensions. Otherwise these are shared.
    """

    def __init__(self, a: Model, b: Model) -> None:
        self._models = first, second = _Compared(a), _Compared(b)
        self.words, self._rows = _shared(first.words, second.words)
        if not self.words:
            raise InputError("The models share no word. Build both with the same --normalize and --language.")
        self._counts = np.stack([first.counts[self._rows[0]], second.counts[self._rows[1]]])
        self._content = ~(first.stop[self._rows[0]] | second.stop[self._rows[1]])
        self.dimensions, columns = _shared(a.dimensions, b.dimensions)
        self._axes = list(columns)
        needed = _SHARED_EXPLICIT if min(a.vectors.min(), b.vectors.min()) >= 0 else _SHARED
        self.aligned = len(self.dimensions) < needed * min(len(a.dimensions), len(b.dimensions))
        if self.aligned:
            self.dimensions, self._axes = list(a.dimensions), [np.arange(len(a.dimensions)), self._rotation(a, b)]
        blocks = (self._values(slice(start, start + _BLOCK), True) for start in range(0, len(self.words), _BLOCK))
        self._distances = np.concatenate([np.linalg.norm(one - other, axis=1) for one, other in blocks])
        self._typical = self._typical_distances()

    def _typical_distances(self) -> np.ndarray:
        """For each word, the median distance of the words that are about as frequent."""
        # Sampling variance goes as 1/m + 1/n for counts m and n.
        noise = np.log((1 / np.maximum(self._counts, 1)).sum(axis=0))
        groups = np.array_split(np.argsort(noise, kind="stable"), np.clip(len(noise) // _GROUP, 1, _MOST_GROUPS))
        centres, medians = ([np.median(values[group]) for group in groups] for values in (noise, self._distances))
        return np.interp(noise, centres, medians)

    def _rotation(self, a: Model, b: Model) -> np.ndarray:
        """The rotation that brings b's common words closest to a's (orthogonal Procrustes)."""
        usable = np.flatnonzero(self._content & (self._rows[0] < len(a)) & (self._rows[1] < len(b)))
        if len(usable) < _WORDS_A_DIMENSION * max(len(a.dimensions), len(b.dimensions)):
            raise InputError(
                f"The models' dimensions have different names, and {len(usable):,} shared words are too few to align "
                "them. Build both with the same --basis."
            )
        rows = self._rows[:, usable[np.argsort(-self._counts[:, usable].min(axis=0), kind="stable")[:_ALIGNING_WORDS]]]
        return best_rotation(b.unit_vectors(rows[1]).T @ a.unit_vectors(rows[0]))

    def _table(self) -> Table:
        order = np.argsort(self._typical - self._distances, kind="stable")
        order = order[np.argsort(~self._eligible(MIN_COUNT)[order], kind="stable")]
        counts = {"count in a": self._counts[0, order], "count in b": self._counts[1, order]}
        words = [self.words[index] for index in order.tolist()]
        return Table({"word": words, **counts, "distance": self._distances[order], "typical": self._typical[order]})

    def _eligible(self, min_count: int) -> np.ndarray:
        """The content words that occur so often in each model that has counts, as another tool's vectors do not."""
        return self._content & (self._counts[self._counts.any(axis=1)] >= min_count).all(axis=0)

    def __repr__(self) -> str:
        return f"<gpuvec.Comparison: {len(self.words):,} words x {len(self.dimensions):,} dimensions in common>"

    def word(self, word: str, top: int = TOP) -> Change:
        """How one word differs, with its `top` most different dimensions."""
        # A bare word may mean bank-n to one model and bank-v to the other.
        spellings = [side.spelling(one_word(word)) for side in self._models]
        for spelling in (word, *spellings):
            if spelling in self.words:
                return self._change(self.words.index(spelling), top)
        for side, spelling, which in zip(self._models, spellings, ("first", "second"), strict=True):
            if spelling not in side.words:
                raise UnknownWordError(f"In the {which} model, {why_absent(side.model.lexicon, word)}")
        raise UnknownWordError(f"{word!r} is {' in one model and '.join(spellings)} in the other. Build both alike.")

    def most_different(self, top: int = TOP, min_count: int = MIN_COUNT) -> Changes:
        """The words whose distance most exceeds the typical one. By distance alone, rare words would fill the list."""
        frequent = self._eligible(min_count)
        if not frequent.any():
            raise InputError(f"No word occurs {min_count:,} times in both models. Lower --min-count.")
        excess = np.where(frequent, self._distances - self._typical, -np.inf)
        return Changes(self._change(index, TOP) for index in best(excess[None], top).columns.tolist())

    def _values(self, words: slice, scaled: bool = False) -> list[np.ndarray]:
        places = zip(self._models, self._rows[:, words], self._axes, strict=True)
        return [side.values(rows, axes, scaled) for side, rows, axes in places]

    def _change(self, index: int, top: int) -> Change:
        (a,), (b,) = self._values(slice(index, index + 1))
        largest = best(np.abs(a - b)[None], top, above=0).columns.tolist()
        return Change(
            self.words[index],
            (int(self._counts[0, index]), int(self._counts[1, index])),
            float(self._distances[index]),
            float(self._typical[index]),
            [(self.dimensions[column], float(a[column]), float(b[column])) for column in largest],
            {self.dimensions[column]: self._models[0].model.labels[self._axes[0][column]] for column in largest},
        )


def compare(a: Model, b: Model) -> Comparison:
    """Set two models side by side. They should be built with the same settings."""
    for model in (a, b):
        check_type(model, Model, "A model", "two Models. For groups within one corpus, call compare_groups")
    return Comparison(a, b)


def _shared(first: list[str], second: list[str]) -> tuple[list[str], np.ndarray]:
    """The names in both lists, and their places in each: 2 x names."""
    places = {name: place for place, name in enumerate(second)}
    own = [place for place, name in enumerate(first) if name in places]
    return [first[place] for place in own], np.array([own, [places[first[place]] for place in own]], np.intp)
