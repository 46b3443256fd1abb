"""Tall arrays under MPI: those of which each rank owns some rows, and those that every rank holds whole."""

import dataclasses
from collections.abc import Callable

import numpy as np

from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.ranks import Ranks
from gpuvec.runtime.resources import Runtime


@dataclasses.dataclass(frozen=True)
class OwnRows:
    """This rank's arrays have the rows `numbers` (ascending) of the whole. One process owns them all.

    Every method but `below` must be called by all ranks, whose devices may differ.
    """

    numbers: np.ndarray
    ranks: Ranks
    device: Device

    def below(self, row: int) -> int:
        """How many of this rank's rows come before that row of the whole."""
        return int(np.searchsorted(self.numbers, row))

    def all_reduce(self, sums: Array) -> Array:
        """In place: the sum of all ranks' arrays."""
        if self.ranks.size > 1:
            on_host = to_host(sums)
            self.ranks.all_reduce(on_host)
            if self.device.is_gpu:
                sums.set(on_host)
        return sums

    def from_root(self, work: Callable[[], Array]) -> Array:
        """Rank 0's result, on every rank. Another processor could give eigenvectors other signs."""
        return work() if self.ranks.size == 1 else self.device.upload(self.ranks.on_root(lambda: to_host(work())))

    def gathered(self, own: Array, rows: np.ndarray) -> Array:
        """A copy of these distinct rows of the whole, on every rank."""
        xp = self.device.xp
        if self.ranks.size == 1:
            return own[xp.asarray(rows)]
        _, places, mine = np.intersect1d(rows, self.numbers, assume_unique=True, return_indices=True)
        whole = xp.empty((len(rows), own.shape[1]), own.dtype)
        for their_places, theirs in self.ranks.all_gather((places, to_host(own[xp.asarray(mine)]))):
            whole[xp.asarray(their_places)] = xp.asarray(theirs)
        return whole


def gathered_on_root(own: np.ndarray, places: np.ndarray, ranks: Ranks) -> np.ndarray | None:
    """On rank 0, the array of which each rank has the rows `places`, in ascending order."""
    if ranks.size == 1:
        return own
    if (parts := ranks.gather((places, own))) is None:
        return None
    whole = np.empty((sum(len(rows) for _, rows in parts), own.shape[1]), own.dtype)
    while parts:
        their_places, rows = parts.pop()
        whole[their_places] = rows
    return whole


class SharedTall(Tall):
    """For host arrays that every rank holds whole: each works on its share of the rows, and all get the result.

    Every rank makes each call, and `work` may change nothing.
    """

    def __init__(self, runtime: Runtime, side: int = 0) -> None:
        super().__init__(runtime, side)
        self._ranks = runtime.ranks

    def sum(self, work: Callable[..., Array], *arrays: Array) -> Array:
        total = super().sum(work, *map(self._share, arrays))
        self._ranks.all_reduce(total)
        return total

    def fill(self, out: Array, work: Callable[..., Array], *arrays: Array) -> Array:
        super().fill(self._share(out), work, *map(self._share, arrays))
        self._ranks.exchange_shares(out)
        return out

    def _share(self, array: Array) -> Array:
        rows = self._ranks.share(len(array))
        return array[rows.start : rows.stop]
