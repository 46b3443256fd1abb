"""Where a corpus's texts, or a word's uses in it, lie on a scale: in all, by group or by period."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.breakdown import Partition
from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.findings import copies_note, json_ready
from gpuvec.analysis.targets import Target
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError
from gpuvec.model.bags import text_vectors
from gpuvec.model.scale import Scale, without_common_part
from gpuvec.tokens.layout import FORM_MASK
from gpuvec.words.word_table import written

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BATCH = 2048


@dataclasses.dataclass(frozen=True)
class Placed:
    """The texts, or the uses of one `word`. In each group or period there are `counts` of them.

    Their mean `positions` have 95% intervals from `low` to `high`. `each` has every one's position, in its `documents`.
    """

    word: str | None
    counts: list[int]
    positions: list[float]
    low: list[float]
    high: list[float]
    documents: np.ndarray = dataclasses.field(repr=False, compare=False)
    each: np.ndarray = dataclasses.field(repr=False, compare=False)


class Placement(Result):
    """`placed` has the texts, or each of the words. `parts` are the groups or periods of the field `by`, or just "all".

    Zero is the position of the corpus's average text, or of an average word's surroundings.
    """

    def __init__(self, scale: Scale, contexts: Contexts, targets: Sequence[Target], partition: Partition) -> None:
        self.scale, self.by, self.notes = scale, partition.by, partition.notes
        self._partition, self._corpus, chosen = partition, contexts.corpus, partition.chosen
        breakdown, self.parts = partition.breakdown()
        self.placed: list[Placed] = []
        for word, documents, each in self._uses(contexts, targets, chosen) if targets else self._texts(chosen):
            counts, means, low, high = (values.ravel().tolist() for values in breakdown.means(documents, each[:, None]))
            self.placed.append(Placed(word, counts, means, low, high, documents, each))

    def _uses(self, contexts: Contexts, targets: Sequence[Target], chosen: np.ndarray) -> Iterator[tuple[Any, ...]]:
        found = contexts.collect(targets, chosen)
        self.notes += copies_note(sum(len(uses.copies) for uses in found), sum(len(uses.starts) for uses in found))
        self.notes.append("Zero is where the surroundings of an average word lie.")
        for target, uses in zip(targets, found, strict=True):
            each = np.vecdot(uses.weights, (uses.table @ self.scale.vector)[uses.rows])
            yield target.name, uses.documents, each

    def _texts(self, chosen: np.ndarray) -> Iterator[tuple[Any, ...]]:
        """All the corpus's texts set the zero, so that --where does not move it."""
        model, direction = self.scale.model, self.scale.vector
        vectors = np.concatenate([text_vectors(model, batch, opposed=True) for batch in _texts_of(self._corpus)])
        known = vectors.any(axis=1)
        if not (known & chosen).any():
            raise InputError(f"The model lacks the words of {self._corpus.name}. Give a model of texts like these.")
        positions = vectors @ without_common_part(direction, vectors[known].mean(axis=0)).astype(np.float32)
        documents = np.flatnonzero(known & chosen)
        # Texts that agree in their position and their first dimensions are the same text.
        distinct = np.sort(np.unique(np.c_[positions, vectors[:, :8]][documents], axis=0, return_index=True)[1])
        if copies := len(documents) - len(distinct):
            self.notes.append(f"Texts that repeat another, and so count once: {copies:,}.")
        if unknown := np.count_nonzero(chosen & ~known):
            self.notes.append(f"Texts with no known word, and so left out: {unknown:,}.")
        self.notes.append("Zero is where the corpus's average text lies.")
        yield None, documents[distinct], positions[documents[distinct]]

    def __repr__(self) -> str:
        placed = ", ".join(one.word or "texts" for one in self.placed)
        return f"<gpuvec.Placement: {placed}, in {len(self.parts)} parts>"

    def each(self) -> Table:
        """A row for each text or use that was counted, with its document (from 0). It has `to_frame()`."""
        columns: dict[str, Any] = {"word": [one.word for one in self.placed for _ in one.each]}
        columns["document"] = np.concatenate([one.documents for one in self.placed])
        columns["position"] = np.concatenate([one.each for one in self.placed])
        return Table(columns)

    def plot(self) -> "Figure":
        from gpuvec.report.studies import plot_placement

        return plot_placement(self.as_json())

    def as_json(self) -> dict[str, Any]:
        head = {"kind": "scale", "low": self.scale.low, "high": self.scale.high} | self._partition.as_json()
        return json_ready(head | {"notes": self.notes, "parts": self.parts, "placed": self.placed})

    def _table(self) -> Table:
        rows = [
            (one.word, part["name"], *figures)
            for one in self.placed
            for part, *figures in zip(self.parts, one.counts, one.positions, one.low, one.high, strict=True)
        ]
        return Table.of_rows(["word", "part", "count", "position", "low", "high"], rows, bars="position")


def _texts_of(corpus: Corpus) -> Iterator[list[str]]:
    """The documents' tokens, joined by spaces, in batches."""
    forms = np.array(list(map(written, corpus.table.forms)), object)
    bounds = corpus.document_bounds.tolist()
    for first in range(0, corpus.document_count, _BATCH):
        edges = bounds[first : first + _BATCH + 1]
        words = forms[corpus.tokens(edges[0], edges[-1]) & FORM_MASK].tolist()
        yield [" ".join(words[start - edges[0] : stop - edges[0]]) for start, stop in itertools.pairwise(edges)]
