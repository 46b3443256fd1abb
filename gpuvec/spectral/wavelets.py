"""Norms of the full-depth, periodic wavelet transform of sparse signals. The work follows the nonzeros, not the length.

Signal s is `cells[starts[s] : stops[s]]`: rows of a position and a positive integer value, in the order of position.
Its length is 2^levels.
"""

import numpy as np
from numba import int64, uint64

from gpuvec.runtime.intrinsics import kernel, vector_kernel
from gpuvec.tokens.bytewise import highest_bit, lowest_bit

_LANES = 4


@kernel
def sums(cells: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    result = np.zeros(len(starts))
    for signal in range(len(starts)):
        for cell in range(starts[signal], stops[signal]):
            result[signal] += cells[cell, 1]
    return result


@kernel
def haar_l1(cells: np.ndarray, starts: np.ndarray, stops: np.ndarray, levels: int) -> np.ndarray:
    """The L1 norm under the Haar wavelet, in one step for each nonzero.

    A detail of level l is 2^(-l/2) · |a − b|, where a and b are the sums of two neighbouring blocks, and that is
    a + b − 2 · min(a, b). The a + b of a level add up to the signal's total. The minimum is zero unless both blocks
    hold something, and that happens once for each pair of neighbouring nonzeros.
    """
    scales = np.empty(levels + 1)
    per_unit = 2.0 ** (-levels / 2)
    for level in range(levels):
        scales[level] = 2.0 ** (-(level + 1) / 2)
        per_unit += scales[level]
    left_sums, result = np.zeros(levels + 1, np.int64), np.zeros(len(starts))
    for signal in range(len(starts)):
        last = stops[signal] - 1
        waiting, cancelled = 0, 0.0  # A bit for each level whose left block waits for its right one.
        for cell in range(starts[signal], last + 1):
            following = cells[uint64(cell + 1), 0] if cell < last else 1 << levels
            level = highest_bit(uint64(cells[uint64(cell), 0] ^ following))
            total, complete = cells[uint64(cell), 1], waiting & ((1 << level) - 1)
            waiting ^= complete | 1 << level
            while complete:
                lower = uint64(lowest_bit(uint64(complete)))
                cancelled += scales[lower] * min(total, left_sums[lower])
                total += left_sums[lower]
                complete &= complete - 1
            left_sums[uint64(level)] = total
        if waiting:
            result[signal] = per_unit * left_sums[levels] - 2 * cancelled
    return result


def filter_bank_norms(
    cells: np.ndarray, starts: np.ndarray, stops: np.ndarray, levels: int, filters: np.ndarray, power: int
) -> np.ndarray:
    """The L1 or L2 norm under the wavelet with these low-pass and high-pass `filters`, as PyWavelets gives them."""
    length = filters.shape[1]
    padded = np.pad(filters[:, ::-1], ((0, 0), (0, -length % _LANES)))
    # A tuple's length is known at compile time, and a short filter's loop then becomes a few vector instructions.
    taps = (0,) * padded.shape[1] if length <= 4 * _LANES else ()
    return _cascade(cells, starts, stops, levels, padded, length // 2, taps, power == 2) ** (1 / power)


@vector_kernel
def _cascade(
    cells: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    levels: int,
    filters: np.ndarray,
    half: int,
    taps: tuple[int, ...],
    squared: bool,
) -> np.ndarray:
    """The sum of each |coefficient|, or of its square. Only the runs that a nonzero reaches are filtered."""
    width = len(taps) if len(taps) else filters.shape[1]
    most = 0
    for signal in range(len(starts)):
        most = max(most, stops[signal] - starts[signal])
    # A level and the next, each with `half` places on both sides for the periodic extension, and their nonzero runs.
    stride, run_stride = (1 << levels) + 2 * half, most + 2 * levels + 4
    values, runs = np.zeros(stride + stride // 2 + half + _LANES), np.empty((2 * run_stride, 2), np.int64)
    result = np.zeros(len(starts))
    for signal in range(len(starts)):
        source, target, old, new = half, stride + half, 1, run_stride + 1
        count, norm = stops[signal] - starts[signal], 0.0
        if not count:
            continue
        for index in range(count):
            position = cells[uint64(starts[signal] + index), 0]
            values[uint64(source + position)] = cells[uint64(starts[signal] + index), 1]
            runs[uint64(old + index), 0] = runs[uint64(old + index), 1] = position
        for level in range(levels):
            length = 1 << (levels - level)
            head, tail = runs[uint64(old), 0], runs[uint64(old + count - 1), 1]
            wraps = int64(head < half or tail + half > length)
            if wraps:
                for index in range(half):
                    values[uint64(source - 1 - index)] = values[uint64(source + ((-1 - index) & (length - 1)))]
                    values[uint64(source + length + index)] = values[uint64(source + (index & (length - 1)))]
                runs[uint64(old - 1), 0], runs[uint64(old - 1), 1] = -length, tail - length
                runs[uint64(old + count), 0], runs[uint64(old + count), 1] = head + length, 2 * length
            made = done = 0
            for run in range(old - wraps, old + count + wraps):
                first = max((runs[uint64(run), 0] - half + 1) >> 1, done)
                stop = min((runs[uint64(run), 1] + half + 1) >> 1, length >> 1)
                if first >= stop:
                    continue
                if first > done or not made:
                    runs[uint64(new + made), 0] = first
                    made += 1
                runs[uint64(new + made - 1), 1], done = stop - 1, stop
                for output in range(first, stop):
                    low = high = 0.0
                    window = uint64(source + 2 * output - half + 1)
                    for tap in range(width):
                        low += filters[0, tap] * values[window + uint64(tap)]
                        high += filters[1, tap] * values[window + uint64(tap)]
                    values[uint64(target + output)] = low
                    norm += high * high if squared else abs(high)
            for run in range(old, old + count):
                for index in range(runs[uint64(run), 0], runs[uint64(run), 1] + 1):
                    values[uint64(source + index)] = 0.0
            if wraps:
                for index in range(half):
                    values[uint64(source - 1 - index)] = values[uint64(source + length + index)] = 0.0
            source, target, old, new, count = target, source, new, old, made
        result[signal] = norm + (values[source] ** 2 if squared else abs(values[source]))
        values[source] = 0.0
    return result
