"""Joining batches, in order, into one corpus.

Only new forms and the first sentences' hashes pass through one thread. The work on each token is shared by all.
"""

import dataclasses
import functools
import queue
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import DOCUMENT_COLUMNS, FIELD_COLUMN
from gpuvec.artifacts.metadata import Fields, no_values
from gpuvec.ingestion.batches import TokenBatch
from gpuvec.ingestion.repeats import Repeats
from gpuvec.reading.text_batches import Facts
from gpuvec.runtime.column import Column
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.runtime.spool import shelved
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.tokens.strings import Strings

# The notes quote the commonest of the first repeated sentences that have at least six tokens.
_EXAMPLES, _SHORTEST_EXAMPLE = 10_000, 6
# Counting is a small part of the work, so a few arrays of counts serve any number of threads.
_COUNTERS = 4
_UNCHANGED, _NO_COUNTS = np.zeros(0, np.uint32), np.zeros(0, np.int64)


@dataclasses.dataclass
class Totals:
    """Counts for a part of the corpus. The examples are its first repeated sentences: their hashes and tokens."""

    tokens: int = 0
    sentences: int = 0
    documents: int = 0
    repeated_sentences: int = 0
    repeated_tokens: int = 0
    example_hashes: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.uint64))
    example_tokens: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.uint32))
    facts: Facts = dataclasses.field(default_factory=Counter)

    def extend(self, later: "Totals") -> "Totals":
        for name in ("tokens", "sentences", "documents", "repeated_sentences", "repeated_tokens"):
            setattr(self, name, getattr(self, name) + getattr(later, name))
        if len(self.example_hashes) < _EXAMPLES and len(later.example_hashes):
            self.example_hashes = np.append(self.example_hashes, later.example_hashes)[:_EXAMPLES]
            self.example_tokens = np.append(self.example_tokens, later.example_tokens)
        self.facts.update(later.facts)
        return self

    def commonest_repeat(self) -> np.ndarray:
        """The tokens of the commonest example. There are none if nothing was repeated."""
        if not len(self.example_hashes):
            return self.example_tokens
        _, firsts, counts = np.unique(self.example_hashes, return_index=True, return_counts=True)
        example = firsts[counts == counts.max()].min()
        return self.example_tokens[np.cumsum(self.example_tokens >= SENTENCE_START) == example + 1]


class _Numbered(NamedTuple):
    """What loads a batch; the corpus's numbers for its new forms; and which of its sentences are repeats, if known."""

    load: Callable[[], TokenBatch]
    numbers: np.ndarray
    repeated: np.ndarray | None


