"""The dense side of a sparse product on the CPU, as 16-bit whole numbers.

The product is bound by reading that side from the second-level cache, so half the bytes give nearly twice the speed.
Each run of PANEL values has its own scale, and is rounded to 1 / 65,534 of its largest. Sums stay in float32.
"""

import functools
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from gpuvec.runtime.intrinsics import Operands, has_instructions, intrinsic, vector_kernel, weighted_sum
from gpuvec.runtime.resources import Runtime

PANEL, HALF_PANEL = 128, 64
_LARGEST = 32767
_BLOCK_ROWS = 2048
# Below this, the reciprocal of a scale would overflow.
_LEAST_SCALE = 1e-37


class Narrow(NamedTuple):
    """Row r of the panel p is about `cells[p, r] * scales[p, r]`. A panel is PANEL columns, or the last half that."""

    cells: np.ndarray
    scales: np.ndarray


def narrowed(dense: np.ndarray, before: int, height: int, runtime: Runtime) -> Narrow:
    """`height` rows: zeros, then from row `before` on those of `dense`, and zeros again."""
    panels = -(-dense.shape[1] // PANEL)
    # A row that straddled five cache lines would take a quarter longer to read.
    spare = np.zeros(panels * height * PANEL + 32, np.int16)
    cells = spare[-spare.ctypes.data % 64 // 2 :][: len(spare) - 32].reshape(panels, height, PANEL)
    narrow = Narrow(cells, np.zeros((panels, height), np.float32))

    def fill(start: int) -> None:
        _round(dense[start : start + _BLOCK_ROWS], before + start, *narrow)

    list(runtime.map(fill, range(0, len(dense), _BLOCK_ROWS)))
    return narrow


@vector_kernel
def _round(dense: np.ndarray, first: int, cells: np.ndarray, scales: np.ndarray) -> None:
    for row in range(len(dense)):
        for panel in range(len(cells)):
            values, rounded = dense[row, panel * PANEL : (panel + 1) * PANEL], cells[panel, first + row]
            largest = np.float32(0)
            for lane in range(len(values)):
                largest = max(largest, abs(values[lane]))
            scales[panel, first + row] = largest / np.float32(_LARGEST)
            inverse = np.float32(1) / max(scales[panel, first + row], np.float32(_LEAST_SCALE))
            for lane in range(len(values)):
                rounded[lane] = np.int32(np.rint(values[lane] * inverse))


def _adder(width: int) -> Any:
    """An intrinsic for sums.flat[at : at + width] += values[k] * scales[p] * cells[p, :width], with p = places[k].

    It takes each k in start:stop in turn and goes on from the sums, which gives the same bits wherever a row is cut.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # The sums take up to eight registers. With more, AVX2 would keep some of them in memory.
        lanes = width if has_instructions(context, "avx512f") else HALF_PANEL
        arrays, vector = Operands(context, builder, signature, arguments), ir.VectorType(ir.FloatType(), lanes)

        def term(first: Any, cell: Any) -> tuple[Any, Any]:
            place = builder.zext(arrays.load(4, cell), cell.type)
            at = builder.add(builder.mul(place, cell.type(PANEL)), first)
            row = arrays.load(2, at, ir.VectorType(ir.IntType(16), lanes))
            return builder.fmul(arrays.load(5, cell), arrays.load(3, place)), builder.sitofp(row, vector)

        for first in map(arguments[1].type, range(0, width, lanes)):
            at, terms = builder.add(arguments[1], first), functools.partial(term, first)
            arrays.store(0, at, weighted_sum(builder, arrays.load(0, at, vector), arguments[6], arguments[7], terms))
        return context.get_dummy_value()

    def add(
        typing_context: Any,
        sums: Any,
        at: Any,
        cells: Any,
        scales: Any,
        places: Any,
        values: Any,
        start: Any,
        stop: Any,
    ) -> Any:
        return numba.void(sums, numba.intp, cells, scales, places, values, numba.intp, numba.intp), generate

    return intrinsic(add)


add_rows, add_half_rows = _adder(PANEL), _adder(HALF_PANEL)
