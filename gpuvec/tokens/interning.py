"""Numbering byte strings as they first occur, without making a Python object for each."""

import numpy as np

from gpuvec.runtime.intrinsics import inline, kernel, load_word, prefetch

# Text is read up to 64 bytes at a time, so every buffer has this many spare bytes at its end.
PADDING = 128
_MIX = np.uint64(0x9E3779B97F4A7C15)
# In a larger table most look-ups miss the cache, so each is announced ahead.
_CACHED_SLOTS = 1 << 18


class Interner:
    """An open-addressing hash table. A slot is a string's first eight bytes, then its length and number + 1."""

    def __init__(self, slots: int = 1 << 12) -> None:
        self._slots = np.zeros((slots, 2), np.uint64)
        self._offsets = np.zeros(slots // 2 + 1, np.int64)
        self._data = np.zeros(8 * slots, np.uint8)
        self.count = 0

    def strings(self, first: int = 0) -> np.ndarray:
        """The strings from number `first` on, each ended by a NUL byte."""
        return self._data[self._offsets[first] : self._offsets[self.count]]

    def add(self, buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The number (uint32) of each string buffer[start:stop]. `buffer` is padded."""
        numbers, done = np.empty(len(starts), np.uint32), 0
        while True:
            table = self._slots, self._offsets, self._data
            done, self.count = _intern(buffer, starts, stops, numbers, done, *table, self.count)
            if done == len(starts):
                return numbers
            if self.count == len(self._offsets) - 1:
                self._rehash()
            else:
                self._data = np.concatenate([self._data, np.zeros_like(self._data)])

    def add_terminated(self, data: np.ndarray) -> np.ndarray:
        """As `add`, for strings that each end with a NUL byte."""
        stops = np.flatnonzero(data == 0)
        return self.add(padded(data), np.concatenate([[0], stops + 1])[:-1], stops)

    def _rehash(self) -> None:
        data, offsets = self._data, self._offsets
        self._slots = np.zeros((2 * len(self._slots), 2), np.uint64)
        self._offsets = np.zeros(len(self._slots) // 2 + 1, np.int64)
        self.count = 0
        self.add(data, offsets[:-1], offsets[1:] - 1)  # Each string is copied onto itself.


def padded(data: np.ndarray) -> np.ndarray:
    return np.concatenate([data, np.zeros(PADDING, np.uint8)])


@inline
def leading_bytes(buffer: np.ndarray, start: int, length: int) -> np.uint64:
    """Up to eight bytes from `start`, little-endian. `length` is at least 1."""
    return load_word(buffer, start) & (~np.uint64(0) >> np.uint64(64 - 8 * min(length, 8)))


@inline
def _hash(buffer: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """A string's first eight bytes, and 32 bits that depend on all of them."""
    head = leading_bytes(buffer, start, length) if length else np.uint64(0)
    mixed = head * _MIX
    for offset in range(8, length, 8):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ leading_bytes(buffer, start + offset, length - offset)) * _MIX
    return head, ((mixed ^ (mixed >> np.uint64(32))) * _MIX) >> np.uint64(32)


@kernel
def _intern(
    buffer: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    numbers: np.ndarray,
    first: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    data: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Fill `numbers` from `first` until the table is full. Returns how far it came, and the new count."""
    mask = np.uint64(len(slots) - 1)
    for index in range(first, len(starts)):
        if len(slots) > _CACHED_SLOTS:
            ahead = min(index + 12, len(starts) - 1)
            prefetch(slots, 2 * np.int64(_hash(buffer, starts[ahead], stops[ahead] - starts[ahead])[1] & mask))
        start = starts[index]
        length = stops[index] - start
        head, slot = _hash(buffer, start, length)
        slot &= mask
        while True:
            entry = slots[slot, 1]
            if entry == 0:
                end = offsets[count] + length
                if count == len(offsets) - 1 or end + PADDING >= len(data):
                    return index, count
                for offset in range(length):
                    data[offsets[count] + offset] = buffer[start + offset]
                data[end] = 0
                numbers[index] = count
                count += 1
                offsets[count] = end + 1
                slots[slot, 0], slots[slot, 1] = head, np.uint64(length << 32 | count)
                break
            if slots[slot, 0] == head and np.int64(entry >> np.uint64(32)) == length:
                number = np.int64(entry & np.uint64(0xFFFFFFFF)) - 1
                offset = 8
                while offset < length and leading_bytes(buffer, start + offset, length - offset) == leading_bytes(
                    data, offsets[number] + offset, length - offset
                ):
                    offset += 8
                if offset >= length:
                    numbers[index] = number
                    break
            slot = (slot + np.uint64(1)) & mask
    return len(starts), count


@kernel
def renumber(tokens: np.ndarray, counts: np.ndarray, numbers: np.ndarray, totals: np.ndarray) -> None:
    """Turn each token n into numbers[n], in place and keeping its top bit, and add counts[n] to that number's total."""
    for local in range(len(numbers)):
        totals[numbers[local]] += counts[local]
    for at in range(len(tokens)):
        tokens[at] = numbers[np.uint64(tokens[at] & 0x7FFFFFFF)] | tokens[at] & 0x80000000
