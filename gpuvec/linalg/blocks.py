"""Blocks of sparse rows, on the host or on a GPU."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpuvec.runtime.device import Array, Device, to_host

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

    def to_dense(self, out: Array, device: Device) -> None:
        """Write the cells into the contiguous array of zeros `out`."""
        if device.is_gpu:
            out[self.cell_rows(device.xp), self.columns] = self.values
        else:
            self.to_scipy(out.shape[1]).toarray(out=out)

    def cell_rows(self, xp: Any) -> Array:
        """The row of each cell."""
        return xp.searchsorted(self.offsets[1:], xp.arange(len(self.values)), side="right")

    @classmethod
    def of_scipy(cls, matrix: Any) -> "Block":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)

    @classmethod
    def of_dense(cls, rows: Array, xp: Any, first_column: int = 0) -> "Block":
        """The nonzero cells of a contiguous array, whose columns count from `first_column`."""
        places = xp.flatnonzero(rows != 0)
        offsets, columns = _located(places, len(rows), rows.shape[1], xp)
        return cls(offsets, columns + np.int32(first_column), rows.ravel()[places])


def _located(places: Array, height: int, width: int, xp: Any) -> tuple[Array, Array]:
    """The CSR offsets and columns of the cells at these ascending places of a dense array."""
    return xp.searchsorted(places, xp.arange(height + 1) * width), (places - places // width * width).astype(np.int32)


def summed(blocks: Sequence[Block], width: int, device: Device) -> Block:
    """The sum of blocks of counts that have the same rows, on the device. They may come from the host."""
    if len(blocks) == 1:
        return blocks[0]
    if not device.is_gpu:
        halves = (summed(half, width, device).to_scipy(width) for half in (blocks[::2], blocks[1::2]))
        return Block.of_scipy(operator.add(*halves))
    xp, height = device.xp, blocks[0].height
    with device.current():
        every = stacked([Block(*map(device.upload, block)) for block in blocks], xp)
        places = every.cell_rows(xp) % height * width + every.columns
        order = xp.argsort(places)
        places, is_last = places[order], xp.ones(len(places), bool)
        is_last[:-1] = places[:-1] != places[1:]
        ends = xp.flatnonzero(is_last)
        totals = xp.concatenate([xp.zeros(1, np.uint64), xp.cumsum(every.values[order])[ends]])
        return Block(*_located(places[ends], height, width, xp), xp.diff(totals))


def stacked(blocks: Sequence[Block], xp: Any = np) -> Block:
    """One block below another."""
    if len(blocks) == 1:
        return blocks[0]
    firsts = np.cumsum([0, *(len(block.values) for block in blocks[:-1])]).tolist()
    ends = [block.offsets[1:] + first for block, first in zip(blocks, firsts, strict=True)]
    _, columns, values = zip(*blocks, strict=True)
    return Block(xp.concatenate([blocks[0].offsets[:1], *ends]), xp.concatenate(columns), xp.concatenate(values))


def row_ranges(offsets: np.ndarray, cells: int, start: int = 0, stop: int | None = None) -> Iterator[range]:
    """Rows `start` to `stop`, in runs that hold at most `cells` cells, or a single row."""
    offsets = offsets[: None if stop is None else stop + 1]
    while start < len(offsets) - 1:
        end = max(start + 1, int(np.searchsorted(offsets, offsets[start] + cells, "right")) - 1)
        yield range(start, end)
        start = end
