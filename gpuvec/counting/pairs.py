"""Counting pairs over a corpus of any size, on any number of ranks.

Each rank reads its share of the text, in stretches that fit its memory, and counts every row there. The ranks own the
blocks of rows in turn, and a block's counts go to its owner, who adds them up.
"""

import contextlib
import dataclasses
import functools
import itertools
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from gpuvec.artifacts.rows import CACHED_CELLS, block_cells
from gpuvec.artifacts.workspace import Workspace
from gpuvec.counting.cooccurrence import Stretch
from gpuvec.counting.scans import Plan, Text
from gpuvec.counting.symmetry import symmetric_counter, symmetric_rows
from gpuvec.linalg.blocks import Block, row_ranges, summed
from gpuvec.runtime.device import Device
from gpuvec.runtime.ranks import Ranks
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf

R = TypeVar("R")
T = TypeVar("T")

# A token takes 4 bytes, and on the CPU about 4 more in the index of occurrences.
_GPU_TOKEN_BYTES, _CPU_TOKEN_BYTES = 4, 8
# Positions are 32-bit.
_LONGEST_STRETCH = 1 << 31
# On the CPU, this many tokens scanned cost about what a cell does. On a GPU, the marks of this many columns take up
# what a cell does.
_SCANS_PER_CELL, _COLUMNS_PER_CELL = 8, 128
# Each block holds the GIL for a while, so many threads need larger ones: of this cost for each thread, as long as each
# still gets this many blocks.
_COST_PER_THREAD, _BLOCKS_PER_THREAD = 1 << 19, 16
# Between two exchanges, a rank owns this many blocks for each of its threads.
_BLOCKS_PER_EXCHANGE = 4


class Division(NamedTuple):
    """A text in `stretches` of `longest` tokens at most, and this rank's `own`. Each rank has as many."""

    own: list[range]
    stretches: int
    longest: int


