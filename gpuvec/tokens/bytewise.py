"""Tests of 64 bytes at once, for kernels."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from gpuvec.runtime.intrinsics import address, helper, intrinsic

BLOCK = 64


@intrinsic
def between(typing_context: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """A uint64 whose bit i says that low <= data[index + i] <= high."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, lanes = ir.VectorType(ir.IntType(8), BLOCK), ir.VectorType(ir.IntType(32), BLOCK)

        def repeated(value: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(value, ir.IntType(8)), ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, lanes(None))

        block = builder.load(address(context, builder, signature, arguments, vector), align=1)
        offsets, span = builder.sub(block, repeated(arguments[2])), repeated(builder.sub(arguments[3], arguments[2]))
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
