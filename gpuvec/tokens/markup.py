"""Recognising stray markup in running text: HTML, wikitext, Markdown's links, colour codes and escapes.

Nothing here writes, or reads past `end`. What is not clearly markup is text: `a < b`, `a<b and c>d`, `<unk>`, `AT&T`.
"""

import html

import numpy as np

from gpuvec.runtime.intrinsics import helper
from gpuvec.tokens import characters as ch
from gpuvec.tokens import lists as ls
from gpuvec.tokens.bytewise import byte_at
from gpuvec.tokens.characters import is_alphanumeric, is_digit, is_letter
from gpuvec.tokens.lists import listed

# No piece of markup is longer, in bytes.
LONGEST = 16_000
# What markup stands for, where it is not a code point.
NOTHING, BREAK = -1, -2
# Pages write &#146; for the character that Windows has at 146.
_WINDOWS = np.array([ord(html.unescape(f"&#{code};")) for code in range(0x80, 0xA0)])
_X = ord("x")
_CDATA = np.frombuffer(b"![CDATA[", np.uint8)


@helper
def markup_at(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, int]:
    """Where the markup that starts at `at` ends (`at` if there is none), and what it stands for."""
    end = min(end, at + LONGEST)
    first, second = byte_at(buffer, at, end), byte_at(buffer, at + 1, end)
    if first in (ch.LESS, ch.AMPERSAND):
        code, after = _character(buffer, at, end, lists)
        if code == ch.LESS:
            stop, meaning = _element(buffer, after, end, lists)
            if stop:
                return stop, meaning
        return (after if after > at + 1 else at), code
    stop = 0
    if first == second == ch.OPEN_SQUARE:
        stop = _link(buffer, at + 2, end, lists)
    elif first == second == ch.OPEN_CURLY:
        stop = _template(buffer, at + 2, end)
    elif first == ch.ESCAPE and second == ch.OPEN_SQUARE:
        stop = _terminal_code(buffer, at + 2, end)
    elif first == second == ch.UNDERSCORE:
        name = _skip_alphanumerics(buffer, at + 2, end)
        if _doubled(buffer, name, end, ch.UNDERSCORE) and listed(lists, ls.SWITCH, buffer, at + 2, name):
            stop = name + 2
    elif first == ch.UNDERSCORE:
        return _spreadsheet_escape(buffer, at, end)
    elif first == ch.EQUALS:
        return _quoted_printable(buffer, at, end)
    elif first == ch.CLOSE_SQUARE:
        return max(_link_target(buffer, at + 1, end), at), first
    return max(stop, at), ch.BLANK


@helper
def _character(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, int]:
    """The byte at `at`, or the code point of the entity there, even one escaped twice; and where it ends."""
    code, after = byte_at(buffer, at, end), at + 1
    while code == ch.AMPERSAND:
        meant, stop = _entity(buffer, after, end, lists)
        if not meant:
            break
        code, after = meant, stop
    return code, after


@helper
def _entity(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, int]:
    """After an ampersand: the code point (0 if this is no entity), and where the entity ends."""
    if byte_at(buffer, at, end) != ch.HASH:
        stop = _skip_alphanumerics(buffer, at, end)
        following = byte_at(buffer, stop, end)
        stop += following == ch.SEMICOLON
        return (0 if following == ch.EQUALS else listed(lists, ls.ENTITY, buffer, at, stop)), stop
    base = 16 if byte_at(buffer, at + 1, end) | 0x20 == _X else 10
    start = at + (2 if base == 16 else 1)
    stop, code = _skip_alphanumerics(buffer, start, end), 0
    if not 0 < stop - start <= 8 or byte_at(buffer, stop, end) != ch.SEMICOLON:
        return 0, at
    for place in range(start, stop):
        digit = _digit(byte_at(buffer, place, end))
        if digit >= base:
            return 0, at
        code = code * base + digit
    if 0x80 <= code < 0xA0:
        code = _WINDOWS[code - 0x80]
    elif code == 0 or code > 0x10FFFF or 0xD800 <= code < 0xE000:
        code = ch.BLANK
    return code, stop + 1


@helper
def _element(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, int]:
    """After a <: where the tag, comment or hidden element ends (0 if this is text), and what it stands for."""
    first = byte_at(buffer, at, end)
    if first in (ch.EXCLAMATION, ch.QUESTION):
        return _declaration(buffer, at, end, lists), ch.BLANK
    stop, kind, is_open = _tag(buffer, at, end, lists)
    if kind == ls.HIDDEN and is_open:
        # The search stops at the next such tag, so that many unclosed ones do not make it quadratic.
        inside = stop
        while inside < end:
            code, inside = _character(buffer, inside, end, lists)
            if code == ch.LESS:
                closed, inner, inner_is_open = _tag(buffer, inside, end, lists)
                if inner == ls.HIDDEN:
                    return (stop if inner_is_open else closed), ch.BLANK
    return stop, NOTHING if kind == ls.INLINE else BREAK if kind == ls.BLOCK else ch.BLANK


