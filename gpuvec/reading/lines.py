"""Judging what a line end means in plain text, and in the cells of a table."""

import itertools
import re
import statistics

import numpy as np

from gpuvec.tokens.segmenting import UNSPACED_LETTER

_BROKEN_WORD = re.compile(r"[-‐¬\xad](?<=[^\W\d_]{2}.)[ \t]*\n\s*([^\W\d_])")
_STOPS, _CLOSERS = tuple(".!?…。！？؟۔।"), "\"'”’»)]"
# The end of a sentence inside a line. It looks behind, since a leading set of characters is found many times faster.
_INNER_END = re.compile(r"[.!?؟۔।](?<=\w\w.)[\"'”’»)\]]* +\S")
_NARROWEST_WRAP, _WIDEST_WRAP = 16, 200
# Lines of several sentences are documents if there are this many of them, or if they are this long. Empty lines
# between them suggest paragraphs, so such lines must be longer still.
ENOUGH_LINES, _LONG_LINE, _LONG_SPACED_LINE = 20, 2000, 5000
# In bytes: the narrowest and the widest margin of a wrapped cell.
_CELL_MARGINS = 25, 300
_IS_STOP = np.isin(np.arange(256), list(b".!?:"))
# For each code point of one or two bytes: whether a line that starts with it may continue a sentence.
_CONTINUES = np.array(
    [(letter.isalpha() and not letter.isupper()) or letter == " " for letter in map(chr, range(0x800))]
)


def count_words(text: str) -> int:
    """Roughly. In a script without spaces, a word is about two letters."""
    return len(text.split()) + (0 if text.isascii() else len(UNSPACED_LETTER.findall(text[:200])) // 2)


def guess_lines(sample: str) -> str:
    """What a line is in text that begins with `sample`: wrapped, sentence, paragraph or document."""
    lines = [line.strip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    if len(filled) < 2:
        return "paragraph"
    ended = sum(map(_is_ended, filled)) / len(filled)
    several = sum(map(bool, map(_INNER_END.search, filled))) / len(filled)
    has_blanks = "" in lines[lines.index(filled[0]) : -2]
    if statistics.median(map(len, filled)) >= (_LONG_SPACED_LINE if has_blanks else _LONG_LINE):
        return "document"
    if sum(map(str.islower, _BROKEN_WORD.findall(sample))) >= 0.02 * len(filled):  # As in text from a PDF.
        return "wrapped"
    if (ended or several) and _is_wrapped(lines, has_blanks):
        return "wrapped"
    if ended < 0.5:
        return "document" if ended < 0.1 or not has_blanks else "paragraph"
    if several < 0.02 and len(filled) >= 50:
        return "sentence"
    return "document" if several > 0.3 and len(filled) >= ENOUGH_LINES and not has_blanks else "paragraph"


def may_be_contents(sample: str) -> bool:
    """A table of contents has empty lines, unlike a file of records, and most of its lines end no sentence."""
    lines = [line.strip() for line in sample.strip().split("\n")]
    return "" in lines and sum(map(_is_ended, lines)) < 0.5 * sum(map(bool, lines))


def _is_ended(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_STOPS)


def _is_wrapped(lines: list[str], has_blanks: bool) -> bool:
    """Wrapped lines mostly stop inside a sentence, and because the next word would pass the margin."""
    breaks = [(line, following) for line, following in itertools.pairwise(lines) if line and following]
    if not breaks:
        return False
    lengths = sorted(len(line) for line, _ in breaks)
    margin = lengths[int(0.9 * (len(lengths) - 1))]
    inside = [(line, following) for line, following in breaks if not _is_ended(line)]
    if not _NARROWEST_WRAP <= margin <= _WIDEST_WRAP or len(inside) < 0.4 * len(breaks):
        return False
    reaches = [len(line) + 1 + len(following.split(maxsplit=1)[0]) for line, following in inside]
    # Records of about one length also come near a margin. Wrapping by a program meets it exactly; wrapping by hand
    # shows in its paragraphs, or in lines that go on in lower case where sentences start with a capital.
    runs_on = sum(following[0].islower() for _, following in inside) / len(inside)
    by_hand = (runs_on > 0.3 and not next(filter(None, lines))[0].islower()) or has_blanks
    by_program = lengths[0] < margin and sum(reach > margin for reach in reaches) >= 0.9 * len(inside)
    return by_program or (by_hand and sum(reach > 0.8 * margin for reach in reaches) >= 0.65 * len(inside))


def wrapped_pieces(buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray, mostly_wrapped: bool) -> np.ndarray:
    """Which pieces of a padded buffer are wrapped prose: their lines stop inside sentences, at about one length.

    In a column that is `mostly_wrapped`, every piece is, unless its lines are too short or too long for a margin.
    """
    line_ends = np.flatnonzero(buffer == ord("\n"))
    if not len(line_ends) or not len(begins):
        return np.full(len(begins), mostly_wrapped)
    pieces = np.maximum(np.searchsorted(begins, line_ends, "right") - 1, 0)
    lengths = line_ends - np.maximum(np.append(0, line_ends[:-1] + 1), begins[pieces])
    last = buffer[line_ends - 1 - (buffer[line_ends - 1] == ord("\r"))]
    first, second = buffer[line_ends + 1].astype(np.int64), buffer[line_ends + 2]
    is_break = (lengths > 1) & (line_ends + 1 < ends[pieces]) & (first >= ord(" "))
    is_inside = is_break & ~_IS_STOP[last]
    continues = (first >= 0xE0) | _CONTINUES[np.where(first < 0x80, first, (first & 0x1F) << 6 | second & 0x3F)]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(pieces, values, len(begins))

    inside = total(is_inside)
    margins = total(lengths * is_inside) / np.maximum(inside, 1)
    if mostly_wrapped:
        return (inside == 0) | ((margins >= _NARROWEST_WRAP) & (margins <= _CELL_MARGINS[1]))
    full = total(is_inside & (np.abs(lengths - margins[pieces]) <= 0.25 * margins[pieces]))
    has_margin = (margins >= _CELL_MARGINS[0]) & (margins <= _CELL_MARGINS[1]) & (full >= 0.65 * inside)
    return has_margin & (inside >= 0.4 * total(is_break)) & (total(is_inside & continues) > 0.3 * inside)
