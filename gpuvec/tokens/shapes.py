"""Where one token ends: a word, an address or an emoji. The text ends in a NUL byte, which nothing reads past."""

import numpy as np

from gpuvec.runtime.intrinsics import helper
from gpuvec.tokens import characters as ch
from gpuvec.tokens import lists as ls
from gpuvec.tokens.characters import DIGIT, EMOJI, LOWER, MARK, NEWLINE, UPPER, is_alphanumeric, read
from gpuvec.tokens.lists import listed

_APOSTROPHES = ch.APOSTROPHE, ch.CURLY_APOSTROPHE
_HYPHENS = tuple(map(ord, "-‐‑"))
# With the Catalan middle dot, and the Hebrew geresh and gershayim.
_OTHER_JOINERS = tuple(map(ord, "_·׳״"))
_MINUS_SIGNS, _RAISED_SIGNS = tuple(map(ord, "-−")), tuple(map(ord, "⁺⁻"))
_NOT_IN_ADDRESS = tuple(b'<>"`{}|\\^')
_JOINER = 0x200D
_FIRST_FLAG_LETTER, _FIRST_SKIN_TONE = 0x1F1E6, 0x1F3FB
_LONGEST_MAILBOX, _MOST_ENCLITICS = 64, 3


@helper
def word_end(buffer: np.ndarray, start: int, kinds: np.ndarray, lists: np.ndarray, flags: int) -> int:
    """The end of the word or address at `start`."""
    at, before, letters = start, MARK, 0
    while True:
        code, width, kind = read(buffer, at, kinds)
        if kind <= MARK:
            at, before, letters = at + width, kind, letters + 1
            continue
        if kind <= NEWLINE:
            return at
        if not _joins(buffer, at + width, code, before, letters, kinds):
            break
        if code in _APOSTROPHES and _is_elided(buffer, start, at, lists, flags):
            return at + width
        if (code in _APOSTROPHES or code in _HYPHENS) and _has_enclitics(buffer, start, at, kinds, lists):
            break
        at, letters = at + width, 0
    return max(_address_end(buffer, start, at, kinds, lists), _signs_end(buffer, start, at, kinds, lists))


@helper
def _joins(buffer: np.ndarray, at: int, code: int, before: int, letters: int, kinds: np.ndarray) -> bool:
    """Whether the character that ends at `at` lies inside a word, after `letters` of which the last is `before`."""
    _, width, after = read(buffer, at, kinds)
    if after > DIGIT:
        return False
    if code == ch.DOT:  # 3.14, example.org, U.S and z.B., but not end.Next
        return after != UPPER or (letters == 1 and (before == UPPER or buffer[at + width] == ch.DOT))
    if code == ch.COMMA:  # 1,000
        return before == DIGIT and after == DIGIT
    if code == ch.AMPERSAND:  # AT&T
        return before == UPPER and after == UPPER
    return code in _APOSTROPHES or code in _HYPHENS or code in _OTHER_JOINERS


@helper
def _is_elided(buffer: np.ndarray, start: int, stop: int, lists: np.ndarray, flags: int) -> bool:
    if flags & ls.ELIDES_FREELY:
        return not (stop == start + 1 and buffer[start] == 0x4F)  # O'Brien
    return listed(lists, ls.ELISION, buffer, start, stop) > 0


@helper
def _has_enclitics(buffer: np.ndarray, start: int, at: int, kinds: np.ndarray, lists: np.ndarray) -> bool:
    """Whether the word has only pronouns from the joiner at `at` to its end: a-t-il, but not Bourg-en-Bresse."""
    for _ in range(_MOST_ENCLITICS):
        at = first = at + ch.decode(buffer, at)[1]
        code, width, kind = read(buffer, at, kinds)
        while kind <= MARK:
            at += width
            code, width, kind = read(buffer, at, kinds)
        if not listed(lists, ls.ENCLITIC, buffer, first, at):
            return False
        if not (code in _APOSTROPHES or code in _HYPHENS) or read(buffer, at + width, kinds)[2] > DIGIT:
            return not listed(lists, ls.WHOLE, buffer, start, at)
    return False


@helper
def _signs_end(buffer: np.ndarray, start: int, stop: int, kinds: np.ndarray, lists: np.ndarray) -> int:
    """The end of the word buffer[start:stop] with the signs that belong to it: C++, C#, Na+, CD4-."""
    code, width = ch.decode(buffer, stop)
    if not ch.is_letter(buffer[start]):
        return stop
    is_single, is_numbered = stop == start + 1, ch.is_digit(buffer[stop - 1])
    end = stop + width
    while code == ch.PLUS and buffer[end] == ch.PLUS and end < stop + 3:
        end += 1
    if code in _RAISED_SIGNS:
        return end
    following, _, after = read(buffer, end, kinds)
    if code == ch.HASH:
        return end if is_single and after > MARK else stop
    if code == ch.PLUS:  # Also CD4+CD25+ and C++11, but not a+b.
        inside = (is_numbered and after == UPPER and stop - start > 2) or (is_single and end == stop + 2)
        return end if inside or (after > MARK and following != ch.PLUS) else stop
    if code not in _MINUS_SIGNS or after <= MARK or following == code:
        return stop
    return end if is_numbered or code != ch.HYPHEN or _is_negative(buffer, start, stop, kinds, lists) else stop


