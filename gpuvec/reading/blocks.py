"""A file's bytes in blocks that can be parsed apart, by any thread or rank."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import utf8
from gpuvec.reading.files import TextFile, failing_line
from gpuvec.reading.pieces import TOKEN_LIMIT, Reading
from gpuvec.reading.runs import DOCUMENTS, RUN_BYTES, Run
from gpuvec.tokens.cuts import REACH
from gpuvec.tokens.interning import PADDING

# A cut is looked for in one window of this size after another.
WINDOW = 1 << 16
_BOM = np.frombuffer(codecs.BOM_UTF8, np.uint8)
_LINE_END = re.compile(rb"\r\n?|\n")


class Block(NamedTuple):
    """data[:size] is the text, which starts at this `line` of its file.

    `data` is padded. `cuts` are the kinds of cut at its two ends.
    """

    data: np.ndarray
    size: int
    line: int
    cuts: tuple[int, int]
    is_first: bool

    def checked(self, file: TextFile) -> "Block":
        """The block as valid UTF-8 with no byte-order mark, whose lines end with LF. It is changed in place."""
        data, size = self.data, self.size
        if self.is_first and size >= 3 and np.array_equal(data[:3], _BOM):
            data, size = data[3:], size - 3
        if not utf8.is_utf8(data, size):
            raise failing_line(file, "utf-8")
        size = utf8.unify_line_ends(data, size)
        data[size : size + PADDING] = 0
        return self._replace(data=data[: size + PADDING], size=size, is_first=False)


def next_line(data: np.ndarray, at: int, stop: int) -> int:
    """The place after the first line end from `at` on, or -1 if there is none before `stop`."""
    found = _LINE_END.search(data.data, at, stop + 1)
    return found.end() if found and found.start() < stop else -1


@dataclass
class Parser:
    """A format that is read as bytes. It is made from the beginning of a file, and is pickled for other ranks.

    By itself it only cuts a file between lines.
    """

    reading: Reading
    #: Whether `parse` uses the line numbers, which cost a file in sections one more pass.
    counts_lines = True
    #: The most bytes between two cuts.
    limit = float("inf")

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        """The first cut from `at` on and its kind, or -1 if `stop` comes first. REACH bytes lie on either side."""
        return next_line(data, at, stop), DOCUMENTS

    def learn(self, first: Callable[[], Block]) -> None:
        """Settle what the first block decides for the whole file. `first` gives a checked copy of it."""

    def parse(self, block: Block) -> Run:
        """The block is checked, and may be changed."""
        raise NotImplementedError

    def too_long(self) -> InputError:
        return InputError(
            f"{self.reading.file.path} has over {TOKEN_LIMIT:,} bytes with no space. "
            "Give text with spaces between its words."
        )


def read_into(content: IO[bytes], data: np.ndarray, start: int, stop: int) -> int:
    """Fill data[start:stop] as far as the content goes, and return where that is."""
    end = start + content.readinto(data[start:stop].data)  # type: ignore[attr-defined]
    data[end : end + PADDING] = 0
    return end


def stream_blocks(content: IO[bytes], parser: Parser) -> Iterator[Block]:
    """The blocks of content that can be read only from its start."""
    rest, line, before, is_first = np.zeros(0, np.uint8), 1, DOCUMENTS, True
    at = RUN_BYTES
    # Most files are small, and a large buffer would be held until their turn.
    file = parser.reading.file
    wanted = min((8 if file.is_compressed else 1) * file.size + 1, at + WINDOW + REACH)
    while True:
        data = np.empty(max(wanted, len(rest)) + PADDING, np.uint8)
        data[: len(rest)] = rest
        size = read_into(content, data, len(rest), len(data) - PADDING)
        if size < len(data) - PADDING:
            yield Block(data, size, line, (before, DOCUMENTS), is_first)
            return
        cut, after = parser.cut(data, at, size - REACH) if at < size - REACH else (-1, DOCUMENTS)
        if cut < 0:
            if size > RUN_BYTES + parser.limit:
                raise parser.too_long()
            rest, wanted = data[:size], max(2 * size, at + WINDOW + REACH)
            continue
        rest, wanted = data[cut:size].copy(), at + WINDOW + REACH
        lines = utf8.count_lines(data[:cut]) if parser.counts_lines else 0
        yield Block(data, cut, line, (before, after), is_first)
        line, before, is_first = line + lines, after, False


class Section(NamedTuple):
    """A block that is still on disk."""

    start: int
    stop: int
    line: int
    cuts: tuple[int, int]

    def read(self, parser: Parser) -> Block:
        size = self.stop - self.start
        if size > 2 * RUN_BYTES + parser.limit:
            raise parser.too_long()
        return Block(_read(parser.reading.file, self.start, self.stop), size, self.line, self.cuts, not self.start)


class Span(NamedTuple):
    """The bytes between two cuts: where they start, the kind of cut there, and their lines if those are counted."""

    start: int
    kind: int
    lines: int


def find_span(parser: Parser, number: int) -> Span:
    """From the first cut at or after `number` times RUN_BYTES, to that after the next multiple."""
    start, kind = _cut_near(parser, number * RUN_BYTES)
    if not parser.counts_lines:
        return Span(start, kind, 0)
    stop, _ = _cut_near(parser, (number + 1) * RUN_BYTES)
    return Span(start, kind, utf8.count_lines(_read(parser.reading.file, start, stop)))


def sections(spans: list[Span], size: int) -> list[Section]:
    """The sections of a whole file of `size` bytes."""
    bounds = itertools.pairwise([*spans, Span(size, DOCUMENTS, 0)])
    lines = itertools.accumulate((span.lines for span in spans), initial=1)
    found = (Section(a.start, b.start, line, (a.kind, b.kind)) for (a, b), line in zip(bounds, lines, strict=False))
    return [section for section in found if section.start < section.stop]


def _cut_near(parser: Parser, offset: int) -> tuple[int, int]:
    file = parser.reading.file
    if offset == 0:
        return 0, DOCUMENTS
    # So near the end, a last section would be too small to be worth it.
    for at in range(offset, file.size - WINDOW - REACH, WINDOW):
        cut, kind = parser.cut(_read(file, at - REACH, at + WINDOW + REACH), REACH, REACH + WINDOW)
        if cut >= 0:
            return at - REACH + cut, kind
        if at - offset > parser.limit:
            raise parser.too_long()
    return file.size, DOCUMENTS


def _read(file: TextFile, start: int, stop: int) -> np.ndarray:
    data = np.empty(stop - start + PADDING, np.uint8)
    with file.path.open("rb") as content:
        content.seek(start)
        if read_into(content, data, 0, stop - start) < stop - start:
            raise InputError(f"{file.path} changed while it was read. Run the command again.")
    return data
