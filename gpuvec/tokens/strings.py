"""Millions of strings in one buffer."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

_SLICE = 1 << 16


class Strings:
    """UTF-8 strings, each ended by a NUL byte. A Python list would take ten times the memory."""

    def __init__(self, data: np.ndarray) -> None:
        self.data = data

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        text = "\0".join([*strings, ""])
        return cls(np.frombuffer(text.encode("utf-8", "replace"), np.uint8))

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        """Where each string starts, then the end of the data."""
        return np.concatenate([[0], np.flatnonzero(self.data == 0) + 1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return Strings(self.part(index, index + 1)).tolist()[0]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _SLICE):
            yield from Strings(self.part(start, start + _SLICE)).tolist()

    def part(self, start: int, stop: int) -> np.ndarray:
        """The data of the strings from `start` to `stop`."""
        return self.data[self.offsets[start] : self.offsets[min(stop, len(self))]]

    def tolist(self) -> list[str]:
        return str(self.data.data, "utf-8").split("\0")[:-1]

    def take(self, indices: np.ndarray) -> "Strings":
        starts = self.offsets[indices]
        lengths = self.offsets[np.asarray(indices) + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return Strings(self.data[shifts + np.arange(len(shifts))])

    @functools.cached_property
    def _searchable(self) -> bytes:
        return b"\0" + self.data.tobytes()

    def find(self, string: str) -> int | None:
        """The index of the first string equal to this one. It scans, so it suits a few look-ups."""
        position = self._searchable.find(b"\0" + string.encode("utf-8", "replace") + b"\0")
        return None if position < 0 else int(np.searchsorted(self.offsets, position))
