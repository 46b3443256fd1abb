"""Taking markup, ligatures and line-end hyphens out of text, in place.

Each pass searches 64 bytes at a time for what it mends. Clean text is never longer than its source. So the rest of a
changed word moves left, and spaces fill the gap after it. Bytes are read at `at` and written at `put`.
"""

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens import characters as ch
from gpuvec.tokens import lists as ls
from gpuvec.tokens.bytewise import BLOCK, between, equal, lowest_bit
from gpuvec.tokens.characters import DIGIT, LOWER, MARK, SPACE, UPPER, read
from gpuvec.tokens.lists import listed
from gpuvec.tokens.markup import BREAK, NOTHING, markup_at

_FIRST_LIGATURE = ord("ﬀ")
_LIGATURES = np.array([list(letters.ljust(3, b"\0")) for letters in b"ff fi fl ffi ffl st st".split()], np.uint8)
# The byte-order mark, and the selectors of an emoji's style.
_UNSEEN = tuple(map(ord, "\ufeff\ufe0e\ufe0f"))
# PDFium's mark for a hyphen that it took to be soft.
_PDF_HYPHEN = 0xFFFE
# ¬ is what OCR programs write for a hyphen at a line end.
_HYPHENS = tuple(map(ord, "-‐¬\xad"))


@kernel
def clean(buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray, kinds: np.ndarray, lists: np.ndarray) -> None:
    """Clean each piece buffer[begins[k]:ends[k]]."""
    for piece in range(len(begins)):
        begin, end = begins[piece], ends[piece]
        following, buffer[end] = buffer[end], ch.BLANK
        at = _next_markup(buffer, begin, end)
        while at < end:
            at = _next_markup(buffer, _replace_markup(buffer, at, begin, end, lists), end)
        at = _next_hyphen(buffer, begin, end)
        while at < end:
            at = _next_hyphen(buffer, _join_halves(buffer, at, begin, end, kinds, lists), end)
        buffer[end] = following


@helper
def _next_markup(buffer: np.ndarray, at: int, end: int) -> int:
    while at < end:
        found = equal(buffer, at, ch.LESS) | equal(buffer, at, ch.AMPERSAND) | equal(buffer, at, ch.UNDERSCORE)
        found |= equal(buffer, at, ch.OPEN_SQUARE) | equal(buffer, at, ch.OPEN_CURLY) | equal(buffer, at, 0xEF)
        found |= equal(buffer, at, ch.ESCAPE) | equal(buffer, at, ch.EQUALS) | equal(buffer, at, ch.CLOSE_SQUARE)
        if found:
            return at + lowest_bit(found)
        at += BLOCK
    return end


@helper
def _replace_markup(buffer: np.ndarray, at: int, begin: int, end: int, lists: np.ndarray) -> int:
    put = at
    while True:
        stop, code = markup_at(buffer, at, end, lists)
        if stop == at:
            code, width = ch.decode(buffer, at)
            stop = at + width
            if code == ch.UNDERSCORE and ch.is_digit(buffer[stop]):
                start, last = _placeholder(buffer, put, stop, begin, lists)
                if start < put:
                    put, stop, code = start, last, ch.BLANK
        put, at = _write(buffer, put, stop, code), stop
        if put == at or buffer[at] == ch.BLANK:
            return _fill(buffer, put, at)


@helper
def _placeholder(buffer: np.ndarray, put: int, at: int, begin: int, lists: np.ndarray) -> tuple[int, int]:
    """The start and the end of formula_12, whose letters end at `put` and whose digits start at `at`; or `put`."""
    start, stop = put, at
    while start > max(begin, put - 8) and ch.is_alphanumeric(buffer[start - 1]):
        start -= 1
    while stop < at + 6 and ch.is_digit(buffer[stop]):
        stop += 1
    found = not ch.is_alphanumeric(buffer[stop]) and listed(lists, ls.PLACEHOLDER, buffer, start, put) > 0
    return (start if found else put), stop


