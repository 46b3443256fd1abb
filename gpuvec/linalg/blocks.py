"""Blocks of sparse rows, on the host or on a GPU."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpuvec.runtime.device import Array, to_host

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Block(NamedTuple):
    """Consecutive CSR rows. `offsets` (int64) start at 0, `columns` (int32) ascend, `values` are uint64 or float32."""

    offsets: Array
    columns: Array
    values: Array

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def rows(self, start: int, stop: int) -> "Block":
        offsets = self.offsets[start : stop + 1]
        first, last = int(offsets[0]), int(offsets[-1])
        return Block(offsets - first, self.columns[first:last], self.values[first:last])

    def on_host(self) -> "Block":
        return Block(*map(to_host, self))

    def to_scipy(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        # With 64-bit offsets SciPy would widen the columns too, which costs a copy and half the speed.
        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(self.height, width))

    @classmethod
    def of_scipy(cls, matrix: Any) -> "Block":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)


def stacked(blocks: Sequence[Block], xp: Any = np) -> Block:
    """One block below another."""
    if len(blocks) == 1:
        return blocks[0]
    firsts = np.cumsum([0, *(len(block.values) for block in blocks[:-1])]).tolist()
    ends = [block.offsets[1:] + first for block, first in zip(blocks, firsts, strict=True)]
    _, columns, values = zip(*blocks, strict=True)
    return Block(xp.concatenate([blocks[0].offsets[:1], *ends]), xp.concatenate(columns), xp.concatenate(values))


def row_ranges(offsets: np.ndarray, cells: int, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, int]]:
    """Rows `start` to `stop`, in runs that hold at most `cells` cells, or a single row."""
    offsets = offsets[: None if stop is None else stop + 1]
    while start < len(offsets) - 1:
        end = max(start + 1, int(np.searchsorted(offsets, offsets[start] + cells, "right")) - 1)
        yield start, end
        start = end
