"""The rows of a word2vec or GloVe file. The vectors are held once, beside a few blocks of the file.

Reading a base's vectors is most of the time that a small corpus takes to build. PyArrow's CSV reader needs over three
times as long as these kernels.
"""

import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numba import uint64

from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime

_BLOCK_BYTES = 1 << 21
_TAB, _NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n\r +-.09e"
_MOST_DIGITS = 18
_POWERS = 10.0 ** np.arange(64)


def read_binary(file: Any, count: int, width: int) -> tuple[list[str], np.ndarray]:
    """Each row is a word, a space and `width` float32, perhaps after a line end."""
    vectors = np.empty((count, width), "<f4")
    target, buffer = vectors.view(np.uint8), np.empty(_BLOCK_BYTES + 4 * width, np.uint8)
    words: list[str] = []
    filled = 0
    while more := file.readinto(buffer[filled:].data):
        used, spellings, has_surplus = _copy_rows(buffer[: filled + more], target[len(words) :])
        if has_surplus:
            raise ValueError(f"it announces {count:,} words and holds more")
        words += _decoded(spellings.tobytes())
        filled += more - used
        buffer[:filled] = buffer[used : used + filled]
    return words, vectors


def read_text(file: IO[bytes], first: bytes, width: int) -> tuple[list[str], np.ndarray]:
    """Each line is a word and `width` decimals. `first` is what has been read of them."""
    spellings, values = bytearray(), bytearray()  # These grow in place, where joining blocks would need a copy.
    try:
        for some, vectors in Runtime().map(lambda block: _text_rows(block, width), _whole_lines(file, first)):
            spellings += some
            values += vectors.data
    except _BadRow as error:
        raise ValueError(f"word {spellings.count(_NEWLINE) + error.args[0] + 1:,} has {error.args[1]}") from None
    words = _decoded(spellings)
    _refuse_other_encodings(words)
    return words, np.frombuffer(values, np.float32).reshape(-1, width)


class _BadRow(Exception):
    """Its arguments are the row's number in its block, and the fault."""


def _decoded(spellings: bytes | bytearray) -> list[str]:
    """The original tool cuts long words in the middle of a character. What is left of it becomes U+FFFD."""
    return spellings.decode("utf-8", "replace").split("\n")[:-1]


def _refuse_other_encodings(words: list[str]) -> None:
    damaged = None
    for word in words:
        if not word.isascii():
            if not word.replace("\ufffd", "").isascii():
                return
            if "\ufffd" in word.rstrip("\ufffd"):
                damaged = damaged or word
    if damaged:
        raise ValueError(f"the word {damaged!r} is not in UTF-8")


def _whole_lines(file: IO[bytes], first: bytes) -> Iterator[bytes]:
    while block := b"".join([first, file.read(_BLOCK_BYTES), file.readline()]):
        yield block if block.endswith(b"\n") else block + b"\n"
        first = b""


def _text_rows(block: bytes, width: int) -> tuple[bytes, np.ndarray]:
    """The words of some lines, each with a line end, and their vectors."""
    vectors, spans, spellings = _parse_lines(np.frombuffer(block, np.uint8), width, _POWERS)
    unusual = np.flatnonzero(spans[:, 1]).tolist()
    if not unusual:
        return spellings.tobytes(), vectors
    words = spellings.tobytes().split(b"\n")
    for row in unusual:
        # Some GloVe files have spaces inside words.
        word, *cells = block[spans[row, 0] : spans[row, 1]].rsplit(None, width)
        if len(cells) < width:
            raise _BadRow(row, f"fewer than {width} values")
        if len(pieces := word.split()) > 1 and b"." in pieces[-1] and pieces[-1].lstrip(b"-.")[:1].isdigit():
            raise _BadRow(row, f"more than {width} values")
        try:
            with np.errstate(over="ignore"):
                words[row], vectors[row] = word, list(map(float, cells))
        except ValueError:
            raise _BadRow(row, f"fewer than {width} values that are numbers") from None
    return b"\n".join(words), vectors


