"""What the Numba kernels share: the way they are compiled, and instructions that Numba does not offer."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numba.extending
from llvmlite import ir
from numba.core import cgutils

from gpuvec.runtime.code_cache import KernelCache
from gpuvec.runtime.helper_compiler import HelperCompiler

F = TypeVar("F", bound=Callable)


def _cached_jit(**options: Any) -> Callable[[F], F]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def decorate(function: F) -> F:
        compiled: Any = numba.njit(function, **options)
        compiled._cache = KernelCache(function)
        return compiled

    return decorate


# Kernels release the GIL and run in the runtime's threads. Numba's own pool is global state, and unsafe under fork.
# The first run compiles them, so they keep to plain loops: one assignment to a slice, or a call such as np.sum or
# np.diff, takes longer to compile than a whole kernel.
kernel = _cached_jit()
# Reordering sums is what lets a reduction use vector instructions.
vector_kernel = _cached_jit(fastmath=True)
_HELPER_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "pipeline_class": HelperCompiler}
# Part of a kernel. It allocates nothing, so Numba need not count references to its arrays, which is slow.
helper = numba.extending.register_jitable(**_HELPER_OPTIONS)
# One that the compiler would judge too long to inline, in a loop where the call would cost as much as the work.
hot_helper = numba.extending.register_jitable(**_HELPER_OPTIONS, forceinline=True)
# Untyped, because a caller passes one argument fewer than the decorated function takes.
intrinsic: Any = numba.extending.intrinsic


class Operands:
    """In an intrinsic: the arrays among its arguments, each by its position and a flat index."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._context, self._builder, self._types, self._arguments = context, builder, signature.args, arguments

    def address(self, position: int, index: Any, kind: Any = None) -> Any:
        """Of an element, or of a value of another `kind` that starts there."""
        array = self._context.make_array(self._types[position])(self._context, self._builder, self._arguments[position])
        pointer = self._builder.gep(array.data, [index])
        return pointer if kind is None else self._builder.bitcast(pointer, kind.as_pointer())

    def load(self, position: int, index: Any, kind: Any = None) -> Any:
        return self._builder.load(self.address(position, index, kind), align=1)

    def store(self, position: int, index: Any, value: Any) -> None:
        self._builder.store(value, self.address(position, index, value.type), align=1)


def has_instructions(context: Any, name: str) -> bool:
    """In an intrinsic: whether the processor that it is compiled for has this set, such as avx2."""
    return f"+{name}" in context.codegen().magic_tuple()[2].split(",")


def weighted_sum(builder: Any, vector: Any, start: Any, stop: Any, term: Callable[[Any], tuple[Any, Any]]) -> Any:
    """In an intrinsic: `vector`, plus a weight times a vector for each index from `start` to `stop`.

    Numba would keep the sums in memory, and this keeps them in registers.
    """
    total = cgutils.alloca_once_value(builder, vector)
    with cgutils.for_range(builder, stop, start) as loop:
        weight, row = term(loop.index)
        product = builder.fmul(repeated(builder, weight, vector.type.count), row, flags=("contract",))
        builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)
    return builder.load(total)


def repeated(builder: Any, value: Any, count: int) -> Any:
    """In an intrinsic: a vector with `value` in each of `count` lanes."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


@intrinsic
def load_word(typing_context: Any, data: Any, index: Any) -> Any:
    """The eight bytes at data[index], aligned or not, as a uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return Operands(context, builder, signature, arguments).load(0, arguments[1], ir.IntType(64))

    return numba.uint64(data, numba.intp), generate


@intrinsic
def prefetch(typing_context: Any, data: Any, index: Any) -> Any:
    """Start loading data.flat[index] into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = Operands(context, builder, signature, arguments).address(0, arguments[1], ir.IntType(8))
        integer = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, integer, integer, integer])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, integer(0), integer(3), integer(1)])
        return context.get_dummy_value()

    return numba.void(data, numba.intp), generate
