"""CSV and TSV files.

PyArrow parses them, a block of rows on each thread. It accepts a faulty quote silently, so a row whose quotes are not
regular, as RFC 4180 has them, first goes through Python's strict csv module and is written again.
"""

import csv
import functools
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuvec.reading import cells
from gpuvec.reading.blocks import BlockParser, stream_blocks
from gpuvec.reading.cells import Columns
from gpuvec.reading.dialect import Dialect, guess_dialect
from gpuvec.reading.files import Advance, Reading
from gpuvec.reading.header import Row, find_header
from gpuvec.reading.records import RecordParser
from gpuvec.reading.text_batches import BATCH_BYTES, Task, TextBatch
from gpuvec.reading.text_field import SAMPLE_RECORDS
from gpuvec.reading.utf8 import count_lines

_LONGEST_FIELD = 1 << 28


def read_delimited(reading: Reading, advance: Advance) -> Iterator[Task]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    dialect = guess_dialect(reading.sample, reading.file.suffix)
    blocks = (block.checked(reading) for block in stream_blocks(BlockParser(reading), advance))
    text = _Text((block.data[: block.size].data for block in blocks), dialect, reading)
    rows = text.first_rows()
    names, start = find_header(rows, dialect.width, reading.settings.text_field, reading.error)
    if start == len(rows):
        return
    parser = RecordParser.of_file(_columns(rows[start:], names, dialect, reading), reading, "line")

    def parse(block: bytes, line: int) -> list[TextBatch]:
        records = _by_arrow(block, line, names, dialect) or _by_python(block, line, names, dialect, reading)
        return parser.parse(*records)

    for line, block in text.blocks(rows[start].number):
        yield Task(len(block), functools.partial(parse, block, line))


class _Text:
    """A file's UTF-8 as it is read, in `chunks` of whole lines.

    `_text` starts at line `_line` of the file, and the next row starts at `_at` in it.
    """

    def __init__(self, chunks: Iterator[memoryview], dialect: Dialect, reading: Reading) -> None:
        self._chunks, self._dialect, self._reading = chunks, dialect, reading
        self._text, self._line, self._at = bytearray(), 1, 0
        mark, spaces = re.escape(dialect.delimiter), "" if dialect.delimiter == "\t" else " *"
        inside = f'[^"\n{mark}]*+' if dialect.may_be_unquoted else '[^"]*+'
        field = f'(?:"{inside}(?:""{inside})*"|(?!{spaces}")[^{mark}\n]*+)'
        # Any number of regular rows. The first alternative passes over all lines up to a quote at one step.
        self._regular_rows = re.compile(f'(?:[^"]*\n|{field}(?:{mark}{field})*\n)*'.encode())

    def first_rows(self) -> list[Row]:
        """The first rows that are not blank, which decide the header and the text column."""
        rows: list[Row] = []
        line = 1
        while len(rows) < SAMPLE_RECORDS and (self._at < BATCH_BYTES or len(rows) < 20) and self._has_more():
            start, row = self._at, self._row()
            rows += [Row(line, row)] if any(map(str.strip, row)) else []
            line += self._text.count(b"\n", start, self._at)
        return rows

    def blocks(self, first_line: int) -> Iterator[tuple[int, bytes]]:
        """From that line on: the line that each block starts at, and its rows, all quoted in the regular way."""
        self._at = len(self._text) - len(self._text.split(b"\n", first_line - 1)[-1])
        while True:
            self._line += count_lines(np.frombuffer(self._text, np.uint8, self._at))
            del self._text[: self._at]
            self._at, parts = 0, list[bytes]()
            if not self._has_more():
                return
            stop = len(self._text)
            while self._at < stop:
                parts.append(self._regular_rows.match(self._text, self._at, stop)[0])  # type: ignore[index]
                self._at += len(parts[-1])
                if self._at < stop:
                    quoted = ('"' + cell.replace('"', '""') + '"' for cell in self._row())
                    parts.append(f"{self._dialect.delimiter.join(quoted)}\n".encode())
            yield self._line, b"".join(parts)

    def _has_more(self) -> bool:
        if self._at == len(self._text) and (chunk := next(self._chunks, None)):
            self._text += chunk
            self._text += b"" if self._text.endswith(b"\n") else b"\n"
        return self._at < len(self._text)

    def _lines(self) -> Iterator[str]:
        while self._has_more():
            start, self._at = self._at, self._text.index(b"\n", self._at) + 1
            yield self._text[start : self._at].decode()

    def _row(self) -> list[str]:
        """The next row. In a file that may quote nothing, a line with all its fields can be a row despite a quote."""
        start, dialect, fault = self._at, self._dialect, None
        try:
            row = next(dialect.rows(self._lines(), strict=True))
        except csv.Error as error:
            row, fault = [], error
        line_end = self._text.index(b"\n", start)
        if dialect.may_be_unquoted and dialect.has_all_fields(line := self._text[start:line_end].decode()):
            row_end, self._at = self._at, line_end + 1
            if row_end > self._at:
                following = next((later for later in self._lines() if later != "\n"), None)
                is_unquoted = following is None or dialect.has_all_fields(following)
            else:
                is_unquoted = len(row) < dialect.width
            self._at = line_end + 1 if is_unquoted else row_end
            if is_unquoted:
                return line.split(dialect.delimiter)
        if fault:
            problem = f"a quote in this row is not closed, or not doubled ({fault}). Mend the row."
            raise self._reading.error(self._line + self._text.count(b"\n", 0, start), problem)
        return row


