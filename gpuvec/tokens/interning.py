"""Numbering byte strings as they first occur, without making a Python object for each. A string holds no NUL."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuvec.runtime.intrinsics import helper, hot_helper, kernel, load_word, prefetch

# Text is read many bytes at a time, so every buffer has this many spare bytes at its end.
PADDING = 128
_MIX, _OTHER_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
# A string of up to this many bytes lies in its slot, so that finding it touches one cache line.
_INLINE = 12
# Marks a longer string's slot. No string that lies in its slot looks so, since UTF-8 has no byte 0xFF.
_LONG = np.uint64(0xFF000000)
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
# The slot of the string this many places ahead is prefetched.
_AHEAD = 24


class Known(NamedTuple):
    """The first `size` strings of an interner. Any thread may look them up while another adds more.

    Nothing is ever removed, so probing for an older string meets only older ones. A newer one counts as an empty slot.
    """

    slots: np.ndarray
    offsets: np.ndarray
    data: np.ndarray
    size: int

    def number(
        self, buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray, hashes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The number of each string, and the unknown strings. Those are numbered from `size` on, as they occur."""
        numbers = np.empty(len(starts), np.uint32)
        missing = _find(buffer, starts, stops, hashes, numbers, *self)
        if not len(missing):
            return numbers, np.zeros(0, np.uint8)
        others = Interner(min(1 << 18, 2 << len(missing).bit_length()))
        numbers[missing] = others.add(buffer, starts[missing], stops[missing]) + np.uint32(self.size)
        return numbers, others.strings().copy()

    def find_terminated(self, data: np.ndarray) -> np.ndarray:
        """The number of each string that ends with a NUL byte, or `size` if it is unknown."""
        buffer, starts, stops = terminated(data)
        numbers = np.full(len(starts), self.size, np.uint32)
        _find(buffer, starts, stops, hashed(buffer, starts, stops), numbers, *self)
        return numbers


