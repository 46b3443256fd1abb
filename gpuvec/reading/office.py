"""Excel workbooks, Word documents and PDF files, by the libraries of the `documents` extra."""

import contextlib
import importlib
import importlib.util
import io
import re
import threading
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.reading import cells
from gpuvec.reading.cells import Columns
from gpuvec.reading.files import DOCUMENT_SUFFIXES, Advance, Reading, TextFile, open_bytes
from gpuvec.reading.header import Row, count_filled, find_header
from gpuvec.reading.html_xml import read_markup
from gpuvec.reading.records import RecordParser, rows_in_a_batch
from gpuvec.reading.text_batches import Piece, Task, piece_tasks
from gpuvec.reading.text_field import SAMPLE_RECORDS

LIBRARIES = {"xlsx": "python_calamine", "docx": "mammoth", "pdf": "pypdfium2"}
# PDFium is not safe to call from two threads, even on different files.
_PDFIUM = threading.Lock()
# mammoth drops these elements of a Word document with their text, such as a cross-reference or a citation.
_WRAPPERS = re.compile(rb"</?w:(?:fldSimple|customXml|dir|bdo)\b[^>]*>")
# What it writes for a footnote's number, and for the arrow back.
_NOTE_MARK = re.compile(r'<a href="#(?:foot|end)note-[^<]*</a>')


def can_read(format: str) -> bool:
    return format not in LIBRARIES or importlib.util.find_spec(LIBRARIES[format]) is not None


def check_any_readable(files: Sequence[TextFile]) -> None:
    """Documents that lie in a folder are skipped without the extra, but not if there is nothing else to read."""
    if files and not any(can_read(DOCUMENT_SUFFIXES.get(file.suffix, "text")) for file in files):
        raise _needs_the_extra(files[0])


def _needs_the_extra(file: TextFile) -> ResourceError:
    return ResourceError(f"{file.path} needs the `documents` extra. Install it, or save the text as .txt or .csv.")


@contextlib.contextmanager
def _opened(reading: Reading, format: str, advance: Advance) -> Iterator[tuple[Any, IO[bytes]]]:
    """The format's library, and the file's content."""
    path = reading.file.path
    if not can_read(format):
        raise _needs_the_extra(reading.file)
    with open_bytes(reading.file, advance) as file:
        content = io.BytesIO(file.read())
    try:
        yield importlib.import_module(LIBRARIES[format]), content
    except MemoryError:
        raise
    except Exception as error:  # These libraries report a bad file by whatever their zip or XML parser raises.
        raise InputError(
            f"{path} is damaged, has a password, or is no {format} file ({error}). Save it again."
        ) from error


def read_docx(reading: Reading, advance: Advance) -> Iterator[Task]:
    with _opened(reading, "docx", advance) as (mammoth, content):
        page = _NOTE_MARK.sub("", mammoth.convert_to_html(_unwrapped(content), convert_image=lambda _: []).value)
    return piece_tasks(read_markup(io.StringIO(page), reading, is_html=True), "wrapped", reading.number)


def _unwrapped(docx: IO[bytes]) -> IO[bytes]:
    """A copy without the tags of _WRAPPERS, and without pictures."""
    with zipfile.ZipFile(docx) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        for name in source.namelist():
            if name.endswith((".xml", ".rels")):
                target.writestr(name, _WRAPPERS.sub(b"", source.read(name)))
    return copy


def read_pdf(reading: Reading, advance: Advance) -> Iterator[Task]:
    with (
        _opened(reading, "pdf", advance) as (pdfium, content),
        _PDFIUM,
        contextlib.closing(pdfium.PdfDocument(content)) as pages,
    ):
        text = "\n".join(page.get_textpage().get_text_range() for page in pages)
    if not text.strip():
        if not reading.file.in_folder:
            raise InputError(f"{reading.file.path} has no text, and may be a scan. TextBatch it through OCR first.")
        reading.facts["scan", reading.file.name] += 1
    return piece_tasks([Piece(text.replace("\r\n", "\n"))], "wrapped", reading.number)


