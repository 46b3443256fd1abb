"""CuPy: finding a GPU, compiling the sources in kernels/, launching them, and pinned copies."""

import functools
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from gpuvec.errors import ResourceError

COMPILE_OPTIONS = ("--std=c++17",)
# The tensor-core instruction of kernels/masked_error.cu came with Turing.
LEAST_CAPABILITY = 7, 5

_opened: set[int] = set()


class Gpu(NamedTuple):
    """`free` bytes are this rank's share of the card, which has this many multiprocessors."""

    number: int
    name: str
    free: int
    processors: int


def cupy() -> Any:
    try:
        import cupy as module
    except ImportError as error:
        raise ResourceError("CuPy is not installed; for a GPU, install the extra cuda12 or cuda13") from error
    return module


def is_started() -> bool:
    """Whether this process has already paid for starting CUDA."""
    return bool(_opened)


def open_gpu(index: int | None, node_rank: int = 0, node_size: int = 1) -> Gpu:
    """A GPU that can compile and run our kernels. With no `index`, the ranks of a node take its GPUs in turn."""
    cp = cupy()
    try:
        count = cp.cuda.runtime.getDeviceCount()
        number = node_rank % max(count, 1) if index is None else index
        if number >= count:
            raise ResourceError(f"there is no GPU {number}; CUDA sees {count}")
        facts = cp.cuda.runtime.getDeviceProperties(number)
        name, capability = facts["name"].decode(), (facts["major"], facts["minor"])
        if capability < LEAST_CAPABILITY:
            versions = "{}.{}, and gpuvec needs {}.{}".format(*capability, *LEAST_CAPABILITY)
            raise ResourceError(f"the {name} has compute capability {versions}")
        with cp.cuda.Device(number) as device:
            cp.arange(2).sum().item()  # Fails here, and not an hour into the job, if NVRTC is missing.
            free = device.mem_info[0] + cp.get_default_memory_pool().free_bytes()
    except ResourceError:
        raise
    except Exception as error:  # CuPy's loader, driver and compiler errors share no narrower base.
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise ResourceError(f"CUDA does not work here ({cause}); check the NVIDIA driver and the CuPy extra") from error
    _opened.add(number)
    sharers = len(range(number, node_size, count)) if index is None else node_size
    return Gpu(number, name, free // sharers, facts["multiProcessorCount"])


@functools.cache
def warm_up(number: int) -> None:
    """Load cuBLAS, cuSOLVER and the sort, which takes about a second."""
    cp = cupy()
    with cp.cuda.Device(number):
        square = cp.eye(64, dtype=np.float32)
        cp.linalg.qr(cp.linalg.eigh((square @ square).astype(np.float64))[1])
        cp.argsort(cp.arange(64, dtype=np.int32))


def source(name: str) -> str:
    return (resources.files("gpuvec.kernels") / f"{name}.cu").read_text(encoding="utf-8")


class Kernel:
    """The `extern "C"` function `name` in kernels/`name`.cu.

    `parameters` has one NumPy type for each argument: the type itself for a scalar, and a list of it for a pointer.
    """

    def __init__(self, name: str, *parameters: Any) -> None:
        self.name = name
        self.parameters = parameters

    @functools.cached_property
    def _compiled(self) -> Any:
        return cupy().RawKernel(source(self.name), self.name, options=COMPILE_OPTIONS)

    def __call__(self, grid: tuple[int, ...], block: tuple[int, ...], *arguments: Any) -> None:
        """Launch on the current stream. CUDA checks nothing, so a wrong type or stride is caught here."""
        values = []
        for position, (kind, argument) in enumerate(zip(self.parameters, arguments, strict=True)):
            if not isinstance(kind, list):
                argument = kind(argument)
            elif not (
                isinstance(argument, cupy().ndarray) and argument.dtype == kind[0] and argument.flags.c_contiguous
            ):
                raise TypeError(f"{self.name}: argument {position} must be a contiguous {np.dtype(kind[0])} GPU array")
            values.append(argument)
        if all(grid):
            self._compiled(grid, block, tuple(values))


def upload_ahead(blocks: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    """Each block on the GPU. One on the host is copied through pinned memory on a second stream, a step ahead."""
    cp = cupy()
    work, copies = cp.cuda.get_current_stream(), cp.cuda.Stream(non_blocking=True)
    ready = None
    for block in blocks:
        if isinstance(block[0], cp.ndarray):
            if ready is not None:
                yield ready
            ready = block
            continue
        staged = [_pinned_copy(array) for array in block]
        # Allocated on the caller's stream, whose pending kernels may still be using that memory: wait for them.
        arrived = tuple(cp.empty(array.shape, array.dtype) for array in staged)
        copies.wait_event(work.record())
        for target, array in zip(arrived, staged, strict=True):
            target.set(array, stream=copies)
        try:
            if ready is not None:
                yield ready
        finally:
            copies.synchronize()
        ready = arrived
    if ready is not None:
        yield ready


def pinned(count: int, dtype: Any) -> np.ndarray:
    """An empty host array that the card can read at full speed. CuPy's pool reuses it once it is dropped."""
    return np.frombuffer(cupy().cuda.alloc_pinned_memory(max(count * np.dtype(dtype).itemsize, 1)), dtype, count)


def _pinned_copy(array: np.ndarray) -> np.ndarray:
    staged = pinned(array.size, array.dtype).reshape(array.shape)
    staged[...] = array
    return staged
