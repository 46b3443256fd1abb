"""From counts to associations: log(1 + r - floor) where r passes the floor, and r is exp(PMI - shift).

A floor of 1 gives PPMI. A lower one has no kink at chance, and keeps what weak pairs say.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.linalg.blocks import Block
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import kernel

# A ratio that is exactly 1 may round to just above it, and would leave a cell of pure rounding error.
PPMI_FLOOR = 1 + 1e-12

_F64 = np.float64
_associations = Kernel(
    "associations", [np.int64], [np.int32], [np.uint64], [np.int64], [_F64], [_F64], [_F64], [np.float32]
)


class Scale(NamedTuple):
    """For one family of contexts, r = (count - discount) * its column's factor / its row's sum within the family."""

    factors: np.ndarray
    floor: float
    discount: float = 0


class _Tables(NamedTuple):
    """The scales of all families, on the device. Family f has the columns bounds[f] to bounds[f + 1]."""

    bounds: Array
    discounts: Array
    floors: Array
    factors: Array


def column_factors(frequencies: np.ndarray, smoothing: float, shift: float) -> np.ndarray:
    """exp(-shift) / P(c), with P(c) proportional to the context's frequency ** smoothing."""
    smoothed = np.where(frequencies > 0, frequencies.astype(np.float64) ** smoothing, 0)
    return reciprocal(smoothed) * (smoothed.sum() * np.exp(-shift))


def reciprocal(sums: np.ndarray) -> np.ndarray:
    return np.divide(1.0, sums, out=np.zeros(len(sums)), where=sums > 0)


class Association:
    """Turns a block of counts into float32 on the device. Columns past the families of `scales` are dropped."""

    def __init__(self, scales: Sequence[Scale], device: Device) -> None:
        factors, floors, discounts = zip(*scales, strict=True)
        bounds = np.cumsum([0, *map(len, factors)], dtype=np.int64)
        tables = bounds, np.array(discounts, _F64), np.array(floors, _F64), np.concatenate(factors)
        with device.current():
            self._device, self._tables = device, _Tables(*map(device.upload, tables))

    def __call__(self, counts: Block) -> Block:
        device, xp = self._device, self._device.xp
        if not device.is_gpu:
            offsets, columns = np.zeros_like(counts.offsets), np.empty_like(counts.columns)
            excesses = np.empty(len(columns), np.float32)
            _excesses(*counts, *self._tables, offsets, columns, excesses)
            return Block(offsets, columns[: offsets[-1]].copy(), _log1p(excesses[: offsets[-1]]))
        with device.current():
            ((offsets, columns, cells),) = device.stream([counts])
            values = xp.zeros(len(cells), np.float32)
            _associations(
                (counts.height, len(self._tables.floors)), (32,), offsets, columns, cells, *self._tables, values
            )
            kept = xp.flatnonzero(values)
            return Block(xp.searchsorted(kept, offsets), columns[kept], values[kept])


def _log1p(values: np.ndarray) -> np.ndarray:
    """NumPy's own takes a value at a time on most processors. The second term puts back what adding 1 rounds away."""
    sums = values + np.float32(1)
    return np.log(sums) + (values - (sums - np.float32(1))) / sums


@kernel
def _excesses(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    discounts: np.ndarray,
    floors: np.ndarray,
    factors: np.ndarray,
    kept_offsets: np.ndarray,
    kept_columns: np.ndarray,
    excesses: np.ndarray,
) -> None:
    """Fill the last three with the cells that pass their floor, and by how much."""
    size = np.uint64(0)
    for row in range(len(offsets) - 1):
        start, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for family in range(len(floors)):
            stop, total = start, np.uint64(0)
            while stop < end and columns[stop] < bounds[family + 1]:
                stop, total = stop + np.uint64(1), total + counts[stop]
            share, discount, floor = 1.0 / total, discounts[family], floors[family]
            for cell in range(start, stop):
                excess = (np.int64(counts[cell]) - discount) * share * factors[np.uint32(columns[cell])] - floor
                kept_columns[size], excesses[size] = columns[cell], excess
                size += np.uint64(excess > 0)  # No branch: about half of the cells fail, at random.
            start = stop
        kept_offsets[row + 1] = size


@kernel
def add_marginals(
    offsets: np.ndarray, columns: np.ndarray, counts: np.ndarray, row_sums: np.ndarray, column_sums: np.ndarray
) -> None:
    """Of the first columns, as many as `column_sums` has."""
    for row in range(len(offsets) - 1):
        total = np.uint64(0)
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            if columns[cell] >= len(column_sums):
                break
            total += counts[cell]
            column_sums[np.uint32(columns[cell])] += counts[cell]
        row_sums[row] += total
