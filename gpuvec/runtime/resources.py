"""What a stage is given to work with: threads, memory, a device, ranks and a way to report progress."""

import contextlib
import copy
import functools
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from gpuvec.errors import InputError, ResourceError
from gpuvec.runtime import cuda, device, limits
from gpuvec.runtime.ranks import Interrupted, Ranks
from gpuvec.settings.resources import DEFAULT_MEMORY_SHARE, ResourceSettings, format_size, parse_size

T = TypeVar("T")
R = TypeVar("R")

# Called with a label, the work done and the total, possibly from a worker thread.
Progress = Callable[[str, float, float], None]
# The label while a kernel is compiled.
COMPILING = "Compiling for this machine; later runs start at once"
# A process this large is worth tidying, whatever its budget.
_TIDY_ABOVE = 1 << 30


class Runtime:
    """`threads` and `memory` (bytes) are this rank's share of its node. With several ranks, all must construct it."""

    def __init__(
        self, settings: ResourceSettings | None = None, progress: Progress | None = None, ranks: Ranks | None = None
    ) -> None:
        if progress and not callable(progress):
            raise InputError(f"`progress` cannot be {progress!r:.40}. Give a function that takes (label, done, total).")
        self.settings = settings or ResourceSettings()
        self.ranks = ranks or Ranks()
        self.progress = progress if self.ranks.is_root else None
        node, neighbours = self.ranks.node, self.ranks.node_cores
        cores = neighbours[node.rank]
        # A launcher may have bound each rank to cores of its own, or left them all to share.
        sharing = sum(bool(cores & other) for other in neighbours)
        self.threads = self.settings.threads or max(1, int(min(len(cores) / sharing, limits.core_quota() / node.size)))
        self._settled: Callable[[], device.Device] | None = None
        self._node_memory = node.broadcast(
            parse_size(self.settings.memory or int(DEFAULT_MEMORY_SHARE * limits.free_memory()))
        )
        self._node_threads = int(min(len(cores.union(*neighbours)), limits.core_quota()))
        self.memory = self._node_memory // node.size

    def alone(self) -> "Runtime":
        """For a stage that runs on this rank while the others sleep: it may use their memory and cores too."""
        self.ranks.take_node()
        runtime = copy.copy(self)
        runtime.ranks, runtime.memory = Ranks(), self._node_memory
        runtime.threads = self.settings.threads or self._node_threads
        return runtime

    def choose_device(self, seconds: float, memory: int = 0) -> device.Device:
        """The device that was settled, or else the one for a `device.Workload` of this size."""
        return self._settled() if self._settled else self._choose(device.Workload(seconds, memory))

    def settle_device(self, work: device.Workload) -> None:
        """Choose one device for all the stages to come. CUDA starts in the background."""
        self._settled = self._settled or functools.cache(self.meanwhile(lambda: self._choose(work)))

    def with_fallback(self, work: Callable[[], R]) -> R:
        """Run `work`, and then free the card. Every rank calls this.

        Under `--device auto`, if CUDA fails on any rank, all run it again on the CPU, and the notes give the reason.
        """
        try:
            result = work()
            self.ranks.barrier()  # Another rank may still fail.
            return result
        except Interrupted as interruption:
            reason = str(interruption)
        except Exception as error:
            if self.settings.device != "auto" or not cuda.is_failure(error):
                raise
            reason = f"CUDA failed: {cuda.cause(error)}"
            self.ranks.interrupt(reason)
        finally:
            cuda.release_memory()
        cuda.release_memory()  # Until now the traceback held the failed work's arrays.
        self._settled = lambda: device.Device(None, reason, self.memory)
        return work()

    def _choose(self, work: device.Workload) -> device.Device:
        settings, node = self.settings, self.ranks.node
        is_limit = settings.memory is not None
        return device.choose(settings.device, work, self.threads, self.memory, is_limit, (node.rank, node.size))

    def require(self, size: int, purpose: str, remedy: str) -> None:
        """Refuse at once an allocation that cannot be split into blocks and that the machine cannot hold."""
        free = limits.free_memory()
        if size > free:
            raise ResourceError(f"{purpose} needs {format_size(size)}, and {format_size(free)} is free. {remedy}")

    def tidy(self) -> None:
        """Between two phases that each take much memory, so that the first's freed memory does not count twice."""
        limits.shrink_above(min(self.memory // 3, _TIDY_ABOVE))

    def map(self, work: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Generator[R, None, None]:
        """`work` on each item in threads, results in order. Only a few items are in flight, so memory is bounded.

        `work` should release the GIL, as NumPy and `nogil` Numba functions do.
        """
        threads = threads or self.threads
        if threads == 1:
            yield from map(work, items)
            return
        pool = ThreadPoolExecutor(threads)
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def meanwhile(self, work: Callable[[], R]) -> Callable[[], R]:
        """Start Python code that can run beside the kernels. Call the result, once, to get its value."""
        if self.threads == 1:
            return work
        pool = ThreadPoolExecutor(1)
        future = pool.submit(work)
        pool.shutdown(wait=False)
        return future.result

    def blas(self, threads: int | None = None) -> contextlib.AbstractContextManager[Any]:
        """A context in which BLAS uses this runtime's threads, or `threads`. The old setting returns afterwards.

        It does not reach a library that is first imported within it.
        """
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        return libraries.limit(limits=threads or self.threads, user_api="blas")

    def track(self, label: str, total: float) -> Callable[[float], None]:
        """Start a progress bar. Call the result, from any thread, with each amount of work done."""
        lock, done = threading.Lock(), 0.0

        def advance(amount: float) -> None:
            nonlocal done
            if self.progress:
                with lock:
                    done += amount
                    self.progress(label, min(done, total), total)

        advance(0)
        return advance


@functools.cache
def _blas_libraries(has_scipy: bool) -> Any:
    """Those that are loaded. The search is slow, and is made again only when SciPy has brought a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
