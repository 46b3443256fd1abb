"""A block of sparse rows times a dense float32 matrix whose width is a multiple of LANES.

On the CPU a sum takes its terms one by one in the order of their columns, so no tiling or threading changes a bit.
"""

import math
from fractions import Fraction

import numpy as np

from gpuvec.linalg.blocks import Block
from gpuvec.linalg.panels import LANES, continue_sums
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import helper, kernel, prefetch
from gpuvec.runtime.resources import Runtime

# The CPU takes this many rows of LANES dense columns at a time, 512 KiB, so that they stay in the second-level cache.
_STRIP = 2048

_sparse_product = Kernel(
    "sparse_product", [np.int64], [np.int32], [np.float32], [np.float32], np.int32, np.int32, [np.float32]
)

# A block in its device's own layout. Its first array is the block's offsets.
Packed = tuple[Array, ...]


def padded(columns: int) -> int:
    """The least width that a dense matrix of this many columns can have."""
    return -(-columns // LANES) * LANES


def pack(block: Block, width: int, device: Device) -> Packed:
    """For the CPU, cells go in the order of their strips: a product then reads them straight through, twice as fast."""
    return tuple(block) if device.is_gpu else (block.offsets, *_by_strip(block, -(-width // _STRIP)))


def add_product(block: Packed, dense: Array, first: int, sums: Array, device: Device, runtime: Runtime) -> None:
    """sums += block[:, first : first + len(dense)] @ dense"""
    offsets, panels = block[0], dense.shape[1] // LANES
    if device.is_gpu:
        _sparse_product((len(offsets) - 1, panels), (LANES // 4, 8), *block, dense, first, len(dense), sums)
        return
    strips, rows, bounds, places, values = block[1:]
    cells = len(values)

    def add(thread: int) -> None:
        """Panels of LANES columns all cost the same. A thread takes its share: some whole, and some rows of others."""
        start, stop = Fraction(thread * panels, runtime.threads), Fraction((thread + 1) * panels, runtime.threads)
        # A row of the copy that straddled five cache lines would take a quarter longer to read.
        spare = np.empty(_STRIP * LANES + 16, np.float32)
        copy = spare[-spare.ctypes.data % 64 // 4 :]
        for panel in range(math.floor(start), math.ceil(stop)):
            low, high = max(start - panel, Fraction(0)), min(stop - panel, Fraction(1))
            top, bottom = np.searchsorted(offsets, [int(cells * low), int(cells * high)])
            _add_panel(strips, rows, bounds, places, values, dense, first, sums, panel * LANES, top, bottom, copy)

    list(runtime.map(add, range(runtime.threads)))


def add_dealt(block: Packed, lanes: np.ndarray, signs: np.ndarray, sums: np.ndarray) -> None:
    """On the CPU: `add_product` with the matrix whose row i is zero but for `signs[i]` in column `lanes[i]`."""
    _, strips, rows, bounds, places, values = block
    _add_dealt(strips, rows, bounds, places, values, lanes, signs, sums)


def _by_strip(block: Block, count: int) -> tuple[np.ndarray, ...]:
    """Strip s has the runs strips[s]:strips[s + 1]. Run r is the cells bounds[r]:bounds[r + 1], of the row rows[r]."""
    sizes = np.zeros((2, count + 1), np.int64)
    _tally_runs(block.offsets, block.columns, *sizes[:, 1:])
    strips, cells = np.cumsum(sizes, axis=1)
    # NumPy asks for huge pages, and Numba does not. Faults on small ones would take longer than the work.
    runs = np.empty(strips[-1], np.int32), np.zeros(strips[-1] + 1, np.int64)
    moved = np.empty(cells[-1], np.uint16), np.empty(cells[-1], np.float32)
    _move_runs(*block, strips.copy(), cells, *runs, *moved)
    return strips, *runs, *moved


@kernel
def _tally_runs(offsets: np.ndarray, columns: np.ndarray, runs: np.ndarray, cells: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        cell = offsets[row]
        while cell < offsets[row + 1]:
            strip, end = _run_at(columns, cell, offsets[row + 1])
            runs[strip] += 1
            cells[strip] += end - cell
            cell = end


@kernel
def _move_runs(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    next_run: np.ndarray,
    next_cell: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    moved: np.ndarray,
) -> None:
    for row in range(len(offsets) - 1):
        cell = offsets[row]
        while cell < offsets[row + 1]:
            strip, end = _run_at(columns, cell, offsets[row + 1])
            shift = np.uint64(next_cell[strip] - cell)
            for source in range(np.uint64(cell), np.uint64(end)):
                places[source + shift], moved[source + shift] = columns[source] & (_STRIP - 1), values[source]
            next_cell[strip] += end - cell
            rows[next_run[strip]], bounds[next_run[strip] + 1] = row, next_cell[strip]
            next_run[strip] += 1
            cell = end


@helper
def _run_at(columns: np.ndarray, cell: int, stop: int) -> tuple[int, int]:
    """The strip of a cell, and the end of the cells before `stop` that share it."""
    strip = columns[cell] // _STRIP
    while cell < stop and columns[np.uint64(cell)] < (strip + 1) * _STRIP:
        cell += 1
    return strip, cell


@kernel
def _add_panel(
    strips: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
    first: int,
    sums: np.ndarray,
    lane: int,
    start: int,
    stop: int,
    panel: np.ndarray,
) -> None:
    """The rows `start` to `stop` of the product, in LANES columns from `lane`. `panel` takes each strip of those."""
    width = dense.shape[1]
    for strip in range(first // _STRIP, -(-(first + len(dense)) // _STRIP)):
        begin = _first_at_least(rows, strips[strip], strips[strip + 1], start)
        end = _first_at_least(rows, begin, strips[strip + 1], stop)
        if begin == end:
            continue
        for place in range(_STRIP):
            source, target = strip * _STRIP + place - first, panel[place * LANES : (place + 1) * LANES]
            if 0 <= source < len(dense):
                for line in range(0, LANES + 1, 16):
                    prefetch(dense, (source + 8) * width + lane + line)
                for offset, value in enumerate(dense[source, lane : lane + LANES]):
                    target[offset] = value
            else:
                target[:] = 0
        for run in range(begin, end):
            for line in range(0, LANES + 1, 16):
                prefetch(sums, rows[min(run + 4, end - 1)] * width + lane + line)
            continue_sums(sums, rows[run] * width + lane, panel, places, values, bounds[run], bounds[run + 1])


@helper
def _first_at_least(ascending: np.ndarray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low


@kernel
def _add_dealt(
    strips: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    lanes: np.ndarray,
    signs: np.ndarray,
    sums: np.ndarray,
) -> None:
    for strip in range(len(strips) - 1):
        own_lanes, own_signs = lanes[strip * _STRIP :], signs[strip * _STRIP :]
        for run in range(strips[strip], strips[strip + 1]):
            row = sums[rows[run]]
            for cell in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                row[np.uint32(own_lanes[places[cell]])] += own_signs[places[cell]] * values[cell]
