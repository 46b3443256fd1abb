"""Arrays that are written once and read in slices, kept where they were made while they fit, and on disk after that."""

import contextlib
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.runtime.device import Array, is_on_gpu, to_host

# Gives the items `start` to `stop` of a stored array.
Reader = Callable[[int, int], np.ndarray]


class Shelf(contextlib.ExitStack):
    """Holds up to `memory` bytes, and `gpu_memory` on a card. Its file has no name, so it ends with the process."""

    def __init__(self, memory: int, folder: Path | None = None, gpu_memory: int = 0) -> None:
        super().__init__()
        #: The bytes that are still free.
        self.room, self.gpu_room = memory, gpu_memory
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, array: np.ndarray) -> Reader:
        """Store a contiguous one-dimensional array."""
        with self._lock:
            if array.nbytes <= self.room:
                self.room -= array.nbytes
                # A view would keep the whole of a larger array alive.
                base = array.base
                kept = array.copy() if isinstance(base, np.ndarray) and base.nbytes > array.nbytes else array
                return lambda start, stop: kept[start:stop]
            file, origin = self._write(array)
        dtype = array.dtype

        def read(start: int, stop: int) -> np.ndarray:
            part = np.empty(stop - start, dtype)
            with self._lock:
                file.seek(origin + int(start) * dtype.itemsize)
                file.readinto(part.data)  # type: ignore[attr-defined]
            return part

        return read

    def keep(self, arrays: tuple[Array, ...]) -> Callable[[], tuple[Array, ...]]:
        """Store arrays that are read together and whole. Those of a GPU come back on the host if it had no room."""
        size = sum(array.nbytes for array in arrays)
        with self._lock:
            if is_on_gpu(arrays[0]) and size <= self.gpu_room:
                self.gpu_room -= size
                return lambda: arrays
        readers = [(self.put(to_host(array)), len(array)) for array in arrays]
        return lambda: tuple(read(0, length) for read, length in readers)

    def _write(self, array: np.ndarray) -> tuple[IO[bytes], int]:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                self.callback(_discard, self._file)
            origin = self._file.seek(0, 2)
            self._file.write(array.data)
            self._file.flush()
        except OSError as error:
            remedy = "Free some space" if self._folder else "Set TMPDIR to a folder with more room"
            raise ResourceError(
                f"Cannot write working data to {self._folder or tempfile.gettempdir()}: "
                f"{str(error.strerror).lower()}. {remedy}, or raise --memory."
            ) from error
        return self._file, origin


def _discard(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # Closing would try again to write what a full disk refused.
        file.close()
