"""Testing and copying sixteen uint32 at once, for kernels.

A group is read from `at` in the `direction` 1 or -1. Bit i of a mask stands for the item i places on.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from gpuvec.runtime.intrinsics import Operands, has_instructions, hot_helper, intrinsic, repeated
from gpuvec.tokens.bytewise import highest_bit, lowest_bit

GROUP = 16
_ITEM, _MASK = ir.IntType(32), ir.IntType(GROUP)
_ITEMS = ir.VectorType(_ITEM, GROUP)
# For each byte, the places of its set bits, and then the others.
_ORDERS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable")


@intrinsic
def fields_below(typing_context: Any, items: Any, at: Any, direction: Any, mask: Any, limit: Any) -> Any:
    """The items for which `item & mask < limit`. The mask and the limit are below 2 ** 31."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        group = _group(Operands(context, builder, signature, arguments), builder, *arguments[1:3])
        masks, limits = (repeated(builder, builder.trunc(value, _ITEM), GROUP) for value in arguments[3:])
        return _bits(context, builder, builder.icmp_signed("<", builder.and_(group, masks), limits))

    return numba.int64(items, numba.intp, numba.intp, numba.intp, numba.intp), generate


@hot_helper
def before_flag(items: np.ndarray, at: int, direction: int, flag: int) -> int:
    """How many items of the group come before the first that has this bit."""
    if direction > 0:
        return lowest_bit(_flagged(items, at, flag) | 1 << GROUP)
    return GROUP - 1 - highest_bit(_flagged(items, at - (GROUP - 1), flag))


@intrinsic
def _flagged(typing_context: Any, items: Any, at: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        group = Operands(context, builder, signature, arguments).load(0, arguments[1], _ITEMS)
        flags = repeated(builder, builder.trunc(arguments[2], _ITEM), GROUP)
        return _bits(context, builder, builder.icmp_unsigned("==", builder.and_(group, flags), flags))

    return numba.int64(items, numba.intp, numba.intp), generate


@intrinsic
def copy_chosen(typing_context: Any, items: Any, at: Any, direction: Any, chosen: Any, target: Any, size: Any) -> Any:
    """Put the `chosen` items side by side from target[size] on. Up to GROUP places are overwritten."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays, (_, at, direction, chosen, _, size) = Operands(context, builder, signature, arguments), arguments
        # LLVM's own way to do this branches on each bit, unless the processor has AVX-512.
        lanes, pack = 1, None
        if has_instructions(context, "avx512f"):
            lanes, pack = 16, _compress
        elif has_instructions(context, "avx2"):
            lanes, pack = 8, _permute
        group = _group(arrays, builder, at, direction)
        for first in range(0, GROUP, lanes):
            part = builder.shuffle_vector(group, group, ir.VectorType(_ITEM, lanes)([*range(first, first + lanes)]))
            bits = builder.trunc(builder.lshr(chosen, chosen.type(first)), ir.IntType(lanes))
            arrays.store(4, size, pack(builder, part, bits) if pack else part)
            size = builder.add(size, builder.ctpop(builder.zext(bits, size.type)))
        return context.get_dummy_value()

    return numba.void(items, numba.intp, numba.intp, numba.intp, target, numba.intp), generate


def _group(arrays: Operands, builder: Any, at: Any, direction: Any) -> Any:
    is_backward = builder.icmp_signed("<", direction, direction.type(0))
    group = arrays.load(0, builder.select(is_backward, builder.sub(at, at.type(GROUP - 1)), at), _ITEMS)
    return builder.select(is_backward, builder.shuffle_vector(group, group, _ITEMS([*range(GROUP)][::-1])), group)


def _bits(context: Any, builder: Any, found: Any) -> Any:
    """A group's truth values as the bits of an int64."""
    whole = ir.IntType(64)
    if has_instructions(context, "avx512f") or not has_instructions(context, "avx2"):
        return builder.zext(builder.bitcast(found, _MASK), whole)
    # LLVM would pack the lanes into bytes first, which takes three times as long.
    signs, bits = builder.bitcast(builder.sext(found, _ITEMS), ir.VectorType(ir.FloatType(), GROUP)), whole(0)
    for first in (0, 8):
        half = builder.shuffle_vector(signs, signs, ir.VectorType(_ITEM, 8)([*range(first, first + 8)]))
        instruction = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_ITEM, [half.type]), "llvm.x86.avx.movmsk.ps.256"
        )
        bits = builder.or_(bits, builder.shl(builder.zext(builder.call(instruction, [half]), whole), whole(first)))
    return bits


def _compress(builder: Any, items: Any, bits: Any) -> Any:
    chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), GROUP))
    return _call(builder, "llvm.x86.avx512.mask.compress.v16i32", items, items.type(None), chosen)


def _permute(builder: Any, items: Any, bits: Any) -> Any:
    table = ir.ArrayType(items.type, len(_ORDERS))(_ORDERS.tolist())
    orders = cgutils.global_constant(builder.module, builder.module.get_unique_name("orders"), table)
    order = builder.load(builder.gep(orders, [_ITEM(0), builder.zext(bits, _ITEM)]))
    return _call(builder, "llvm.x86.avx2.permd", items, order)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    """An instruction whose result has the type of its first argument."""
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
