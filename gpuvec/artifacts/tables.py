"""Small tables as people type them or save them from a spreadsheet: word lists, bases and benchmark sets."""

import codecs
import csv
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError
from gpuvec.settings.base import WordList

SIZE_LIMIT = 64 << 20

_SEPARATORS = "\t;,"
_QUOTED = re.compile(r'(?<![^\n\t;, ])"(?:[^"]|"")+"(?![^\n\t;, ])')
_RECORD = re.compile(rf'((?:[^\n"]+|{_QUOTED.pattern}|")*)\n?')
# A comment, Excel's sep=; line, or Markdown's ``` fence. Since #tag is a word, a # that touches a word starts a
# comment only if more words follow it, and no score.
_COMMENT = re.compile(r"^\s*(?:#(?:[#\s]|$|(?!.* [\d.,]+\s*$)[^\t;,]* \S).*|sep=.\s*$|```.*)|\s#\s.*", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_SPACED_DECIMAL = re.compile(r"(?<= )[-+−]?\d+,\d+(?![^ ])")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Headings of a column of words. Those added in _TABLE_HEADINGS may well be listed words, so they need other columns.
_HEADINGS = {"word", "words", "terms", "tokens", "lemmas", "keywords", "dimensions", "stopwords", "stop words"}
_TABLE_HEADINGS = _HEADINGS | {"term", "token", "lemma", "keyword", "dimension", "stopword"}
# What a table of words often calls its other columns.
_OTHER_HEADING = re.compile(
    r"(?:id|no|nr|#|index|rank|note|comment|remark|description|definition|meaning|gloss|example|translation|source|"
    r"count|freq|frequency|score|weight|value|category|class|group|topic|type|label|tag|pos|)s?\.?"
)
_TITLE_ROWS = 10


class Row(NamedTuple):
    """`line` counts from 1. `cells` are stripped; the last is not empty.

    A row is `typed` by hand if spaces separate its cells, or follow its separators. A spreadsheet saves no such spaces.
    """

    line: int
    cells: list[str]
    separator: str
    typed: bool

    def split_at_spaces(self) -> "Row":
        return Row(self.line, [piece for cell in self.cells for piece in cell.split()], " ", True)


def read_text(path: PathLike) -> str:
    path = Path(path)
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} {'is a folder' if path.exists() else 'does not exist'}. Give a text file.")
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(f"{path} is larger than the {SIZE_LIMIT >> 20} MiB that a list may be. Is it the right file?")
    remedy = "Save it as plain text or CSV, in UTF-8."
    try:
        with path.open("rb") as file:
            is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # Excel's "Unicode text".
        text = path.read_text(encoding="utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. {remedy}") from error
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is binary or UTF-16. {remedy}")
    return text


def read_rows(path: PathLike) -> list[Row]:
    """The rows of a file, split at tabs, semicolons or commas, without comments and blank rows.

    Spaces do not split: only the caller knows whether "ice cream" is one cell.
    """
    # `unquoted` has each record without its quoted cells and decimal commas, so any mark left there is a separator.
    records, unquoted, line = [], [], 1
    for whole in _RECORD.findall(read_text(path).replace("\xa0", " ")):
        record = _COMMENT.sub("", whole) if "#" in whole or whole.startswith(("sep=", "```")) else whole
        if record.strip():
            bare = _QUOTED.sub("", record) if '"' in record else record
            records.append((line, record.replace("\n", " ")))
            unquoted.append(_without_decimal_commas(bare) if "," in bare else bare)
        line += 1 + whole.count("\n")
    usual = [mark for mark in _SEPARATORS if 2 * sum(mark in bare for bare in unquoted) >= len(unquoted)]
    marks, rows = [*usual, *_SEPARATORS], []
    for (line, record), bare in zip(records, unquoted, strict=True):
        separator = marks[0] if marks[0] in bare else next((mark for mark in marks if mark in bare), "\t")
        cells = _split(record, separator)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells, separator, f"{separator} " in bare))
    return rows


def _without_decimal_commas(record: str) -> str:
    """The record less its numbers if they hold its only commas, as in "cat dog 7,5"."""
    rest = _SPACED_DECIMAL.sub("", record)
    return record if "," in rest else rest


def _split(record: str, separator: str) -> list[str]:
    # The csv module has a global limit on a field's length, and would read a lone quotation mark as an open field.
    quoted = '"' in record and _QUOTED.search(record) and len(record) < csv.field_size_limit()
    cells = (
        next(csv.reader([record], delimiter=separator, skipinitialspace=True)) if quoted else record.split(separator)
    )
    return list(map(str.strip, cells))