class Limits(NamedTuple):
    """The resources by which the work is cut. They are the same on all ranks, and in a run that resumes.

    `room` is the bytes for the text, and `memory` those by which blocks are sized.
    """

    room: int
    memory: int
    threads: int
    on_gpu: bool

    @classmethod
    def agreed(cls, held: int, device: Device, runtime: Runtime, checkpoints: Workspace) -> "Limits":
        """The least that any rank has. On the host, `held` bytes are already taken."""
        ranks, is_gpu = runtime.ranks, device.is_gpu
        own = (
            device.room - (0 if is_gpu else held),
            min(device.memory, runtime.memory),
            1 if is_gpu else runtime.threads,
        )
        least = np.min(ranks.all_gather([*own, is_gpu]), axis=0)
        asked = [ranks.size, runtime.settings.memory, bool(least[-1])]
        (kept,) = ranks.on_root(lambda: checkpoints.arrays("limits.npz", asked.copy, lambda: [least]))
        return cls(*kept.tolist())

    @property
    def token_bytes(self) -> int:
        return _GPU_TOKEN_BYTES if self.on_gpu else _CPU_TOKEN_BYTES

    def divide(self, token_count: int, ranks: Ranks) -> Division:
        longest = max(1, min(self.room // self.token_bytes, _LONGEST_STRETCH))
        count = ranks.size * -(-token_count // (ranks.size * longest))
        own = [range(part * token_count // count, (part + 1) * token_count // count) for part in ranks.share(count)]
        return Division(own, count, -(-token_count // count))

    def block_cost(self, total: int, ranks: int) -> int:
        """For work of this `total` cost.

        An owner holds every rank's counts of a block at once. Those have no more cells than tokens were scanned, which
        the CPU's cost includes, so beyond a few ranks its blocks need not shrink.
        """
        even_share = total // (_BLOCKS_PER_THREAD * self.threads * ranks)
        most = max(CACHED_CELLS, min(even_share, _COST_PER_THREAD * self.threads))
        copies = ranks if self.on_gpu else min(ranks, _SCANS_PER_CELL)
        return min(block_cells(self.memory // (self.threads * copies), self.on_gpu, most), -(-total // ranks))


@dataclasses.dataclass(frozen=True)
class PairCounter:
    """Rows of counts that are worked out as they are read.

    `load` gives the text of one of this rank's stretches, and `phrase_rows` the row of each of its phrase numbers.
    `checkpoints` keeps each block that is counted, and what outgrows memory goes to `scratch`.
    """

    plan: Plan
    division: Division
    load: Callable[[range], Text]
    phrase_rows: np.ndarray
    limits: Limits
    checkpoints: Workspace
    scratch: Path | None

    @functools.cached_property
    def cells(self) -> np.ndarray:
        """Rows `start` to `stop` have at most `cells[stop] - cells[start]` cells."""
        return np.append(0, np.cumsum(np.minimum(self.plan.occurrences * self.plan.pairs, self.plan.width)))

    @functools.cached_property
    def symmetric(self) -> int:
        """How many of the first rows have their wide family counted in one direction."""
        return symmetric_rows(self.plan, self.division.stretches, self.limits.room - self._text_bytes)

    @property
    def held(self) -> int:
        """The bytes of the device that are taken while blocks are counted."""
        return self._text_bytes + 8 * self.symmetric**2

    @property
    def _text_bytes(self) -> int:
        return self.limits.token_bytes * self.division.longest

    def own_blocks(self, work: Callable[[range, Block], R], device: Device, runtime: Runtime) -> Iterator[R]:
        """`work` on each of this rank's blocks, in order, in threads. Every rank must read to the end."""
        ranges = self._ranges(runtime)
        advance = runtime.track("Counting", len(self.division.own) * len(ranges))
        sums: dict[range, Callable[[], tuple[np.ndarray, ...]]] = {}

        def totals(stretch: range, then: Callable[[range, Block], T]) -> Iterator[T]:
            counter = _once(lambda: self._counter(stretch, ranges, device, runtime))

            def count(rows: range) -> Block:
                advance(1)
                if not self.checkpoints.folder:
                    return counter()(rows)
                key = [stretch.start, stretch.stop, rows.start, rows.stop]
                return Block(*self.checkpoints.arrays("counts.npz", key.copy, lambda: counter()(rows).on_host()))

            def total(rows: range, others: list[Block]) -> T:
                before = [Block(*sums[rows]())] if sums else []
                return then(rows, summed([count(rows), *others, *before], self.plan.width, device))

            threads = 1 if device.is_gpu else runtime.threads
            received = self._exchanged(ranges, lambda rows: count(rows).on_host(), threads, runtime)
            return runtime.map(lambda item: total(*item), received, threads)

        def shelved(stretch: range, shelf: Shelf) -> dict[range, Callable[[], tuple[np.ndarray, ...]]]:
            return dict(totals(stretch, lambda rows, block: (rows, shelf.keep(block))))

        *earlier, last = self.division.own
        with contextlib.ExitStack() as shelves:
            for stretch in earlier:
                with shelves.pop_all():  # The sums before these are then dropped.
                    sums = shelved(stretch, shelves.enter_context(Shelf(runtime.memory // 32, self.scratch)))
            yield from totals(last, work)

    def _exchanged(
        self, ranges: list[range], count: Callable[[range], Block], threads: int, runtime: Runtime
    ) -> Iterator[tuple[range, list[Block]]]:
        """Each of this rank's ranges, with the other ranks' counts of it. It counts theirs in return."""
        ranks = runtime.ranks
        step, others = ranks.size * self.limits.threads * _BLOCKS_PER_EXCHANGE, {*range(ranks.size)} - {ranks.rank}
        for start in range(0, len(ranges), step):
            owned = [ranges[start + rank : start + step : ranks.size] for rank in range(ranks.size)]
            foreign = [rows for rank in others for rows in owned[rank]]
            blocks = dict(zip(foreign, runtime.map(count, foreign, threads), strict=True))
            parcels = ranks.all_to_all([[blocks.pop(rows, None) for rows in theirs] for theirs in owned])
            for place, rows in enumerate(owned[ranks.rank]):
                yield rows, [parcels[rank][place] for rank in others]

    def _counter(self, own: range, ranges: list[range], device: Device, runtime: Runtime) -> Callable[[range], Block]:
        """The function that counts any of `ranges` in one stretch."""
        stretch, side = Stretch(self.load(own), self.phrase_rows, self.plan, device, runtime), self.symmetric
        both_ways = functools.partial(stretch.block, plan=self.plan)
        if not side:
            return both_ways
        one_way = symmetric_counter(stretch, self.plan, [rows for rows in ranges if rows.stop <= side], device, runtime)
        return lambda rows: one_way(rows) if rows.stop <= side else both_ways(rows)

    def _ranges(self, runtime: Runtime) -> list[range]:
        """Runs of rows of about the same cost, so that the commonest words spread over threads and ranks."""
        plan, height = self.plan, len(self.plan.occurrences)
        scans = plan.occurrences * plan.pairs // _SCANS_PER_CELL
        work = np.full(height, plan.width // _COLUMNS_PER_CELL) if self.limits.on_gpu else scans
        costs = self.cells + np.append(0, np.cumsum(work))
        cost = self.limits.block_cost(int(costs[-1]), runtime.ranks.size)
        parts = itertools.pairwise([0, self.symmetric, height])
        return [rows for start, stop in parts for rows in row_ranges(costs, cost, start, stop)]


def _once(make: Callable[[], R]) -> Callable[[], R]:
    """A stretch is loaded when a thread first needs it, which a resumed run may never do."""
    lock, cached = threading.Lock(), functools.cache(make)

    def made() -> R:
        with lock:
            return cached()

    return made