@helper
def _is_negative(buffer: np.ndarray, start: int, stop: int, kinds: np.ndarray, lists: np.ndarray) -> bool:
    """Whether the hyphen after a word is a sign, as in "HIV- patients", and not as in "US- and UK-based"."""
    if not 2 <= stop - start <= 4:
        return False
    for at in range(start, stop):
        if not 0x41 <= buffer[at] <= 0x5A:
            return False
    at = stop + 1
    if buffer[at] != ch.BLANK:
        return buffer[at] in (ch.SLASH, ch.CLOSE_ROUND, ch.DOT)
    while buffer[at] == ch.BLANK:
        at += 1
    first = at
    while ch.is_letter(buffer[at]):
        at += 1
    return read(buffer, first, kinds)[2] == LOWER and not listed(lists, ls.CONJUNCTION, buffer, first, at)


@helper
def _address_end(buffer: np.ndarray, start: int, stop: int, kinds: np.ndarray, lists: np.ndarray) -> int:
    """The end of the web or e-mail address that starts with the word buffer[start:stop], or `stop`."""
    code = buffer[stop]
    if code == ch.COLON and buffer[stop + 1] == ch.SLASH and buffer[stop + 2] == ch.SLASH:
        return _web_address_end(buffer, stop + 3, kinds) if read(buffer, stop + 3, kinds)[2] <= DIGIT else stop
    ws = 0
    while buffer[start + ws] | 0x20 == 0x77:
        ws += 1
    if ws == 3 and buffer[start + 3] == ch.DOT and is_alphanumeric(buffer[start + 4]):
        return _web_address_end(buffer, stop, kinds)
    if code == ch.SLASH:
        label = stop
        while label > start and buffer[label - 1] != ch.DOT:
            label -= 1
        if label > start and listed(lists, ls.DOMAIN, buffer, label, stop):
            return _web_address_end(buffer, stop, kinds)
    return _mail_address_end(buffer, stop)


@helper
def _web_address_end(buffer: np.ndarray, at: int, kinds: np.ndarray) -> int:
    """The sentence's punctuation, and a bracket that the address did not open, are left out."""
    stop, depth = at, 0
    while True:
        code, width, kind = read(buffer, at, kinds)
        if code in (ch.OPEN_ROUND, ch.OPEN_SQUARE):
            depth += 1
        closes = code in (ch.CLOSE_ROUND, ch.CLOSE_SQUARE)
        depth -= closes
        if kind > MARK and (depth < 0 or not ch.BLANK < code < 0x7F or code in _NOT_IN_ADDRESS):
            return stop
        at += width
        if kind <= MARK or closes or code in (ch.SLASH, ch.EQUALS):
            stop = at


@helper
def _mail_address_end(buffer: np.ndarray, stop: int) -> int:
    at = stop
    while at < stop + _LONGEST_MAILBOX and (
        is_alphanumeric(buffer[at])
        or (buffer[at] in (ch.DOT, ch.PLUS, ch.HYPHEN, ch.UNDERSCORE, ch.PERCENT) and is_alphanumeric(buffer[at + 1]))
    ):
        at += 1
    if buffer[at] != ch.AT or not is_alphanumeric(buffer[at + 1]):
        return stop
    at, dotted = at + 1, False
    while is_alphanumeric(buffer[at]) or (buffer[at] in (ch.DOT, ch.HYPHEN) and is_alphanumeric(buffer[at + 1])):
        dotted |= buffer[at] == ch.DOT
        at += 1
    return at if dotted and ch.is_letter(buffer[at - 1]) else stop


@helper
def emoji_end(buffer: np.ndarray, start: int, kinds: np.ndarray) -> int:
    """The end of one picture: a flag of two letters, or an emoji with its skin tone, tags and joined parts."""
    code, width = ch.decode(buffer, start)
    at = start + width
    if 0 <= code - _FIRST_FLAG_LETTER < 26:
        code, width = ch.decode(buffer, at)
        return at + width if 0 <= code - _FIRST_FLAG_LETTER < 26 else at
    while True:
        code, width = ch.decode(buffer, at)
        if code == _JOINER and read(buffer, at + width, kinds)[2] == EMOJI:
            width += ch.decode(buffer, at + width)[1]
        elif not (0 <= code - _FIRST_SKIN_TONE < 5 or 0xE0020 <= code <= 0xE007F):
            return at
        at += width