def number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma. `nan` and `inf` are words."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet will not run: an apostrophe goes before what looks like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_spreadsheet(text: str) -> str:
    """The inverse of `spreadsheet_safe`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def read_words(path: PathLike | WordList, phrases: bool = False) -> list[str]:
    """The distinct words of a list, as written and in order: one a line, several a line, or a table's word column.

    In a list of `phrases`, a space separates nothing.
    """
    if isinstance(path, WordList):
        return list(path)
    rows = [row._replace(cells=[_BULLET.sub("", row.cells[0]), *row.cells[1:]]) for row in read_rows(path)]
    if not phrases and _are_spaced(rows):
        rows = [row.split_at_spaces() for row in rows]
    cells = _named_column(rows, path)
    if cells is None:
        cells = _unnamed_cells(rows[_title_rows(rows) :])
    words = list(dict.fromkeys(from_spreadsheet(cell) for cell in cells if cell))
    if not words:
        raise InputError(f"{path} holds no words. Write one word a line.")
    return words


def _are_spaced(rows: list[Row]) -> bool:
    """Whether spaces separate cells: "money 0.5" or "war peace love", but not a list that has "ice cream"."""
    pieces = [row.cells[0].split() for row in rows if len(row.cells) == 1]
    spaced = sum(len(some) > 2 or (len(some) == 2 and number(some[1]) is not None) for some in pieces)
    return 2 * spaced > len(rows) or len(pieces) == len(rows) == 1


def _named_column(rows: list[Row], path: PathLike) -> list[str] | None:
    """The cells under a heading such as "word", if the rows are a table with a header."""
    for index, row in enumerate(rows[:-1][:_TITLE_ROWS]):
        column, body = _word_column(row), rows[index + 1 :]
        if column is not None and _is_header(row, column, rows[:index], body, path):
            return [below.cells[column] for below in body if column < len(below.cells)]
    return None


def _heading(cell: str) -> str:
    return cell.lower().rstrip(":")


def _word_column(row: Row) -> int | None:
    """Which of several cells would head the words: one named like "word", or the only one not named like "note"."""
    names = list(map(_heading, row.cells))
    named = [column for column, name in enumerate(names) if name in _TABLE_HEADINGS]
    unknown = [column for column, name in enumerate(names) if not _OTHER_HEADING.fullmatch(name)]
    if len(names) < 2 or (not named and len(unknown) != 1):
        return None
    return names.index("word") if "word" in names else (named or unknown)[0]


def _is_header(row: Row, column: int, above: list[Row], body: list[Row], path: PathLike) -> bool:
    """Whether a row holds headings, as "word,note" does, and not words to list, as "language, word, grammar" does."""
    others = [other for other in range(len(row.cells)) if other != column]
    known = [bool(_OTHER_HEADING.fullmatch(_heading(row.cells[other]))) for other in others]
    has_notes = any(_holds_notes(body, other) and not _is_note(row.cells[other]) for other in others)
    follows_titles = all(len(title.cells) < len(row.cells) for title in above)
    if _heading(row.cells[column]) not in _TABLE_HEADINGS:
        return has_notes and follows_titles and all(row.cells) and not _is_note(row.cells[column])
    if all(known) or (has_notes and (follows_titles or any(known))):
        return True
    if not follows_titles or (row.typed and any(len(below.cells) > len(row.cells) for below in body)):
        return False
    capitals = all(cell[:1].isupper() for cell in row.cells) and all(below.cells[0].islower() for below in body[:5])
    if capitals or (any(known) and not row.typed):
        return True
    if row.typed and len(others) > 1 and not any(known):
        return False
    raise InputError(
        f"{path}, line {row.line}: {', '.join(row.cells)[:80]!r} may be headings or words of the list. "
        "Write one word a line, or head the words `word` and each other column `note`."
    )


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 4


def _is_note(cell: str) -> bool:
    return _is_prose(cell) or number(cell) is not None


def _holds_notes(body: list[Row], column: int) -> bool:
    """Whether a column holds what a list of words would not: numbers, phrases, repeats or gaps."""
    cells = [row.cells[column] for row in body if column < len(row.cells) and row.cells[column]]
    wordless = sum(" " in cell or number(cell) is not None for cell in cells)
    gaps = any(column < len(row.cells) and not row.cells[column] for row in body)
    return gaps or 2 * wordless > len(cells) or 0 < 3 * len(set(cells)) <= 2 * len(cells)


def _title_rows(rows: list[Row]) -> int:
    """How many rows stand above the list: titles, and after them a lone heading such as "Keywords"."""
    for index, row in enumerate(rows[:-1][:_TITLE_ROWS]):
        if len(row.cells) == 1 and _heading(row.cells[0]) in _HEADINGS:
            return index + 1
        if len(row.cells) > 1 or " " not in row.cells[0]:
            break
    if len(rows) < 2 or len(rows[0].cells) > 1:
        return 0
    first = rows[0].cells[0]
    length, set_apart = len(first.split()), rows[1].line > rows[0].line + 1
    return int(length > 3 or (length > 1 and set_apart) or (len(first) > 1 and first.endswith(":")))


def _unnamed_cells(rows: list[Row]) -> list[str]:
    """Every cell, unless the rows pair a word with numbers. Then what comes before the first such row is a header."""
    paired = [len(row.cells) > 1 and any(number(cell) is not None for cell in row.cells) for row in rows]
    if len(rows) < 2 or 2 * sum(paired) <= len(rows):
        # Beside other cells, a sentence is a note on them.
        return [cell for row in rows for cell in row.cells if len(row.cells) == 1 or not _is_prose(cell)]
    first = paired.index(True)
    body = [row.cells for index, row in enumerate(rows) if index >= first or len(row.cells) == 1]
    return [next((cell for cell in cells if cell and number(cell) is None), cells[0]) for cells in body]
