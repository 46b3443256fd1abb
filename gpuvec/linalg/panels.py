"""Dot products of rows on the CPU that skip the zeros of one side.

PPMI is a sixth to a third full: too dense for a sparse product, which scatters, and too empty for BLAS, which
multiplies every zero. Here one side is kept dense, in panels of `LANES` rows, and each nonzero of the other side adds
a multiple of one panel column to sums that stay in vector registers.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from gpuvec.runtime.intrinsics import Operands, intrinsic, kernel, weighted_sum

# Eight AVX2 registers: enough independent sums to keep two multipliers busy.
LANES = 64
# A panel is used this many columns at a time, 24 KiB, so that they stay in the first-level cache.
CHUNK = 96


class Nonzeros(NamedTuple):
    """Row r's cells in chunk c are offsets[c, r]:offsets[c, r + 1]. `places` count from the chunk's first column."""

    offsets: np.ndarray
    places: np.ndarray
    values: np.ndarray


def to_panels(rows: np.ndarray) -> np.ndarray:
    """(rows, columns) as float32 (panels, columns, LANES), filled up with rows of zeros."""
    panels = np.zeros((-(-len(rows) // LANES), rows.shape[1], LANES), np.float32)
    for number, panel in enumerate(panels):
        part = rows[number * LANES : (number + 1) * LANES]
        panel[:, : len(part)] = part.T
    return panels


def nonzeros(panels: np.ndarray, column_counts: np.ndarray) -> Nonzeros:
    """`column_counts` must be those of `count_nonzeros`."""
    count = column_counts.sum() + 1  # `_compress` writes a cell before it knows whether to keep it.
    offsets = np.empty((-(-panels.shape[1] // CHUNK), len(panels) * LANES + 1), np.int64)
    found = Nonzeros(offsets, np.empty(count, np.uint8), np.empty(count, np.float32))
    _compress(panels, *found)
    return found


@kernel
def count_nonzeros(panels: np.ndarray) -> np.ndarray:
    """The nonzero cells of each column."""
    counts = np.zeros(panels.shape[1], np.int64)
    for panel in panels:
        for column in range(len(panel)):
            count = 0
            for lane in range(panel.shape[1]):
                count += panel[column, lane] != 0
            counts[column] += count
    return counts


@kernel
def _compress(panels: np.ndarray, offsets: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    count = np.uint64(0)
    for chunk in range(len(offsets)):
        for number in range(len(panels)):
            part = panels[number, chunk * CHUNK : (chunk + 1) * CHUNK]
            for lane in range(LANES):
                offsets[chunk, number * LANES + lane] = count
                for place in range(len(part)):
                    value = part[place, lane]
                    places[count], values[count] = place, value
                    count += np.uint64(value != 0)
        offsets[chunk, -1] = count


@intrinsic
def add_columns(
    typing_context: Any, sums: Any, at: Any, part: Any, places: Any, values: Any, start: Any, stop: Any
) -> Any:
    """sums.flat[at : at + LANES] += values[k] * part[places[k]], for k in start:stop.

    Adding up the terms apart keeps the rounding of long rows small.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays, vector = Operands(context, builder, signature, arguments), ir.VectorType(ir.FloatType(), LANES)

        def term(cell: Any) -> tuple[Any, Any]:
            place = builder.zext(arrays.load(3, cell), cell.type)
            return arrays.load(4, cell), arrays.load(2, builder.mul(place, cell.type(LANES)), vector)

        found = weighted_sum(builder, vector(None), arguments[5], arguments[6], term)
        arrays.store(0, arguments[1], builder.fadd(arrays.load(0, arguments[1], vector), found))
        return context.get_dummy_value()

    return numba.void(sums, numba.intp, part, places, values, numba.intp, numba.intp), generate


@kernel
def multiply(panel: np.ndarray, offsets: np.ndarray, places: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """(count, LANES): the dot product of each of the first `count` rows of `Nonzeros` with each row of a panel."""
    sums = np.zeros((count, LANES), np.float32)
    part = np.empty((CHUNK, LANES), np.float32)  # Numba's arrays are aligned, so no load straddles two cache lines.
    for chunk in range(len(offsets)):
        source = panel[chunk * CHUNK : (chunk + 1) * CHUNK]
        for place in range(len(source)):
            for lane in range(LANES):
                part[place, lane] = source[place, lane]
        bounds = offsets[chunk]
        for row in range(count):
            start, stop = bounds[row], bounds[row + 1]
            add_columns(sums, row * LANES, part, places, values, start, stop)
    return sums