@helper
def _write(buffer: np.ndarray, put: int, room: int, code: int) -> int:
    """Write a code point's plain form, or a BREAK, at `put`, and return where it ends."""
    if code == BREAK:
        buffer[put], buffer[put + 1] = ch.LF, ch.LF
        return put + 2
    if code == NOTHING or code in _UNSEEN:
        return put
    if _FIRST_LIGATURE <= code < _FIRST_LIGATURE + len(_LIGATURES):
        for letter in _LIGATURES[code - _FIRST_LIGATURE]:
            if letter:
                buffer[put], put = letter, put + 1
        return put
    if code == 0xFFFD and room - put < 3:  # Broken UTF-8.
        code = ch.BLANK
    return ch.write(buffer, put, ch.SOFT_HYPHEN if code == _PDF_HYPHEN else code)


@helper
def _fill(buffer: np.ndarray, put: int, at: int) -> int:
    for place in range(put, at):
        buffer[place] = ch.BLANK
    return at


@helper
def _next_hyphen(buffer: np.ndarray, at: int, end: int) -> int:
    """The next byte that may start a soft hyphen, or another of _HYPHENS before a blank."""
    while at < end:
        found = equal(buffer, at, ch.HYPHEN) & between(buffer, at + 1, 0, ch.BLANK)
        found |= equal(buffer, at, 0xC2) & between(buffer, at + 1, 0xAC, 0xAD)
        found |= equal(buffer, at, 0xE2) & equal(buffer, at + 2, 0x90)
        if found:
            return at + lowest_bit(found)
        at += BLOCK
    return end


@helper
def _join_halves(buffer: np.ndarray, at: int, begin: int, end: int, kinds: np.ndarray, lists: np.ndarray) -> int:
    """Drop soft hyphens, and join a word that a line end broke.

    Between two letters the break is marked with a soft hyphen: only the corpus or a dictionary can tell govern-ment
    from well-known. Beside a digit the hyphen is real.
    """
    put = at
    while True:
        code, width = ch.decode(buffer, at)
        stop = at + width
        if code in _HYPHENS and put > begin:
            resumed, between_letters = _second_half(buffer, put, stop, begin, end, kinds, lists)
            if resumed:
                stop = resumed
                if code != ch.SOFT_HYPHEN:
                    put = ch.write(buffer, put, ch.SOFT_HYPHEN if between_letters else ch.HYPHEN)
                code = ch.SOFT_HYPHEN
        if code != ch.SOFT_HYPHEN:
            for place in range(at, stop):
                buffer[put], put = buffer[place], put + 1
        at = stop
        if put == at or buffer[at] == ch.BLANK:
            return _fill(buffer, put, at)


@helper
def _second_half(
    buffer: np.ndarray, put: int, at: int, begin: int, end: int, kinds: np.ndarray, lists: np.ndarray
) -> tuple[int, bool]:
    """For a hyphen between `put` and `at`: where its word goes on (0 if it does not), and if it parts two letters."""
    lines = 0
    while at < end and buffer[at] <= ch.BLANK:
        lines += ch.ends_line(buffer, at)
        at += 1
    before, after = read(buffer, ch.step_back(buffer, put, begin), kinds)[2], read(buffer, at, kinds)[2]
    # An empty line may be a page break, but then the word goes on in lower case.
    if not lines or before > MARK or after > DIGIT or (lines > 1 and after != LOWER):
        return 0, False
    if before == DIGIT:
        start = put - 1
        while start > begin and ch.is_digit(buffer[start]):
            start -= 1
        if ch.is_letter(buffer[start]):  # CD4- is whole.
            return 0, False
    stop = at
    while ch.is_letter(buffer[stop]):
        stop += 1
    if read(buffer, stop, kinds)[2] >= SPACE and after != UPPER:
        conjunction = listed(lists, ls.CONJUNCTION, buffer, at, stop)
        if conjunction == ls.SURE or (conjunction and before == DIGIT):
            return 0, False
    return at, before != DIGIT and after != DIGIT
