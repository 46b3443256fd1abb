"""Working arrays that are used again and again."""

import numpy as np
from numpy.typing import DTypeLike


class Scratch:
    """For one thread at a time. Large arrays that come and go cost page faults, for which threads queue."""

    def __init__(self) -> None:
        self._arrays: dict[str, np.ndarray] = {}

    def empty(self, name: str, size: int, dtype: DTypeLike) -> np.ndarray:
        """An array that is good until the next call with this name."""
        if name not in self._arrays or len(self._arrays[name]) < size:
            self._arrays[name] = np.empty(size + size // 4, dtype)
        return self._arrays[name][:size]
