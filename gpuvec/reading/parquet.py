"""Parquet files, through PyArrow."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import columns as cells
from gpuvec.reading.files import Advance
from gpuvec.reading.pieces import Reading
from gpuvec.reading.records import Table, rows_in_a_run
from gpuvec.reading.runs import RUN_BYTES, Job, Run
from gpuvec.reading.text_field import SAMPLE_RECORDS


def read_parquet(reading: Reading, advance: Advance) -> Iterator[Job]:
    file = Parquet(reading)
    return file.jobs(range(len(file.group_sizes)), advance)


class Parquet:
    """Any thread or rank can read some of the file's groups of rows, which take `group_sizes` bytes."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self._rows = reading, []
        with self._opened() as file:
            if file.metadata.num_rows:
                self._rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
                first = cells.of_arrow(next(file.iter_batches(SAMPLE_RECORDS, use_threads=False)))
                self._table, self._step = Table.of_file(first, reading, "row"), rows_in_a_run(first)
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
                f"{self.reading.file.path} is not a whole Parquet file ({cause}). Fetch it again."
            ) from error

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        # Without a buffer, a whole group of rows would be read at once.
        with (
            self._damage_reported(),
            ParquetFile(self.reading.file.path, buffer_size=RUN_BYTES, pre_buffer=False) as file,
        ):
            yield file

    def jobs(self, groups: range, advance: Advance) -> Iterator[Job]:
        row, share = 1 + sum(self._rows[: groups.start]), self.reading.file.size / max(sum(self._rows), 1)
        with self._opened() as file:
            for batch in file.iter_batches(self._step, list(groups), use_threads=False) if groups else ():
                yield Job(batch.nbytes, functools.partial(self._runs, batch, row))
                advance(share * len(batch))
                row += len(batch)

    def _runs(self, batch: Any, row: int) -> list[Run]:
        with self._damage_reported():
            return self._table.runs(cells.of_arrow(batch), np.arange(row, row + len(batch)))