def _by_arrow(block: bytes, line: int, names: list[str], dialect: Dialect) -> tuple[Columns, np.ndarray] | None:
    """The rows that are not blank, and their lines. None if any row has more or fewer fields than the header."""
    import pyarrow as pa
    import pyarrow.compute
    import pyarrow.csv

    try:
        table = pa.csv.read_csv(
            pa.py_buffer(block),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pa.csv.ParseOptions(delimiter=dialect.delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = line + np.arange(len(table))
    if count_lines(np.frombuffer(block, np.uint8)) > len(table):
        inner = sum(map(_count_line_ends, table.columns))
        lines += np.cumsum(inner) - inner
    lengths = functools.reduce(pa.compute.add, map(pa.compute.binary_length, table.columns)).combine_chunks()
    is_filled = np.from_dlpack(lengths) > 0
    return cells.of_arrow(table if is_filled.all() else table.filter(lengths.cast(pa.bool_()))), lines[is_filled]


def _count_line_ends(column: Any) -> np.ndarray:
    buffer, _, ends = cells.as_spans(column)
    return np.diff(np.searchsorted(np.flatnonzero(buffer == ord("\n")), ends), prepend=0)


def _by_python(
    block: bytes, line: int, names: list[str], dialect: Dialect, reading: Reading
) -> tuple[Columns, np.ndarray]:
    """As `_by_arrow`. A blank row may have any number of fields, and others may have empty ones to spare."""
    rows = []
    for row in dialect.rows(io.StringIO(block.decode())):
        rows += [Row(line, row)] if any(map(str.strip, row)) else []
        line += 1 + sum(cell.count("\n") for cell in row)
    return _columns(rows, names, dialect, reading), np.array([row.number for row in rows], np.int64)


def _columns(rows: list[Row], names: list[str], dialect: Dialect, reading: Reading) -> Columns:
    for line, row in rows:
        if len(row) < len(names) or any(row[len(names) :]):
            raise reading.error(
                line,
                f"this row has {len(row)} fields and the header has {len(names)}. Put double quotes around a field "
                f"that holds {dialect.delimiter!r} or a line end, and close every quote.",
            )
    return {name: [row.cells[place] for row in rows] for place, name in enumerate(names)}
