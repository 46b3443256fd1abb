"""Judging from its beginning how a CSV or TSV file is written."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gpuvec.reading.header import LONGEST_NAME, count_filled
from gpuvec.reading.text_field import TEXT_NAMES

# Prose seldom holds these, so files that are separated by them often quote nothing.
_RARE_DELIMITERS = "\t|"
_CANDIDATES = [(mark, csv.QUOTE_MINIMAL) for mark in "\t;,|"] + [(mark, csv.QUOTE_NONE) for mark in _RARE_DELIMITERS]
_TITLE_ROWS, _JUDGED_ROWS = 10, 100
_NAME = re.compile(r"\S+( \S+){0,2}(?<![.!?])")


class Dialect(NamedTuple):
    """Most rows have `width` fields. In a file that `may_be_unquoted`, a quote can be part of the text."""

    delimiter: str
    width: int
    may_be_unquoted: bool = False

    def rows(self, lines: Iterable[str], **options: Any) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.delimiter != "\t", **options)

    def has_all_fields(self, line: str) -> bool:
        return line.count(self.delimiter) >= self.width - 1


def guess_dialect(sample: str, suffix: str) -> Dialect:
    """The separator is the one under which the first rows agree best with a header."""
    best, found = 0.3, Dialect("\t" if suffix == ".tsv" else ",", 1)
    for delimiter, quoting in _CANDIDATES:
        rows = _first_rows(sample, delimiter, quoting)
        widths = Counter(map(len, rows))
        # Under the wrong separator the header is one field, and prose splits at its commas. Names are short.
        headers = [
            len(row) for row in rows[:_TITLE_ROWS] if len(row) > 1 and all(len(c.split()) <= LONGEST_NAME for c in row)
        ]
        width = max(headers, key=lambda size: widths[size], default=1)
        if len(rows) < 3 and headers:
            width = headers[0]
        if not headers and rows and len(widths) == 1:
            width = len(rows[0])
        if width > 1 and widths[width] / len(rows) > best:
            best, found = widths[width] / len(rows), Dialect(delimiter, width)
    return found._replace(may_be_unquoted=found.delimiter in _RARE_DELIMITERS and not _quotes_line_ends(sample, found))


def is_table(sample: str) -> bool:
    """Whether text is a table with a column of text, as a spreadsheet saves it to a .txt file."""
    lines = sample.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    likely = {mark for mark, _ in _CANDIDATES if any(_may_start_a_table(line, mark) for line in lines)}
    return any(_form_a_table(_first_rows(sample, mark, quoting)) for mark, quoting in _CANDIDATES if mark in likely)


def _may_start_a_table(line: str, delimiter: str) -> bool:
    """Prose has commas too, so a line that any separator but a tab divides must be a header of short names."""
    if delimiter not in line.strip():
        return False
    return delimiter == "\t" or all(_NAME.fullmatch(cell) for cell in line.split(delimiter) if cell)


def _form_a_table(rows: list[list[str]]) -> bool:
    titles = next((index for index, row in enumerate(rows) if count_filled(row) > 1), len(rows))
    header, *body = rows[titles:] or [[]]
    # The sample may end inside its last row.
    whole = [row for row in body[:-1] if len(row) == len(header)] + body[-1:]
    if len(body) <= titles / 2 or len(whole) < 0.9 * len(body):
        return False
    is_named = any(name.lower() in TEXT_NAMES for name in header)
    with_text = [row for row in whole if is_named or any(len(cell.split()) > LONGEST_NAME for cell in row)]
    # Indented prose fills only one cell of a row.
    return 2 * sum(count_filled(row) > 1 for row in with_text) > len(body) + (not is_named)


def _first_rows(sample: str, delimiter: str, quoting: int) -> list[list[str]]:
    rows = Dialect(delimiter, 0).rows(io.StringIO(sample), quoting=quoting) if delimiter in sample else []
    return [row for row in itertools.islice(rows, _JUDGED_ROWS) if count_filled(row)]


def _quotes_line_ends(sample: str, dialect: Dialect) -> bool:
    """Whether a quoted field spans lines that would not be rows by themselves."""
    lines = io.StringIO(sample).readlines()
    reader, start = csv.reader(lines, delimiter=dialect.delimiter, strict=True), 0
    try:
        for _ in reader:
            spanned, start = lines[start : reader.line_num], reader.line_num
            are_rows = dialect.width > 1 and all(dialect.has_all_fields(line) for line in spanned if line != "\n")
            if len(spanned) > 1 and not are_rows:
                return True
    except csv.Error:
        pass  # A bare quote, or the sample ends inside a field. The rows will show which.
    return False
