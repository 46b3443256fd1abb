"""A file's bytes in blocks that can be parsed apart, by any thread or rank."""

import codecs
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import utf8
from gpuvec.reading.files import Advance, Reading, TextFile, decoding_error, open_utf8
from gpuvec.reading.text_batches import BATCH_BYTES, DOCUMENTS, TOKEN_LIMIT, TextBatch
from gpuvec.tokens.cuts import REACH
from gpuvec.tokens.interning import PADDING

# A cut is looked for in one window of this size after another.
WINDOW = 1 << 16
_LINE_END = re.compile(rb"\r\n?|\n")


class FileBlock(NamedTuple):
    """The text data[:size] starts at this `line` of its file, and has these kinds of cut at its ends. It is padded."""

    data: np.ndarray
    size: int
    line: int
    cuts: tuple[int, int]

    def checked(self, reading: Reading) -> "FileBlock":
        """The block as valid UTF-8 with no byte-order mark, whose lines end with LF. It is changed in place."""
        data, size = self.data, self.size
        if size >= 3 and data[:3].tobytes() == codecs.BOM_UTF8:
            data, size = data[3:], size - 3
        if not utf8.is_utf8(data, size):
            raise decoding_error(reading)
        size = utf8.unify_line_ends(data, size)
        data[size : size + PADDING] = 0
        return self._replace(data=data[: size + PADDING], size=size)


def next_line(data: np.ndarray, at: int, stop: int) -> int:
    """The place after the first line end from `at` on, or -1 if there is none before `stop`."""
    found = _LINE_END.search(data.data, at, stop + 1)
    return found.end() if found and found.start() < stop else -1


class BlockParser:
    """A format whose bytes can be cut into blocks, by default between lines. It is pickled for other ranks."""

    #: Whether `parse` uses the line numbers, which cost a file in sections one more pass.
    counts_lines = True
    #: The most bytes between two cuts.
    limit = float("inf")

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        """The first cut from `at` on and its kind, or -1 if `stop` comes first. REACH bytes lie on either side."""
        return next_line(data, at, stop), DOCUMENTS

    def parse(self, block: FileBlock) -> list[TextBatch]:
        """The block is not yet checked, and may be changed."""
        raise NotImplementedError

    def too_long(self) -> InputError:
        return InputError(
            f"{self.reading.file.path} has over {TOKEN_LIMIT:,} bytes with no space. "
            "Give text with spaces between its words."
        )


def stream_blocks(parser: BlockParser, advance: Advance) -> Iterator[FileBlock]:
    """The blocks of a file that is read from its start."""
    file, usual = parser.reading.file, BATCH_BYTES + WINDOW + REACH
    rest, line, before = np.zeros(0, np.uint8), 1, DOCUMENTS
    # Most files are small, and a large buffer would be held until their turn.
    wanted = min((8 if file.is_compressed else 1) * file.size + 1, usual)
    with open_utf8(parser.reading, advance) as content:
        while True:
            data = np.empty(max(wanted, len(rest)) + PADDING, np.uint8)
            data[: len(rest)] = rest
            size = _read_into(content, data, len(rest))
            if size < len(data) - PADDING:
                yield FileBlock(data, size, line, (before, DOCUMENTS))
                return
            cut, after = parser.cut(data, BATCH_BYTES, size - REACH) if size > BATCH_BYTES + REACH else (-1, DOCUMENTS)
            if cut < 0:
                if size > BATCH_BYTES + parser.limit:
                    raise parser.too_long()
                rest, wanted = data[:size], max(2 * size, usual)
                continue
            rest, wanted = data[cut:size].copy(), usual
            lines = utf8.count_lines(data[:cut]) if parser.counts_lines else 0
            yield FileBlock(data, cut, line, (before, after))
            line, before = line + lines, after


class FileSection(NamedTuple):
    """A block that is still on disk, from byte `start` to `stop`. It holds so many line ends, if they are counted."""

    start: int
    stop: int
    cuts: tuple[int, int]
    line_count: int

    def read(self, parser: BlockParser, line: int) -> FileBlock:
        size = self.stop - self.start
        if size > 2 * BATCH_BYTES + parser.limit:
            raise parser.too_long()
        return FileBlock(_read(parser.reading.file, self.start, self.stop), size, line, self.cuts)


def find_section(parser: BlockParser, number: int) -> FileSection:
    """From the first cut at or after `number` times BATCH_BYTES, to that after the next multiple. It may be empty."""
    (start, before), (stop, after) = (_cut_near(parser, place * BATCH_BYTES) for place in (number, number + 1))
    lines = utf8.count_lines(_read(parser.reading.file, start, stop)) if parser.counts_lines else 0
    return FileSection(start, stop, (before, after), lines)


def _cut_near(parser: BlockParser, offset: int) -> tuple[int, int]:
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


def _read_into(content: IO[bytes], data: np.ndarray, start: int) -> int:
    """Fill padded `data` from `start` on, as far as the content goes, and return where that is."""
    end = start + content.readinto(data[start:-PADDING].data)  # type: ignore[attr-defined]
    data[end : end + PADDING] = 0
    return end


def _read(file: TextFile, start: int, stop: int) -> np.ndarray:
    data = np.empty(stop - start + PADDING, np.uint8)
    with file.path.open("rb") as content:
        content.seek(start)
        if _read_into(content, data, 0) < stop - start:
            raise InputError(f"{file.path} changed while it was read. TextBatch the command again.")
    return data
