"""A word's senses, and each one's share in groups of documents or over time."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.breakdown import Breakdown, parts_of
from gpuvec.analysis.findings import copies_note, plain
from gpuvec.analysis.induction import SENSE_WINDOW, induce
from gpuvec.analysis.plans import GroupPlan, Plan, TimePlan, units_json
from gpuvec.analysis.quotes import Quote, typical
from gpuvec.analysis.targets import Target
from gpuvec.analysis.uses import Contexts, Occurrences, sums_by
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError
from gpuvec.settings.study import SenseSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEAREST, _DIMENSIONS = 8, 5
# Senses explain a difference if the change in their shares makes up this much of it.
_EXPLAINED = 0.25


@dataclasses.dataclass(frozen=True)
class Dimension:
    name: str
    label: tuple[str, ...]
    value: float


@dataclasses.dataclass(frozen=True)
class Sense:
    """`label` has the words that mark its `uses`, and `nearest` those that are closest to its meaning.

    By a field, it has a share of the uses in each group or period, with a 95% interval. NaN is for no use at all.
    """

    label: str
    share: float
    uses: int
    nearest: list[str]
    dimensions: list[Dimension]
    sentences: list[Quote]
    shares: list[float]
    low: list[float]
    high: list[float]


@dataclasses.dataclass(frozen=True)
class SenseShift:
    """A sense's `shares` of the uses on two `sides`: groups, or the times before and after a turn.

    `difference` is the second less the first. Its 95% interval holds for all senses at once.
    """

    label: str
    sides: tuple[str, str]
    shares: tuple[float, float]
    difference: float
    low: float
    high: float


class _Reading:
    """One word's `uses` in the `chosen` documents, copies included, parted into senses."""

    def __init__(self, contexts: Contexts, target: Target, chosen: np.ndarray, count: int | None = None) -> None:
        (self.uses,) = contexts.occurrences([target], chosen, SENSE_WINDOW)
        self.counted, self._contexts = ~self.uses.copied, contexts
        if self.counted.sum() < (count or 1):
            raise InputError(
                f"{target.name!r} has {self.counted.sum():,} uses with a known word beside them, in the chosen "
                f"documents. {'Lower --senses' if self.counted.any() else 'Widen --where'}, or use more text."
            )
        row = contexts.model.lexicon.find(target.name)
        own = self.vectors.mean(axis=0) if row is None else contexts.model.vectors[row]
        self.induced = induce(contexts.model, self.uses, own / np.linalg.norm(own), count)
        self.labels = self.induced.labels
        self.senses, self.documents = self.induced.senses[self.counted], self.uses.documents[self.counted]
        self.indicators = np.eye(len(self.labels))[self.senses]

    @functools.cached_property
    def vectors(self) -> np.ndarray:
        (uses,) = self._contexts.uses([self.uses._replace(copied=np.zeros_like(self.counted))])
        return np.concatenate(list(uses.vectors())) + self._contexts.centre

    def means(self, groups: np.ndarray) -> np.ndarray:
        """Of the counted uses' vectors."""
        return sums_by(groups, self.vectors[self.counted]) / np.bincount(groups).clip(1)[:, None]


class WordUses(Result):
    """Every use of a word, in the corpus's order. `vectors` is uses x dimensions, and `senses` are labels."""

    def __init__(self, corpus: Corpus, uses: Occurrences, senses: list[str], vectors: np.ndarray) -> None:
        self.documents, self.senses, self.vectors = uses.documents, senses, vectors
        self._corpus, self._uses = corpus, uses

    def __len__(self) -> int:
        return len(self.senses)

    def table(self) -> Table:
        """A field that is named like one of the first columns has "field " put before its name."""
        corpus, documents = self._corpus, self.documents
        columns: dict[str, Any] = {
            "document": documents.astype(np.int64),
            "sense": self.senses,
            "token": self._uses.starts - corpus.document_bounds[documents],
            "is_copy": self._uses.copied,
        }
        for name in corpus.field_names:
            codes, values = corpus.field_codes(name)
            columns[f"field {name}" if name in columns else name] = np.array([*values, None], object)[codes[documents]]
        return Table(columns)

    _table = table


