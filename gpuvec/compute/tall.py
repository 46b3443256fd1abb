"""Dense work on tall arrays, over NumPy or CuPy, a block of rows at a time."""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from gpuvec.compute.device import Array, is_on_gpu
from gpuvec.compute.runtime import Runtime

R = TypeVar("R")

# Past this many columns, square decompositions are most of the work, and only BLAS can thread those.
_NARROW = 1024
_THREADED_ROWS, _SERIAL_ROWS = 512, 2048


class Tall:
    """For arrays of up to `width` columns. Use it within `blas()`.

    Narrow ones are shared among the runtime's threads, with BLAS on one. BLAS's own threads would leave the steps
    between products on one core, round differently for each thread count, and spin on after each call.
    """

    def __init__(self, width: int, runtime: Runtime) -> None:
        self._is_narrow, self._runtime = width <= _NARROW, runtime

    def blas(self) -> contextlib.AbstractContextManager[Any]:
        return self._runtime.blas(1 if self._is_narrow else None)

    def sum(self, work: Callable[..., Array], *arrays: Array) -> Array:
        """The sum of `work` on each block of the arrays' rows, added in order. `work` returns a new array."""
        return functools.reduce(operator.iadd, self._map(work, *arrays))

    def fill(self, out: Array, work: Callable[..., Array], *arrays: Array) -> Array:
        """`out`, with each block of rows set to `work` on those of the arrays. It may be one of them."""

        def assign(target: Array, *blocks: Array) -> None:
            target[...] = work(*blocks)

        list(self._map(assign, out, *arrays))
        return out

    def _map(self, work: Callable[..., R], *arrays: Array) -> Iterator[R]:
        threaded = self._is_narrow and not is_on_gpu(arrays[0])
        step = _THREADED_ROWS if threaded else _SERIAL_ROWS
        blocks = ([array[start : start + step] for array in arrays] for start in range(0, len(arrays[0]), step))
        return self._runtime.map(lambda block: work(*block), blocks, None if threaded else 1)