class Interner:
    """An open-addressing hash table. A slot has 16 bytes: a string's first 12, and its number + 1 (0 if empty)."""

    def __init__(self, slots: int = 1 << 12) -> None:
        self.known = Known(*_table(slots), np.empty(4 * slots + PADDING, np.uint8), 0)

    @property
    def count(self) -> int:
        return self.known.size

    def strings(self, first: int = 0) -> np.ndarray:
        """The strings from number `first` on, each ended by a NUL byte."""
        _, offsets, data, count = self.known
        return data[offsets[first] : offsets[count]]

    def add(self, buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The number (uint32) of each string buffer[start:stop]. `buffer` is padded; the bounds are int64."""
        numbers, hashes, done = np.empty(len(starts), np.uint32), hashed(buffer, starts, stops), 0
        slots, offsets, data, count = self.known
        while True:
            done, count = _insert(buffer, starts, stops, hashes, numbers, done, slots, offsets, data, count)
            if done == len(starts):
                self.known = Known(slots, offsets, data, count)
                return numbers
            if count < len(offsets) - 1:
                data = np.concatenate([data, np.empty_like(data)])
                continue
            old, (slots, offsets) = (data, offsets[:-1], offsets[1:] - 1), _table(2 * len(slots))
            # Rehash. `data` is both the source and the target, and each string lands where it was.
            _insert(*old, hashed(*old), np.empty(count, np.uint32), 0, slots, offsets, data, 0)

    def add_terminated(self, data: np.ndarray) -> np.ndarray:
        """As `add`, for strings that each end with a NUL byte."""
        return self.add(*terminated(data))


def _table(slots: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(2 * slots, np.uint64).reshape(slots, 2), np.zeros(slots // 2 + 1, np.int64)


def padded(data: np.ndarray) -> np.ndarray:
    return np.concatenate([data, np.zeros(PADDING, np.uint8)])


def packed(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The texts end to end in UTF-8, as a padded and writable buffer, starts and stops."""
    encoded = [text.encode("utf-8", "replace") for text in texts]
    bounds = np.append(0, np.cumsum(np.fromiter(map(len, encoded), np.int64)))
    return np.frombuffer(bytearray().join([*encoded, bytes(PADDING)]), np.uint8), bounds[:-1], bounds[1:]


def terminated(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Strings that each end with a NUL byte, as a padded buffer, starts and stops."""
    stops = np.flatnonzero(data == 0)
    return padded(data), np.concatenate([[0], stops + 1])[:-1], stops


@helper
def _leading(buffer: np.ndarray, start: int, length: int) -> np.uint64:
    """Up to eight bytes from `start`, little-endian."""
    return load_word(buffer, start) & _MASKS[np.uint64(min(length, 8))]


@helper
def _key(buffer: np.ndarray, start: int, length: int, mixed: np.uint64) -> tuple[np.uint64, np.uint64]:
    """What a slot holds of a string. A long one has part of its hash in place of its last four bytes."""
    tail = _leading(buffer, start + 8, max(length - 8, 0)) if length <= _INLINE else mixed & _LOW | _LONG
    return _leading(buffer, start, length), tail


@helper
def _is_stored(buffer: np.ndarray, start: int, length: int, data: np.ndarray, begin: int, end: int) -> bool:
    at = 8
    while at < length and _leading(buffer, start + at, length - at) == _leading(data, begin + at, length - at):
        at += 8
    return at >= length and end - begin == length


def hashed(buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """A 64-bit hash of each string."""
    return _hash(buffer, starts, stops, np.empty(len(starts), np.uint64) if out is None else out)


@kernel
def _hash(buffer: np.ndarray, starts: np.ndarray, stops: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    for index in range(len(starts)):
        start = starts[index]
        length = stops[index] - start
        mixed = _leading(buffer, start, length) * _MIX
        mixed = (mixed ^ (mixed >> _HALF) ^ _leading(buffer, start + 8, max(length - 8, 0))) * _OTHER_MIX
        at = 16
        while at < length:
            mixed = (mixed ^ (mixed >> _HALF) ^ _leading(buffer, start + at, length - at)) * _MIX
            at += 8
        hashes[index] = mixed
    return hashes


@hot_helper
def _probe(
    buffer: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    hashes: np.ndarray,
    index: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    data: np.ndarray,
    count: int,
) -> tuple[np.uint64, np.uint64]:
    """The slot and the number of string `index`. If it is not among the first `count`, the number is larger."""
    mask = np.uint64(len(slots) - 1)
    prefetch(slots, 2 * np.int64(hashes[np.uint64(min(index + _AHEAD, len(starts) - 1))] >> _HALF & mask))
    start, length = starts[index], stops[index] - starts[index]
    head, tail = _key(buffer, start, length, hashes[index])
    slot = hashes[index] >> _HALF & mask
    while True:
        entry = slots[slot, 1]
        number = (entry & _LOW) - np.uint64(1)  # An empty slot wraps round.
        if number >= np.uint64(count):
            return slot, number
        if (slots[slot, 0] ^ head) | (entry >> _HALF ^ tail) == 0 and (
            length <= _INLINE
            or _is_stored(buffer, start, length, data, offsets[number], offsets[number + np.uint64(1)] - 1)
        ):
            return slot, number
        slot = (slot + np.uint64(1)) & mask


@kernel
def _find(
    buffer: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    hashes: np.ndarray,
    numbers: np.ndarray,
    slots: np.ndarray,
    offsets: np.ndarray,
    data: np.ndarray,
    count: int,
) -> np.ndarray:
    """Fill `numbers` for the known strings, and return the places of the others."""
    missing, misses = np.empty(len(starts), np.uint32), 0
    for index in range(len(starts)):
        _, number = _probe(buffer, starts, stops, hashes, index, slots, offsets, data, count)
        if number < np.uint64(count):
            numbers[index] = number
        else:
            missing[misses] = index
            misses += 1
    return missing[:misses]


@kernel
def _insert(
    buffer: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    hashes: np.ndarray,
    numbers: np.ndarray,
    first: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    data: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Fill `numbers` from `first` until the table is full. Returns how far it came, and the new count."""
    for index in range(first, len(starts)):
        slot, number = _probe(buffer, starts, stops, hashes, index, slots, offsets, data, count)
        if number >= np.uint64(count):
            start, length, begin = starts[index], stops[index] - starts[index], offsets[count]
            if count == len(offsets) - 1 or begin + length + PADDING >= len(data):
                return index, count
            for offset in range(length):
                data[begin + offset] = buffer[start + offset]
            data[begin + length] = 0
            number, count = np.uint64(count), count + 1
            offsets[count] = begin + length + 1
            head, tail = _key(buffer, start, length, hashes[index])
            slots[slot, 0], slots[slot, 1] = head, tail << _HALF | np.uint64(count)
        numbers[index] = number
    return len(starts), count