@helper
def _tag(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, int, bool]:
    """After a <: where the tag ends (0 if this is text), its value in the list of tags, and whether it opens."""
    closes = byte_at(buffer, at, end) == ch.SLASH
    start = at + closes
    at = _skip_name(buffer, start, end)
    if at == start:
        return 0, 0, False
    kind = listed(lists, ls.TAG, buffer, start, at)
    # Whether any attribute has a value, has one in quotes, or has none. In `a<b and c>d` two have none.
    valued = quoted = bare = False
    while True:
        at = _skip_blanks(buffer, at, end)
        slashed = byte_at(buffer, at, end) == ch.SLASH
        code, after = _character(buffer, _skip_blanks(buffer, at + slashed, end), end, lists)
        if code == ch.GREATER:
            if quoted or (not bare and (kind > 0 or closes or slashed or valued)):
                return after, kind, not (closes or slashed)
            return 0, 0, False
        name = _skip_name(buffer, at, end)
        if name == at:
            return 0, 0, False
        at = _skip_blanks(buffer, name, end)
        if byte_at(buffer, at, end) != ch.EQUALS:
            bare = True
            continue
        at, in_quotes = _value(buffer, _skip_blanks(buffer, at + 1, end), end, lists)
        if not at:
            return 0, 0, False
        valued, quoted = True, quoted or in_quotes


