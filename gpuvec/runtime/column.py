"""A long array that grows at its end, and lies on a shelf."""

import bisect
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from gpuvec.runtime.shelf import Reader, Shelf


class Column:
    """One thread appends. After that any may read."""

    def __init__(self, shelf: Shelf, dtype: DTypeLike) -> None:
        self._shelf, self.dtype = shelf, np.dtype(dtype)
        self._readers: list[Reader] = []
        self._bounds = [0]

    def __len__(self) -> int:
        return self._bounds[-1]

    def append(self, values: np.ndarray) -> None:
        if len(values):
            self._readers.append(self._shelf.put(np.ascontiguousarray(values, self.dtype)))
            self._bounds.append(len(self) + len(values))

    def __iter__(self) -> Iterator[np.ndarray]:
        """The parts as they were appended. They must not be changed."""
        for part, read in enumerate(self._readers):
            yield read(0, self._bounds[part + 1] - self._bounds[part])

    def read(self, start: int, out: np.ndarray) -> np.ndarray:
        """Fill `out` with the values from `start` on."""
        done, part = 0, bisect.bisect_right(self._bounds, start) - 1
        while done < len(out):
            first = start + done - self._bounds[part]
            count = min(len(out) - done, self._bounds[part + 1] - start - done)
            out[done : done + count] = self._readers[part](first, first + count)
            done, part = done + count, part + 1
        return out
