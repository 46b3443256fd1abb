"""Remembering sentences or spellings by their hashes."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.tokens.bytewise import helper

_MIX = np.uint64(0x9E3779B97F4A7C15)


class HashSet:
    """A set of 64-bit hashes, which never holds zero. Among 10^8, the chance that any two collide is 0.03%."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << 12, np.uint64)
        self.count = 0

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes

    def has(self, hashes: np.ndarray) -> np.ndarray:
        return _insert(self._slots, hashes, 0)[0]

    def add(self, hashes: np.ndarray) -> np.ndarray:
        """As `has`, but each hash is then added."""
        if 3 * (self.count + len(hashes)) > 2 * len(self._slots):
            old, self._slots = self._slots, np.zeros(1 << (3 * (self.count + len(hashes)) // 2).bit_length(), np.uint64)
            _insert(self._slots, old, len(old))
        present, added = _insert(self._slots, hashes, len(hashes))
        self.count += added
        return present


class SequenceSet:
    """A set of the sequences items[bounds[k]:bounds[k + 1]]."""

    def __init__(self) -> None:
        self._hashes = HashSet()

    def has(self, items: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        return self._hashes.has(_hashes(items, bounds))

    def add(self, items: np.ndarray, bounds: np.ndarray, limit: int) -> None:
        """Add the first `limit`."""
        self._hashes.add(_hashes(items, bounds[: limit + 1]))


@helper
def chained(mixed: np.uint64, item: np.uint64) -> np.uint64:
    """The hash of a sequence, from that of all but its last item."""
    mixed = (mixed ^ item) * _MIX
    return mixed ^ mixed >> np.uint64(32)


@kernel
def _hashes(items: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.full(len(bounds) - 1, _MIX)
    for number in range(len(hashes)):
        for at in range(bounds[number], bounds[number + 1]):
            hashes[number] = chained(hashes[number], np.uint64(items[at]))
    return hashes


@kernel
def _insert(slots: np.ndarray, hashes: np.ndarray, room: int) -> tuple[np.ndarray, int]:
    present, added, mask = np.zeros(len(hashes), np.bool_), 0, np.uint64(len(slots) - 1)
    for index in range(len(hashes)):
        prefetch(slots, np.int64(hashes[min(index + 16, len(hashes) - 1)] & mask))
        if hashes[index] == 0:
            continue
        slot = hashes[index] & mask
        while slots[slot] != 0 and slots[slot] != hashes[index]:
            slot = (slot + np.uint64(1)) & mask
        present[index] = slots[slot] != 0
        if slots[slot] == 0 and added < room:
            slots[slot] = hashes[index]
            added += 1
    return present, added
