"""The dense side of a sparse product on the CPU, in half precision.

The product is bound by reading that side from the second-level cache, so half the bytes give nearly twice the speed.
Each value keeps 11 significant bits, and the sums stay in float32.
"""

import functools
import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir

from gpuvec.runtime.intrinsics import Operands, has_instructions, intrinsic, kernel, repeated, weighted_sum
from gpuvec.runtime.resources import Runtime

PANEL, HALF_PANEL = 128, 64
_BLOCK_ROWS = 2048
# A float32 has 13 more bits of mantissa than a float16, and its exponent's bias is higher by 112.
_DROPPED_BITS, _EXTRA_BIAS = 13, 112
# The largest value is scaled to just under 2 ** 15, which leaves float16 room to round up.
_TOP_EXPONENT = 15
_MAGNITUDE = 0x7FFFFFFF


def scale_of(dense: np.ndarray, runtime: Runtime) -> np.float32:
    """The power of two that brings these values into float16's range. Those under 2 ** -29 of the largest are lost."""
    blocks = (dense[start : start + _BLOCK_ROWS] for start in range(0, len(dense), _BLOCK_ROWS))
    largest = max(runtime.map(lambda block: max(block.max(), -block.min()), blocks), default=0)
    return np.float32(2.0 ** min(_TOP_EXPONENT - math.frexp(largest)[1], 100))


def narrowed(dense: np.ndarray, scale: np.float32, before: int, height: int, runtime: Runtime) -> np.ndarray:
    """(panels, height, PANEL): zeros, then from row `before` on `dense` times `scale`, and zeros again.

    The cells are float16, but typed as int16 for Numba. The last panel may be half empty.
    """
    panels = -(-dense.shape[1] // PANEL)
    # A row that straddled five cache lines would take a quarter longer to read.
    spare = np.zeros(panels * height * PANEL + 32, np.int16)
    cells = spare[-spare.ctypes.data % 64 // 2 :][: len(spare) - 32].reshape(panels, height, PANEL)

    def fill(start: int) -> None:
        _round(dense[start : start + _BLOCK_ROWS], scale, before + start, cells)

    list(runtime.map(fill, range(0, len(dense), _BLOCK_ROWS)))
    return cells


@kernel
def _round(dense: np.ndarray, scale: np.float32, first: int, cells: np.ndarray) -> None:
    """NumPy's own conversion takes one value at a time, and ten times as long."""
    rounding = (1 << _DROPPED_BITS - 1) - (_EXTRA_BIAS << 23)
    for row in range(len(dense)):
        for panel in range(len(cells)):
            values, rounded = dense[row, panel * PANEL : (panel + 1) * PANEL], cells[panel, first + row]
            for lane in range(len(values)):
                bits = np.float32(values[lane] * scale).view(np.int32)
                magnitude = max(np.int32((bits & _MAGNITUDE) + rounding), np.int32(0)) >> _DROPPED_BITS
                rounded[lane] = magnitude | bits >> 16 & 0x8000


def _widened(context: Any, builder: Any, halves: Any) -> Any:
    """In an intrinsic: a vector of float16, typed as int16, as float32."""
    lanes = halves.type.count
    floats, words = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(ir.IntType(32), lanes)
    if has_instructions(context, "f16c") or has_instructions(context, "neon"):
        return builder.fpext(builder.bitcast(halves, ir.VectorType(ir.HalfType(), lanes)), floats)
    # Without an instruction, LLVM would call a library that may not be there.
    moved = builder.shl(builder.sext(halves, words), words([_DROPPED_BITS] * lanes))
    bits = builder.and_(moved, words([~(0b111 << 28)] * lanes))
    return builder.fmul(builder.bitcast(bits, floats), floats([2.0**_EXTRA_BIAS] * lanes))


def _adder(width: int) -> Any:
    """An intrinsic for sums.flat[at : at + width] += values[k] * cells[places[k], :width] / scale.

    It takes each k in start:stop in turn and goes on from the sums, which gives the same bits wherever a row is cut.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # The sums take up to eight registers. With more, AVX2 would keep some of them in memory.
        lanes = width if has_instructions(context, "avx512f") else HALF_PANEL
        arrays, vector = Operands(context, builder, signature, arguments), ir.VectorType(ir.FloatType(), lanes)
        _, at, _, scale, _, _, start, stop = arguments
        scales, inverses = (repeated(builder, it, lanes) for it in (scale, builder.fdiv(scale.type(1), scale)))

        def term(first: Any, cell: Any) -> tuple[Any, Any]:
            row = builder.mul(builder.zext(arrays.load(4, cell), cell.type), cell.type(PANEL))
            halves = arrays.load(2, builder.add(row, first), ir.VectorType(ir.IntType(16), lanes))
            return arrays.load(5, cell), _widened(context, builder, halves)

        for first in map(at.type, range(0, width, lanes)):
            place, terms = builder.add(at, first), functools.partial(term, first)
            sums = weighted_sum(builder, builder.fmul(arrays.load(0, place, vector), scales), start, stop, terms)
            arrays.store(0, place, builder.fmul(sums, inverses))
        return context.get_dummy_value()

    def add(
        typing_context: Any, sums: Any, at: Any, cells: Any, scale: Any, places: Any, values: Any, start: Any, stop: Any
    ) -> Any:
        return numba.void(sums, numba.intp, cells, numba.float32, places, values, numba.intp, numba.intp), generate

    return intrinsic(add)


add_rows, add_half_rows = _adder(PANEL), _adder(HALF_PANEL)
