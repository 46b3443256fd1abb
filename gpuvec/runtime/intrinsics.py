"""What the Numba kernels share: the way they are compiled, and instructions that Numba does not offer."""

from typing import Any

import numba
import numba.extending
from llvmlite import ir

# Kernels release the GIL and run in the runtime's threads. Numba's own pool is global state, and unsafe under fork.
# The first run compiles them, so they keep to plain loops: one assignment to a slice, or a call such as np.sum or
# np.diff, takes longer to compile than a whole kernel.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel = numba.njit(None, **_OPTIONS)
# Reordering sums is what lets a reduction use vector instructions.
vector_kernel = numba.njit(None, **_OPTIONS, fastmath=True)
# Part of a kernel. It allocates nothing, so Numba need not count references to its arrays, which is slow.
helper = numba.extending.register_jitable(error_model="numpy", _nrt=False)
# One that the compiler would judge too long to inline, in a loop where the call would cost as much as the work.
hot_helper = numba.extending.register_jitable(error_model="numpy", _nrt=False, forceinline=True)
# Untyped, because a caller passes one argument fewer than the decorated function takes.
intrinsic: Any = numba.extending.intrinsic


def address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """In an intrinsic whose arguments start with an array and a flat index: that element, as a `pointee`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointee.as_pointer())


@intrinsic
def load_word(typing_context: Any, data: Any, index: Any) -> Any:
    """The eight bytes at data[index], aligned or not, as a uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, signature, arguments, ir.IntType(64)), align=1)

    return numba.uint64(data, numba.intp), generate


@intrinsic
def prefetch(typing_context: Any, data: Any, index: Any) -> Any:
    """Start loading data.flat[index] into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, integer = address(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, integer, integer, integer])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, integer(0), integer(3), integer(1)])
        return context.get_dummy_value()

    return numba.void(data, numba.intp), generate
