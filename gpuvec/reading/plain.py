"""Plain text, and WikiExtractor's documents."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gpuvec.reading.blocks import Block, Parser, next_line
from gpuvec.reading.files import open_text
from gpuvec.reading.lines import ENOUGH_LINES, guess_lines
from gpuvec.reading.pieces import TOKEN_LIMIT
from gpuvec.reading.runs import DOCUMENTS, INSIDE, LINE_ENDS, SENTENCES, Run, numbered_names
from gpuvec.tokens.cuts import REACH, next_cut
from gpuvec.tokens.strings import Strings

# Text with very long lines is judged by up to this many characters.
_LONGEST_SAMPLE = 1 << 22
_ARTICLE_TAG = re.compile(rb'(?<![^\r\n])(?:</doc>|<doc (?:[^\r\n]*?\btitle="([^"\r\n]*))?[^\r\n]*)')


@dataclass
class Plain(Parser):
    """A file that is one document, or has one a line."""

    limit = TOKEN_LIMIT

    def __post_init__(self) -> None:
        given = self.reading.settings.lines
        lines = given if given != "auto" else guess_lines(self._whole_lines())
        self.reading.facts["lines", lines] += 1
        self.counts_lines = lines == "document"
        self._layout = "paragraph" if self.counts_lines else lines

    def _whole_lines(self) -> str:
        """A sample that has enough lines to be judged."""
        reading = self.reading
        if reading.sample_is_whole or reading.sample.count("\n") >= 2 * ENOUGH_LINES:
            return reading.sample
        with open_text(reading.file, reading.settings.encoding) as stream:
            return "\n".join(stream.read(_LONGEST_SAMPLE).split("\n", 2 * ENOUGH_LINES)[: 2 * ENOUGH_LINES])

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if self.counts_lines and (start := next_line(data, at, stop)) >= 0:
            return start, DOCUMENTS
        return _safe_cut(data, at + self.counts_lines, stop, self._layout)

    def parse(self, block: Block) -> Run:
        bounds, names = np.array([0, block.size]), np.zeros(1, np.uint8)
        if self.counts_lines:
            bounds = np.insert(bounds, 1, np.flatnonzero(block.data[: block.size] == ord("\n")) + 1)
            names = numbered_names("line", block.line + np.arange(len(bounds) - 1))
        return Run.of(self._layout, self.reading.number, block.data, bounds[:-1], bounds[1:], names, cuts=block.cuts)


@dataclass
class WikiExtractor(Parser):
    counts_lines, limit = False, TOKEN_LIMIT

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if tag := next(_article_tags(data, at, stop), None):
            return tag.start(), DOCUMENTS
        # The line of a tag that started before `at` must stay whole.
        return _safe_cut(data, at + REACH // 4, stop, "paragraph")

    def parse(self, block: Block) -> Run:
        """The pieces are the text before the first tag, and after each."""
        tags = list(_article_tags(block.data[: block.size], 0, block.size))
        begins = np.array([0, *(tag.end() for tag in tags)])
        ends = np.array([*(tag.start() for tag in tags), block.size])
        titles = b"\0".join([b"", *((tag[1] or b"").replace(b"\0", b" ") for tag in tags)])
        names = Strings.of([html.unescape(titles.decode())]).data
        return Run.of("paragraph", self.reading.number, block.data, begins, ends, names, cuts=block.cuts)


def _article_tags(data: np.ndarray, at: int, stop: int) -> Iterator[re.Match[bytes]]:
    """The lines that open or close an article. NumPy finds the few candidates far faster than a pattern would."""
    view, starts = data.data, at + np.flatnonzero(data[at:stop] == ord("<"))
    starts = starts[(starts == 0) | (data[starts - 1] <= ord("\r"))]
    return filter(None, (_ARTICLE_TAG.match(view, start) for start in starts.tolist()))


def _safe_cut(data: np.ndarray, at: int, stop: int, layout: str) -> tuple[int, int]:
    cut, continues = next_cut(data[: stop + REACH], at, stop, LINE_ENDS[layout])
    return cut, INSIDE if continues else SENTENCES
