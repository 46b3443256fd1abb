"""Dense work on tall arrays, over NumPy or CuPy, a block of rows at a time."""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from gpuvec.runtime.device import Array, is_on_gpu
from gpuvec.runtime.resources import Runtime

R = TypeVar("R")

# Past this, decompositions are most of the work, and only BLAS can thread those.
_LONGEST_SIDE = 1024
# Each block of a sum costs a square result, which one thread adds up. So those blocks are larger.
_THREADED_ROWS, _SUMMED_ROWS, _SERIAL_ROWS = 512, 1024, 2048
# A GPU would finish a smaller block before Python had launched the next.
_GPU_CELLS = 1 << 23


class Tall:
    """Use it within `blas()`. `side` is that of the largest square matrix that the caller decomposes there.

    The blocks are shared among the runtime's threads, with BLAS on one. BLAS's own threads would leave the steps
    between products on one core, round differently for each thread count, and spin on after each call.
    """

    def __init__(self, runtime: Runtime, side: int = 0) -> None:
        self._runtime, self._own_threads = runtime, side <= _LONGEST_SIDE

    def blas(self) -> contextlib.AbstractContextManager[Any]:
        return self._runtime.blas(1 if self._own_threads else None)

    def sum(self, work: Callable[..., Array], *arrays: Array) -> Array:
        """The sum of `work` on each block of the arrays' rows, added in order. `work` returns a new array."""
        return functools.reduce(operator.iadd, self._map(work, _SUMMED_ROWS, *arrays))

    def fill(self, out: Array, work: Callable[..., Array], *arrays: Array) -> Array:
        """`out`, with each block of rows set to `work` on those of the arrays. It may be one of them."""

        def assign(target: Array, *blocks: Array) -> None:
            target[...] = work(*blocks)

        list(self._map(assign, _THREADED_ROWS, out, *arrays))
        return out

    def symmetric(self, out: Array, cells: Callable[[slice, slice], Array]) -> Array:
        """The square `out`, from `cells` of some rows and some columns. It is asked for one triangle of tiles."""

        def assign(tile: tuple[slice, slice]) -> None:
            out[tile] = found = cells(*tile)
            out[tile[::-1]] = found.T

        blocks, threads = self._blocks(out, _THREADED_ROWS)
        list(self._runtime.map(assign, itertools.combinations_with_replacement(blocks, 2), threads))
        return out

    def _map(self, work: Callable[..., R], step: int, *arrays: Array) -> Iterator[R]:
        widest = max(math.prod(array.shape[1:]) for array in arrays)
        blocks, threads = self._blocks(arrays[0], step, _GPU_CELLS // widest)
        return self._runtime.map(lambda rows: work(*(array[rows] for array in arrays)), blocks, threads)

    def _blocks(self, array: Array, step: int, gpu_rows: int = 0) -> tuple[list[slice], int | None]:
        step, threads = (step, None) if self._own_threads else (_SERIAL_ROWS, 1)
        if is_on_gpu(array):
            step, threads = max(_SERIAL_ROWS, gpu_rows), 1
        return [slice(start, start + step) for start in range(0, len(array) or 1, step)], threads
