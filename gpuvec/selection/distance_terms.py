"""Leave-one-out's inner loops, for the CPU and for CUDA: what each column adds to the distances of two blocks of rows.

With δ a pair's difference in one column and D its distance, the column's term is (D − sqrt(D² − δ²))², which is
δ² · u / (1 + sqrt(1 − u))² for u = δ²/D². A pair is *far* if u is at most `SERIES_REACH` in every column. There the
last factor is a short polynomial, and float32 is enough. The other pairs are *near*, and take the root in float64.
"""

import abc
import functools
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from gpuvec.linalg import panels
from gpuvec.runtime import cuda
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import hot_helper, kernel, vector_kernel

SERIES_REACH = 0.15
# 1 / (1 + sqrt(1 − u))² for u up to the reach, within 3e-5 relative. A score, being a root, has half that error.
_FIT = np.polynomial.Chebyshev.interpolate(lambda u: (1 + np.sqrt(1 - u)) ** -2, 2, (0, SERIES_REACH))
_C0, _C1, _C2 = (np.float32(value) for value in _FIT.convert(kind=np.polynomial.Polynomial).coef)

# Where both cells are nonzero for more than this share of the pairs, visiting every pair is cheaper.
_SPARSE_SHARE = 0.15
# The sparse method (see CpuRowBlock) does not rescale a column, and δ⁴ would underflow in one smaller than this.
_SPARSE_SMALLEST = 1e-4
# The sparse method subtracts. Where the result is below this share of what it started from, too few digits are left.
_SPARSE_REMAINDER = 1 / 16
# A column's nonzeros are padded to a multiple of this, which leaves the vector loop no scalar tail.
_PADDING = 16


class RowBlock(abc.ABC):
    """Consecutive rows. `values` are float32, shifted and scaled into [-1, 1]; `source` is the same rows as given."""

    def __init__(self, values: Array, source: Any, device: Device) -> None:
        xp = self.xp = device.xp
        self.count, self.width = values.shape
        self.source = source
        self.squared_norms = xp.square(values).sum(axis=1, dtype=np.float64).astype(np.float32)
        self.highs, self.lows = xp.maximum(values.max(axis=1), 0), xp.minimum(values.min(axis=1), 0)
        self.column_sizes = xp.maximum(values.max(axis=0), -values.min(axis=0))

    @abc.abstractmethod
    def products(self, other: Self) -> Array:
        """The dot product of each row with each of `other`."""

    @abc.abstractmethod
    def far_sums(self, other: Self, weights: Array) -> Array:
        """Each column's terms, summed over the far pairs. `weights` are their 1/D², and 0 for the other pairs."""

    @abc.abstractmethod
    def near_sums(self, other: Self, near: Array, unit: float) -> Array:
        """Each column's terms, summed over the pairs in the mask `near`, for the sources divided by `unit`."""

    def _scales(self, other: Self) -> Array:
        """A size for each column. Dividing by it keeps δ⁴ within float32's range."""
        return self.xp.maximum(self.xp.maximum(self.column_sizes, other.column_sizes), np.float32(1e-37))


