"""A CSR block times a tall dense matrix. The dense side is kept as float32 panels of shape (panels, rows, LANES)."""

import itertools
from typing import Any

import numpy as np

from gpuvec.compute.cuda import Kernel
from gpuvec.compute.device import Array, Device
from gpuvec.compute.intrinsics import kernel
from gpuvec.compute.panels import LANES, add_columns
from gpuvec.compute.runtime import Runtime

# The CPU takes this many rows of a panel at a time, 320 KiB, so that they stay in the second-level cache.
_STRIP = 1280

_sparse_product = Kernel("sparse_product", [np.int64], [np.int32], [np.float32], [np.float32], np.int64, [np.float32])


def split(dense: Array, xp: Any) -> Array:
    """(rows, columns) as panels, filled up with columns of zeros."""
    panels = zeros(-(-dense.shape[1] // LANES), len(dense), xp)
    for number in range(len(panels)):
        part = dense[:, number * LANES : (number + 1) * LANES]
        panels[number, :, : part.shape[1]] = part
    return panels


def join(panels: Array, columns: int) -> Array:
    return panels.transpose(1, 0, 2).reshape(panels.shape[1], -1)[:, :columns]


def zeros(count: int, rows: int, xp: Any) -> Array:
    if xp is not np:
        return xp.zeros((count, rows, LANES), np.float32)
    # NumPy aligns to 16 bytes, and a panel row that straddles five cache lines takes a quarter longer to read.
    spare = np.zeros(count * rows * LANES + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: count * rows * LANES].reshape(count, rows, LANES)


def add_product(block: tuple[Array, ...], panels: Array, sums: Array, device: Device, runtime: Runtime) -> None:
    """sums += block @ panels, for a block of (int64 offsets, int32 columns, float32 values), columns ascending."""
    offsets, columns, values = block
    if device.is_gpu:
        _sparse_product((len(offsets) - 1, len(panels)), (LANES, 4), *block, panels, panels.shape[1], sums)
        return
    cuts = [0, *np.searchsorted(offsets, np.linspace(0, offsets[-1], runtime.threads + 1)[1:-1]), len(offsets) - 1]
    parts = itertools.pairwise(map(int, cuts))
    list(runtime.map(lambda part: _add_rows(offsets, columns, values, panels, sums, *part), parts))


@kernel
def _add_rows(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    panels: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    bounds = np.empty((-(-panels.shape[1] // _STRIP) + 1, stop - start), np.int64)
    for row in range(start, stop):
        cell = offsets[row]
        for strip in range(len(bounds)):
            while cell < offsets[row + 1] and columns[cell] < strip * _STRIP:
                cell += 1
            bounds[strip, row - start] = cell
    for number in range(len(panels)):
        panel, total = panels[number], sums[number, start:stop]
        for strip in range(len(bounds) - 1):
            for row in range(stop - start):
                first, last = bounds[strip, row], bounds[strip + 1, row]
                if first < last:
                    add_columns(total, row * LANES, panel, columns, values, first, last)
