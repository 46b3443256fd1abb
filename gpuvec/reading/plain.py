"""Plain text, and WikiExtractor's documents."""

import html
import itertools
import re
from dataclasses import dataclass

import numpy as np

from gpuvec.reading.blocks import Block, Parser
from gpuvec.reading.pieces import TOKEN_LIMIT
from gpuvec.reading.runs import DOCUMENTS, INSIDE, LINE_ENDS, SENTENCES, Run, numbered_names
from gpuvec.reading.searching import NEWLINE, QUOTE, RETURN, SPACE, count, find, first_line_start, next_line
from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens.cuts import REACH, next_cut
from gpuvec.tokens.strings import Strings

_BROKEN_WORD = re.compile(r"[-‐¬\xad](?<=[^\W\d_]{2}.)[ \t]*\n\s*([^\W\d_])")
_STOPS, _CLOSERS = tuple(".!?…。！？؟۔।"), "\"'”’»)]"
# A pattern that starts with a set of characters is searched for many times faster.
_INNER_END = re.compile(r"[.!?؟۔।](?<=\w\w.)[\"'”’»)\]]* +\S")
_WIDEST_WRAP = 200
_OPENING, _CLOSING, _TITLE = (np.frombuffer(text, np.uint8) for text in (b"<doc ", b"</doc>", b' title="'))


@dataclass
class Plain(Parser):
    """A file that is one document, or has one a line."""

    limit = TOKEN_LIMIT

    def __post_init__(self) -> None:
        given = self.reading.settings.lines
        lines = given if given != "auto" else guess_lines(self.reading.sample)
        self.reading.facts["lines", lines] += 1
        self.counts_lines = lines == "document"
        self._layout = "paragraph" if self.counts_lines else lines

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if self.counts_lines and (start := first_line_start(data, at, stop)) >= 0:
            return start, DOCUMENTS
        return _safe_cut(data, at + self.counts_lines, stop, self._layout)

    def parse(self, block: Block) -> Run:
        if self.counts_lines:
            begins, ends = _lines(block.data, block.size)
            names = numbered_names("line", np.arange(block.line, block.line + len(begins)))
        else:
            begins, ends, names = np.array([0]), np.array([block.size]), np.zeros(1, np.uint8)
        return Run.of(self._layout, self.reading.number, block.data, begins, ends, names, outer_cuts=block.cuts)


@dataclass
class WikiExtractor(Parser):
    counts_lines, limit = False, TOKEN_LIMIT

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if (start := _next_marker(data, at, stop)) >= 0:
            return start, DOCUMENTS
        # The line of a marker that started before `at` must stay whole.
        return _safe_cut(data, at + REACH // 4, stop, "paragraph")

    def parse(self, block: Block) -> Run:
        begins, ends, names = _articles(block.data, block.size)
        names = Strings.of([html.unescape(str(names[:-1].data, "utf-8"))]).data
        return Run.of("paragraph", self.reading.number, block.data, begins, ends, names, outer_cuts=block.cuts)


def _safe_cut(data: np.ndarray, at: int, stop: int, layout: str) -> tuple[int, int]:
    cut, continues = next_cut(data[: stop + REACH], at, stop, LINE_ENDS[layout])
    return cut, INSIDE if continues else SENTENCES


@kernel
def _lines(data: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.zeros(count(data, 0, size, NEWLINE) + 2, np.int64)
    for line in range(1, len(bounds)):
        bounds[line] = min(find(data, bounds[line - 1], size, NEWLINE, NEWLINE) + 1, size)
    return bounds[:-1], bounds[1:]


@helper
def _has(data: np.ndarray, at: int, text: np.ndarray) -> bool:
    matched = 0
    while matched < len(text) and data[at + matched] == text[matched]:
        matched += 1
    return matched == len(text)


@kernel
def _next_marker(data: np.ndarray, at: int, stop: int) -> int:
    """The first line from `at` on that opens or closes a document, or -1."""
    if at > 0:
        at = next_line(data, at - 1, stop)
    while at >= 0 and not (_has(data, at, _OPENING) or _has(data, at, _CLOSING)):
        at = next_line(data, at, stop)
    return at


@kernel
def _articles(data: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bounds of the text before the first marker and after each, and their titles as strings."""
    most = count(data, 0, size, NEWLINE) + 2
    begins, ends, titles = np.zeros(most, np.int64), np.empty(most, np.int64), np.empty(size + 1, np.uint8)
    # Given a literal 0 in place of begins[0], Numba would compile _next_marker a second time.
    piece, written, marker = 0, 0, _next_marker(data, begins[0], size)
    while marker >= 0:
        ends[piece], piece, titles[written], written = marker, piece + 1, 0, written + 1
        begins[piece] = marker + len(_CLOSING)
        if _has(data, marker, _OPENING):
            end = begins[piece] = find(data, marker, size, NEWLINE, RETURN)
            while marker < end and not _has(data, marker, _TITLE):
                marker += 1
            for at in range(marker + len(_TITLE), find(data, marker + len(_TITLE), end, QUOTE, QUOTE)):
                titles[written], written = data[at] or SPACE, written + 1
        marker = _next_marker(data, begins[piece], size)
    ends[piece], titles[written] = size, 0
    return begins[: piece + 1], ends[: piece + 1], titles[: written + 1].copy()


def guess_lines(sample: str) -> str:
    """What a line is in text that begins with `sample`: wrapped, sentence, paragraph or document."""
    lines = [line.strip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    if len(filled) < 2:
        return "paragraph"
    ended = sum(map(_is_ended, filled)) / len(filled)
    several = sum(map(bool, map(_INNER_END.search, filled))) / len(filled)
    has_blanks = "" in lines[lines.index(filled[0]) : -2]
    if sum(map(str.islower, _BROKEN_WORD.findall(sample))) >= 0.02 * len(filled):  # As in text from a PDF.
        return "wrapped"
    if (ended or several) and _is_wrapped(lines, has_blanks):
        return "wrapped"
    if ended < 0.5:
        return "document" if ended < 0.1 or not has_blanks else "paragraph"
    if several < 0.02 and len(filled) >= 50:
        return "sentence"
    return "document" if several > 0.3 and len(filled) >= 20 and not has_blanks else "paragraph"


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
    if not 16 <= margin <= _WIDEST_WRAP or len(inside) < 0.4 * len(breaks):
        return False
    reaches = [len(line) + 1 + len(following.split(maxsplit=1)[0]) for line, following in inside]
    # Records of about one length also come near a margin. Wrapping by a program meets it exactly; wrapping by hand
    # shows in its paragraphs, or in lines that go on in lower case where sentences start with a capital.
    runs_on = sum(following[0].islower() for _, following in inside) / len(inside)
    by_hand = (runs_on > 0.3 and not next(filter(None, lines))[0].islower()) or has_blanks
    by_program = lengths[0] < margin and sum(reach > margin for reach in reaches) >= 0.9 * len(inside)
    return by_program or (by_hand and sum(reach > 0.8 * margin for reach in reaches) >= 0.65 * len(inside))
