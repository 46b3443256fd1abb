"""CSV and TSV files: their dialect, their header, and their rows as records."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import csv_rows, searching
from gpuvec.reading.blocks import Block, Parser, Survey
from gpuvec.reading.records import NULL, TEXT_NAMES, Record, Records, TextField, choose_text
from gpuvec.reading.runs import DOCUMENTS, Run

FIELD_LIMIT = 1 << 28
_FAULTS = {csv_rows.UNCLOSED: "the text ends inside it", csv_rows.UNDOUBLED: "its field goes on after it"}
# Prose seldom holds these, so files that are separated by them often quote nothing.
_RARE_DELIMITERS = "\t|"
_LONGEST_NAME = 5
_NUMBER = re.compile(r"[-+]?\d[\d.,:/T Z+-]*")


@dataclass
class Delimited(Parser):
    limit = FIELD_LIMIT

    def __post_init__(self) -> None:
        sample = self.reading.sample
        self._delimiter, self._width = _dialect(sample, self.reading.file.suffix)
        may_be_bare = self._delimiter in _RARE_DELIMITERS and not _quotes_line_ends(
            sample, self._delimiter, self._width
        )
        self._code, self._bare_width = ord(self._delimiter), self._width if may_be_bare else 0
        self._header: list[str] = []
        self._first_line, self._text = 0, TextField("", "paragraph")

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if self._bare_width:
            return csv_rows.cut_between_whole_rows(data, at, stop, self._code, self._width), DOCUMENTS
        return super().cut(data, at, stop)

    def survey(self, data: np.ndarray, start: int, stop: int) -> Survey:
        plain = super().survey(data, start, stop)
        if self._bare_width:
            return plain
        (outside, _), (inside, first) = (
            csv_rows.follow_quotes(data, start, stop, self._code, q) for q in (False, True)
        )
        if first < 0:
            return Survey(plain.lines, (outside, inside))
        return Survey(plain.lines, (outside, inside), first - start, searching.count_lines(data, start, first))

    def too_long(self, line: int) -> InputError:
        problem = f"a row has over {FIELD_LIMIT:,} bytes, or a quote is not closed. Mend the row."
        return InputError(f"{self.reading.file.path}, after line {max(line, 1):,}: {problem}")

    def learn(self, first: Callable[[], Block]) -> None:
        block = first()
        rows = csv_rows.split(block.data, block.size, block.line, self._code, self._bare_width)
        _, begins, ends, firsts, lines = rows
        wanted = (self.reading.settings.text_field or "").strip().lower()
        for row in range(len(firsts) - 1):
            places = range(firsts[row], firsts[row + 1])
            cells = [block.data[begins[place] : ends[place]].tobytes().decode().strip() for place in places]
            # Anything before the header is a title. pandas leaves the name of its index empty.
            if (sum(map(bool, cells)) >= 2 or (self._width <= 2 and cells[-1])) and len(cells) >= self._width:
                break
        else:
            self._records(block, *rows)
            return
        line, numbered = int(lines[row]), [f"column {place}" for place in range(1, len(cells) + 1)]
        self._header = [name or number for name, number in zip(cells, numbered, strict=True)]
        self._first_line, is_named = line + 1, wanted in map(str.lower, self._header)
        if wanted in numbered and not is_named:
            # Rows with empty cells are no title here.
            full = np.flatnonzero(np.diff(firsts[: row + 2]) >= self._width)
            self._header, self._first_line, is_named = numbered, int(lines[full[0]]), True
        if not is_named and any(len(name.split()) > _LONGEST_NAME for name in cells):
            raise self._no_header(line, cells)
        if len(set(self._header)) < len(self._header):
            repeated = Counter(self._header).most_common(1)[0][0]
            raise self.reading.error(line, f"two columns are named {repeated!r}. Rename one.")
        records = self._records(block, *rows).sample()
        sample = [{name: record[name] for name in self._header} for record in records]
        if not is_named and _looks_like_data(self._header, sample):
            raise self._no_header(line, cells)
        if sample:
            self._text = choose_text(sample, self.reading.settings, self.reading.file.path)
            self.reading.facts["text field", self._text.name] += 1

    def _no_header(self, line: int, cells: list[str]) -> InputError:
        place = max(range(len(cells)), key=lambda place: len(cells[place].split()))
        return self.reading.error(
            line,
            f'this looks like data, not column names. Add a header row, or give --text-field "column {place + 1}" to '
            "read a file that has none. If it is the header, give the text's column by its name.",
        )

    def parse(self, block: Block) -> Run:
        rows = csv_rows.split(block.data, block.size, block.line, self._code, self._bare_width)
        return self._records(block, *rows).run(self._text, self.reading.number, self.reading.file.path, "line")

    def _records(
        self, block: Block, fault: int, begins: np.ndarray, ends: np.ndarray, firsts: np.ndarray, lines: np.ndarray
    ) -> Records:
        width, rows = len(self._header), len(firsts) - 1
        row = int(np.searchsorted(lines[:rows], self._first_line)) if width else rows
        begins, ends, firsts, lines = (
            begins[firsts[row] :],
            ends[firsts[row] :],
            firsts[row:] - firsts[row],
            lines[row:],
        )
        misfit, keys = csv_rows.columns(begins, ends, firsts, width)
        if misfit >= 0:
            raise self.reading.error(
                lines[misfit],
                f"this row has {firsts[misfit + 1] - firsts[misfit]} fields and the header has {width}. Put double "
                f"quotes around a field that holds {self._delimiter!r} or a line end, and close every quote.",
            )
        if fault:
            problem = f"a quote in this row is not closed, or not doubled ({_FAULTS[fault]}). Mend the row."
            raise self.reading.error(lines[-1], problem)
        if len(keys) > width * len(lines):
            ends[keys == width] = NULL
        return Records(block.data, begins, ends, keys, [*self._header, "\0"], firsts, lines)


def _dialect(sample: str, suffix: str) -> tuple[str, int]:
    """The separator under which the first rows agree best with a header, and the number of columns."""
    best, found = 0.3, ("\t" if suffix == ".tsv" else ",", 1)
    for delimiter, quotes in [*itertools.product("\t;,|", [True]), *itertools.product(_RARE_DELIMITERS, [False])]:
        if delimiter not in sample:
            continue
        quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        reader = csv.reader(
            io.StringIO(sample), delimiter=delimiter, quoting=quoting, skipinitialspace=delimiter != "\t"
        )
        rows = [row for row in itertools.islice(reader, 100) if any(row)]
        widths = Counter(map(len, rows))
        # Under the wrong separator the header is one field, and prose splits at its commas. Names are short.
        headers = [len(row) for row in rows[:10] if len(row) > 1 and all(len(cell.split()) <= 5 for cell in row)]
        width = max(headers, key=lambda size: widths[size], default=1)
        if len(rows) < 3 and headers:
            width = headers[0]
        if not headers and rows and len(widths) == 1:
            width = len(rows[0])
        if width > 1 and widths[width] / len(rows) > best:
            best, found = widths[width] / len(rows), (delimiter, width)
    return found


def _quotes_line_ends(sample: str, delimiter: str, width: int) -> bool:
    """Whether a quoted field spans lines that would not be rows by themselves."""
    lines = io.StringIO(sample).readlines()
    reader, start = csv.reader(lines, delimiter=delimiter, strict=True), 0
    try:
        for _ in reader:
            spanned, start = lines[start : reader.line_num], reader.line_num
            if len(spanned) > 1 and (
                width == 1 or any(ln.count(delimiter) < width - 1 for ln in spanned if ln != "\n")
            ):
                return True
    except csv.Error:
        pass  # A bare quote, or the sample ends inside a field. The rows will show which.
    return False


def _looks_like_data(header: list[str], records: Sequence[Record]) -> bool:
    """Whether the first row is more like the rows below it than like names for them."""
    if header == list(map(str, range(len(header)))) or any(name.lower() in TEXT_NAMES for name in header):
        return False  # The first is how pandas writes columns that have no names.
    columns = {name: [value for record in records if (value := (record[name] or "").strip())] for name in header}

    def mostly(name: str, matches: Sequence[object]) -> bool:
        return 2 * sum(map(bool, matches)) > len(columns[name])

    def shape(value: str) -> str:
        return "0" if _NUMBER.fullmatch(value) else re.sub(r"\d+", "0", value)

    numeric = [name for name in header if columns[name] and all(map(_NUMBER.fullmatch, columns[name]))]
    if any(not _NUMBER.fullmatch(name) and not name.startswith("column ") for name in numeric):
        return False
    # A header can come again in files that were joined.
    others = [record for record in records if any((record[name] or "").strip() != name for name in header)]
    for name in header:
        if any((record[name] or "").strip() == name for record in others):
            return True
        if "0" in shape(name) and mostly(name, [shape(value) == shape(name) for value in columns[name]]):
            return True
        words = name.lower().split()
        if len(words) > 1 and not name.startswith("column ") and not set(words) & set(TEXT_NAMES):
            lengths = [len(value.split()) for value in columns[name]]
            is_prose = mostly(name, [length >= 3 for length in lengths]) or not records
            if is_prose and (len(words) > 2 or mostly(name, [length <= 6 for length in lengths])):
                return True
    return False
