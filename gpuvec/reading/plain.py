"""Plain text, and WikiExtractor's documents."""

import html
import re
from collections.abc import Iterator

import numpy as np

from gpuvec.reading.blocks import BlockParser, FileBlock, next_line
from gpuvec.reading.files import SAMPLE_CHARACTERS, Reading, open_text
from gpuvec.reading.lines import ENOUGH_LINES, guess_lines, may_be_contents
from gpuvec.reading.text_batches import DOCUMENTS, INSIDE, LINE_ENDS, SENTENCES, TOKEN_LIMIT, TextBatch, numbered_names
from gpuvec.tokens.cuts import REACH, next_cut
from gpuvec.tokens.strings import Strings

# Text with very long lines is judged by up to this many characters.
_LONGEST_SAMPLE = 1 << 22
_ARTICLE_TAG = re.compile(rb'(?<![^\r\n])(?:</doc>|<doc (?:[^\r\n]*?\btitle="([^"\r\n]*))?[^\r\n]*)')


class Plain(BlockParser):
    """A file that is one document, or has one a line."""

    limit = TOKEN_LIMIT

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        lines = _kind_of_lines(reading) if reading.settings.lines == "auto" else reading.settings.lines
        reading.facts["lines", lines] += 1
        self.counts_lines = lines == "document"
        self._layout = "paragraph" if self.counts_lines else lines

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if self.counts_lines and (start := next_line(data, at, stop)) >= 0:
            return start, DOCUMENTS
        return _safe_cut(data, at + self.counts_lines, stop, self._layout)

    def parse(self, block: FileBlock) -> list[TextBatch]:
        block = block.checked(self.reading)
        bounds, names = np.array([0, block.size]), np.zeros(1, np.uint8)
        if self.counts_lines:
            bounds = np.insert(bounds, 1, np.flatnonzero(block.data[: block.size] == ord("\n")) + 1)
            names = numbered_names("line", block.line + np.arange(len(bounds) - 1))
        batch = TextBatch.of(self._layout, self.reading.number, block.data, bounds[:-1], bounds[1:], names)
        batch.before[0], batch.after[-1] = block.cuts
        return [batch]


class WikiExtractor(BlockParser):
    counts_lines, limit = False, TOKEN_LIMIT

    def cut(self, data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
        if tag := next(_article_tags(data, at, stop), None):
            return tag.start(), DOCUMENTS
        # The line of a tag that started before `at` must stay whole.
        return _safe_cut(data, at + REACH // 4, stop, "paragraph")

    def parse(self, block: FileBlock) -> list[TextBatch]:
        """The pieces are the text before the first tag, and after each."""
        block = block.checked(self.reading)
        tags = list(_article_tags(block.data[: block.size], 0, block.size))
        begins = np.array([0, *(tag.end() for tag in tags)])
        ends = np.array([*(tag.start() for tag in tags), block.size])
        titles = b"\0".join([b"", *((tag[1] or b"").replace(b"\0", b" ") for tag in tags)])
        names = Strings.of([html.unescape(titles.decode())]).data
        batch = TextBatch.of("paragraph", self.reading.number, block.data, begins, ends, names)
        batch.before[0], batch.after[-1] = block.cuts
        return [batch]


def _kind_of_lines(reading: Reading) -> str:
    """By the file's beginning, unless that may be a book's table of contents and wrapped prose follows it."""
    lines = guess_lines(_enough_lines(reading))
    if lines == "wrapped" or len(reading.sample) < SAMPLE_CHARACTERS or not may_be_contents(reading.sample):
        return lines
    with open_text(reading) as stream:
        later = stream.read(3 * SAMPLE_CHARACTERS)[-SAMPLE_CHARACTERS:]
    return "wrapped" if guess_lines(later) == "wrapped" else lines


def _enough_lines(reading: Reading) -> str:
    """A beginning that has enough lines to be judged."""
    wanted = 2 * ENOUGH_LINES
    if len(reading.sample) < SAMPLE_CHARACTERS or reading.sample.count("\n") >= wanted:
        return reading.sample
    with open_text(reading) as stream:
        return "\n".join(stream.read(_LONGEST_SAMPLE).split("\n", wanted)[:wanted])


def _article_tags(data: np.ndarray, at: int, stop: int) -> Iterator[re.Match[bytes]]:
    """The lines that open or close an article. NumPy finds the few candidates far faster than a pattern would."""
    view, starts = data.data, at + np.flatnonzero(data[at:stop] == ord("<"))
    starts = starts[(starts == 0) | (data[starts - 1] <= ord("\r"))]
    return filter(None, (_ARTICLE_TAG.match(view, start) for start in starts.tolist()))


def _safe_cut(data: np.ndarray, at: int, stop: int, layout: str) -> tuple[int, int]:
    cut, continues = next_cut(data[: stop + REACH], at, stop, LINE_ENDS[layout])
    return cut, INSIDE if continues else SENTENCES
