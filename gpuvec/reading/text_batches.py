"""What every reader gives the tokeniser: pieces of text in one buffer, and the documents that they start."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.metadata import Fields, concatenated
from gpuvec.runtime.batching import grouped
from gpuvec.tokens import scanning
from gpuvec.tokens.interning import packed
from gpuvec.tokens.strings import Strings

# The work that a thread takes at a time. It is fixed, so that no cut depends on the threads or the memory.
BATCH_BYTES = 1 << 21
# A reader that works on Python strings cuts a document into pieces of about this length.
PIECE_CHARACTERS = 1 << 18
# The most bytes that text may run to without a place to cut it.
TOKEN_LIMIT = 1 << 24
LINE_ENDS = {"wrapped": scanning.WRAPPED, "paragraph": scanning.PARAGRAPH, "sentence": scanning.SENTENCE}
# The kinds of cut: between documents, between sentences, or inside a sentence.
DOCUMENTS, SENTENCES, INSIDE = range(3)

# What the notes will report: how often each (kind, value) was met, such as ("format", "csv").
Facts = Counter[tuple[str, str]]


class TextBatch(NamedTuple):
    """Piece k is buffer[begins[k]:ends[k]], with the kinds of cut `before` and `after` it.

    `scanner` is "text" for running text, whose pieces have `line_ends`, or else the format of a token a line.
    `files`, `names` and each of `fields` have an entry for each piece. `buffer` is padded, and the batch's own.
    """

    scanner: str
    buffer: np.ndarray
    begins: np.ndarray
    ends: np.ndarray
    line_ends: np.ndarray
    before: np.ndarray
    after: np.ndarray
    files: np.ndarray
    names: np.ndarray
    fields: Fields
    facts: Facts

    @classmethod
    def of(
        cls, layout: str, file: int, buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray, names: np.ndarray
    ) -> "TextBatch":
        """Pieces that are each a document. `layout` is a key of LINE_ENDS, or a format of a token a line."""
        count, scanner = len(begins), "text" if layout in LINE_ENDS else layout
        before, after = np.full((2, count), DOCUMENTS, np.int8)
        line_ends, files = np.full(count, LINE_ENDS.get(layout, 0)), np.full(count, file, np.int32)
        return cls(scanner, buffer, begins, ends, line_ends, before, after, files, names, {}, Counter())

    @classmethod
    def joined(cls, batches: Sequence["TextBatch"]) -> "TextBatch":
        """Batches for one scanner, as one."""
        if len(batches) == 1:
            return batches[0]
        scanners, *arrays, fields, facts = zip(*batches, strict=True)
        counts, all_facts = [len(batch.begins) for batch in batches], sum(filter(None, facts), Facts())
        whole = cls(scanners[0], *map(np.concatenate, arrays), concatenated(fields, counts), all_facts)  # type: ignore
        shifts = np.repeat(np.cumsum([0, *(len(batch.buffer) for batch in batches[:-1])]), counts)
        return whole._replace(begins=whole.begins + shifts, ends=whole.ends + shifts)


class Task(NamedTuple):
    """Work that any thread can do: calling `parse` turns about `size` bytes of text into batches."""

    size: int
    parse: Callable[[], list[TextBatch]]

    def reporting(self, facts: Facts) -> "Task":
        """The same task, whose first batch also carries these facts."""

        def parse() -> list[TextBatch]:
            first, *rest = self.parse() or _from_pieces([Piece("")], "paragraph", 0)
            return [first._replace(facts=first.facts + facts), *rest]

        return Task(self.size, parse)


class Piece(NamedTuple):
    """A document or a part of one, with the kinds of cut at its two ends."""

    text: str
    name: str = ""
    before: int = DOCUMENTS
    after: int = DOCUMENTS


def piece_tasks(pieces: Iterable[Piece], layout: str, file: int) -> Iterator[Task]:
    for group in grouped(pieces, lambda piece: len(piece.text) + 100, BATCH_BYTES):
        yield Task(sum(len(piece.text) for piece in group), functools.partial(_from_pieces, group, layout, file))


def _from_pieces(pieces: list[Piece], layout: str, file: int) -> list[TextBatch]:
    names = Strings.of(piece.name.replace("\0", " ") for piece in pieces)
    batch = TextBatch.of(layout, file, *packed(piece.text for piece in pieces), names.data)
    batch.before[:], batch.after[:] = [piece.before for piece in pieces], [piece.after for piece in pieces]
    return [batch]


def numbered_names(word: str, numbers: np.ndarray) -> np.ndarray:
    """The strings "line 1" and so on. Formatting each in Python would hold the GIL."""
    prefix, width, leading_zero = Strings.of([f"{word} "]).data[:-1], len(str(numbers.max(initial=0))), 0xFF
    rows = np.zeros((len(numbers), len(prefix) + width + 1), np.uint8)
    rows[:, : len(prefix)] = prefix
    for place in range(width):
        rest = numbers // 10**place
        rows[:, -2 - place] = np.where(rest, ord("0") + rest % 10, leading_zero)
    return rows[rows != leading_zero]
