"""Parquet files, through PyArrow."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from gpuvec.errors import InputError
from gpuvec.reading.frames import Columns, Table, arrow
from gpuvec.reading.pieces import Reading
from gpuvec.reading.records import SAMPLE_RECORDS
from gpuvec.reading.runs import RUN_BYTES, Job, Run


class Parquet:
    """Any thread or rank can read some of the file's groups of rows, which take `group_sizes` bytes."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        with self._opened() as file:
            groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
            self._rows = [group.num_rows for group in groups]
            self.group_sizes = [reading.file.size * rows // max(file.metadata.num_rows, 1) for rows in self._rows]
            first = next(file.iter_batches(SAMPLE_RECORDS, use_threads=False), None)
            columns = {} if first is None else _columns(first)
            self._table = Table(columns, reading.settings, reading.file.path, "row", reading.number)
        if columns:
            reading.facts["text field", self._table.text.name] += 1

    @contextlib.contextmanager
    def _checked(self) -> Iterator[Any]:
        pyarrow = arrow(self.reading.file.path)
        try:
            yield pyarrow
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            if getattr(error, "errno", None):
                raise
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.reading.file.path} is not a whole Parquet file ({cause}). Fetch it again."
            ) from error

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._checked() as pyarrow:
            # Without a buffer, a whole group of rows would be read at once.
            file = pyarrow.parquet.ParquetFile(self.reading.file.path, buffer_size=RUN_BYTES, pre_buffer=False)
            with contextlib.closing(file):
                yield file

    def jobs(self, groups: range, advance: Callable[[float], None]) -> Iterator[Job]:
        row, share = 1 + sum(self._rows[: groups.start]), self.reading.file.size / max(sum(self._rows), 1)
        with self._opened() as file:
            for batch in file.iter_batches(self._table.rows, list(groups), use_threads=False):
                yield Job(batch.nbytes, functools.partial(self._runs, _columns(batch), row))
                advance(share * len(batch))
                row += len(batch)

    def _runs(self, columns: Columns, row: int) -> list[Run]:
        with self._checked():
            return self._table.runs(columns, row)


def _columns(batch: Any) -> Columns:
    """All but the index that pandas stores."""
    named = zip(batch.schema.names, batch.columns, strict=True)
    return {name: column for name, column in named if not name.startswith("__index_level_")}
