"""A band of sparse rows times a dense float32 matrix whose width is a multiple of LANES.

On the CPU a sum takes its terms one by one in the order of their columns, so no tiling or threading changes a bit.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from gpuvec.linalg import strips
from gpuvec.linalg.blocks import Block, stacked
from gpuvec.linalg.narrow import HALF_PANEL, PANEL, add_half_rows, add_rows, narrowed, scale_of
from gpuvec.linalg.strips import STRIP, Strips, first_at_least
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.runtime.resources import Runtime

# These are also the dense columns of a thread block of kernels/sparse_product.cu.
LANES = HALF_PANEL
_sparse_product = Kernel(
    "sparse_product", [np.int64], [np.int32], [np.float32], [np.float32], np.int32, np.int32, [np.float32]
)

# A band in its device's own layout: a Block on a GPU, and Strips on the CPU.
Packed = tuple[Array, ...]


def padded(columns: int) -> int:
    """The least width that a dense matrix of this many columns can have."""
    return -(-columns // LANES) * LANES


def pack(blocks: Sequence[Block], width: int, device: Device) -> Packed:
    """One block below another."""
    return stacked(blocks, device.xp) if device.is_gpu else strips.in_strips(blocks, width)


def transposed(band: Packed, width: int, device: Device) -> Packed:
    if not device.is_gpu:
        return strips.transposed(Strips(*band), width)
    xp, (offsets, columns, values) = device.xp, band
    order = xp.argsort(columns)  # CuPy's sort is stable, so each column's rows ascend.
    starts = xp.searchsorted(columns[order], xp.arange(width + 1, dtype=np.int32))
    return starts, xp.searchsorted(offsets[1:], order, side="right").astype(np.int32), values[order]


def multiplier(
    dense: Array, first: int, device: Device, runtime: Runtime, scale: np.float32 | None = None
) -> Callable[[Packed, Array], None]:
    """A function of a band and its sums: sums += band[:, first : first + len(dense)] @ dense.

    If `dense` is part of a matrix, give the `narrow.scale_of` the whole, so that no bit depends on where it was cut.
    """
    width = dense.shape[1]
    if device.is_gpu:
        return lambda band, sums: _sparse_product(
            (len(sums), width // LANES), (LANES // 4, 8), *band, dense, first, len(dense), sums
        )
    low, high = first // STRIP, -(-(first + len(dense)) // STRIP)
    scale = scale or scale_of(dense, runtime)
    cells = narrowed(dense, scale, first - low * STRIP, (high - low) * STRIP, runtime)

    def add_share(band: Strips, sums: np.ndarray, thread: int) -> None:
        """A thread takes its share of the dense columns: some whole panels, and some rows of others."""
        start, stop = (Fraction(edge * width, runtime.threads) for edge in (thread, thread + 1))
        for panel in range(start // PANEL, math.ceil(stop / PANEL)):
            lane, lanes = panel * PANEL, min(width - panel * PANEL, PANEL)
            shares = max(start - lane, Fraction(0)) / lanes, min((stop - lane) / lanes, Fraction(1))
            rows = np.searchsorted(band.offsets, [int(len(band.values) * share) for share in shares])
            _add_panel(band.firsts[low : high + 1], *band[2:], cells[panel], scale, sums, lane, *rows)

    def add(band: Packed, sums: np.ndarray) -> None:
        list(runtime.map(lambda thread: add_share(Strips(*band), sums, thread), range(runtime.threads)))

    return add


def add_sketch(band: Packed, buckets: np.ndarray, signs: np.ndarray, sums: np.ndarray) -> None:
    """On the CPU: the product with the matrix whose row i is zero but for `signs[i]` in column `buckets[i]`."""
    _add_sketch(*Strips(*band)[1:], buckets, signs, sums)


@kernel
def _add_panel(
    firsts: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    scale: np.float32,
    sums: np.ndarray,
    lane: int,
    start: int,
    stop: int,
) -> None:
    """The rows `start` to `stop` of the product with one narrow panel, whose columns in `sums` start at `lane`."""
    width = sums.shape[1]
    for strip in range(len(firsts) - 1):
        begin = first_at_least(rows, firsts[strip], firsts[strip + 1], start)
        end = first_at_least(rows, begin, firsts[strip + 1], stop)
        own_cells = cells[strip * STRIP :]
        for run in range(begin, end):
            for line in range(0, PANEL + 1, 16):
                prefetch(sums, rows[min(run + 2, end - 1)] * width + lane + line)
            at, low, high = rows[run] * width + lane, bounds[run], bounds[run + 1]
            if lane + PANEL <= width:
                add_rows(sums, at, own_cells, scale, places, values, low, high)
            else:
                add_half_rows(sums, at, own_cells, scale, places, values, low, high)


@kernel
def _add_sketch(
    firsts: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    buckets: np.ndarray,
    signs: np.ndarray,
    sums: np.ndarray,
) -> None:
    for strip in range(len(firsts) - 1):
        own_buckets, own_signs = buckets[strip * STRIP :], signs[strip * STRIP :]
        for run in range(firsts[strip], firsts[strip + 1]):
            row = sums[rows[run]]
            for cell in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                row[np.uint32(own_buckets[places[cell]])] += own_signs[places[cell]] * values[cell]
