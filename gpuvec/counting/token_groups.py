"""Testing and copying sixteen uint32 at once, for kernels.

A group is read from `at` in the `direction` 1 or -1. Bit i of a mask stands for the item i places on.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from gpuvec.runtime.intrinsics import Operands, hot_helper, intrinsic, repeated
from gpuvec.tokens.bytewise import count_bits

GROUP = 16
# What one shuffle of AVX2 takes, and one byte of a mask covers.
_HALF = GROUP // 2
_ITEM = ir.IntType(32)

# For each direction and byte, where its chosen items are among eight in memory. The others follow them.
_FORWARD = np.argsort(~np.arange(256)[:, None] >> np.arange(_HALF) & 1, kind="stable").astype(np.uint32)
_ORDERS = np.stack([_HALF - 1 - _FORWARD, _FORWARD])


@hot_helper
def fields_below(items: np.ndarray, at: int, direction: int, mask: int, limit: int) -> int:
    """The items for which `item & mask < limit`."""
    if direction > 0:
        return _fields_below(items, at, mask, limit, False)
    return _fields_below(items, at - (GROUP - 1), mask, limit, True)


@hot_helper
def copy_chosen(target: np.ndarray, size: int, items: np.ndarray, at: int, direction: int, chosen: int) -> None:
    """Put the `chosen` items side by side from target[size] on. Up to GROUP places are overwritten."""
    side, back = (256, 0) if direction > 0 else (0, _HALF - 1)
    low, high = chosen & 255, chosen >> _HALF
    _shuffle(target, size, items, at - back, _ORDERS, (side + low) * _HALF)
    _shuffle(target, size + count_bits(low), items, at - back + direction * _HALF, _ORDERS, (side + high) * _HALF)


@intrinsic
def _fields_below(typing_context: Any, items: Any, index: Any, mask: Any, limit: Any, reverse: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_ITEM, GROUP)
        group = Operands(context, builder, signature, arguments).load(0, arguments[1], vector)
        turned = builder.shuffle_vector(group, group, vector(list(reversed(range(GROUP)))))
        masks, limits = (repeated(builder, builder.trunc(value, _ITEM), GROUP) for value in arguments[2:4])
        found = builder.icmp_unsigned("<", builder.and_(builder.select(arguments[4], turned, group), masks), limits)
        return builder.zext(builder.bitcast(found, ir.IntType(GROUP)), ir.IntType(64))

    return numba.int64(items, numba.intp, numba.intp, numba.intp, numba.boolean), generate


@intrinsic
def _shuffle(typing_context: Any, target: Any, size: Any, items: Any, at: Any, orders: Any, first: Any) -> Any:
    """target[size + i] = items[at + orders.flat[first + i]], for eight i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays, vector = Operands(context, builder, signature, arguments), ir.VectorType(_ITEM, _HALF)
        group, order = (arrays.load(position, arguments[position + 1], vector) for position in (2, 4))
        if "+avx2" in context.codegen().magic_tuple()[2].split(","):  # LLVM would not find this instruction itself.
            kind = ir.FunctionType(vector, [vector, vector])
            permute = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.permd")
            moved = builder.call(permute, [group, order])
        else:
            moved = vector(None)
            for lane in map(_ITEM, range(_HALF)):
                item = builder.extract_element(group, builder.extract_element(order, lane))
                moved = builder.insert_element(moved, item, lane)
        arrays.store(0, arguments[1], moved)
        return context.get_dummy_value()

    return numba.void(target, numba.intp, items, numba.intp, orders, numba.intp), generate
