"""Choosing between the CPU and a GPU, and moving arrays between them."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.runtime import cuda

# A NumPy or a CuPy array, whichever the device works on.
Array = Any

# Importing CuPy and opening a CUDA context take about this long, so `auto` keeps a shorter job on the CPU.
GPU_START_SECONDS = 2.0
# Once it is started, copies and launches still cost about this much.
GPU_CALL_SECONDS = 0.02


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
    def note(self) -> str:
        return f"Device: {f'cuda:{self.gpu}' if self.is_gpu else 'cpu'} ({self.reason})."

    @property
    def xp(self) -> Any:
        """The array module: NumPy or CuPy."""
        return cuda.cupy() if self.is_gpu else np

    def current(self) -> contextlib.AbstractContextManager[Any]:
        """A context in which this thread's CuPy calls go to this device."""
        return cuda.cupy().cuda.Device(self.gpu) if self.is_gpu else contextlib.nullcontext()

    def upload(self, array: Array) -> Array:
        """A host or GPU array, on this device."""
        return self.xp.asarray(array) if self.is_gpu else to_host(array)

    def stream(self, blocks: Iterable[tuple[np.ndarray, ...]]) -> Iterator[tuple[Array, ...]]:
        """Each block of host arrays on this device; on a GPU the next is copied while the caller works."""
        return cuda.upload_ahead(blocks) if self.is_gpu else iter(blocks)


def is_on_gpu(array: object) -> bool:
    """Whether this is a dense or sparse CuPy array. Never imports CuPy."""
    return type(array).__module__.startswith("cupy")


def to_host(array: Array) -> Array:
    return array.get() if is_on_gpu(array) else array


def choose(request: str, cpu_seconds: float, memory: int, memory_is_limit: bool, node_rank: int) -> Device:
    """The device for a job that would take about `cpu_seconds` on the CPU.

    `memory` is the host budget. A GPU gets most of its free memory, and no more than a budget that the user set.
    """
    if request == "cpu":
        return Device(None, "as asked", memory)
    if request == "auto" and cpu_seconds < (GPU_CALL_SECONDS if cuda.is_started() else GPU_START_SECONDS):
        return Device(None, "the job is too small to gain from a GPU", memory)
    try:
        _, _, index = request.partition(":")
        gpu, name, free = cuda.open_gpu(int(index) if index else None, node_rank)
    except ResourceError as error:
        if request != "auto":
            raise ResourceError(f"--device {request} cannot be used: {error}. Or use --device cpu.") from error
        return Device(None, str(error), memory)
    usable = int(0.8 * free)
    return Device(gpu, name, min(usable, memory) if memory_is_limit else usable)
