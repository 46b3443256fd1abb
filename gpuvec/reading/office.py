"""Excel workbooks, Word documents and PDF files, by the libraries of the `documents` extra."""

import contextlib
import dataclasses
import importlib
import importlib.util
import io
import threading
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.reading import columns as cells
from gpuvec.reading.columns import Columns
from gpuvec.reading.files import DOCUMENT_SUFFIXES, Advance, TextFile, open_bytes
from gpuvec.reading.header import Row, find_header
from gpuvec.reading.markup import read_markup
from gpuvec.reading.pieces import Piece, Reading, gathered
from gpuvec.reading.records import Table, rows_in_a_run
from gpuvec.reading.runs import Job
from gpuvec.reading.text_field import SAMPLE_RECORDS

LIBRARIES = {"xlsx": "python_calamine", "docx": "mammoth", "pdf": "pypdfium2"}
# PDFium is not safe to call from two threads, even on different files.
_PDFIUM = threading.Lock()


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


def read_docx(reading: Reading, advance: Advance) -> Iterator[Job]:
    with _opened(reading, "docx", advance) as (mammoth, content):
        page = mammoth.convert_to_html(content, convert_image=lambda _: []).value
    return map(Job.of, gathered(read_markup(io.StringIO(page), reading, is_html=True), "wrapped", reading.number))


def read_pdf(reading: Reading, advance: Advance) -> Iterator[Job]:
    with (
        _opened(reading, "pdf", advance) as (pdfium, content),
        _PDFIUM,
        contextlib.closing(pdfium.PdfDocument(content)) as pages,
    ):
        text = "\n".join(page.get_textpage().get_text_range() for page in pages)
    if not text.strip():
        if not reading.file.in_folder:
            raise InputError(f"{reading.file.path} has no text, and may be a scan. Run it through OCR first.")
        reading.facts["scan", reading.file.name] += 1
    return map(Job.of, gathered([Piece(text.replace("\r\n", "\n"))], "wrapped", reading.number))


def read_workbook(reading: Reading, advance: Advance) -> Iterator[Job]:
    """The sheet that has the most text, and every other that has the same text column."""
    with _opened(reading, "xlsx", advance) as (calamine, content):
        book = calamine.load_workbook(content)
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        grids = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in loaded}
    sheets = {name: rows for name, grid in grids.items() if (rows := _filled_rows(grid))}
    if not sheets:
        return
    largest = max(sheets, key=lambda name: sum(len(cell) for row in sheets[name] for cell in row.cells))
    if not (first := _sheet(largest, sheets[largest], reading)[0]):
        return
    table = Table.of_file(first, reading, "row")
    reading = dataclasses.replace(reading, settings=dataclasses.replace(reading.settings, text_field=table.text.name))
    found = {}
    for name, rows in sheets.items():
        with contextlib.suppress(InputError):
            columns, numbers = _sheet(name, rows, reading)
            if table.text.name in columns:
                found[name] = columns, numbers
    reading.facts.update(("skipped", f"{reading.file.name} (sheet {name})") for name in sheets if name not in found)
    for name, (columns, numbers) in found.items():
        columns = ({"sheet": [name] * len(numbers)} if len(found) > 1 else {}) | columns
        step = rows_in_a_run({key: column[:SAMPLE_RECORDS] for key, column in columns.items()})
        for start in range(0, len(numbers), step):
            part = slice(start, start + step)
            yield table.job({key: column[part] for key, column in columns.items()}, numbers[part])


def _filled_rows(grid: list[list[Any]]) -> list[Row]:
    """Without empty rows, and without empty columns at the left."""
    rows = [Row(number, [cells.as_text(cell) or "" for cell in row]) for number, row in enumerate(grid, 1)]
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    left = min((next(place for place, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(row.number, row.cells[left:]) for row in rows]


def _sheet(name: str, rows: list[Row], reading: Reading) -> tuple[Columns, np.ndarray]:
    """The columns under the header, and the numbers of their rows."""

    def error(number: int, problem: str) -> InputError:
        return InputError(f"{reading.file.path}, sheet {name}, row {number:,}: {problem}")

    names, start = find_header(rows[:SAMPLE_RECORDS], len(rows[0].cells), reading.settings.text_field, error)
    body = rows[start:]
    columns = {name: [row.cells[place] for row in body] for place, name in enumerate(names) if body}
    return columns, np.array([row.number for row in body])
