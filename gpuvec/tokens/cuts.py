"""Where a long text can be cut into pieces without changing a token or a sentence."""

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens import characters as ch
from gpuvec.tokens import lists as ls
from gpuvec.tokens.markup import markup_at
from gpuvec.tokens.scanning import WRAPPED

# A cut depends on this many bytes on either side. It is more than the longest markup.
REACH = 1 << 14
# More than the digits of a placeholder such as formula_12, and a mark on them.
_LOOK_BACK = 12


def next_cut(buffer: np.ndarray, at: int, stop: int, line_end: int) -> tuple[int, bool]:
    """A safe cut in [at, stop), or -1, and whether the piece after it continues a sentence.

    A cut between sentences is preferred, if there is one within REACH of the first cut inside a sentence. `buffer`
    holds REACH bytes on either side of the range, unless the text starts or ends sooner. It needs no padding.
    """
    return _next_cut(buffer, at, min(stop, len(buffer)), line_end, ch.character_kinds(), ls.table(""))


@kernel
def _next_cut(
    buffer: np.ndarray, first: int, stop: int, line_end: int, kinds: np.ndarray, lists: np.ndarray
) -> tuple[int, bool]:
    break_after = 2 if line_end == WRAPPED else 1
    inside, markup_end, newlines, after_text = -1, 0, 0, False
    for at in range(max(first - REACH, 0), stop):
        byte = buffer[at]
        is_free = at >= first and at >= markup_end
        if is_free and after_text and newlines >= break_after and buffer[at - 1] in (ch.LF, ch.CR) and byte != ch.LF:
            return at, False
        if inside >= 0 and at > inside + REACH:
            break
        if byte in (ch.LESS, ch.AMPERSAND, ch.OPEN_SQUARE, ch.CLOSE_SQUARE, ch.OPEN_CURLY, ch.ESCAPE, ch.EQUALS):
            markup_end = max(markup_end, markup_at(buffer, at, len(buffer), lists)[0])
        if byte > ch.BLANK:
            newlines, after_text = 0, False
            continue
        if at > 0 and buffer[at - 1] > ch.BLANK:
            code, kind = _last_character(buffer, at, markup_end, kinds)
            # Cleaning looks past blanks only from a hyphen, and scanning only from a hyphen or a full stop.
            after_text = kind not in (ch.MARK, ch.SPACE, ch.SYMBOL)
            if inside < 0 and is_free and after_text and (kind <= ch.DIGIT or code == ch.COMMA):
                inside = at
        newlines += at + 1 < len(buffer) and ch.ends_line(buffer, at)
    return inside, inside >= 0


@helper
def _last_character(buffer: np.ndarray, at: int, markup_end: int, kinds: np.ndarray) -> tuple[int, int]:
    """The code point and kind of the character before `at`, under any mark. What cleaning may remove is a SYMBOL."""
    begin = max(at - _LOOK_BACK, 0)
    at = ch.step_back(buffer, at, begin)
    code, _, kind = ch.read(buffer, at, kinds)
    if kind == ch.MARK and at > begin and code != ch.SOFT_HYPHEN:
        at = ch.step_back(buffer, at, begin)
        code, _, kind = ch.read(buffer, at, kinds)
    place = at
    while place > begin and ch.is_digit(buffer[place]):
        place -= 1
    return (0, ch.SYMBOL) if at < markup_end or buffer[place] == ch.UNDERSCORE else (code, kind)