@kernel
def _copy_rows(data: np.ndarray, target: np.ndarray) -> tuple[int, np.ndarray, bool]:
    """Copy whole rows' values. Gives the bytes used, the words with a line end each, and whether `target` is short."""
    spellings, size = np.empty(len(data), np.uint8), target.shape[1]
    used = row = spelling_bytes = 0
    while True:
        space = used
        while space < len(data) and data[space] != _SPACE:
            space += 1
        is_whole = space + size < len(data)
        if not is_whole or row == len(target):
            return used, spellings[:spelling_bytes], is_whole
        for byte in data[used:space]:
            if byte != _NEWLINE:
                spellings[spelling_bytes] = byte
                spelling_bytes += 1
        spellings[spelling_bytes] = _NEWLINE
        source, destination = data[space + 1 :], target[row]
        for index in range(size):
            destination[index] = source[index]
        used, row, spelling_bytes = space + 1 + size, row + 1, spelling_bytes + 1


@kernel
def _parse_lines(text: np.ndarray, width: int, powers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vectors, spans and words of the lines that are not blank. Each word has a line end.

    A span is zero unless its line is more than a word and plain decimals. Such a line is left for Python to parse.
    """
    lines = 0
    for index in range(len(text)):
        lines += text[index] == _NEWLINE
    vectors, spans = np.empty((lines, width), np.float32), np.zeros((lines, 2), np.int64)
    spellings = np.empty(len(text), np.uint8)
    at = row = spelling_bytes = 0
    while at < len(text):
        start = at
        if text[_past_blanks(text, at)] == _NEWLINE:
            at = _past_blanks(text, at) + 1
            continue
        while text[at] != _SPACE and text[at] != _TAB and text[at] != _NEWLINE:
            spellings[spelling_bytes] = text[at]
            at, spelling_bytes = at + 1, spelling_bytes + 1
        spellings[spelling_bytes] = _NEWLINE
        at, is_plain = _parse_decimals(text, at, powers, vectors[row])
        at = _past_blanks(text, at)
        if not is_plain or text[at] != _NEWLINE:
            while text[at] != _NEWLINE:
                at += 1
            spans[row, 0], spans[row, 1] = start, at
        at, row, spelling_bytes = at + 1, row + 1, spelling_bytes + 1
    return vectors[:row], spans[:row], spellings[:spelling_bytes]


@kernel
def _past_blanks(text: np.ndarray, at: int) -> int:
    while text[at] == _SPACE or text[at] == _TAB or text[at] == _RETURN:
        at += 1
    return at


@kernel
def _parse_decimals(text: np.ndarray, at: int, powers: np.ndarray, vector: np.ndarray) -> tuple[int, bool]:
    """Fill `vector` from decimals that each follow one space or tab. Gives where it stopped, and whether it could."""
    for column in range(len(vector)):
        if text[uint64(at)] != _SPACE and text[uint64(at)] != _TAB:
            return at, False
        negative = text[uint64(at + 1)] == _MINUS
        at += 1 + negative  # Signs are random, so a branch would be mispredicted.
        mantissa = digits = exponent = 0
        while _ZERO <= text[uint64(at)] <= _NINE:
            mantissa, digits, at = 10 * mantissa + text[uint64(at)] - _ZERO, digits + 1, at + 1
        if digits > _MOST_DIGITS:
            return at, False
        if text[uint64(at)] == _POINT:
            at += 1
            while _ZERO <= text[uint64(at)] <= _NINE:
                if mantissa < 10 ** (_MOST_DIGITS - 1):  # Further digits are far below a float32's precision.
                    mantissa, exponent = 10 * mantissa + text[uint64(at)] - _ZERO, exponent - 1
                digits, at = digits + 1, at + 1
        if text[uint64(at)] | 32 == _E:
            sign = -1 if text[at + 1] == _MINUS else 1
            at += 2 if sign < 0 or text[at + 1] == _PLUS else 1
            power, start = 0, at
            while at < start + 3 and _ZERO <= text[uint64(at)] <= _NINE:
                power, at = 10 * power + text[uint64(at)] - _ZERO, at + 1
            if at == start:
                return at, False
            exponent += sign * power
        if not digits or abs(exponent) >= len(powers):
            return at, False
        value = mantissa / powers[uint64(-exponent)] if exponent < 0 else mantissa * powers[uint64(exponent)]
        vector[column] = math.copysign(value, 0.5 - negative)
    return at, True
