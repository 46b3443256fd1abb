"""A queue of intermediate results that moves to disk when it outgrows its share of memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Written once, then read once. The file has no name, so it cannot outlive the process or be tampered with."""

    def __init__(self, items: Iterable[T], memory: int, folder: Path) -> None:
        self._file = tempfile.SpooledTemporaryFile(max(memory, 1), dir=str(folder))  # noqa: SIM115
        self._count = 0
        for item in items:
            pickle.dump(item, self._file, protocol=5)
            self._count += 1

    def __iter__(self) -> Iterator[T]:
        with self._file as file:
            file.seek(0)
            for _ in range(self._count):
                yield pickle.load(file)
