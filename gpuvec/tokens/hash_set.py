"""A hash table of 64-bit hashes. Strings that must be told apart exactly go into an `Interner`."""

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel, prefetch

_SMALL = 1 << 15


@helper
def slot_of(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or else the empty one where it belongs. The number of slots is a power of two."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != 0 and slots[slot] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


class HashSet:
    """Zero marks an empty slot, and is never held. Among 10^8 hashes, the chance that any two collide is 0.03%."""

    def __init__(self, expected: int = 0) -> None:
        """It starts small. Past _SMALL hashes, it grows at one step to hold the `expected` number."""
        self._slots, self._expected = np.zeros(1 << 12, np.uint64), expected
        self.count = 0

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes

    def has(self, hashes: np.ndarray) -> np.ndarray:
        present = np.zeros(len(hashes), np.bool_)
        _look_up(self._slots, hashes, False, present)
        return present

    def add(self, hashes: np.ndarray) -> np.ndarray:
        """As `has`, but each hash is then added."""
        needed = self.count + len(hashes)
        if 3 * needed > 2 * len(self._slots):
            needed = max(needed, self._expected) if needed > _SMALL else needed
            old, self._slots = self._slots, np.zeros(1 << (3 * needed // 2).bit_length(), np.uint64)
            _look_up(self._slots, old, True, np.zeros(len(old), np.bool_))
        present = np.zeros(len(hashes), np.bool_)
        _look_up(self._slots, hashes, True, present)
        self.count += int(np.count_nonzero(hashes) - np.count_nonzero(present))
        return present


@kernel
def _look_up(slots: np.ndarray, hashes: np.ndarray, insert: bool, present: np.ndarray) -> None:
    for index in range(len(hashes)):
        prefetch(slots, np.int64(hashes[min(index + 16, len(hashes) - 1)] & np.uint64(len(slots) - 1)))
        if hashes[index]:
            slot = slot_of(slots, hashes[index])
            present[index] = slots[slot] != 0
            if insert:
                slots[slot] = hashes[index]
