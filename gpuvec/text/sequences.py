"""Remembering sentences or spellings by their hashes."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel, prefetch

_MIX = np.uint64(0x9E3779B97F4A7C15)


class SequenceSet:
    """A set of 64-bit hashes. Among 10^8 sequences, the chance that any two collide is 0.03%."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << 12, np.uint64)
        self.count = 0

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes

    def has(self, items: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Which of the sequences items[bounds[k]:bounds[k + 1]] are in the set."""
        return _insert(self._slots, _hashes(items, bounds), 0)[0]

    def add(self, items: np.ndarray, bounds: np.ndarray, limit: int) -> np.ndarray:
        """As `has`, but each sequence is then added, until the set holds `limit`."""
        while 3 * min(self.count + len(bounds), limit) > 2 * len(self._slots):
            known, self._slots = self._slots[self._slots > 0], np.zeros(2 * len(self._slots), np.uint64)
            _insert(self._slots, known, len(known))
        repeated, added = _insert(self._slots, _hashes(items, bounds), limit - self.count)
        self.count += added
        return repeated


@kernel
def _hashes(items: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for number in range(len(hashes)):
        mixed = _MIX
        for at in range(bounds[number], bounds[number + 1]):
            mixed = (mixed ^ np.uint64(items[at])) * _MIX
            mixed ^= mixed >> np.uint64(32)
        hashes[number] = max(mixed, np.uint64(1))  # Zero marks an empty slot.
    return hashes


@kernel
def _insert(slots: np.ndarray, hashes: np.ndarray, room: int) -> tuple[np.ndarray, int]:
    present, added, mask = np.empty(len(hashes), np.bool_), 0, np.uint64(len(slots) - 1)
    for index in range(len(hashes)):
        prefetch(slots, np.int64(hashes[min(index + 8, len(hashes) - 1)] & mask))
        slot = hashes[index] & mask
        while slots[slot] != 0 and slots[slot] != hashes[index]:
            slot = (slot + np.uint64(1)) & mask
        present[index] = slots[slot] != 0
        if slots[slot] == 0 and added < room:
            slots[slot] = hashes[index]
            added += 1
    return present, added
