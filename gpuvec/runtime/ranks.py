"""MPI ranks. One process is the one-rank case, and needs no MPI library."""

import array
import contextlib
import ctypes
import functools
import itertools
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from gpuvec.errors import ResourceError
from gpuvec.runtime import launcher

T = TypeVar("T")
# The built-in `map`, or one that does the same elsewhere.
Map = Callable[[Callable, Iterable], Iterable]

_KNOCK, _PAYLOAD = 1, 2
# MPI makes a copy of what it adds up, so a large array goes in slices of this many items.
_SUMMED_ITEMS = 1 << 20


class Interrupted(Exception):
    """Another rank has called `Ranks.interrupt`. The message is its reason."""


class Ranks:
    """The processes of a job. Every method but `send`, `receive` and `share` must be called by all of them.

    MPI's own waits spin, and would take cores from the ranks that still work. So ranks sleep until their partners
    arrive, and only then enter a call of mpi4py.util.pkl5, which carries values of any size.
    """

    def __init__(self, communicator: Any = None) -> None:
        self._communicator = communicator
        self.rank: int = communicator.Get_rank() if communicator else 0
        self.size: int = communicator.Get_size() if communicator else 1
        self._temporaries: list[Path] = []

    @property
    def is_root(self) -> bool:
        return self.rank == 0

    @functools.cached_property
    def node(self) -> "Ranks":
        """The ranks that share this one's machine."""
        if self.size == 1:
            return self
        self.barrier()
        return Ranks(type(self._communicator)(self._communicator.Split_type(_mpi().COMM_TYPE_SHARED)))

    @functools.cached_property
    def node_cores(self) -> list[frozenset[int]]:
        """The cores that the launcher gave to each rank of `node`."""
        from gpuvec.runtime.limits import allowed_cores

        return self.node.all_gather(allowed_cores())

    def take_node(self) -> None:
        """Let this rank run on its neighbours' cores too, if the launcher bound it.

        One rank may call it alone once all have read `node_cores`, as they do in making a Runtime.
        """
        from gpuvec.runtime.limits import allow_cores

        if len(set(self.node_cores)) > 1:
            allow_cores(frozenset().union(*self.node_cores))

    def share(self, count: int) -> range:
        """This rank's contiguous part of `count` items. Range ends round down."""
        return range(self.rank * count // self.size, (self.rank + 1) * count // self.size)

    def send(self, value: object, target: int) -> None:
        """Returns once `target` has called `receive`."""
        _sleep_until(self._communicator.Issend(b"", target, _KNOCK).Test)
        self._communicator.send(value, target, _PAYLOAD)

    def receive(self, source: int) -> Any:
        _sleep_until(self._communicator.Irecv(bytearray(), source, _KNOCK).Test)
        return self._communicator.recv(None, source, _PAYLOAD)

    def barrier(self) -> None:
        """Sleep until every rank has come this far. Each call that all ranks make begins with this."""
        if reason := self._meet(""):
            raise Interrupted(reason)

    def interrupt(self, reason: str) -> None:
        """From a rank that gives up the common work: the next call that the others make raises `Interrupted`."""
        self._meet(reason)

    def _meet(self, reason: str) -> str:
        """Wait for all ranks, and return the first reason that any of them gave."""
        if self.size == 1:
            return reason
        reasons = array.array("i", [bool(reason)])
        _sleep_until(self._communicator.Iallreduce(_mpi().IN_PLACE, reasons).Test)
        return next(filter(None, self._communicator.allgather(reason))) if reasons[0] else ""

    def broadcast(self, value: T | None) -> T:
        """Rank 0's value, on every rank."""
        self.barrier()
        received: Any = self._communicator.bcast(value) if self.size > 1 else None
        return cast(T, value) if self.is_root else received

    def reduce(self, value: T, combine: Callable[[T, T], T]) -> T | None:
        """All ranks' values combined in rank order, on rank 0; None elsewhere. The ranks share the combining."""
        step = 1
        while step < self.size:
            if self.rank % (2 * step):
                self.send(value, self.rank - step)
                return None
            if self.rank + step < self.size:
                value = combine(value, self.receive(self.rank + step))
            step *= 2
        return value

    def gather(self, value: T) -> list[T] | None:
        """Every rank's value, in rank order, on rank 0; None elsewhere."""
        if self.size == 1:
            return [value]
        self.barrier()
        values = self._communicator.gather(None if self.is_root else value)
        return [value, *values[1:]] if self.is_root else None

    def all_gather(self, value: T) -> list[T]:
        """Every rank's value, in rank order, on every rank."""
        self.barrier()
        return self._communicator.allgather(value) if self.size > 1 else [value]

    def all_to_all(self, values: Sequence[T]) -> list[T]:
        """Send `values[k]` to rank k; return what each rank sent here."""
        if self.size == 1:
            return list(values)
        self.barrier()
        received = self._communicator.alltoall([*values[: self.rank], None, *values[self.rank + 1 :]])
        received[self.rank] = values[self.rank]
        return received

    def all_reduce(self, sums: Any) -> None:
        """In place: a contiguous NumPy array becomes the sum of all ranks' arrays."""
        if self.size > 1:
            self.barrier()
            items = sums.reshape(-1)
            for start in range(0, len(items), _SUMMED_ITEMS):
                self._communicator.Allreduce(_mpi().IN_PLACE, items[start : start + _SUMMED_ITEMS])

    def exchange_shares(self, rows: Any) -> None:
        """In place: each rank has filled its `share` of a contiguous NumPy array's rows, and gets the other shares."""
        if self.size > 1 and rows.size:
            self.barrier()
            starts = [rank * len(rows) // self.size for rank in range(self.size + 1)]
            counts = [stop - start for start, stop in itertools.pairwise(starts)]
            row = _mpi().BYTE.Create_contiguous(rows[0].nbytes).Commit()  # A count of bytes could overflow.
            self._communicator.Allgatherv(_mpi().IN_PLACE, [rows, counts, starts[:-1], row])
            row.Free()

    def on_root(self, work: Callable[[], T]) -> T:
        """Run `work` on rank 0 while the others sleep, and give its result to all."""
        return self.broadcast(work() if self.is_root else None)

    def with_help(self, work: Callable[[Map], T]) -> T | None:
        """Run `work` on rank 0, and give it a `map` whose calls all ranks share. Functions and items must pickle."""
        if self.size == 1:
            return work(map)

        def spread(parcels: list) -> Any:
            function, items = self.all_to_all(parcels)[0]
            return self.gather(list(map(function, items)))

        def shared_map(function: Callable, items: Iterable) -> list:
            items = list(items)
            self.broadcast(True)
            parts = spread([(function, items[rank :: self.size]) for rank in range(self.size)])
            return [parts[place % self.size][place // self.size] for place in range(len(items))]

        if not self.is_root:
            while self.broadcast(False):
                spread([None] * self.size)
            return None
        result = work(shared_map)
        self.broadcast(False)
        return result

    def shared_temporary(self, make: Callable[[], Path]) -> Path:
        """The file or folder that rank 0 makes, and will remove. If another rank aborts first, that one removes it."""
        path = self.on_root(make)
        self._temporaries.append(path)
        return path

    def abort(self, code: int) -> None:
        """End every rank: after a failure the others would wait for this one for ever."""
        if self.size > 1:
            for path in self._temporaries:
                with contextlib.suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
            # Open MPI 4 would bury our message under a banner. Set at the start, this would hide its own errors too.
            with contextlib.suppress(ValueError):
                ctypes.c_bool.in_dll(ctypes.CDLL(_mpi().__file__), "orte_execute_quiet").value = True
            _mpi().COMM_WORLD.Abort(code)  # On any other communicator MPICH reports a crash, with another code.


@functools.cache
def world() -> Ranks:
    """The job's ranks. MPI is loaded only under a launcher."""
    if launcher.job_size() == 1:
        return Ranks()
    everyone = _mpi().COMM_WORLD
    if everyone.Get_size() < launcher.least_job_size():
        raise ResourceError(
            f"The launcher started {launcher.least_job_size()} processes, but the MPI library sees "
            f"{everyone.Get_size()}: they do not belong together. Use the mpiexec of the MPI library that mpi4py "
            "loads, or give srun the matching --mpi option."
        )
    from mpi4py.util import pkl5

    return Ranks(pkl5.Intracomm(everyone.Dup()))


def _mpi() -> Any:
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ResourceError(
            f"MPI cannot be loaded ({str(error).splitlines()[0]}). Install the `mpi` extra and load your cluster's "
            "MPI module, or run without a launcher."
        ) from error
    return MPI


def _sleep_until(ready: Callable[[], bool]) -> None:
    """Poll with growing naps, so that a short wait ends promptly and a long one costs nothing."""
    start = time.monotonic()
    while not ready():
        time.sleep(min((time.monotonic() - start) / 50, 0.01))
