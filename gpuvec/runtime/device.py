"""Choosing between the CPU and a GPU, and moving arrays between them."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.runtime import cuda

# A NumPy or a CuPy array, whichever the device works on.
Array = Any

# Importing CuPy, opening a context and loading CUDA's libraries take about this long.
GPU_START_SECONDS = 2.4
# Once it is started, copies and launches still cost about this much.
GPU_CALL_SECONDS = 0.02
# An H100, with 132 multiprocessors, does leave-one-out as fast as 100 cores would. This errs towards the CPU.
_CORES_PER_PROCESSOR = 0.6


class Workload(NamedTuple):
    """About how long a job takes on one core, and the bytes below which a GPU would mostly wait for the host.

    `lead` is the seconds of work that come before it, during which CUDA can start for free. `overhead` is
    what its launches and copies cost, however small it is. With `libraries`, a GPU must also have cuBLAS and cuSOLVER.
    """

    seconds: float
    memory: int = 0
    lead: float = 0
    overhead: float = GPU_CALL_SECONDS
    libraries: bool = False


@dataclass(frozen=True)
class Device:
    """Where a stage runs. `memory` is the bytes that it may use there."""

    gpu: int | None
    reason: str
    memory: int

    @property
    def is_gpu(self) -> bool:
        return self.gpu is not None

    @property
    def room(self) -> int:
        """The part of `memory` for arrays that stay. The rest is for blocks in flight, which are small on the CPU."""
        least = 0.62 * self.memory
        return int(least if self.is_gpu else max(least, 0.88 * self.memory - (1 << 29)))

    @property
    def note(self) -> str:
        return f"Device: {f'cuda:{self.gpu}' if self.is_gpu else 'cpu'} ({self.reason})."

    @property
    def xp(self) -> Any:
        """The array module: NumPy or CuPy."""
        return cuda.cupy() if self.is_gpu else np

    def current(self) -> contextlib.AbstractContextManager[Any]:
        """A context in which this thread's CuPy calls go to this device."""
        return contextlib.nullcontext() if self.gpu is None else cuda.current(self.gpu)

    def upload(self, array: Array) -> Array:
        """A host or GPU array, on this device."""
        return self.xp.asarray(array) if self.is_gpu else to_host(array)

    def fill(self, target: Array, write: Callable[[np.ndarray], None]) -> None:
        """Let `write` fill a host array that is, or then becomes, the vector `target`. Call it within `current()`."""
        if not self.is_gpu:
            write(target)
            return
        staged = cuda.pinned(len(target), target.dtype)
        write(staged)
        target.set(staged)
        self.xp.cuda.get_current_stream().synchronize()  # Before the pool hands `staged` to another thread.

    def stream(self, blocks: Iterable[tuple[Array, ...]]) -> Iterator[tuple[Array, ...]]:
        """Each block of arrays on this device; on a GPU the next is copied while the caller works."""
        return cuda.upload_ahead(blocks) if self.is_gpu else iter(blocks)


def is_on_gpu(array: object) -> bool:
    """Whether this is a dense or sparse CuPy array. Never imports CuPy."""
    return type(array).__module__.startswith("cupy")


def to_host(array: Array) -> Array:
    if not is_on_gpu(array):
        return array
    with cuda.current(array.device.id):
        return array.get()


def choose(
    request: str, work: Workload, threads: int, memory: int, memory_is_limit: bool, node: tuple[int, int]
) -> Device:
    """The device for `work`. `node` is this rank's number on its node, and how many are there.

    `memory` is the host budget. A GPU gets most of its free memory, and no more than a budget that the user set.
    """
    if request == "cpu":
        return Device(None, "as asked", memory)
    cpu_seconds = work.seconds / threads
    # Importing CuPy holds the GIL, so only half of the start can hide behind other work.
    start = 0 if cuda.is_started() else max(GPU_START_SECONDS - work.lead, GPU_START_SECONDS / 2)
    if request == "auto" and cpu_seconds < start + work.overhead:
        return Device(None, "the job is too small to gain from a GPU", memory)
    try:
        _, _, index = request.partition(":")
        gpu = cuda.open_gpu(int(index) if index else None, *node, work.libraries)
    except ResourceError as error:
        if request != "auto":
            raise ResourceError(f"--device {request} cannot be used: {error}. Or use --device cpu.") from error
        return Device(None, str(error), memory)
    usable = min(int(0.8 * gpu.free), memory) if memory_is_limit else int(0.8 * gpu.free)
    if request == "auto" and usable < min(work.memory, memory):
        return Device(None, f"the {gpu.name} has too little free memory to be faster", memory)
    if request == "auto" and work.seconds / (_CORES_PER_PROCESSOR * gpu.processors) > cpu_seconds:
        return Device(None, f"{threads} threads are faster than the {gpu.name}", memory)
    return Device(gpu.number, gpu.name, usable)
