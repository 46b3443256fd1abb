"""What every reader gives the scanner: pieces of text in one buffer, and the documents that they start."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.reading.searching import move
from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens import scanning
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.strings import Strings

# The work that a thread takes at a time. It is fixed, so that no cut depends on the threads or the memory.
RUN_BYTES = 1 << 21
LINE_ENDS = {"wrapped": scanning.WRAPPED, "paragraph": scanning.PARAGRAPH, "sentence": scanning.SENTENCE}
# Where text is cut: between documents, between sentences, or inside a sentence.
DOCUMENTS, SENTENCES, INSIDE = range(3)

# What the notes will report: how often each (kind, value) was met, such as ("format", "csv").
Facts = Counter[tuple[str, str]]


class Run(NamedTuple):
    """Piece k is buffer[begins[k]:ends[k]], with the kinds of cut `before` and `after` it.

    `scanner` is "text" for running text, whose pieces have `line_ends`, or names the columns of one token a line.
    `names` and `metadata` (JSON or nothing) are strings, one for each piece. `buffer` is padded, and the run's own.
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
    metadata: np.ndarray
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
        metadata: np.ndarray | None = None,
        outer_cuts: tuple[int, int] = (DOCUMENTS, DOCUMENTS),
    ) -> "Run":
        """Pieces that are each a document, unless the first or the last is part of one."""
        count = len(begins)
        cuts = np.full(count + 1, DOCUMENTS, np.int8)
        cuts[0], cuts[-1] = outer_cuts
        line_ends, files = np.full(count, LINE_ENDS.get(layout, 0)), np.full(count, file, np.int32)
        metadata = np.zeros(count, np.uint8) if metadata is None else metadata
        pieces = begins, ends, line_ends, cuts[:-1], cuts[1:], files, names, metadata
        return cls("text" if layout in LINE_ENDS else layout, buffer, *pieces, Counter())

    @classmethod
    def joined(cls, runs: Sequence["Run"]) -> "Run":
        """Runs for one scanner, as one."""
        if len(runs) == 1:
            return runs[0]
        scanners, *arrays, facts = zip(*runs, strict=True)
        whole = cls(scanners[0], *map(np.concatenate, arrays), sum(filter(None, facts), Counter()))  # type: ignore
        shifts = np.repeat(np.cumsum([0, *(len(run.buffer) for run in runs[:-1])]), [len(run.begins) for run in runs])
        return whole._replace(begins=whole.begins + shifts, ends=whole.ends + shifts)


class Job(NamedTuple):
    """Work that any thread can do, on about `size` bytes of text."""

    size: int
    runs: Callable[[], list[Run]]

    @classmethod
    def of(cls, run: Run) -> "Job":
        return cls(len(run.buffer), lambda: [run])

    def noting(self, facts: Facts) -> "Job":
        def runs() -> list[Run]:
            first, *rest = self.runs()
            return [first._replace(facts=first.facts + facts), *rest]

        return Job(self.size, runs)


def nothing() -> Run:
    bounds = np.zeros(0, np.int64)
    return Run.of("paragraph", 0, np.zeros(PADDING, np.uint8), bounds, bounds, np.zeros(0, np.uint8))


def numbered_names(word: str, numbers: np.ndarray) -> np.ndarray:
    """The strings "line 1" and so on."""
    return _numbered(Strings.of([word + " "]).data[:-1], numbers)


@helper
def write_numbered(prefix: np.ndarray, number: int, out: np.ndarray, at: int) -> int:
    """Write the prefix and the number's digits at `at`, and return where they end."""
    first, rest = move(prefix, 0, len(prefix), out, at), np.uint64(number)
    end, power = first + 1, 10
    while power <= number:
        end, power = end + 1, 10 * power
    for place in range(end - 1, first - 1, -1):
        out[np.uint64(place)], rest = np.uint64(0x30) + rest % np.uint64(10), rest // np.uint64(10)
    return end


@kernel
def _numbered(prefix: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    out, at = np.zeros(len(numbers) * (len(prefix) + 20), np.uint8), 0
    for number in numbers:
        at = write_numbered(prefix, number, out, at) + 1
    return out[:at].copy()