class Senses(Result):
    """The senses of `word`, from the commonest. With a field `by`, `parts` are its groups or periods."""

    def __init__(
        self,
        contexts: Contexts,
        target: Target,
        chosen: np.ndarray,
        plan: GroupPlan | TimePlan | None,
        settings: SenseSettings,
    ) -> None:
        self.word, self.model, self._plan = target.name, contexts.model, plan
        self.by, self._where = plan.field.name if plan else None, settings.where
        reading = _Reading(contexts, target, chosen, settings.senses)
        labels, senses, counted = reading.labels, reading.senses, reading.counted
        self.uses = WordUses(
            contexts.corpus, reading.uses, [labels[one] for one in reading.induced.senses], reading.vectors
        )
        self._counts = int((~counted).sum()), len(senses)
        self.parts: list[dict[str, Any]] = []
        by_part = np.zeros((3, 0, len(labels)))
        if plan:
            breakdown, parts = parts_of(plan, settings.step)
            counts, *figures = breakdown.means(reading.documents, reading.indicators, are_shares=True)
            self.parts = [part | {"uses": count} for part, count in zip(parts, counts.tolist(), strict=True)]
            by_part = np.array(figures)
        meanings, self.senses = reading.means(senses), []
        for sense, nearest in enumerate(contexts.nearest(meanings, target, _NEAREST)):
            own = np.flatnonzero(counted)[senses == sense]
            starts, cosines = reading.uses.starts[own], reading.induced.cosines[own]
            sentences = typical(contexts.corpus, starts, len(self.word.split()), cosines, reading.uses.documents[own])
            dimensions = [
                Dimension(self.model.dimensions[column], self.model.labels[column], float(meanings[sense, column]))
                for column in np.argsort(-meanings[sense])[:_DIMENSIONS].tolist()
            ]
            figures = by_part[:, :, sense].tolist()
            self.senses.append(
                Sense(labels[sense], len(own) / len(senses), len(own), nearest, dimensions, sentences, *figures)
            )

    def __len__(self) -> int:
        return len(self.senses)

    def __iter__(self) -> Iterator[Sense]:
        return iter(self.senses)

    def __getitem__(self, number: int) -> Sense:
        return self.senses[number]

    def __repr__(self) -> str:
        return f"<gpuvec.Senses: {self.verdict()}>"

    @property
    def notes(self) -> list[str]:
        return [*copies_note(*self._counts), *(self._plan.notes if self._plan else [])]

    def verdict(self) -> str:
        count = f"{len(self)} senses" if len(self) > 1 else "one sense"
        return f"“{self.word}” has {count} in its {self._counts[1]:,} use{'s' * (self._counts[1] > 1)}."

    def shares(self) -> Table:
        """A row for each sense in each group or period. It has `to_frame()`."""
        rows = [
            (sense.label, part["name"], part["uses"], *figures)
            for sense in self
            for part, *figures in zip(self.parts, sense.shares, sense.low, sense.high, strict=True)
        ]
        return Table.of_rows(["sense", "part", "uses", "share", "low", "high"], rows, bars="share")

    def plot(self) -> "Figure":
        """Each sense's share: in all, or in each group or period with its interval."""
        from gpuvec.report.studies import plot_senses

        return plot_senses(self.as_json())

    def as_json(self) -> dict[str, Any]:
        head = {"kind": "senses", "word": self.word, "uses": self._counts[1], "copies": self._counts[0]}
        texts = {"verdict": self.verdict(), "notes": self.notes}
        return plain(head | units_json(self._plan, self._where) | texts | {"parts": self.parts, "senses": self.senses})

    def _table(self) -> Table:
        rows = [
            (
                one.label,
                one.share,
                one.uses,
                ", ".join(one.nearest),
                ", ".join(row.name for row in one.dimensions),
                one.sentences[0].text,
            )
            for one in self
        ]
        return Table.of_rows(
            ["label", "share", "uses", "nearest", "dimensions", "sentence"], rows, self.verdict(), "share"
        )


def sense_shifts(
    contexts: Contexts, target: Target, plan: Plan, sides: np.ndarray, names: Sequence[str], compared: Sequence[int]
) -> list[SenseShift]:
    """The senses whose shares surely differ between two of the `compared` sides, if that is much of what differs.

    `sides` are those of the plan's documents. A sense is given for the two sides in which it differs most surely.
    """
    reading, breakdown = _Reading(contexts, target, plan.chosen), Breakdown.of(plan, sides)
    pairs, count = list(itertools.combinations(compared, 2)), len(reading.labels)
    if count == 1:
        return []
    shares = breakdown.means(reading.documents, reading.indicators, True, len(pairs) * (count if count > 2 else 1))
    meanings, centres = reading.means(breakdown.parts[reading.documents]), reading.means(reading.senses)

    def is_explained(first: int, second: int) -> bool:
        if not shares.counts[[first, second]].all():
            return False
        by_senses = (shares.values[second] - shares.values[first]) @ centres
        return math.hypot(*by_senses) ** 2 >= _EXPLAINED * math.dist(meanings[first], meanings[second]) ** 2

    found, explained = [], [pair for pair in pairs if is_explained(*pair)]
    for sense, label in enumerate(reading.labels):
        shifts = [
            SenseShift(
                label, (names[a], names[b]), (*shares.values[[a, b], sense].tolist(),), *shares.difference(a, b, sense)
            )
            for a, b in explained
        ]
        if sure := [shift for shift in shifts if shift.low * shift.high > 0]:
            found.append(max(sure, key=lambda shift: min(abs(shift.low), abs(shift.high))))
    return sorted(found, key=lambda shift: -shift.difference)
