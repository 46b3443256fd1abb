"""A word's senses, and each one's share in groups of documents or over time."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.breakdown import Breakdown, Partition
from gpuvec.analysis.contexts import Contexts, Occurrences
from gpuvec.analysis.findings import copies_note, json_ready
from gpuvec.analysis.grouping import sums_by
from gpuvec.analysis.induction import SENSE_WINDOW, induce
from gpuvec.analysis.plans import Plan
from gpuvec.analysis.quotes import Quote, typical
from gpuvec.analysis.targets import Target
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError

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


class _SenseAssignment:
    """One word's `uses` in the `chosen` documents, each with a sense.

    `uses` and `vectors` include copies. `senses`, `documents` and `indicators` are of the `counted` uses alone.
    """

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
        """The mean vector of each group of the counted uses."""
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

    def __init__(self, contexts: Contexts, target: Target, partition: Partition, count: int | None) -> None:
        self.word, self.model, self.by, self._partition = target.name, contexts.model, partition.by, partition
        assigned = _SenseAssignment(contexts, target, partition.chosen, count)
        labels, uses, (senses, cosines, _) = assigned.labels, assigned.uses, assigned.induced
        self.uses = WordUses(contexts.corpus, uses, [labels[sense] for sense in senses], assigned.vectors)
        self._copies, self._counted = int(uses.copied.sum()), len(assigned.senses)
        self.parts: list[dict[str, Any]] = []
        by_part = np.zeros((3, 0, len(labels)))
        if self.by:
            breakdown, parts = partition.breakdown()
            counts, *figures = breakdown.means(assigned.documents, assigned.indicators, are_shares=True)
            self.parts = [part | {"uses": count} for part, count in zip(parts, counts.tolist(), strict=True)]
            by_part = np.array(figures)
        meanings, self.senses = assigned.means(assigned.senses), []
        for sense, nearest in enumerate(contexts.nearest(meanings, target, _NEAREST)):
            own = np.flatnonzero(assigned.counted & (senses == sense))
            sentences = typical(contexts.corpus, target, uses.starts[own], cosines[own], uses.documents[own])
            dimensions = [
                Dimension(self.model.dimensions[column], self.model.labels[column], float(meanings[sense, column]))
                for column in np.argsort(-meanings[sense])[:_DIMENSIONS].tolist()
            ]
            share, figures = len(own) / self._counted, by_part[:, :, sense].tolist()
            self.senses.append(Sense(labels[sense], share, len(own), nearest, dimensions, sentences, *figures))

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
        return [*copies_note(self._copies, self._counted), *self._partition.notes]

    def verdict(self) -> str:
        count = f"{len(self)} senses" if len(self) > 1 else "one sense"
        return f"“{self.word}” has {count} in its {self._counted:,} use{'s' * (self._counted > 1)}."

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
        head = {"kind": "senses", "word": self.word, "uses": self._counted, "copies": self._copies}
        texts = {"verdict": self.verdict(), "notes": self.notes}
        return json_ready(head | self._partition.as_json() | texts | {"parts": self.parts, "senses": self.senses})

    def _table(self) -> Table:
        columns = {name: [getattr(sense, name) for sense in self] for name in ("label", "share", "uses")}
        columns["nearest"] = [", ".join(sense.nearest) for sense in self]
        columns["dimensions"] = [", ".join(row.name for row in sense.dimensions) for sense in self]
        columns["sentence"] = [sense.sentences[0].text for sense in self]
        return Table(columns, self.verdict(), bars="share")


def sense_shifts(
    contexts: Contexts, target: Target, plan: Plan, sides: np.ndarray, names: Sequence[str], compared: Iterable[int]
) -> list[SenseShift]:
    """The senses whose shares surely differ between two of the `compared` sides, if that is much of what differs.

    `sides` are those of the plan's documents. A sense is given for the two sides in which it differs most surely.
    """
    assigned, breakdown = _SenseAssignment(contexts, target, plan.chosen), Breakdown.of(plan, sides)
    pairs, count = list(itertools.combinations(compared, 2)), len(assigned.labels)
    if count == 1:
        return []
    shares = breakdown.means(assigned.documents, assigned.indicators, True, len(pairs) * (count if count > 2 else 1))
    meanings, centres = assigned.means(breakdown.parts[assigned.documents]), assigned.means(assigned.senses)

    def is_explained(first: int, second: int) -> bool:
        if not shares.counts[[first, second]].all():
            return False
        by_senses = (shares.values[second] - shares.values[first]) @ centres
        return math.hypot(*by_senses) ** 2 >= _EXPLAINED * math.dist(meanings[first], meanings[second]) ** 2

    def shift(sense: int, first: int, second: int) -> SenseShift:
        before, after = shares.values[[first, second], sense].tolist()
        difference = shares.difference(first, second, sense)
        return SenseShift(assigned.labels[sense], (names[first], names[second]), (before, after), *difference)

    found, explained = [], [pair for pair in pairs if is_explained(*pair)]
    for sense in range(count):
        shifts = [shift(sense, *pair) for pair in explained]
        if sure := [one for one in shifts if one.low * one.high > 0]:
            found.append(max(sure, key=lambda one: min(abs(one.low), abs(one.high))))
    return sorted(found, key=lambda one: -one.difference)