def read_workbook(reading: Reading, advance: Advance) -> Iterator[Task]:
    """The sheet that has the most text, and every other that has the same text column."""
    with _opened(reading, "xlsx", advance) as (calamine, content):
        book = calamine.load_workbook(content)
        sheets = [sheet for name in book.sheet_names if (sheet := _Sheet(calamine, book, name, reading)).rows]
    if not sheets or not (first := max(sheets, key=_Sheet.size).table(reading.settings.text_field)[0]):
        return
    parser, tables = RecordParser.of_file(first, reading, "row"), {}
    for sheet in sheets:
        with contextlib.suppress(InputError):
            if parser.text.name in (table := sheet.table(parser.text.name))[0]:
                tables[sheet.name] = table
    reading.facts.update(("skipped", f"{reading.file.name} (sheet {s.name})") for s in sheets if s.name not in tables)
    for name, (columns, numbers) in tables.items():
        columns = ({"sheet": [name] * len(numbers)} if len(tables) > 1 else {}) | columns
        step = rows_in_a_batch({key: column[:SAMPLE_RECORDS] for key, column in columns.items()})
        for start in range(0, len(numbers), step):
            part = slice(start, start + step)
            yield parser.task({key: column[part] for key, column in columns.items()}, numbers[part])


class _Sheet:
    """`rows` leave out empty rows, and empty columns at the left."""

    def __init__(self, calamine: Any, book: Any, name: str, reading: Reading) -> None:
        try:
            merged = (sheet := book.get_sheet_by_name(name, load_merged_cells=True)).merged_cell_ranges
        except calamine.MergedCellsNotSupported:  # OpenDocument
            merged, sheet = [], book.get_sheet_by_name(name, load_merged_cells=False)
        grid = enumerate(sheet.to_python(skip_empty_area=False), 1)
        rows = [Row(number, [cells.as_text(cell) or "" for cell in row]) for number, row in grid]
        rows = [row for row in rows if count_filled(row.cells)]
        margin = min((next(place for place, cell in enumerate(row.cells) if cell) for row in rows), default=0)
        self.name, self._path, self.rows = name, reading.file.path, [Row(n, row[margin:]) for n, row in rows]
        # For each merged cell, by its top row and left column: its bottom row and right column.
        self._merged = {(top + 1, left - margin): (end + 1, right - margin) for (top, left), (end, right) in merged}

    def size(self) -> int:
        return sum(len(cell) for row in self.rows for cell in row.cells)

    def table(self, text_field: str | None) -> tuple[Columns, np.ndarray]:
        """The columns under the header, and their rows' numbers. A merged label is given to every row that it spans."""
        names, body = self._header_and_body(self.rows, text_field)
        numbers = np.array([row.number for row in body])
        columns = {name: [row.cells[place] for row in body] for place, name in enumerate(names) if body}
        for (top, left), (bottom, _) in self._merged.items():
            first, stop = np.searchsorted(numbers, [top, bottom + 1])
            if first < stop and numbers[first] == top and 0 <= left < len(names) and names[left] != text_field:
                columns[names[left]][first:stop] = [body[first].cells[left]] * (stop - first)
        return columns, numbers

    def _header_and_body(self, rows: list[Row], text_field: str | None) -> tuple[list[str], list[Row]]:
        names, start = find_header(rows[:SAMPLE_RECORDS], len(rows[0].cells), text_field, self._error)
        if 0 < start < len(rows) and self._continues_header(upper := rows[start - 1], lower := rows[start]):
            both = Row(lower.number, [name or above for name, above in zip(lower.cells, upper.cells, strict=True)])
            with contextlib.suppress(InputError):  # The lower row is data after all.
                return self._header_and_body([both, *rows[start + 1 :]], text_field)
        return names, rows[start:]

    def _continues_header(self, upper: Row, lower: Row) -> bool:
        """Whether a merged heading reaches into the lower row, or stands over several of its cells."""
        merged = ((left, *ends) for (top, left), ends in self._merged.items() if top <= upper.number <= ends[0])
        return any(
            end >= lower.number or count_filled(lower.cells[left : right + 1]) > 1 for left, end, right in merged
        )

    def _error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self._path}, sheet {self.name}, row {number:,}: {problem}")
