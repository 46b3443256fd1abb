"""The members of JSON objects, one a line, as Python's json module finds them, but without the GIL."""

import numpy as np

from gpuvec.reading.records import NESTED, NULL
from gpuvec.reading.searching import BACKSLASH, NEWLINE, QUOTE, RETURN, SPACE, TAB, count, find, move, stripped
from gpuvec.runtime.intrinsics import helper, kernel, load_word
from gpuvec.tokens.bytewise import BLOCK, between, equal, lowest_bit
from gpuvec.tokens.characters import write

_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST, _COMMA, _COLON, _MINUS, _PLUS, _POINT, _ZERO = b"{}[],:-+.0"
_DEEPEST = 900
# The first two have no value.
_LITERALS = np.array(
    [(int.from_bytes(word, "little"), len(word)) for word in (b"null", b"NaN", b"true", b"false", b"Infinity")]
)
# What each letter after a backslash stands for.
_ESCAPES = np.full(256, -1)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_DIGITS = np.full(256, -1 << 16)
_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@helper
def _skip(data: np.ndarray, at: int) -> int:
    while data[at] in (SPACE, TAB):
        at += 1
    return at


@helper
def _hexadecimal(data: np.ndarray, at: int) -> int:
    """Negative unless there are four digits."""
    return _DIGITS[data[at]] << 12 | _DIGITS[data[at + 1]] << 8 | _DIGITS[data[at + 2]] << 4 | _DIGITS[data[at + 3]]


@helper
def _write_code(code: int, data: np.ndarray, at: int) -> int:
    """As UTF-8. NUL becomes a space, and a lone surrogate a question mark."""
    return write(data, at, SPACE if code == 0 else 0x3F if 0xD800 <= code < 0xE000 else code)


@helper
def _string(data: np.ndarray, at: int) -> tuple[int, int]:
    """Decode in place the string whose text starts at `at`. Returns where the text ends, and the string (-1: wrong)."""
    written = at
    while True:
        stop, step = at, BLOCK
        while step == BLOCK:
            step = lowest_bit(equal(data, stop, QUOTE) | equal(data, stop, BACKSLASH) | between(data, stop, 0, 0x1F))
            stop += step
        written = stop if written == at else move(data, at, stop, data, written)
        if data[stop] != BACKSLASH:
            return written, stop + 1 if data[stop] == QUOTE else -1
        if data[stop + 1] == 0x75:
            code, at = _hexadecimal(data, stop + 2), stop + 6
            low = _hexadecimal(data, at + 2) if data[at] == BACKSLASH and data[at + 1] == 0x75 else 0
            if 0xD800 <= code < 0xDC00 <= low < 0xE000:
                code, at = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), at + 6
        else:
            code, at = _ESCAPES[data[stop + 1]], stop + 2
        if code < 0:
            return written, -1
        written = _write_code(code, data, written)


@helper
def _digits(data: np.ndarray, at: int) -> int:
    while _ZERO <= data[at] <= _ZERO + 9:
        at += 1
    return at


@helper
def _scalar(data: np.ndarray, start: int) -> tuple[int, int]:
    """Where the text of a number or a literal ends (or NULL), and where it does (-1: wrong). 1.50 is 1.5."""
    first = start + 1 if data[start] == _MINUS else start
    at = first + 1 if data[first] == _ZERO else _digits(data, first)
    if at == first:
        for place in range(len(_LITERALS) - 1 if first > start else 0, len(_LITERALS)):
            length = _LITERALS[place, 1]
            if np.int64(load_word(data, first) & ~np.uint64(0) >> np.uint64(64 - 8 * length)) == _LITERALS[place, 0]:
                return NULL if place < 2 else first + length, first + length
        return NULL, -1
    end = at
    if data[at] == _POINT and _digits(data, at + 1) > at + 1:
        at = end = _digits(data, at + 1)
        while data[end - 1] == _ZERO and data[end - 2] != _POINT:
            end -= 1
    if data[at] | 0x20 == 0x65:
        exponent = at + 2 if data[at + 1] in (_MINUS, _PLUS) else at + 1
        if _digits(data, exponent) > exponent:
            at = end = _digits(data, exponent)
    return end, at