class Assembler:
    """One rank's part of a corpus. Forms are numbered as they first occur, so any threads or ranks give one result.

    `first` is the position of the part's first token.
    """

    def __init__(self, dedupe: bool, runtime: Runtime, shelf: Shelf) -> None:
        self._dedupe, self._runtime = dedupe, runtime
        self.forms, self.first, self._totals = Interner(), 0, Totals()
        self._shelf, self._fields = shelf, dict[str, Column]()
        self._columns = {name: Column(shelf, dtype) for name, dtype in DOCUMENT_COLUMNS.items()}
        self._repeats = Repeats(dedupe, runtime)
        self._renumbering, self._form_count = _UNCHANGED, 0
        self._counts: queue.LifoQueue[np.ndarray] = queue.LifoQueue()
        for _ in range(_COUNTERS):
            self._counts.put(np.zeros(0, np.int64))

    def tokens(self, batches: Iterable[TokenBatch], waiting: Shelf) -> Generator[np.ndarray, None, None]:
        """The part's final tokens. Several ranks first shelve their batches, and agree on the forms."""
        interned = self._interned(batches)
        if self._runtime.ranks.size > 1:
            return self._appended(self._agreed_among_ranks(interned, waiting))
        return self._appended(
            _Numbered([batch].pop, numbers, self._repeats.add(batch.sentences.hashes)) for batch, numbers in interned
        )

    def _interned(self, batches: Iterable[TokenBatch]) -> Iterator[tuple[TokenBatch, np.ndarray]]:
        numbers = _UNCHANGED
        for batch in batches:
            if len(batch.forms):
                numbers = self.forms.add_terminated(batch.forms)
            yield batch._replace(forms=np.zeros(0, np.uint8)), numbers

    def _agreed_among_ranks(self, interned: Iterable[tuple[TokenBatch, np.ndarray]], waiting: Shelf) -> list[_Numbered]:
        ranks, waiting_batches, sentences = self._runtime.ranks, [], []
        count = tokens = 0
        for batch, numbers in interned:
            waiting_batches.append((shelved(batch, waiting), numbers))
            sentences.append(shelved(batch.sentences, waiting))
            count, tokens = count + len(batch.sentences.hashes), tokens + len(batch.tokens)
        self._agree_on_forms()
        self._repeats.learn_from_earlier_ranks(count, (load().hashes for load in sentences))
        numbered = []
        for (load_batch, numbers), load in zip(waiting_batches, sentences, strict=True):
            bounds, hashes = load()
            numbered.append(_Numbered(load_batch, numbers, repeated := self._repeats.add(hashes)))
            if self._dedupe:
                tokens -= int(np.diff(bounds)[repeated].sum())
        self.first = sum(ranks.all_gather(tokens)[: ranks.rank])
        return numbered

    def _agree_on_forms(self) -> None:
        """Number the forms of all ranks as one process would: each rank's new forms follow those of earlier ranks."""

        def extended(_: np.ndarray, later: np.ndarray) -> np.ndarray:
            # The first argument is this rank's own forms, which its interner already holds.
            self.forms.add_terminated(later)
            return self.forms.strings()

        ranks, own = self._runtime.ranks, self.forms.count
        whole = ranks.broadcast(ranks.reduce(self.forms.strings(), extended))
        if not ranks.is_root:
            numbers = self.forms.known.find_terminated(whole)
            places = np.flatnonzero(numbers < own)
            self._renumbering, self._form_count = np.empty(own, np.uint32), len(numbers)
            self._renumbering[numbers[places]] = places

    def _appended(self, numbered: Iterable[_Numbered]) -> Generator[np.ndarray, None, None]:
        for batch, totals in self._runtime.map(self._finished, numbered):
            starts, files, names, fields = batch.documents
            for column, values in zip(self._columns.values(), (self._position + starts, files, names), strict=True):
                column.append(values)
            self._append_fields(fields, len(starts))
            self._totals.extend(totals)
            yield batch.tokens
        if self._runtime.ranks.rank == self._runtime.ranks.size - 1:
            self._columns["documents/bounds"].append(np.array([self._position]))

    def _append_fields(self, fields: Fields, count: int) -> None:
        for name in fields:
            self._field(name)
        for name, column in self._fields.items():
            column.append(fields[name] if name in fields else no_values(count))

    def _field(self, name: str) -> Column:
        """The field's column. The documents before the field is first met have no value for it."""
        if name not in self._fields:
            self._fields[name] = Column(self._shelf, np.uint8)
            self._fields[name].append(no_values(self._totals.documents))
        return self._fields[name]

    def document_columns(self) -> tuple[list[str], dict[str, Column]]:
        """Once the tokens are used up: all ranks' names of fields, and this rank's columns. All ranks call this."""
        names = list(dict.fromkeys(name for own in self._runtime.ranks.all_gather(list(self._fields)) for name in own))
        return names, self._columns | {f"{FIELD_COLUMN}{k}": self._field(name) for k, name in enumerate(names)}

    @property
    def _position(self) -> int:
        return self.first + self._totals.tokens

    def _finished(self, numbered: _Numbered) -> tuple[TokenBatch, Totals]:
        """The batch with the corpus's numbers for its forms, and under `dedupe` without its repeats."""
        batch, repeated = numbered.load(), numbered.repeated
        tokens, (bounds, hashes), documents = batch.tokens, batch.sentences, batch.documents
        places = np.flatnonzero(self._repeats.has(hashes) if repeated is None else repeated)
        starts, stops = bounds[places], bounds[places + 1]
        renumber = functools.partial(_renumber, batch.known, numbered.numbers, self._renumbering)
        totals = Totals(sentences=len(hashes), documents=len(documents.starts), facts=batch.facts)
        totals.repeated_sentences, totals.repeated_tokens = len(places), int((stops - starts).sum())
        if len(places) and len(self._totals.example_hashes) < _EXAMPLES:
            examples = np.flatnonzero(stops - starts >= _SHORTEST_EXAMPLE)[:_EXAMPLES]
            totals.example_hashes = hashes[places[examples]]
            totals.example_tokens = renumber(_spans(tokens, starts[examples], stops[examples]), _NO_COUNTS)
        if self._dedupe and len(places):
            tokens = _spans(tokens, np.append(0, stops), np.append(starts, len(tokens)))
            totals.sentences -= len(places)
            removed = np.append(0, np.cumsum(stops - starts))[np.searchsorted(stops, documents.starts, "right")]
            documents = documents._replace(starts=documents.starts - removed)
        counts, size = self._counts.get(), max(self._form_count, self.forms.count)
        try:
            counts = counts if len(counts) >= size else np.pad(counts, (0, size + size // 4 - len(counts)))
            totals.tokens = len(renumber(tokens, counts))
        finally:
            self._counts.put(counts)
        return batch._replace(tokens=tokens, documents=documents), totals

    def whole(self) -> tuple[Totals, Strings, np.ndarray]:
        """Once the tokens are used up: the totals, the forms, and their counts. On rank 0 they are of all ranks."""
        forms, counts = self.forms.strings().copy(), np.zeros(max(self._form_count, self.forms.count), np.int64)
        del self._repeats, self.forms  # Their hash tables may take gigabytes.
        while not self._counts.empty():
            part = self._counts.get()[: len(counts)]
            counts[: len(part)] += part
        own = self._totals, counts
        added = self._runtime.ranks.reduce(own, lambda one, later: (one[0].extend(later[0]), one[1] + later[1]))
        totals, counts = added or own
        return totals, Strings(forms), counts


@kernel
def _renumber(
    known: int, numbers: np.ndarray, renumbering: np.ndarray, tokens: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Turn a batch's numbers of forms into the corpus's, in place, and add them to any `counts`.

    Those from `known` on are looked up in `numbers`. With several ranks, all then go through `renumbering`.
    """
    for at in range(len(tokens)):
        number = np.uint64(tokens[at] & FORM_MASK)
        if number >= np.uint64(known):
            number = np.uint64(numbers[number - np.uint64(known)])
        if len(renumbering):
            number = np.uint64(renumbering[number])
        if len(counts):
            counts[number] += 1
        tokens[at] = number | tokens[at] & SENTENCE_START
    return tokens


def _spans(tokens: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The tokens of spans that are in order and do not overlap, end to end."""
    edges = np.concatenate([[0], np.column_stack([starts, stops]).ravel(), [len(tokens)]])
    return tokens[np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))]
