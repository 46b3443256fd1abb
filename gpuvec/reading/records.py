"""Records, whatever they were read from: each is a document, with its text in one field and labels in the others."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gpuvec.artifacts.metadata import NO_VALUE, no_values
from gpuvec.artifacts.missing import MISSING_MARKS
from gpuvec.errors import InputError
from gpuvec.reading import cells
from gpuvec.reading.cells import Columns
from gpuvec.reading.files import Reading
from gpuvec.reading.lines import wrapped_pieces
from gpuvec.reading.text_batches import BATCH_BYTES, LINE_ENDS, Task, TextBatch, numbered_names
from gpuvec.reading.text_field import SAMPLE_RECORDS, choose_text
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.strings import Strings

_CONTROLS = str.maketrans("\n\t\0", "   ")
_LONGEST_MARK = max(map(len, MISSING_MARKS)) + 2


class RecordParser:
    """Turns a table's records into batches of text. Its `first` records decide which field holds the text.

    Errors name the table as `source` and a record as `unit`, such as "row". Every record gets the `shared` fields.
    """

    def __init__(
        self,
        first: Columns,
        settings: IngestSettings,
        source: object,
        unit: str,
        file: int = 0,
        shared: Mapping[str, str] = {},
    ) -> None:
        self._source, self._unit, self._file, self._shared = source, unit, file, shared
        self._guesses_lines = settings.lines == "auto"
        self.text = choose_text({name: column[:SAMPLE_RECORDS] for name, column in first.items()}, settings, source)

    @classmethod
    def of_file(cls, first: Columns, reading: Reading, unit: str) -> "RecordParser":
        file = reading.file
        parser = cls(first, reading.settings, file.path, unit, reading.number, file.partition)
        reading.facts["text field", parser.text.name] = 1
        return parser

    def task(self, columns: Columns, numbers: np.ndarray, size: int = BATCH_BYTES) -> Task:
        return Task(size, functools.partial(self.parse, columns, numbers))

    def parse(self, columns: Columns, numbers: np.ndarray) -> list[TextBatch]:
        """`numbers` say which line, row or item of its source each record is."""
        count = len(numbers)
        columns = dict(cells.with_members(columns, lambda name: self.text.name.startswith(f"{name}.")))
        buffer, begins, ends = cells.as_spans(self._texts(columns.pop(self.text.name, [None] * count), numbers))
        columns |= {name: [value] * count for name, value in self._shared.items() if name not in columns}
        fields = {name: cells.as_labels(column) for name, column in columns.items()}
        kept = np.flatnonzero(self._has_text(buffer, begins, ends, fields))
        if len(kept) < count:
            begins, ends, numbers = begins[kept], ends[kept], numbers[kept]
            fields = {name: labels.take(kept) for name, labels in fields.items()}
        batch = TextBatch.of(self.text.layout, self._file, buffer, begins, ends, self._names(fields, numbers))
        empty = no_values(len(kept))
        batch.fields.update(
            {name: labels.data for name, labels in fields.items() if not np.array_equal(labels.data, empty)}
        )
        if self._guesses_lines and self.text.holds == "text":
            is_wrapped = wrapped_pieces(buffer, begins, ends, mostly_wrapped=self.text.layout == "wrapped")
            batch.line_ends[:] = np.where(is_wrapped, LINE_ENDS["wrapped"], LINE_ENDS["paragraph"])
        if len(kept) < count:
            batch.facts["records with no text", ""] = count - len(kept)
        return [batch]

    def _texts(self, column: Any, numbers: np.ndarray) -> Any:
        """The text column, with each list made one string."""
        if not isinstance(column, list) and not cells.is_nested(column):
            return column
        values = cells.as_list(column)
        if self.text.holds == "text" and set(map(type, values)) == {str}:
            return values
        convert = self._token_lines if self.text.holds == "tokens" else self._running_text
        numbered = zip(values, numbers.tolist(), strict=True)
        return [convert(value, number) if cells.is_filled(value) else None for value, number in numbered]

    def _running_text(self, value: Any, number: int) -> Any:
        if self.text.holds == "paragraphs" and cells.is_string_list(value):
            return "\n\n".join(value)
        if cells.is_container(value):
            raise self._error(number, f"the field {self.text.name!r} holds a list or an object. Give text there.")
        return value

    def _token_lines(self, tokens: Any, number: int) -> str:
        """A token a line."""
        if isinstance(tokens, str | bytes):
            remedy = "Give every text as a string, or split every text into words."
            raise self._error(number, f"{tokens[:40]!r} is a string where a list of tokens is expected. {remedy}")
        try:
            tokens = list(tokens)
            text = "\n".join(tokens)
        except TypeError as error:
            raise self._error(number, f"this is not a list of strings ({error}).") from error
        if not all(tokens) or "\t" in text or "\0" in text or text.count("\n") >= len(tokens):
            text = "\n".join(token.translate(_CONTROLS) for token in tokens if token)
        return text

    def _error(self, number: int, problem: str) -> InputError:
        return InputError(f"{self._source}, {self._unit} {number:,}: {problem}")

    def _has_text(
        self, buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray, fields: dict[str, Strings]
    ) -> np.ndarray:
        """A mark for a missing value, such as NA, is no text. Nor is a header that comes again in joined files."""
        has_text, lengths, data = ends > begins, ends - begins, buffer.data
        if self.text.holds != "tokens":
            name_length = len(self.text.name.encode("utf-8", "replace"))
            short = np.flatnonzero(has_text & ((lengths <= _LONGEST_MARK) | (lengths == name_length)))
            for k, begin, end in zip(short.tolist(), begins[short].tolist(), ends[short].tolist(), strict=True):
                text = str(data[begin:end], "utf-8").strip()
                is_header = text == self.text.name and any(labels[k] == name for name, labels in fields.items())
                has_text[k] = bool(text) and text not in MISSING_MARKS and not is_header
        return has_text

    def _names(self, fields: dict[str, Strings], numbers: np.ndarray) -> np.ndarray:
        if "title" not in fields:
            return numbered_names(self._unit, numbers)
        titled = zip(fields["title"].tolist(), numbers.tolist(), strict=True)
        return Strings.of([f"{self._unit} {n}" if title in ("", NO_VALUE) else title for title, n in titled]).data


def rows_in_a_batch(first: Columns) -> int:
    """About how many records like these make one batch."""
    values = [cells.as_list(column) for column in first.values()]
    size = sum(len(str(value)) + 30 for column in values for value in column)
    return max(1, BATCH_BYTES * len(values[0]) // size)
