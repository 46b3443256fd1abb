"""Kinds of character, and reading and writing them as UTF-8."""

import functools
import unicodedata

import numpy as np

from gpuvec.runtime.intrinsics import helper
from gpuvec.tokens.emoji import EMOJI_RANGES

# The kinds are ordered: those up to MARK continue a word, and those up to DIGIT may start one.
LOWER, UPPER, DIGIT, MARK, SPACE, NEWLINE, EMOJI, PERIOD, TERMINAL, CLOSER, PAUSE, SYMBOL = range(12)

BLANK, LF, CR, DOT, COMMA, COLON, SEMICOLON, HYPHEN, UNDERSCORE, APOSTROPHE, QUOTE = b" \n\r.,:;-_'\""
AMPERSAND, HASH, PLUS, PERCENT, SLASH, AT, BAR, EQUALS, EXCLAMATION, QUESTION = b"&#+%/@|=!?"
LESS, GREATER, OPEN_ROUND, CLOSE_ROUND, OPEN_SQUARE, CLOSE_SQUARE, OPEN_CURLY, CLOSE_CURLY = b"<>()[]{}"
ESCAPE, SOFT_HYPHEN, CURLY_APOSTROPHE = map(ord, "\x1b\xad’")

_TABLE_SIZE = 0x20000
_CATEGORY_KINDS = {"Lu": UPPER, "Lt": UPPER, "L": LOWER, "N": DIGIT, "M": MARK, "Cf": MARK, "Z": SPACE, "Cc": SPACE}
_CATEGORY_KINDS |= {"Pe": CLOSER, "Pf": CLOSER, "Pi": CLOSER}
_SPECIAL_KINDS = {"\n": NEWLINE, ".…": PERIOD, "!?。！？؟۔।॥։።": TERMINAL, "\"'": CLOSER, ",;:": PAUSE, "\u200b": SPACE}


@functools.cache
def character_kinds() -> np.ndarray:
    """The kind of each code point of the first two planes."""
    categories = list(map(unicodedata.category, map(chr, range(_TABLE_SIZE))))
    by_category = {name: _CATEGORY_KINDS.get(name, _CATEGORY_KINDS.get(name[0], SYMBOL)) for name in set(categories)}
    kinds = np.frombuffer(bytearray(map(by_category.__getitem__, categories)), np.uint8)
    for characters, kind in _SPECIAL_KINDS.items():
        kinds[list(map(ord, characters))] = kind
    for span in EMOJI_RANGES.split():
        kinds[ord(span[0]) : ord(span[-1]) + 1] = EMOJI
    return kinds


@helper
def decode(buffer: np.ndarray, at: int) -> tuple[int, int]:
    """The code point at `at`, and its width in bytes. A broken sequence never takes in what follows it."""
    code = np.int64(buffer[np.uint64(at)])
    if code < 0x80:
        return code, 1  # type: ignore[return-value]
    width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> width
    for offset in range(1, width):
        byte = buffer[np.uint64(at + offset)]
        if byte & 0xC0 != 0x80:
            return 0xFFFD, offset
        code = code << 6 | byte & 0x3F
    return code, width  # type: ignore[return-value]


@helper
def read(buffer: np.ndarray, at: int, kinds: np.ndarray) -> tuple[int, int, int]:
    """The code point at `at`, its width in bytes and its kind."""
    code, width = decode(buffer, at)
    # Beyond the table lie rare Han letters, then tags, variation selectors and private use.
    kind = np.int64(kinds[np.uint64(code)]) if code < _TABLE_SIZE else LOWER if code < 0xE0000 else MARK
    return code, width, kind  # type: ignore[return-value]


@helper
def write(buffer: np.ndarray, at: int, code: int) -> int:
    """Put a code point at `at`, and return where it ends."""
    if code < 0x80:
        buffer[at] = code
        return at + 1
    width = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for offset in range(width - 1, 0, -1):
        buffer[at + offset] = 0x80 | code & 0x3F
        code >>= 6
    buffer[at] = (0xF00 >> width | code) & 0xFF
    return at + width


@helper
def step_back(buffer: np.ndarray, at: int, begin: int) -> int:
    """The start of the character that ends at `at`, which is past `begin`."""
    at -= 1
    while at > begin and buffer[at] & 0xC0 == 0x80:
        at -= 1
    return at


@helper
def ends_line(buffer: np.ndarray, at: int) -> bool:
    """LF, or a CR that no LF follows."""
    return buffer[at] == LF or (buffer[at] == CR and buffer[at + 1] != LF)


@helper
def is_letter(code: int) -> bool:
    """This test and the next two know only ASCII."""
    return 0x61 <= code | 0x20 <= 0x7A


@helper
def is_digit(code: int) -> bool:
    return 0x30 <= code <= 0x39


@helper
def is_alphanumeric(code: int) -> bool:
    return is_letter(code) or is_digit(code)