@helper
def _value(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> tuple[int, bool]:
    """Where an attribute's value ends (0 if it does not), and whether it is in quotes."""
    quote, after = _character(buffer, at, end, lists)
    in_quotes = quote in (ch.QUOTE, ch.APOSTROPHE)
    if in_quotes:
        at = after
    while at < end:
        code, after = _character(buffer, at, end, lists)
        if code == ch.LESS:
            break
        if in_quotes and code == quote:
            return after, True
        if not in_quotes and (code <= ch.BLANK or code == ch.GREATER):
            return at, False
        at = after
    return 0, False


@helper
def _declaration(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> int:
    """After a <: where a comment, <!DOCTYPE ...>, <?xml ...?> or the opening of CDATA ends, or 0."""
    matched = 0
    while matched < len(_CDATA) and byte_at(buffer, at + matched, end) == _CDATA[matched]:
        matched += 1
    if matched == len(_CDATA):
        return at + matched
    is_comment = _opens_comment(buffer, at, end)
    if not is_comment and not listed(lists, ls.DECLARATION, buffer, at + 1, _skip_alphanumerics(buffer, at + 1, end)):
        return 0
    while at < end:
        code, after = _character(buffer, at, end, lists)
        if code == ch.GREATER and (not is_comment or _doubled(buffer, at - 2, end, ch.HYPHEN)):
            return after
        if code == ch.LESS and (not is_comment or _opens_comment(buffer, after, end)):
            break
        at = after
    return 0


@helper
def _opens_comment(buffer: np.ndarray, at: int, end: int) -> bool:
    return byte_at(buffer, at, end) == ch.EXCLAMATION and _doubled(buffer, at + 1, end, ch.HYPHEN)


@helper
def _link(buffer: np.ndarray, at: int, end: int, lists: np.ndarray) -> int:
    """After [[: the end of the part that a reader does not see, or 0. That is all of a category or a picture."""
    name = _skip_alphanumerics(buffer, at, end)
    is_hidden = byte_at(buffer, name, end) == ch.COLON and listed(lists, ls.NAMESPACE, buffer, at, name) > 0
    if name == at:
        return 0
    while at < end and buffer[at] not in (ch.OPEN_SQUARE, ch.CLOSE_SQUARE, ch.LF, ch.CR):
        at += 1
        if buffer[at - 1] == ch.BAR and not is_hidden:
            return at
    return at + 2 if is_hidden and _doubled(buffer, at, end, ch.CLOSE_SQUARE) else 0


@helper
def _template(buffer: np.ndarray, at: int, end: int) -> int:
    """After {{: the end of a template that has arguments, or 0."""
    if not is_letter(byte_at(buffer, at, end)):
        return 0
    has_arguments = False
    while at < end and buffer[at] not in (ch.OPEN_CURLY, ch.CLOSE_CURLY):
        has_arguments |= buffer[at] == ch.BAR
        at += 1
    return at + 2 if has_arguments and _doubled(buffer, at, end, ch.CLOSE_CURLY) else 0


@helper
def _terminal_code(buffer: np.ndarray, at: int, end: int) -> int:
    """After ESC [: the end of a colour or the like, or 0."""
    while is_digit(byte_at(buffer, at, end)) or byte_at(buffer, at, end) == ch.SEMICOLON:
        at += 1
    return at + 1 if is_letter(byte_at(buffer, at, end)) else 0


@helper
def _link_target(buffer: np.ndarray, at: int, end: int) -> int:
    """After ]: the end of Markdown's `(target "title")` or `: https://target`, or 0. `[sic](1990)` has no target."""
    opening, depth, is_address = byte_at(buffer, at, end), 0, False
    if opening not in (ch.OPEN_ROUND, ch.COLON):
        return 0
    at += 1 + (byte_at(buffer, at + 1, end) == ch.BLANK and opening == ch.COLON)
    byte = byte_at(buffer, at, end)
    while byte > ch.BLANK and byte != ch.CLOSE_SQUARE and (depth or byte != ch.CLOSE_ROUND):
        depth += (byte == ch.OPEN_ROUND) - (byte == ch.CLOSE_ROUND)
        following = byte_at(buffer, at + 1, end)
        if opening == ch.COLON:
            is_address |= byte == following == ch.SLASH
        else:
            is_address |= byte in (ch.SLASH, ch.HASH) or (byte == ch.DOT and is_letter(following))
        at, byte = at + 1, following
    if opening == ch.COLON or not is_address:
        return at if is_address else 0
    if byte == ch.BLANK and byte_at(buffer, at + 1, end) == ch.QUOTE:
        at += 2
        while byte_at(buffer, at, end) >= ch.BLANK and buffer[at] != ch.QUOTE:
            at += 1
        at += 1
    return at + 1 if byte_at(buffer, at, end) == ch.CLOSE_ROUND else 0


@helper
def _spreadsheet_escape(buffer: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """As `markup_at`, for Excel's _x000D_ and its like."""
    if byte_at(buffer, at + 1, end) != _X or byte_at(buffer, at + 6, end) != ch.UNDERSCORE:
        return at, NOTHING
    code = _hexadecimal(buffer, at + 4, end)
    if code < 0 or _hexadecimal(buffer, at + 2, end):
        return at, NOTHING
    return at + 7, NOTHING if code == ch.CR and byte_at(buffer, at + 7, end) in (ch.LF, ch.CR) else code or ch.BLANK


@helper
def _quoted_printable(buffer: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """As `markup_at`, for a mail's =C3=A9, and for its = at a line end. One byte alone, as in n=20, may be text."""
    stop = _soft_line_end(buffer, at, end)
    if stop > at:
        return stop, NOTHING
    lead = _hexadecimal(buffer, at + 1, end)
    if not 0xC2 <= lead <= 0xF4:
        return at, NOTHING
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code, stop = lead & 0x7F >> width, at + 3
    for _ in range(1, width):
        stop = _soft_line_end(buffer, stop, end)
        byte = _hexadecimal(buffer, stop + 1, end)
        if byte_at(buffer, stop, end) != ch.EQUALS or not 0x80 <= byte < 0xC0:
            return at, NOTHING
        code, stop = code << 6 | byte & 0x3F, stop + 3
    return stop, code if 0x80 <= code <= 0x10FFFF and not 0xD800 <= code < 0xE000 else ch.BLANK


@helper
def _soft_line_end(buffer: np.ndarray, at: int, end: int) -> int:
    """The end of an =, any spaces and a line end, if a small letter or an escape follows. Otherwise `at`."""
    line_end = at + 1
    while byte_at(buffer, line_end, end) == ch.BLANK:
        line_end += 1
    stop = line_end + (byte_at(buffer, line_end, end) == ch.CR)
    stop += byte_at(buffer, stop, end) == ch.LF
    following = byte_at(buffer, stop, end)
    goes_on = 0x61 <= following <= 0x7A or (following == ch.EQUALS and _hexadecimal(buffer, stop + 1, end) >= 0)
    return stop if byte_at(buffer, at, end) == ch.EQUALS and stop > line_end and goes_on else at


@helper
def _hexadecimal(buffer: np.ndarray, at: int, end: int) -> int:
    """The value of two hexadecimal digits, or -1."""
    high, low = _digit(byte_at(buffer, at, end)), _digit(byte_at(buffer, at + 1, end))
    return 16 * high + low if max(high, low) < 16 else -1


@helper
def _digit(byte: int) -> int:
    """Its value as a digit of base 36, or 36 if it is none."""
    return byte - 0x30 if is_digit(byte) else (byte | 0x20) - 0x61 + 10 if is_letter(byte) else 36


@helper
def _doubled(buffer: np.ndarray, at: int, end: int, byte: int) -> bool:
    return byte_at(buffer, at, end) == byte and byte_at(buffer, at + 1, end) == byte


@helper
def _skip_alphanumerics(buffer: np.ndarray, at: int, end: int) -> int:
    while is_alphanumeric(byte_at(buffer, at, end)):
        at += 1
    return at


@helper
def _skip_name(buffer: np.ndarray, at: int, end: int) -> int:
    """The end of a tag's or an attribute's name."""
    if is_letter(byte_at(buffer, at, end)):
        at = _skip_alphanumerics(buffer, at, end)
        while byte_at(buffer, at, end) in (ch.HYPHEN, ch.COLON, ch.UNDERSCORE):
            at = _skip_alphanumerics(buffer, at + 1, end)
    return at


@helper
def _skip_blanks(buffer: np.ndarray, at: int, end: int) -> int:
    while at < end and buffer[at] <= ch.BLANK:
        at += 1
    return at