@helper
def _object(data: np.ndarray, at: int, cells: np.ndarray, cell: int, closers: np.ndarray) -> tuple[int, int]:
    """Note the bounds of each member's key and value. Returns where the object at `at` ends (-1: wrong), and `cell`."""
    closers[1], depth, at = _CLOSE, 1, _skip(data, at + 1)
    is_empty = data[at] == _CLOSE
    while True:
        if not is_empty:
            key = key_end = 0
            if closers[depth] == _CLOSE:
                key = at + 1
                key_end, at = _string(data, key) if data[at] == QUOTE else (0, -1)
                if at < 0 or data[_skip(data, at)] != _COLON:
                    return -1, cell
                at = _skip(data, _skip(data, at) + 1)
            begin, first = at, data[at]
            if first in (_OPEN, _OPEN_LIST):
                end, at = NESTED, _skip(data, at + 1)
            elif first == QUOTE:
                begin += 1
                end, at = _string(data, begin)
            else:
                end, at = _scalar(data, begin)
            if at < 0 or depth == _DEEPEST:
                return -1, cell
            if depth == 1:
                cells[0, cell], cells[1, cell], cells[2, cell], cells[3, cell] = key, key_end, begin, end
                cell += 1
            if end == NESTED:
                depth += 1
                closers[depth] = first + 2
                is_empty = data[at] == closers[depth]
                continue
        at, is_empty = _skip(data, at), False
        while data[at] == closers[depth]:
            depth, at = depth - 1, _skip(data, at + 1)
            if depth == 0:
                return at, cell
        if data[at] != _COMMA:
            return -1, cell
        at = _skip(data, at + 1)


@kernel
def split(data: np.ndarray, size: int, line: int) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """The first line that is wrong, or 0; the members, as `_object` notes them; each object's first, and its line.

    Strings are decoded in place. Zeros follow the text.
    """
    most = count(data, 0, size, NEWLINE) + 1
    cells = np.empty((4, count(data, 0, size, _COLON)), np.int64)
    firsts, lines, closers = np.zeros(most + 1, np.int64), np.empty(most, np.int64), np.empty(_DEEPEST + 1, np.uint8)
    at = rows = 0
    while at < size:
        at = _skip(data, at)
        if data[at] == _OPEN:
            at, firsts[rows + 1] = _object(data, at, cells, firsts[rows], closers)
            lines[rows], rows = line, rows + 1
            if at < 0 or (at < size and data[at] != NEWLINE):
                return line, cells, firsts, lines
        else:
            end = find(data, at, size, NEWLINE, NEWLINE)
            at, stop = stripped(data, at, end)
            if at < stop:
                return line, cells, firsts, lines
            at = end
        at, line = at + 1, line + 1
    return 0, cells[:, : firsts[rows]], firsts[: rows + 1], lines[:rows]


@kernel
def array_to_lines(data: np.ndarray, state: np.ndarray) -> None:
    """Turn the next bytes of a JSON array into one item a line, in place.

    `state` carries the depth, whether a string is open, whether a backslash was last, and the number of arrays closed.
    """
    depth, in_string, escaped, closed = state
    for at in range(len(data)):
        byte = data[at]
        if in_string:
            in_string, escaped = escaped or byte != QUOTE, not escaped and byte == BACKSLASH
        elif byte == QUOTE:
            in_string = True
        elif byte in (_OPEN, _OPEN_LIST):
            depth += 1
            data[at] = SPACE if depth == 1 and byte == _OPEN_LIST else byte
        elif byte in (_CLOSE, _CLOSE_LIST):
            depth -= 1
            if depth == 0:
                data[at], closed = SPACE if byte == _CLOSE_LIST else byte, closed + 1
        elif byte == _COMMA and depth == 1:
            data[at] = NEWLINE
        elif byte in (NEWLINE, RETURN):
            data[at] = SPACE
    state[0], state[1], state[2], state[3] = depth, in_string, escaped, closed
