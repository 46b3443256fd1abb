"""matrix.h5: co-occurrence counts and PPMI, as chunked CSR with 64-bit offsets."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.artifacts.output import PathLike

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from gpuvec.runtime.resources import Runtime

# Counts are whole multiples of this, so that they add exactly in any order.
COUNT_UNIT = 2.0**-24

Part = Literal["counts", "ppmi"]


class Block(NamedTuple):
    """Consecutive CSR rows. `offsets` (int64) start at 0, `columns` are int32, `values` uint64 or float32."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def to_scipy(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        # With 64-bit offsets SciPy would widen the columns too, which costs a copy and half the speed.
        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(len(offsets) - 1, width))


class Matrix:
    """Rows are `words` and columns are `contexts`, both most frequent first. Cells stay on disk until asked for."""

    def __init__(self, path: PathLike) -> None:
        self.stored = storage.Stored(path, "matrix")
        self.history = self.stored.history()
        self.lexicon = Lexicon.read(self.stored)
        self.words = self.lexicon.words
        #: The row of each column's word, ascending.
        self.context_rows = self.stored.array("context_rows")
        self.contexts = [self.words[row] for row in self.context_rows]
        self.shape = len(self.words), len(self.contexts)

    def __repr__(self) -> str:
        return f"<gpuvec.Matrix: {self.shape[0]:,} words x {self.shape[1]:,} contexts>"

    @functools.cached_property
    def counts(self) -> "csr_array":
        """Weighted counts, as float64."""
        block = self.block("counts", 0, len(self.words))
        return block._replace(values=block.values * COUNT_UNIT).to_scipy(self.shape[1])

    @functools.cached_property
    def ppmi(self) -> "csr_array":
        """Positive pointwise mutual information, as float32."""
        return self.block("ppmi", 0, len(self.words)).to_scipy(self.shape[1])

    @property
    def marginals(self) -> tuple[np.ndarray, np.ndarray]:
        """The sums of the rows and of the columns, in COUNT_UNITs."""
        return self.stored.array("counts/row_sums"), self.stored.array("counts/column_sums")

    def block(self, part: Part, start: int, stop: int) -> Block:
        """Rows `start` to `stop`."""
        with self.stored.open() as file:
            return read_block(file[part], start, stop)

    def ranges(self, part: Part, memory: int, stop: int | None = None) -> Iterator[tuple[int, int]]:
        """The rows up to `stop`, cut into blocks that suit a budget of `memory` bytes."""
        offsets = self.stored.array(f"{part}/offsets", slice(None if stop is None else stop + 1))
        return row_ranges(offsets, block_cells(memory))

    def dense_ppmi(self, rows: np.ndarray | None, columns: np.ndarray, runtime: "Runtime") -> np.ndarray:
        """ppmi[rows][:, columns] as a float32 array; None is every row. `columns` are distinct."""
        wanted = np.arange(len(self.words)) if rows is None else np.asarray(rows)
        dense = np.zeros((len(wanted), len(columns)), np.float32)

        def fill(start: int, stop: int) -> None:
            if len(inside := np.flatnonzero((wanted >= start) & (wanted < stop))):
                block = self.block("ppmi", start, stop).to_scipy(self.shape[1])
                dense[inside] = block[:, columns][wanted[inside] - start].toarray()

        ranges = self.ranges("ppmi", runtime.memory // runtime.threads, int(wanted.max(initial=-1)) + 1)
        list(runtime.map(lambda bounds: fill(*bounds), ranges))
        return dense


def block_cells(memory: int) -> int:
    """Cells in a streamed block. Several blocks are in flight, and larger ones than this only miss the cache."""
    return max(1, min(memory // 256, 1 << 21))


def row_ranges(offsets: np.ndarray, cells: int) -> Iterator[tuple[int, int]]:
    """Runs of rows that hold at most `cells` cells, or a single row."""
    start = 0
    while start < len(offsets) - 1:
        stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + cells, "right")) - 1)
        yield start, stop
        start = stop


def read_block(group: h5py.Group, start: int, stop: int) -> Block:
    offsets = group["offsets"][start : stop + 1]
    cells = slice(offsets[0], offsets[-1])
    return Block(offsets - offsets[0], group["columns"][cells].astype(np.int32), group["values"][cells])


def append_block(group: h5py.Group, block: Block, width: int) -> None:
    """Add rows to a CSR matrix of `width` columns."""
    if "offsets" not in group:
        storage.append(group, "offsets", np.zeros(1, np.int64))
    chunk = 1 << 18 if width > 1000 else 1 << 12
    storage.append(group, "offsets", block.offsets[1:] + group["offsets"][-1])
    storage.append(group, "columns", block.columns.astype(np.uint16 if width <= 1 << 16 else np.int32), chunk)
    storage.append(group, "values", block.values, chunk)