class CudaRowBlock(RowBlock):
    """Visits every cell of every pair, which a GPU does faster than it could find the nonzeros."""

    # Fixed in the kernels: threads in a block, and the rows of each side that a block of far_terms takes.
    THREADS, LEFT_ROWS, RIGHT_ROWS = 256, 32, 128
    NEAR_BLOCKS = 1024

    def __init__(self, values: Array, source: Array, device: Device) -> None:
        super().__init__(values, source, device)
        self.values = self.xp.ascontiguousarray(values)

    def products(self, other: Self) -> Array:
        return self.values @ other.values.T

    def far_sums(self, other: Self, weights: Array) -> Array:
        grid = -(-self.width // self.THREADS), -(-self.count // self.LEFT_ROWS), -(-other.count // self.RIGHT_ROWS)
        parts = self.xp.empty((grid[1] * grid[2], self.width), np.float64)
        arrays = self.values, other.values, self.xp.ascontiguousarray(weights), self._scales(other), parts
        _FAR_TERMS(grid, (self.THREADS,), *arrays, self.count, other.count, self.width, _C0, _C1, _C2)
        return parts.sum(axis=0)

    def near_sums(self, other: Self, near: Array, unit: float) -> Array:
        pairs = self.xp.flatnonzero(near)
        left, right = (self.xp.ascontiguousarray(block.source, np.float64) for block in (self, other))
        parts = self.xp.zeros((min(len(pairs), self.NEAR_BLOCKS, self.count), self.width), np.float64)
        _NEAR_TERMS(
            (len(parts),), (self.THREADS,), left, right, pairs, parts, len(pairs), other.count, self.width, unit
        )
        return parts.sum(axis=0)


_F32, _F64, _I32 = np.float32, np.float64, np.int32
_FAR_TERMS = cuda.Kernel("far_terms", [_F32], [_F32], [_F32], [_F32], [_F64], _I32, _I32, _I32, _F32, _F32, _F32)
_NEAR_TERMS = cuda.Kernel("near_terms", [_F64], [_F64], [np.int64], [_F64], np.int64, _I32, _I32, _F64)


class CpuRowBlock(RowBlock):
    """In a sparse column, first takes every nonzero as if its partner were zero, which needs only each row's sums of
    powers of the weights. Then it corrects the few pairs in which both cells are nonzero.
    """

    def __init__(self, values: np.ndarray, source: Any, device: Device) -> None:
        super().__init__(values, source, device)
        self.panels = panels.to_panels(values)
        self.column_counts = panels.count_nonzeros(self.panels)
        self.by_row = panels.nonzeros(self.panels, self.column_counts)
        self.by_column = _by_column(self.panels, np.append(0, np.cumsum(-(-self.column_counts // _PADDING) * _PADDING)))

    @functools.cached_property
    def _exact(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = csr_array(self.source)
        return rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data.astype(np.float64)

    def products(self, other: Self) -> np.ndarray:
        return np.hstack([panels.multiply(panel, *self.by_row, self.count) for panel in other.panels])[:, : other.count]

    def far_sums(self, other: Self, weights: np.ndarray) -> np.ndarray:
        weights, scales = np.ascontiguousarray(weights), self._scales(other)
        is_sparse = self.column_counts * other.column_counts <= _SPARSE_SHARE * weights.size
        is_sparse &= scales >= _SPARSE_SMALLEST
        left_powers, right_powers = _power_sums(weights)
        one_sided = _one_sided_terms(*self.by_column, left_powers) + _one_sided_terms(*other.by_column, right_powers)
        sums = one_sided + _corrections(*self.by_row, *other.by_column, weights, is_sparse)
        rest = np.flatnonzero(~is_sparse | (sums < _SPARSE_REMAINDER * one_sided))
        # Few enough columns at a time for the second-level cache.
        for columns in np.split(rest, range(64, len(rest), 64)):
            left, right = (block._columns(columns) / scales[columns, None] for block in (self, other))
            sums[columns] = _dense_terms(left, right, weights, scales[columns])
        return sums

    def near_sums(self, other: Self, near: np.ndarray, unit: float) -> np.ndarray:
        return _near_terms(*self._exact, *other._exact, np.ascontiguousarray(near), self.width, unit)

    def _columns(self, columns: np.ndarray) -> np.ndarray:
        chosen = np.ascontiguousarray(self.panels.take(columns, axis=1).transpose(1, 0, 2))
        return chosen.reshape(len(columns), len(self.panels) * panels.LANES)


@kernel
def _by_column(cells: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, rows and values of each column's nonzeros. The padding is zeros in row 0, which add nothing."""
    rows, values = np.zeros(offsets[-1] + 1, np.uint16), np.zeros(offsets[-1] + 1, np.float32)
    for column in range(cells.shape[1]):
        at = np.uint64(offsets[column])
        for number in range(len(cells)):
            for lane in range(panels.LANES):
                value = cells[number, column, lane]
                rows[at], values[at] = number * panels.LANES + lane, value
                at += np.uint64(value != 0)
        rows[at] = 0
    return offsets, rows, values


@hot_helper
def _term(square: np.float32, weight: np.float32, c1: np.float32, c2: np.float32) -> np.float32:
    share = square * weight
    return square * share * (_C0 + share * (c1 + share * c2))


@vector_kernel
def _power_sums(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, their squares and their cubes, summed for each row and for each column."""
    left, right = np.zeros((3, weights.shape[0])), np.zeros((3, weights.shape[1]))
    firsts, seconds, thirds = right[0], right[1], right[2]
    for a in range(weights.shape[0]):
        first = second = third = 0.0
        for b in range(weights.shape[1]):
            weight = np.float64(weights[a, b])
            square = weight * weight
            first, second, third = first + weight, second + square, third + square * weight
            firsts[b] += weight
            seconds[b] += square
            thirds[b] += square * weight
        left[0, a], left[1, a], left[2, a] = first, second, third
    return left, right


@kernel
def _one_sided_terms(offsets: np.ndarray, rows: np.ndarray, values: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Each column's terms if the other block were all zeros there."""
    sums = np.zeros(len(offsets) - 1)
    for column in range(len(sums)):
        total = 0.0
        for at in range(offsets[column], offsets[column + 1]):
            row, square = rows[at], np.float64(values[at]) ** 2
            total += square**2 * (
                _C0 * powers[0, row] + square * (_C1 * powers[1, row] + square * _C2 * powers[2, row])
            )
        sums[column] = total
    return sums


@vector_kernel
def _corrections(
    row_offsets: np.ndarray,
    places: np.ndarray,
    row_values: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """Where both cells x and y are nonzero: the term of x − y, less the two one-sided terms."""
    sums = np.zeros(len(wanted))
    for chunk in range(len(row_offsets)):
        for a in range(len(weights)):
            row_weights = weights[a]
            for cell in range(row_offsets[chunk, a], row_offsets[chunk, a + 1]):
                column, x = chunk * panels.CHUNK + places[cell], row_values[cell]
                if not wanted[column]:
                    continue
                total = np.float32(0)
                for at in range(np.uint64(offsets[column]), np.uint64(offsets[column + 1])):
                    y, weight = values[at], row_weights[rows[at]]
                    one_sided = _term(x * x, weight, _C1, _C2) + _term(y * y, weight, _C1, _C2)
                    total += _term((x - y) * (x - y), weight, _C1, _C2) - one_sided
                sums[column] += total
    return sums


@vector_kernel
def _dense_terms(left: np.ndarray, right: np.ndarray, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """`left` and `right` are (columns, rows), divided by `scales`. The coefficients and the result make up for it."""
    sums = np.zeros(len(scales))
    for a in range(weights.shape[0]):
        for column in range(len(scales)):
            square = scales[column] * scales[column]
            x, c1, c2, total = left[column, a], _C1 * square, _C2 * square * square, np.float32(0)
            for b in range(weights.shape[1]):
                difference = x - right[column, b]
                total += _term(difference * difference, weights[a, b], c1, c2)
            sums[column] += total * np.float64(scales[column]) ** 4
    return sums


@kernel
def _near_terms(
    left_offsets: np.ndarray,
    left_columns: np.ndarray,
    left_values: np.ndarray,
    right_offsets: np.ndarray,
    right_columns: np.ndarray,
    right_values: np.ndarray,
    near: np.ndarray,
    width: int,
    unit: float,
) -> np.ndarray:
    """From two CSR matrices. Only the columns in which a pair differs are visited."""
    sums, row = np.zeros(width), np.zeros(width)
    columns, squares = np.empty(width + 1, np.uint32), np.empty(width + 1)
    for a in range(near.shape[0]):
        own = range(left_offsets[a], left_offsets[a + 1])
        for at in own:
            row[left_columns[at]] = left_values[at]
        for b in range(near.shape[1]):
            if not near[a, b]:
                continue
            count, total = 0, 0.0
            for at in range(right_offsets[b], right_offsets[b + 1]):
                column = right_columns[at]
                square = ((row[column] - right_values[at]) * (1 / unit)) ** 2
                columns[count], squares[count], row[column] = column, square, 0
                count, total = count + (square > 0), total + square
            for at in own:
                column = left_columns[at]
                square = (row[column] * (1 / unit)) ** 2
                columns[count], squares[count], row[column] = column, square, left_values[at]
                count, total = count + (square > 0), total + square
            distance = np.sqrt(total)
            for at in range(count):  # A rounded sum is no less than any of its parts, so the root is real.
                squares[at] = (squares[at] / (distance + np.sqrt(total - squares[at]))) ** 2
            for at in range(count):
                sums[columns[at]] += squares[at]
        for at in own:
            row[left_columns[at]] = 0
    return sums
