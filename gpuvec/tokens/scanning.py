"""Finding tokens and sentence starts in clean UTF-8."""

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens import characters as ch
from gpuvec.tokens import lists as ls
from gpuvec.tokens.bytewise import BLOCK, below, between, equal, highest_bit, lowest_bit
from gpuvec.tokens.characters import CLOSER, DIGIT, EMOJI, LOWER, MARK, NEWLINE, PAUSE, PERIOD, TERMINAL, UPPER, read
from gpuvec.tokens.lists import ALWAYS, BEFORE_CAPITAL, NEVER, UNLESS_DIGIT, listed
from gpuvec.tokens.shapes import emoji_end, word_end

# What a line end means: a space; the end of a sentence, as a full stop is; or the only end of a sentence.
WRAPPED, PARAGRAPH, SENTENCE = range(3)

_ONE = np.uint64(1)
# From Hangul on, one character is a syllable or a word, and abbreviates nothing.
_END_OF_ALPHABETS = 0x1100
_LONGEST_PART = 3


@kernel
def scan_text(
    buffer: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    line_ends: np.ndarray,
    continues: np.ndarray,
    kinds: np.ndarray,
    lists: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    opens: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """Fill the last four arrays, as `Spans` describes them."""
    flags = listed(lists, ls.FLAGS, buffer, 0, 0)
    firsts[0] = 0
    for piece in range(len(begins)):
        end = ends[piece]
        following, buffer[end] = buffer[end], 0
        place = begins[piece], end, line_ends[piece], continues[piece]
        firsts[piece + 1] = _scan_piece(buffer, place, kinds, lists, flags, starts, stops, opens, firsts[piece])
        buffer[end] = following


@helper
def _scan_piece(
    buffer: np.ndarray,
    place: tuple[int, int, int, bool],
    kinds: np.ndarray,
    lists: np.ndarray,
    flags: int,
    starts: np.ndarray,
    stops: np.ndarray,
    opens: np.ndarray,
    count: int,
) -> int:
    """Add a piece's tokens to the `count` that are there, and return the new count."""
    at, end, line_end, continues = place
    break_after = 2 if line_end == WRAPPED else 1
    newlines = 0 if continues else 2
    # `ending` says when the punctuation just read ends a sentence, and `previous` is the kind of the last token.
    # `next_part` is where an abbreviation such as "z. B." goes on.
    ending, previous, previous_stop, next_part = NEVER, LOWER, -1, -1
    while at < end:
        code, width, kind = read(buffer, at, kinds)
        start = at
        at += width
        if MARK <= kind <= NEWLINE:
            newlines += ch.ends_line(buffer, start)
            continue
        touches = start == previous_stop
        opens[count] = newlines >= break_after
        if opens[count]:
            ending, previous = NEVER, LOWER
        if kind <= DIGIT:
            at = word_end(buffer, start, kinds, lists, flags)
        elif kind == EMOJI:
            at = emoji_end(buffer, start, kinds)
        if kind == PERIOD:
            if touches and previous <= DIGIT and code == ch.DOT:
                word = starts[count - 1]
                is_part = word == next_part
                ending = _period_ending(buffer, word, start, is_part, kinds, lists, flags)
                is_closed = is_part and ending == BEFORE_CAPITAL
                next_part = -1 if is_closed else _next_part(buffer, word, start, end, break_after, kinds)
                if next_part >= 0:
                    ending = NEVER
            else:
                ending = BEFORE_CAPITAL if previous == PERIOD or code != ch.DOT else ALWAYS
        elif kind == TERMINAL:
            ending = ALWAYS
        elif kind == CLOSER and touches:
            if previous == TERMINAL:  # "Why?" he asked.
                ending = BEFORE_CAPITAL
        elif ending != NEVER and kind != EMOJI:  # An emoji comments on the sentence before it.
            lower_follows = kind in (LOWER, DIGIT)
            inside = (
                kind == PAUSE
                or (lower_follows and (ending == BEFORE_CAPITAL or (touches and previous == PERIOD)))
                or (kind == DIGIT and ending == UNLESS_DIGIT)
            )
            opens[count] = line_end != SENTENCE and not inside
            ending = NEVER
        starts[count], stops[count] = start, at
        count += 1
        newlines, previous, previous_stop = 0, kind, at
        if ending == NEVER and buffer[at] == ch.BLANK:
            before = count
            at, count = _plain_words(buffer, at, starts, stops, opens, count)
            if count > before:
                previous = LOWER
    return count


@helper
def _plain_words(
    buffer: np.ndarray, at: int, starts: np.ndarray, stops: np.ndarray, opens: np.ndarray, count: int
) -> tuple[int, int]:
    """Most text is letters, spaces, and commas before spaces: take that 64 bytes at a time, from the space at `at`.

    Returns the last space reached, and the new count.
    """
    while True:
        letters = between(buffer, at, 0x61, 0x7A) | between(buffer, at, 0x41, 0x5A) | between(buffer, at, 0x30, 0x39)
        trailing = between(buffer, at, 0x80, 0xBF)
        if trailing:  # U+00C0 to U+027F without × and ÷, and Cyrillic to U+047F, are all letters.
            signs = equal(buffer, at, 0xC3) & (equal(buffer, at + 1, 0x97) | equal(buffer, at + 1, 0xB7))
            leading = (between(buffer, at, 0xC3, 0xC9) | between(buffer, at, 0xD0, 0xD1)) & ~signs & trailing >> _ONE
            letters |= leading | leading << _ONE
        spaces = equal(buffer, at, ch.BLANK)
        commas = equal(buffer, at, ch.COMMA) & spaces >> _ONE
        plain = lowest_bit(~(letters | spaces | commas))  # The NUL at the end is not plain.
        last = highest_bit(spaces & below(plain))
        opening = (letters & ~(letters << _ONE) | commas) & below(last)
        closing = ~letters & letters << _ONE | commas << _ONE
        while opening:
            slot = np.uint64(count)
            starts[slot], stops[slot], opens[slot] = at + lowest_bit(opening), at + lowest_bit(closing), False
            opening, closing, count = opening & (opening - _ONE), closing & (closing - _ONE), count + 1
        at += last
        if plain < BLOCK - 1 or last == 0:
            return at, count


@helper
def _period_ending(
    buffer: np.ndarray, start: int, stop: int, is_part: bool, kinds: np.ndarray, lists: np.ndarray, flags: int
) -> int:
    """What a full stop means right after the word buffer[start:stop], which may be a later part of "z. B."."""
    last = ch.step_back(buffer, stop, start)
    kind = read(buffer, last, kinds)[2]
    if kind == DIGIT:
        return NEVER if flags & ls.ORDINALS and stop - start <= 2 else ALWAYS
    if last == start and kind == UPPER:  # J. Smith
        return NEVER
    if is_part if last == start else buffer[last - 1] == ch.DOT:  # d. h. and U.S. Army
        return BEFORE_CAPITAL if kind == LOWER and listed(lists, ls.CLOSING, buffer, last, stop) else NEVER
    ending = listed(lists, ls.ABBREVIATION, buffer, start, stop)
    return BEFORE_CAPITAL if is_part and ending == ALWAYS else ending


@helper
def _next_part(buffer: np.ndarray, start: int, stop: int, end: int, break_after: int, kinds: np.ndarray) -> int:
    """If the word buffer[start:stop] is one letter, and a short word with a full stop follows: that word, or -1."""
    code, width, kind = read(buffer, start, kinds)
    if start + width < stop or kind > UPPER or code >= _END_OF_ALPHABETS:
        return -1
    at, newlines = stop + 1, 0
    code, width, kind = read(buffer, at, kinds)
    while at < end and MARK < kind <= NEWLINE:
        newlines += ch.ends_line(buffer, at)
        at += width
        code, width, kind = read(buffer, at, kinds)
    part, letters = at, 0
    while at < end and kind <= UPPER and letters < _LONGEST_PART:
        at, letters = at + width, letters + 1
        code, width, kind = read(buffer, at, kinds)
    return part if letters and code == ch.DOT and newlines < break_after else -1
