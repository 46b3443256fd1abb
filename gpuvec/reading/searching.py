"""Finding and counting bytes, 64 at a time. Every buffer here is padded."""

from typing import Any

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens.bytewise import BLOCK, below, between, count_bits, equal, lowest_bit

TAB, NEWLINE, RETURN, SPACE, QUOTE, BACKSLASH = b'\t\n\r "\\'


@helper
def find(data: np.ndarray, at: int, stop: int, one: int, other: int) -> int:
    """The first place from `at` on that holds either byte, or else `stop`."""
    while at < stop:
        bits = equal(data, at, one) | equal(data, at, other)
        if bits:
            return min(at + lowest_bit(bits), stop)
        at += BLOCK
    return stop


@helper
def count(data: np.ndarray, start: int, stop: int, byte: int) -> int:
    total = 0
    for at in range(start, stop, BLOCK):
        total += count_bits(equal(data, at, byte) & below(min(stop - at, BLOCK)))
    return total


@kernel
def count_lines(data: np.ndarray, start: int, stop: int) -> int:
    """The line ends of any kind. The bounds do not part a CRLF."""
    total = 0
    for at in range(start, stop, BLOCK):
        followed = equal(data, at + 1, NEWLINE) & below(min(stop - at - 1, BLOCK))
        ends = equal(data, at, NEWLINE) | equal(data, at, RETURN) & ~followed
        total += count_bits(ends & below(min(stop - at, BLOCK)))
    return total


@helper
def next_line(data: np.ndarray, at: int, stop: int) -> int:
    """The place after the first line end from `at` on, or -1 if there is none before `stop`."""
    at = find(data, at, stop, NEWLINE, RETURN)
    if at == stop:
        return -1
    return at + 2 if data[at] == RETURN and data[at + 1] == NEWLINE else at + 1


first_line_start = kernel(next_line)


@kernel
def unify_line_ends(data: np.ndarray, size: int) -> int:
    """Turn CRLF and CR into LF, in place. Returns the new size."""
    at = written = find(data, 0, size, RETURN, RETURN)
    while at < size:
        data[written] = NEWLINE
        at += 2 if at + 1 < size and data[at + 1] == NEWLINE else 1
        stop = find(data, at, size, RETURN, RETURN)
        written, at = move(data, at, stop, data, written + 1), stop
    return written


@helper
def move(source: np.ndarray, start: int, stop: int, target: np.ndarray, at: int) -> int:
    """Copy source[start:stop] to `at`, which in one array is not after `start`. Returns where the copy ends."""
    for offset in range(stop - start):
        target[np.uint64(at + offset)] = source[np.uint64(start + offset)]
    return at + stop - start


@kernel
def is_utf8(data: np.ndarray, size: int) -> bool:
    """Whether Python would decode data[:size]."""
    at = 0
    while at < size:
        lead = data[np.uint64(at)]
        if lead < 0x80:
            at += lowest_bit(between(data, at, 0x80, 0xFF))
            continue
        width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        # The second byte's range leaves out overlong forms, surrogates and what lies beyond U+10FFFF.
        least = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
        most = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
        if not 0xC2 <= lead <= 0xF4 or at + width > size or not least <= data[at + 1] <= most:
            return False
        for offset in range(2, width):
            if data[at + offset] & 0xC0 != 0x80:
                return False
        at += width
    return True


@helper
def _is_space(data: np.ndarray, start: int, stop: int) -> bool:
    """Whether the one character data[start:stop] is white space, as `str.strip` has it."""
    code: Any = np.int64(data[start])
    if code < 0x80:
        return 0x09 <= code <= 0x0D or 0x1C <= code <= 0x20
    code &= 0x7F >> (stop - start)
    for at in range(start + 1, stop):
        code = code << 6 | data[at] & 0x3F
    return 0x2000 <= code <= 0x200A or code in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@helper
def stripped(data: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """The bounds without the white space at either end."""
    while start < stop:
        lead = data[start]
        end = start + (1 if lead < 0x80 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4)
        if not _is_space(data, start, end):
            break
        start = end
    while start < stop:
        last = stop - 1
        while data[last] & 0xC0 == 0x80:
            last -= 1
        if not _is_space(data, last, stop):
            break
        stop = last
    return start, stop
