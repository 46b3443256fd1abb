"""Records, whatever they were read from: each is a document, with its text in one field and labels in the others."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gpuvec.artifacts.metadata import NO_VALUE, no_values
from gpuvec.artifacts.missing import MISSING_MARKS
from gpuvec.errors import InputError
from gpuvec.reading import columns as cells
from gpuvec.reading.columns import Columns
from gpuvec.reading.lines import wrapped_pieces
from gpuvec.reading.pieces import Reading
from gpuvec.reading.runs import LINE_ENDS, RUN_BYTES, Job, Run, numbered_names
from gpuvec.reading.text_field import SAMPLE_RECORDS, choose_text
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.strings import Strings

_CONTROLS = str.maketrans("\n\t\0", "   ")
_LONGEST_MARK = max(map(len, MISSING_MARKS)) + 2


class Table:
    """Turns batches of a table's records into runs, by what its `first` records decide.

    A message calls the table `source`, and a record a `unit`, such as "row". Every record gets the `shared` fields.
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
    def of_file(cls, first: Columns, reading: Reading, unit: str) -> "Table":
        file = reading.file
        table = cls(first, reading.settings, file.path, unit, reading.number, file.partition)
        reading.facts["text field", table.text.name] = 1
        return table

    def job(self, columns: Columns, numbers: np.ndarray, size: int = RUN_BYTES) -> Job:
        return Job(size, functools.partial(self.runs, columns, numbers))

    def runs(self, columns: Columns, numbers: np.ndarray) -> list[Run]:
        """`numbers` say which line, row or item of its source each record is."""
        count = len(numbers)
        columns = dict(cells.with_members(columns, lambda name: self.text.name.startswith(f"{name}.")))
        buffer, begins, ends = cells.as_spans(self._texts(columns.pop(self.text.name, [None] * count), numbers))
        columns |= {name: [value] * count for name, value in self._shared.items() if name not in columns}
        fields = {name: cells.as_labels(column) for name, column in columns.items()}
        kept = np.flatnonzero(self._has_text(buffer, begins, ends))
        if len(kept) < count:
            begins, ends, numbers = begins[kept], ends[kept], numbers[kept]
            fields = {name: labels.take(kept) for name, labels in fields.items()}
        nothing = no_values(len(kept))
        filled = {name: labels.data for name, labels in fields.items() if not np.array_equal(labels.data, nothing)}
        run = Run.of(self.text.layout, self._file, buffer, begins, ends, self._names(fields, numbers), filled)
        if self._guesses_lines and self.text.holds == "text":
            is_wrapped = wrapped_pieces(buffer, begins, ends, most_are=self.text.layout == "wrapped")
            run.line_ends[:] = np.where(is_wrapped, LINE_ENDS["wrapped"], LINE_ENDS["paragraph"])
        if len(kept) < count:
            run.facts["records with no text", ""] = count - len(kept)
        return [run]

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

    def _has_text(self, buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """A mark for a missing value, such as NA, is no text."""
        has_text = ends > begins
        if self.text.holds != "tokens":
            short, data = np.flatnonzero(has_text & (ends - begins <= _LONGEST_MARK)), buffer.data
            spans = zip(begins[short].tolist(), ends[short].tolist(), strict=True)
            texts = (str(data[begin:end], "utf-8").strip() for begin, end in spans)
            has_text[short] = [bool(text) and text not in MISSING_MARKS for text in texts]
        return has_text

    def _names(self, fields: dict[str, Strings], numbers: np.ndarray) -> np.ndarray:
        if "title" not in fields:
            return numbered_names(self._unit, numbers)
        titled = zip(fields["title"].tolist(), numbers.tolist(), strict=True)
        return Strings.of([f"{self._unit} {n}" if title in ("", NO_VALUE) else title for title, n in titled]).data


def rows_in_a_run(first: Columns) -> int:
    """About how many records like these make one run."""
    values = [cells.as_list(column) for column in first.values()]
    size = sum(len(str(value)) + 30 for column in values for value in column)
    return max(1, RUN_BYTES * len(values[0]) // size)
