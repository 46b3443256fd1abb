"""Finding tokens and sentence starts in UTF-8 bytes."""

import functools
import unicodedata

import numpy as np

from gpuvec.runtime.intrinsics import inline, kernel
from gpuvec.tokens.interning import leading_bytes

# Kinds of character. The first four continue a word; a mark cannot start one.
LOWER, UPPER, DIGIT, MARK, SPACE, NEWLINE, PERIOD, TERMINAL, CLOSER, PAUSE, SYMBOL = range(11)
# What a line end means.
WRAPPED, PARAGRAPH, SENTENCE = range(3)
# Whether the punctuation just read ends a sentence.
NEVER, BEFORE_CAPITAL, UNLESS_DIGIT, ALWAYS = range(4)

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
    return kinds


def abbreviation_table(endings: dict[str, int]) -> np.ndarray:
    """Rows of (packed letters, ending) for abbreviations of up to eight ASCII letters, sorted for `scan_text`."""
    rows = sorted((int.from_bytes(word.encode(), "little"), ending) for word, ending in endings.items())
    return np.ascontiguousarray(np.array(rows, np.uint64).T)


@inline
def _read(buffer: np.ndarray, at: int, kinds: np.ndarray) -> tuple[int, int, int]:
    """The code point at `at`, its width in bytes and its kind."""
    code, width = np.int64(buffer[np.uint64(at)]), 1
    if code >= 0x80:
        width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        code &= 0x7F >> width
        for offset in range(1, width):
            code = code << 6 | buffer[at + offset] & 0x3F
    # Beyond the table lie rare Han letters, then tags, variation selectors and private use.
    kind = np.int64(kinds[np.uint64(code)]) if code < _TABLE_SIZE else LOWER if code < 0xE0000 else MARK
    return code, width, kind  # type: ignore[return-value]


@inline
def _joins(code: int, before: int, after: int, letters: int) -> bool:
    """Whether this character, between kinds `before` and `after`, lies inside a word that has `letters` so far."""
    if after > DIGIT:
        return False
    if code == 0x2E:  # 3.14, example.org and U.S, but not end.Next
        return after != UPPER or (letters == 1 and before == UPPER)
    if code == 0x2C:  # 1,000
        return before == DIGIT and after == DIGIT
    if code == 0x26:  # AT&T
        return before == UPPER and after == UPPER
    # Hyphens, apostrophes, the underscore, the Catalan middle dot and the Hebrew geresh and gershayim.
    return code in (0x2D, 0x27, 0x2019, 0x5F, 0x2010, 0x2011, 0xB7, 0x5F3, 0x5F4)


@kernel
def _period_ending(buffer: np.ndarray, start: int, stop: int, abbreviations: np.ndarray, ordinals: bool) -> int:
    """What a full stop means right after the word buffer[start:stop]."""
    length, last = stop - start, buffer[stop - 1]
    if 0x30 <= last <= 0x39:
        return NEVER if ordinals and length <= 2 else ALWAYS
    if (length == 1 and 0x41 <= last <= 0x5A) or (length > 2 and buffer[stop - 2] == 0x2E):  # J. Smith, U.S. Army
        return NEVER
    if length <= 8:
        key = leading_bytes(buffer, start, length) | np.uint64(0x2020202020202020) >> np.uint64(64 - 8 * length)
        low, high = 0, abbreviations.shape[1] - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if abbreviations[0, middle] < key else (low, middle)
        if abbreviations[0, low] == key:
            return np.int64(abbreviations[1, low])  # type: ignore[return-value]
    return ALWAYS


@kernel
def scan_text(
    buffer: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    line_ends: np.ndarray,
    continues: np.ndarray,
    kinds: np.ndarray,
    abbreviations: np.ndarray,
    ordinals: bool,
    starts: np.ndarray,
    stops: np.ndarray,
    opens: np.ndarray,
) -> np.ndarray:
    """Running text. A piece that `continues` starts inside a sentence. With `ordinals`, "3." ends no sentence."""
    firsts = np.empty(len(begins) + 1, np.int64)
    count = 0
    for piece in range(len(begins)):
        firsts[piece] = count
        at, end = begins[piece], ends[piece]
        following, buffer[end] = buffer[end], 0x20
        break_after = 2 if line_ends[piece] == WRAPPED else 1
        punctuation_ends = line_ends[piece] != SENTENCE
        newlines = 0 if continues[piece] else 2
        ending, previous, previous_stop = NEVER, SPACE, -1
        while at < end:
            code, width, kind = _read(buffer, at, kinds)
            start = at
            at += width
            if MARK <= kind <= NEWLINE:
                newlines += kind == NEWLINE
                continue
            touches = start == previous_stop
            opens[count] = newlines >= break_after
            if kind <= DIGIT:
                before, letters = kind, 1
                while True:
                    code, width, after = _read(buffer, at, kinds)
                    if after <= MARK:
                        before, letters = after, letters + 1
                    elif after > NEWLINE and _joins(code, before, _read(buffer, at + width, kinds)[2], letters):
                        letters = 0
                    else:
                        break
                    at += width
                if at - start == 1 and kind != DIGIT and code in (0x2B, 0x23):  # C++ and C#
                    extra = 1 if code == 0x23 else 2
                    if buffer[at + extra - 1] == code and _read(buffer, at + extra, kinds)[2] > MARK:
                        at += extra
            if kind == PERIOD:
                if touches and previous <= DIGIT and code == 0x2E:
                    ending = _period_ending(buffer, starts[count - 1], start, abbreviations, ordinals)
                else:
                    ending = BEFORE_CAPITAL if previous == PERIOD or code != 0x2E else ALWAYS
            elif kind == TERMINAL:
                ending = ALWAYS
            elif kind == CLOSER and touches:
                if previous == TERMINAL:  # "Why?" he asked.
                    ending = BEFORE_CAPITAL
            elif ending != NEVER:
                lower_follows = kind in (LOWER, DIGIT)
                inside = (
                    kind == PAUSE
                    or (lower_follows and (ending == BEFORE_CAPITAL or (touches and previous == PERIOD)))
                    or (kind == DIGIT and ending == UNLESS_DIGIT)
                )
                opens[count] |= punctuation_ends and not inside
                ending = NEVER
            starts[count], stops[count] = start, at
            count += 1
            newlines, previous, previous_stop = 0, kind, at
        buffer[end] = following
    firsts[-1] = count
    return firsts


@kernel
def lower_ascii(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """NUL-ended strings with A to Z in lower case, and which are plain: a letter or digit, then those or . , - _"""
    lower, plain = np.empty_like(data), np.empty(len(offsets) - 1, np.bool_)
    for number in range(len(plain)):
        start, end = offsets[number], offsets[number + 1] - 1
        is_plain = start < end
        for at in range(start, end):
            code = lower[at] = data[at] + 0x20 * (0x41 <= data[at] <= 0x5A)
            joins = at > start and (0x2C <= code <= 0x2E or code == 0x5F)
            is_plain &= 0x61 <= code <= 0x7A or 0x30 <= code <= 0x39 or joins
        lower[end], plain[number] = 0, is_plain
    return lower, plain
