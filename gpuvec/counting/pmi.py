"""Marginals and positive PMI of a block of CSR counts."""

import numpy as np

from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.intrinsics import kernel

# A ratio that is exactly 1 may round to just above it, and would leave a cell of pure rounding error.
THRESHOLD = 1 + 1e-12

_positive_pmi = Kernel(
    "positive_pmi", [np.int64], [np.int32], [np.uint64], [np.float64], [np.float64], np.float64, [np.float32]
)


@kernel
def add_marginals(
    offsets: np.ndarray, columns: np.ndarray, counts: np.ndarray, row_sums: np.ndarray, column_sums: np.ndarray
) -> None:
    for row in range(len(offsets) - 1):
        total = np.uint64(0)
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += counts[cell]
            column_sums[np.uint32(columns[cell])] += counts[cell]
        row_sums[row] += total


def positive_pmi(block: tuple[Array, ...], device: Device) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positive cells of log(count * row factor * column factor), as CSR on the host."""
    offsets, columns, counts, row_factors, column_factors = block
    if not device.is_gpu:
        return _positive_cells(offsets, columns, counts, row_factors, column_factors)
    xp = device.xp
    values = xp.empty(len(counts), np.float32)
    _positive_pmi((len(offsets) - 1,), (128,), offsets, columns, counts, row_factors, column_factors, THRESHOLD, values)
    cells = xp.flatnonzero(values)
    return to_host(xp.searchsorted(cells, offsets)), to_host(columns[cells]), to_host(values[cells])


@kernel
def _positive_cells(
    offsets: np.ndarray, columns: np.ndarray, counts: np.ndarray, row_factors: np.ndarray, column_factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept_offsets = np.zeros_like(offsets)
    kept_columns, ratios = np.empty_like(columns), np.empty(len(counts), np.float64)
    size = np.uint64(0)
    for row in range(len(offsets) - 1):
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            ratio = np.int64(counts[cell]) * row_factors[row] * column_factors[np.uint32(columns[cell])]
            kept_columns[size], ratios[size] = columns[cell], ratio
            size += np.uint64(ratio > THRESHOLD)  # No branch: a quarter of the cells fail, at random.
        kept_offsets[row + 1] = size
    values = np.empty(size, np.float32)
    for cell in range(size):
        values[cell] = np.log(ratios[cell])
    return kept_offsets, kept_columns[:size], values
