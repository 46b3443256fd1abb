"""CuPy: finding a GPU, compiling the sources in kernels/, launching them, and pinned copies."""

import contextlib
import functools
import traceback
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


def current(number: int) -> contextlib.AbstractContextManager[Any]:
    """A context in which this thread's CuPy calls go to this GPU.

    Leaving CuPy's own block selects the earlier device again. In a thread that has used none that is GPU 0, and
    selecting it would open a context there. Such a thread stays on this GPU instead.
    """
    cp = cupy()
    if not cp.cuda.driver.ctxGetCurrent():
        cp.cuda.Device(number).use()
    return cp.cuda.Device(number)


def open_gpu(index: int | None, node_rank: int = 0, node_size: int = 1, libraries: bool = False) -> Gpu:
    """A GPU that can compile and run our kernels, and with `libraries` cuBLAS and cuSOLVER too.

    With no `index`, the ranks of a node take its GPUs in turn.
    """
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
        with current(number):
            cp.arange(2).sum().item()  # Fails here, and not an hour into the job, if NVRTC is missing.
            if libraries:
                _load_libraries(cp)
            free = cp.cuda.Device(number).mem_info[0] + cp.get_default_memory_pool().free_bytes()
    except ResourceError:
        raise
    except Exception as error:  # CuPy's loader, driver and compiler errors share no narrower base.
        remedy = "check the NVIDIA driver and the CuPy extra"
        raise ResourceError(f"CUDA does not work here ({cause(error)}); {remedy}") from error
    _opened.add(number)
    sharers = len(range(number, node_size, count)) if index is None else node_size
    return Gpu(number, name, free // sharers, facts["multiProcessorCount"])


def _load_libraries(cp: Any) -> None:
    """CuPy loads cuBLAS, cuSOLVER and the sort at their first use, which takes about a second."""
    square = cp.eye(64, dtype=np.float32)
    cp.linalg.qr(cp.linalg.eigh((square @ square).astype(np.float64))[1])
    cp.argsort(cp.arange(64, dtype=np.int32))


def release_memory() -> None:
    """Give back the freed blocks that CuPy's pools keep for reuse: on each card that was opened, and pinned ones."""
    for number in _opened:
        with contextlib.suppress(Exception), current(number):  # After some faults, a card answers no further call.
            cupy().get_default_memory_pool().free_all_blocks()
            cupy().get_default_pinned_memory_pool().free_all_blocks()


def is_failure(error: Exception) -> bool:
    """Whether this is an error of CuPy's, or came from inside it, as that of a library which does not load does."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(module.startswith("cupy") for module in (type(error).__module__, *callers))


def cause(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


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
