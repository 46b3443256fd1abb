"""MPI ranks. One process is the one-rank case, and needs no MPI library."""

import functools
import os
import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gpuvec.errors import ResourceError

T = TypeVar("T")

# MPI counts are 32-bit, so a longer payload travels in pieces.
MESSAGE_LIMIT = 1 << 30
_LAUNCHER_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_HEADER, _PAYLOAD = 1, 2


class Ranks:
    """The processes of a job. Every method but `send`, `receive` and `share` must be called by all of them."""

    def __init__(self, communicator: Any = None) -> None:
        self._communicator = communicator
        self.rank: int = communicator.Get_rank() if communicator else 0
        self.size: int = communicator.Get_size() if communicator else 1

    @property
    def is_root(self) -> bool:
        return self.rank == 0

    @functools.cached_property
    def node(self) -> "Ranks":
        """The ranks that share this one's machine."""
        return Ranks(self._communicator.Split_type(_mpi().COMM_TYPE_SHARED)) if self._communicator else self

    def share(self, count: int) -> range:
        """This rank's contiguous part of `count` items. Range ends round down."""
        return range(self.rank * count // self.size, (self.rank + 1) * count // self.size)

    def send(self, value: object, target: int) -> None:
        """Returns once `target` has called `receive`."""
        self._exchange(value, target, None)

    def receive(self, source: int) -> Any:
        return self._exchange(None, None, source)

    def broadcast(self, value: T | None) -> T:
        """Rank 0's value, on every rank."""
        result: Any = value
        step = 1
        while step < self.size:
            if self.rank < step and self.rank + step < self.size:
                self.send(result, self.rank + step)
            elif step <= self.rank < 2 * step:
                result = self.receive(self.rank - step)
            step *= 2
        return result

    def reduce(self, value: T, combine: Callable[[T, T], T]) -> T | None:
        """All ranks' values combined in rank order, on rank 0; None elsewhere."""
        step = 1
        while step < self.size:
            if self.rank % (2 * step):
                self.send(value, self.rank - step)
                return None
            if self.rank + step < self.size:
                value = combine(value, self.receive(self.rank + step))
            step *= 2
        return value

    def all_gather(self, value: T) -> list[T]:
        """Every rank's value, in rank order, on every rank."""
        return self.broadcast(self.reduce([value], list.__add__))

    def all_to_all(self, values: Sequence[T]) -> list[T]:
        """Send `values[k]` to rank k; return what each rank sent here."""
        received = list(values)
        for step in range(1, self.size):
            target, source = (self.rank + step) % self.size, (self.rank - step) % self.size
            received[source] = self._exchange(values[target], target, source)
        return received

    def on_root(self, work: Callable[[], T]) -> T:
        """Run `work` on rank 0 while the others sleep, and give its result to all."""
        return self.broadcast(work() if self.is_root else None)

    def abort(self, code: int) -> None:
        """End every rank: after a failure the others would wait for this one for ever."""
        if self.size > 1:
            _mpi().COMM_WORLD.Abort(code)  # On any other communicator MPICH reports a crash, with another code.

    def _exchange(self, value: object, target: int | None, source: int | None) -> Any:
        """Send to `target` while receiving from `source`. Either may be None.

        Ranks sleep until their partners arrive, and stay awake for the payload: MPI moves it only during its own calls.
        """
        import numpy as np

        communicator, outgoing, incoming = self._communicator, [], []
        if target is not None:
            arrays: list[pickle.PickleBuffer] = []
            outgoing.append(memoryview(pickle.dumps(value, protocol=5, buffer_callback=arrays.append)))
            outgoing += [array.raw() for array in arrays]
            header = communicator.issend([len(buffer) for buffer in outgoing], target, _HEADER)
        if source is not None:
            _wait_until(lambda: communicator.iprobe(source, _HEADER))
            incoming = [np.empty(size, np.uint8).data for size in communicator.recv(None, source, _HEADER)]
        if target is not None:
            _wait_until(header.Test)
        requests = [communicator.Irecv(piece, source, _PAYLOAD) for piece in _pieces(incoming)]
        requests += [communicator.Isend(piece, target, _PAYLOAD) for piece in _pieces(outgoing)]
        _mpi().Request.Waitall(requests)
        return pickle.loads(incoming[0], buffers=incoming[1:]) if incoming else None


def launched_size() -> int:
    """How many processes the launcher says that it started."""
    return next((int(os.environ[name]) for name in _LAUNCHER_SIZES if os.environ.get(name, "").isdigit()), 1)


@functools.cache
def world() -> Ranks:
    """The job's ranks. MPI is loaded only under a launcher."""
    launched = launched_size()
    if launched == 1:
        return Ranks()
    ranks = Ranks(_mpi().COMM_WORLD.Dup())
    if ranks.size != launched:
        raise ResourceError(
            f"The launcher started {launched} processes, but the MPI library sees {ranks.size}: they do not belong "
            "together. Use the mpiexec of the MPI library that mpi4py loads, or give srun the matching --mpi option."
        )
    return ranks


def _mpi() -> Any:
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ResourceError(
            f"MPI cannot be loaded ({str(error).splitlines()[0]}). Install the `mpi` extra and load your cluster's "
            "MPI module, or run without a launcher."
        ) from error
    return MPI


def _pieces(views: Sequence[memoryview]) -> list[memoryview]:
    return [view[start : start + MESSAGE_LIMIT] for view in views for start in range(0, len(view), MESSAGE_LIMIT)]


def _wait_until(ready: Callable[[], bool]) -> None:
    """Poll with growing naps. MPI's own waits spin, and would take cores from the ranks that still work."""
    start = time.monotonic()
    while not ready():
        time.sleep(min((time.monotonic() - start) / 20, 0.02))
