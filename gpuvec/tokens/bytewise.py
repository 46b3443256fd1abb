"""Tests of 64 bytes at once, for kernels."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from gpuvec.runtime.intrinsics import Operands, helper, intrinsic, repeated

BLOCK = 64
_BYTE = ir.IntType(8)


@intrinsic
def between(typing_context: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """A uint64 whose bit i says that low <= data[index + i] <= high."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = Operands(context, builder, signature, arguments).load(0, arguments[1], ir.VectorType(_BYTE, BLOCK))
        low, high = (repeated(builder, builder.trunc(value, _BYTE), BLOCK) for value in arguments[2:])
        offsets, span = builder.sub(block, low), builder.sub(high, low)
        return builder.bitcast(builder.icmp_unsigned("<=", offsets, span), ir.IntType(BLOCK))

    return numba.uint64(data, numba.intp, numba.intp, numba.intp), generate


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The place of the lowest set bit, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.uint64), generate


@intrinsic
def highest_bit(typing_context: Any, bits: Any) -> Any:
    """The place of the highest set bit, or -1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return numba.int64(numba.uint64), generate


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@helper
def equal(buffer: np.ndarray, at: int, byte: int) -> np.uint64:
    return between(buffer, at, byte, byte)


@helper
def below(count: int) -> np.uint64:
    """The lowest `count` bits, which is from 0 to 64."""
    return ~np.uint64(0) >> np.uint64(BLOCK - count) if count else np.uint64(0)


@helper
def byte_at(buffer: np.ndarray, at: int, end: int) -> int:
    """Zero from `end` on."""
    return np.int64(buffer[np.uint64(at)]) if at < end else 0  # type: ignore[return-value]
