"""What every reader gives the scanner: pieces of text in one buffer, and the documents that they start."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.metadata import Fields, concatenated
from gpuvec.tokens import scanning
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.strings import Strings

# The work that a thread takes at a time. It is fixed, so that no cut depends on the threads or the memory.
RUN_BYTES = 1 << 21
LINE_ENDS = {"wrapped": scanning.WRAPPED, "paragraph": scanning.PARAGRAPH, "sentence": scanning.SENTENCE}
# Where text is cut: between documents, between sentences, or inside a sentence.
DOCUMENTS, SENTENCES, INSIDE = range(3)
_UNUSED = 0xFF

# What the notes will report: how often each (kind, value) was met, such as ("format", "csv").
Facts = Counter[tuple[str, str]]


class Run(NamedTuple):
    """Piece k is buffer[begins[k]:ends[k]], with the kinds of cut `before` and `after` it.

    `scanner` is "text" for running text, whose pieces have `line_ends`, or names the columns of one token a line.
    `names` and each of `fields` have a string for each piece. `buffer` is padded, and the run's own.
    """

    scanner: str
    buffer: np.ndarray
    begins: np.ndarray
    ends: np.ndarray
    line_ends: np.ndarray
    before: np.ndarray
    after: np.ndarray
    files: np.ndarray
    names: np.ndarray
    fields: Fields
    facts: Facts

    @classmethod
    def of(
        cls,
        layout: str,
        file: int,
        buffer: np.ndarray,
        begins: np.ndarray,
        ends: np.ndarray,
        names: np.ndarray,
        fields: Fields | None = None,
        cuts: tuple[int, int] = (DOCUMENTS, DOCUMENTS),
    ) -> "Run":
        """Pieces that are each a document, unless the `cuts` before the first and after the last say otherwise."""
        count = len(begins)
        kinds = np.full(count + 1, DOCUMENTS, np.int8)
        kinds[0], kinds[-1] = cuts
        line_ends, files = np.full(count, LINE_ENDS.get(layout, 0)), np.full(count, file, np.int32)
        pieces = begins, ends, line_ends, kinds[:-1], kinds[1:], files, names
        return cls("text" if layout in LINE_ENDS else layout, buffer, *pieces, fields or {}, Counter())

    @classmethod
    def joined(cls, runs: Sequence["Run"]) -> "Run":
        """Runs for one scanner, as one."""
        if len(runs) == 1:
            return runs[0]
        scanners, *arrays, fields, facts = zip(*runs, strict=True)
        counts, all_facts = [len(run.begins) for run in runs], sum(filter(None, facts), Counter[tuple[str, str]]())
        whole = cls(scanners[0], *map(np.concatenate, arrays), concatenated(fields, counts), all_facts)  # type: ignore
        shifts = np.repeat(np.cumsum([0, *(len(run.buffer) for run in runs[:-1])]), counts)
        return whole._replace(begins=whole.begins + shifts, ends=whole.ends + shifts)


class Job(NamedTuple):
    """Parsing that any thread can do: calling `runs` turns about `size` bytes of text into runs."""

    size: int
    runs: Callable[[], list[Run]]

    @classmethod
    def of(cls, run: Run) -> "Job":
        return cls(len(run.buffer), lambda: [run])

    def noting(self, facts: Facts) -> "Job":
        """The same job, whose first run also reports these facts."""

        def runs() -> list[Run]:
            first, *rest = self.runs()
            return [first._replace(facts=first.facts + facts), *rest]

        return Job(self.size, runs)


def nothing() -> Run:
    """A run with no text."""
    bounds = np.zeros(0, np.int64)
    return Run.of("paragraph", 0, np.zeros(PADDING, np.uint8), bounds, bounds, np.zeros(0, np.uint8))


def numbered_names(word: str, numbers: np.ndarray) -> np.ndarray:
    """The strings "line 1" and so on."""
    prefix, width = Strings.of([f"{word} "]).data[:-1], len(str(numbers.max(initial=0)))
    rows = np.zeros((len(numbers), len(prefix) + width + 1), np.uint8)
    rows[:, : len(prefix)] = prefix
    for place in range(width):
        rest = numbers // 10**place
        rows[:, -2 - place] = np.where(rest, ord("0") + rest % 10, _UNUSED)
    return rows[rows != _UNUSED]
