"""The sparse side of a product on the CPU: cells in strips of columns, which a product reads straight through."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.linalg.blocks import Block
from gpuvec.runtime.intrinsics import helper, kernel

# This many rows of a narrow panel are 256 KiB, and stay in any second-level cache.
STRIP = 1024


class Strips(NamedTuple):
    """Strip s has the runs firsts[s]:firsts[s + 1]. Run r is the cells bounds[r]:bounds[r + 1], of the row rows[r].

    A cell's place is its column within the strip. `offsets` add up the cells of each row, as a Block's do.
    """

    offsets: np.ndarray
    firsts: np.ndarray
    rows: np.ndarray
    bounds: np.ndarray
    places: np.ndarray
    values: np.ndarray


def in_strips(blocks: Sequence[Block], width: int) -> Strips:
    """One block below another."""
    sizes = np.zeros((2, -(-width // STRIP) + 1), np.int64)
    for block in blocks:
        _tally_runs(block.offsets, block.columns, *sizes[:, 1:])
    next_run, next_cell = np.cumsum(sizes, axis=1)
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(block.offsets) for block in blocks)]))
    strips = Strips(offsets, next_run.copy(), *_room(next_run[-1], next_cell[-1]))
    for top, block in zip(itertools.accumulate((block.height for block in blocks), initial=0), blocks, strict=False):
        _move_runs(*block, top, next_run, next_cell, *strips[2:])
    return strips


def transposed(strips: Strips, width: int) -> Strips:
    count, cells = -(-(len(strips.offsets) - 1) // STRIP), len(strips.values)
    sizes, firsts = np.zeros(width + 1, np.int64), np.zeros(count + 1, np.int64)
    rows, bounds, places, values = room = _room(min(cells, count * width), cells)
    _transpose(strips.firsts.copy(), *strips[1:], np.zeros(STRIP, np.int64), sizes[1:], firsts, *room)
    return Strips(np.cumsum(sizes), firsts, rows[: firsts[-1]], bounds[: firsts[-1] + 1], places, values)


def _room(runs: int, cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # NumPy asks for huge pages, and Numba does not. Faults on small ones would take longer than the work.
    of_runs = np.empty(runs, np.int32), np.zeros(runs + 1, np.int64)
    return *of_runs, np.empty(cells, np.uint16), np.empty(cells, np.float32)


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
    top: int,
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
                places[source + shift], moved[source + shift] = columns[source] & (STRIP - 1), values[source]
            next_cell[strip] += end - cell
            rows[next_run[strip]], bounds[next_run[strip] + 1] = top + row, next_cell[strip]
            next_run[strip] += 1
            cell = end


@helper
def _run_at(columns: np.ndarray, cell: int, stop: int) -> tuple[int, int]:
    """The strip of a cell, and the end of the cells before `stop` that share it."""
    strip = columns[cell] // STRIP
    while cell < stop and columns[np.uint64(cell)] < (strip + 1) * STRIP:
        cell += 1
    return strip, cell


@kernel
def _transpose(
    next_run: np.ndarray,
    firsts: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    next_cell: np.ndarray,
    column_sizes: np.ndarray,
    new_firsts: np.ndarray,
    new_rows: np.ndarray,
    new_bounds: np.ndarray,
    new_places: np.ndarray,
    new_values: np.ndarray,
) -> None:
    """A counting sort of each square of STRIP rows and columns, which fits the cache. The last six are filled."""
    runs = 0
    for new_strip in range(len(new_firsts) - 1):
        for strip in range(len(firsts) - 1):
            begin = next_run[strip]
            end = first_at_least(rows, begin, firsts[strip + 1], (new_strip + 1) * STRIP)
            next_run[strip] = end
            for place in range(STRIP):
                next_cell[place] = 0
            for cell in range(np.uint64(bounds[begin]), np.uint64(bounds[end])):
                next_cell[places[cell]] += 1
            for place in range(STRIP):
                size = next_cell[place]
                if size:
                    column_sizes[strip * STRIP + place] += size
                    next_cell[place] = new_bounds[runs]
                    new_rows[runs], new_bounds[runs + 1] = strip * STRIP + place, new_bounds[runs] + size
                    runs += 1
            for run in range(begin, end):
                new_place = rows[run] & (STRIP - 1)
                for cell in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
                    target = np.uint64(next_cell[places[cell]])
                    next_cell[places[cell]] += 1
                    new_places[target], new_values[target] = new_place, values[cell]
        new_firsts[new_strip + 1] = runs


@helper
def first_at_least(ascending: np.ndarray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low
