"""Leave-one-out: a column scores ‖D − D₋ⱼ‖_F, how much the distances between rows change without it.

D₋ⱼ[a, b]² = D[a, b]² − (x[a, j] − x[b, j])², so one tile of D serves every column and no D₋ⱼ is ever built.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuvec.linalg.panels import LANES
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.distance_terms import SERIES_REACH, CpuRowBlock, CudaRowBlock, RowBlock
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import DISTANCE_WORDS

# Gives rows `start` to `stop` of a matrix, in any form that `arrays.checked` returns.
Reader = Callable[[int, int], Array]

# D² from float32 dot products has too few digits left below this share of the two squared norms.
_CANCELLATION = 1 / 8
# Below this D², in units of the largest cell, the powers of 1/D² would overflow.
_SMALLEST = 1e-16
_SAMPLE_ROWS = 256
_BLOCK_ROWS = {CpuRowBlock: 1024, CudaRowBlock: 2048}
# Peak bytes: for a cell of a block while it is prepared, and for a pair of rows of a tile.
_PREPARING_BYTES, _PAIR_BYTES = 24, 24
_CPU_SECONDS_PER_TERM = 4e-11


def leave_one_out(X: Any, device: str = "auto", memory: str | int | None = None, threads: int | None = None) -> Array:
    """One score a column: how much the Euclidean distances between the rows of `X` change without it.

    `X` is a NumPy, SciPy sparse or CuPy matrix. The scores are a float64 NumPy array.
    """
    runtime = Runtime(ResourceSettings(device, memory, threads))
    values = arrays.checked(X)
    chosen = arrays.device_for(values, runtime, _cpu_seconds(*values.shape))
    return _scores(lambda start, stop: values[start:stop], values.shape, runtime, chosen)


def select_loo(task: Task) -> Choice:
    size, rows = task.size(), task.training_rows(DISTANCE_WORDS)
    shape = len(rows), len(task.candidates)
    device = task.runtime.choose_device(_cpu_seconds(*shape))
    task.notes.append(device.note)
    scores = _scores(lambda start, stop: task.ppmi(rows[start:stop]), shape, task.runtime, device)
    best = arrays.highest(scores, size)
    return Choice(task.candidates[best], scores[best])


def _cpu_seconds(count: int, width: int) -> float:
    return _CPU_SECONDS_PER_TERM * count * count / 2 * width


def _scores(read: Reader, shape: tuple[int, int], runtime: Runtime, device: Device) -> np.ndarray:
    kind = CudaRowBlock if device.is_gpu else CpuRowBlock
    step, threads = _block_size(*shape, _BLOCK_ROWS[kind], device.memory // 2, 1 if device.is_gpu else runtime.threads)
    starts = range(0, shape[0], step)
    run = functools.partial(runtime.map, threads=threads)
    with device.current():
        shifts, unit, cells = _scaling(read, shape[0], step, device, run)
        # A prepared block takes up to 12 bytes a cell and 24 more a nonzero.
        all_bytes = 12 * math.prod(shape) + 24 * cells

        # What does not fit in the other half of the budget is read again when it is needed.
        @functools.lru_cache(max(threads + 1, device.memory // 2 * len(starts) // all_bytes))
        def block(start: int) -> RowBlock:
            source = read(start, start + step)
            rows = arrays.dense(source, device)
            values = rows - shifts
            values /= unit
            return kind(values.astype(np.float32), rows if device.is_gpu else source, device)

        def tile(pair: tuple[int, int]) -> Array:
            return _tile_sums(block(pair[0]), block(pair[1]), pair[0] == pair[1], unit)

        advance = runtime.track("Leave-one-out", len(starts) * (len(starts) + 1) // 2)
        total = device.xp.zeros(shape[1])
        for sums in run(tile, itertools.combinations_with_replacement(starts, 2)):
            total += sums
            advance(1)
        return unit * np.sqrt(2 * to_host(total))  # Each pair stands twice in D.


def _block_size(count: int, width: int, step: int, memory: int, threads: int) -> tuple[int, int]:
    """Rows in a block, and threads: as many as `memory` allows, and as keep every thread busy."""

    def need() -> int:
        return step * (2 * _PREPARING_BYTES * width + _PAIR_BYTES * step)

    while step > LANES and (threads * need() > memory or (count // step) ** 2 < 8 * (threads - 1)):
        step //= 2
    return step, max(1, min(threads, memory // need()))


def _scaling(read: Reader, count: int, step: int, device: Device, run: Callable[..., Any]) -> tuple[Array, float, int]:
    """What to subtract from each column, a unit that then brings every cell into [-1, 1], and the nonzero cells.

    Shifting a column changes no distance, and a large common offset would cancel in float32. Only a column that is
    nearly full is shifted, by a median, so a sparse one stays sparse.
    """
    xp, stride = device.xp, -(-count // _SAMPLE_ROWS)

    def summarise(start: int) -> tuple[Array, Array, Array, int]:
        rows = arrays.dense(read(start, start + step), device)
        sample = rows[-start % stride :: stride].astype(np.float64)
        return rows.max(axis=0), rows.min(axis=0), sample, int(xp.count_nonzero(rows != 0))

    highs, lows, samples, cells = zip(*run(summarise, range(0, count, step)), strict=True)
    sample = xp.sort(xp.concatenate(samples).T, axis=1)
    shifts = sample[:, sample.shape[1] // 2] * ((sample != 0).mean(axis=1) > 0.75)
    largest = float(xp.maximum(xp.stack(highs) - shifts, shifts - xp.stack(lows)).max())
    return shifts, max(largest, 1e-300), sum(cells)


def _tile_sums(left: RowBlock, right: RowBlock, is_diagonal: bool, unit: float) -> Array:
    """Each column's (D − D₋ⱼ)², summed over the pairs of a row of `left` and a later row of `right`."""
    xp = left.xp
    norms = left.squared_norms[:, None] + right.squared_norms
    squared = norms - 2 * left.products(right)
    widest = xp.maximum(left.highs[:, None] - right.lows, right.highs - left.lows[:, None])
    far = squared > xp.maximum(widest * widest / SERIES_REACH, _CANCELLATION * norms + _SMALLEST)
    near = ~far
    if is_diagonal:
        later = xp.arange(left.count)[:, None] < xp.arange(right.count)
        far, near = far & later, near & later
    sums = left.far_sums(right, far / xp.maximum(squared, _SMALLEST))
    return sums + left.near_sums(right, near, unit) if near.any() else sums
