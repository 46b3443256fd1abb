"""A CSR block times a tall dense matrix. The dense side is kept as float32 panels of shape (panels, rows, LANES)."""

import itertools
import math
from typing import Any

import numpy as np

from gpuvec.linalg.panels import LANES, add_columns
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime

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


def join(panels: Array, dense: Array, tall: Tall) -> Array:
    """Copy the panels into `dense`, as far as it has columns."""
    return tall.fill(dense, lambda rows: rows.reshape(len(rows), -1)[:, : dense.shape[1]], panels.transpose(1, 0, 2))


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
    # Panels all cost the same, and rows do not, so the threads share out the panels as far as they divide.
    groups = math.gcd(runtime.threads, len(panels))
    shares = np.linspace(0, offsets[-1], runtime.threads // groups + 1)[1:-1]
    cuts = [0, *np.searchsorted(offsets, shares).tolist(), len(offsets) - 1]
    sides = zip(np.split(panels, groups), np.split(sums, groups), strict=True)
    parts = itertools.product(sides, itertools.pairwise(cuts))
    list(runtime.map(lambda part: _add_rows(offsets, columns, values, *part[0], *part[1]), parts))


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
