"""Parquet files, through PyArrow."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import cells
from gpuvec.reading.files import Advance, Reading
from gpuvec.reading.records import RecordParser, rows_in_a_batch
from gpuvec.reading.text_batches import BATCH_BYTES, Task, TextBatch
from gpuvec.reading.text_field import SAMPLE_RECORDS


def read_parquet(reading: Reading, advance: Advance) -> Iterator[Task]:
    file = Parquet(reading)
    return file.tasks(list(range(len(file.group_sizes))), advance)


class Parquet:
    """Any thread or rank can read some of the file's row groups, which take `group_sizes` bytes."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self._rows = reading, []
        with self._opened() as file:
            if file.metadata.num_rows:
                self._rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
                first = cells.of_arrow(next(file.iter_batches(SAMPLE_RECORDS, use_threads=False)))
                self._records, self._step = RecordParser.of_file(first, reading, "row"), rows_in_a_batch(first)
            self.group_sizes = [reading.file.size * rows // file.metadata.num_rows for rows in self._rows]

    @contextlib.contextmanager
    def _damage_reported(self) -> Iterator[None]:
        import pyarrow

        try:
            yield
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            if getattr(error, "errno", None):
                raise
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.reading.file.path} is not a whole Parquet file ({cause}). Fetch it again, or unpack it."
            ) from error

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        # Without a buffer, a whole row group would be read at once.
        with (
            self._damage_reported(),
            ParquetFile(self.reading.file.path, buffer_size=BATCH_BYTES, pre_buffer=False) as file,
        ):
            yield file

    def tasks(self, groups: list[int], advance: Advance) -> Iterator[Task]:
        """The groups are consecutive."""
        if not groups:
            return
        row, row_bytes = 1 + sum(self._rows[: groups[0]]), self.reading.file.size / sum(self._rows)
        with self._opened() as file:
            for batch in file.iter_batches(self._step, groups, use_threads=False):
                yield Task(batch.nbytes, functools.partial(self._parse, batch, row))
                advance(row_bytes * len(batch))
                row += len(batch)

    def _parse(self, batch: Any, row: int) -> list[TextBatch]:
        with self._damage_reported():
            return self._records.parse(cells.of_arrow(batch), np.arange(row, row + len(batch)))
