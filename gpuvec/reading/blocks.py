"""A file's bytes in blocks that can be parsed apart, by any thread or rank."""

import codecs
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import searching
from gpuvec.reading.files import TextFile, failing_line
from gpuvec.reading.pieces import TOKEN_LIMIT, Reading
from gpuvec.reading.runs import DOCUMENTS, RUN_BYTES, Run
from gpuvec.tokens.cuts import REACH
from gpuvec.tokens.interning import PADDING

# A cut is looked for in one window of this size after another.
WINDOW = 1 << 16
_BOM = np.frombuffer(codecs.BOM_UTF8, np.uint8)


class Block(NamedTuple):
    """data[:size] is the text, from this `line` on. `data` is padded. `cuts` are the kinds of cut at its two ends."""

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
        if not searching.is_utf8(data, size):
            raise failing_line(file, "utf-8")
        size = searching.unify_line_ends(data, size)
        data[size : size + PADDING] = 0
        return self._replace(data=data[: size + PADDING], size=size, is_first=False)


class Survey(NamedTuple):
    """The bytes between two cuts: their `lines`, and whether they end inside quotes if they start outside or inside.

    If they start inside, the first record starts `shift` bytes on, after `shifted_lines`. It is -1 if none does.
    """

    lines: int
    ends_inside: tuple[bool, bool] = (False, False)
    shift: int = -1
    shifted_lines: int = 0


@dataclass
class Parser:
    """A format that is read as bytes. It is made from the beginning of a file, and travels to other ranks."""

    reading: Reading
    #: Whether `parse` uses the line numbers, which cost a file in sections one more pass.
    counts_lines = True
    #: The most bytes between two cuts.
    limit = float("inf")
    #: Whether the file can be read from the middle.
    can_be_entered = True

    def filtered(self, content: IO[bytes]) -> IO[bytes]:
        """The bytes to be parsed."""
        return content

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        """The first cut from `at` on and its kind, or -1 if `stop` comes first. REACH bytes lie on either side."""
        return searching.first_line_start(data, at, stop), DOCUMENTS

    def survey(self, data: np.ndarray, start: int, stop: int) -> Survey:
        return Survey(searching.count_lines(data, start, stop) if self.counts_lines else 0)

    def learn(self, first: Callable[[], Block]) -> None:
        """Settle what the first block decides for the whole file. `first` gives a checked copy of it."""

    def parse(self, block: Block) -> Run:
        """The block is checked, and may be changed."""
        raise NotImplementedError

    def too_long(self, line: int) -> InputError:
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
        cut, after, lines = _first_cut(parser, data, at, size - REACH)
        if cut < 0:
            if size > RUN_BYTES + parser.limit:
                raise parser.too_long(line)
            rest, wanted = data[:size], max(2 * size, at + WINDOW + REACH)
            continue
        rest, wanted = data[cut:size].copy(), at + WINDOW + REACH
        yield Block(data, cut, line, (before, after), is_first)
        line, before, is_first = line + lines, after, False


def _first_cut(parser: Parser, data: np.ndarray, at: int, stop: int) -> tuple[int, int, int]:
    """The first cut from `at` on in data that starts at one, its kind, and the lines before it."""
    cut, kind = parser.cut(data, at, stop) if at < stop else (-1, DOCUMENTS)
    if cut < 0:
        return cut, kind, 0
    before = parser.survey(data, 0, cut)
    if not before.ends_inside[0]:
        return cut, kind, before.lines
    after = parser.survey(data, cut, max(cut, stop))
    return cut + after.shift if after.shift >= 0 else -1, kind, before.lines + after.shifted_lines


class Section(NamedTuple):
    """A block that is still on disk."""

    start: int
    stop: int
    line: int
    cuts: tuple[int, int]

    def read(self, parser: Parser) -> Block:
        size = self.stop - self.start
        if size > 2 * RUN_BYTES + parser.limit:
            raise parser.too_long(self.line)
        return Block(_read(parser.reading.file, self.start, self.stop), size, self.line, self.cuts, not self.start)


class Cell(NamedTuple):
    """From the first cut at or after one multiple of RUN_BYTES to that at the next."""

    start: int
    kind: int
    survey: Survey


def survey_cell(parser: Parser, number: int) -> Cell:
    file = parser.reading.file
    start, kind = _cut_near(parser, number * RUN_BYTES)
    if not parser.counts_lines:
        return Cell(start, kind, Survey(0))
    stop, _ = _cut_near(parser, (number + 1) * RUN_BYTES)
    return Cell(start, kind, parser.survey(_read(file, start, stop), 0, stop - start))


def sections(cells: list[Cell], size: int) -> list[Section]:
    """A whole file. A cut that turns out to lie inside quotes moves on to the next record."""
    cuts: dict[int, tuple[int, int]] = {}
    line, is_inside = 1, False
    for start, kind, survey in cells:
        if not is_inside:
            cuts[start] = line, kind
        elif survey.shift >= 0:
            cuts[start + survey.shift] = line + survey.shifted_lines, kind
        line, is_inside = line + survey.lines, survey.ends_inside[is_inside]
    cuts[size] = line, DOCUMENTS
    places = list(cuts)
    return [Section(a, b, cuts[a][0], (cuts[a][1], cuts[b][1])) for a, b in itertools.pairwise(places)]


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
            raise parser.too_long(0)
    return file.size, DOCUMENTS


def _read(file: TextFile, start: int, stop: int) -> np.ndarray:
    data = np.empty(stop - start + PADDING, np.uint8)
    with file.path.open("rb") as content:
        content.seek(start)
        if read_into(content, data, 0, stop - start) < stop - start:
            raise InputError(f"{file.path} changed while it was read. Run the command again.")
    return data
