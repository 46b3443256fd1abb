"""What `count` gives: a matrix's words and columns, and its counts block by block."""

from typing import NamedTuple

from gpuvec.artifacts.matrix import Columns, Matrix, Origin
from gpuvec.artifacts.rows import Rows
from gpuvec.artifacts.storage import History
from gpuvec.counting.pairs import PairCounter
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.words.lexicon import Lexicon

# What the anchored method takes for each count, in seconds of one core.
_SECONDS_PER_CELL = 1e-7
NO_PAIRS = (
    "No two words of the vocabulary share a sentence. Use more text, or check how it was read with "
    "`gpuvec ingest --preview` and --lines."
)


class Counts(NamedTuple):
    """`rows.own_blocks` gives each rank its blocks: from a stored matrix, or by counting them on `device`."""

    lexicon: Lexicon
    columns: Columns
    rows: Rows | PairCounter
    device: Device
    origin: Origin
    history: History

    @classmethod
    def of(cls, matrix: Matrix, runtime: Runtime) -> "Counts":
        rows = matrix.parts["counts"]
        device = runtime.choose_device(rows.cells[-1] * _SECONDS_PER_CELL)
        return cls(matrix.lexicon, matrix.columns, rows, device, matrix.origin, matrix.history)
