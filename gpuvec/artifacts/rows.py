"""The cells of a sparse matrix behind one interface, wherever they are."""

import bisect
import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.linalg.blocks import Block, row_ranges, stacked
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf

R = TypeVar("R")

# On the CPU, a block of more cells than this only misses the cache.
CACHED_CELLS = 1 << 21


@dataclasses.dataclass(frozen=True)
class Rows:
    """`read(start, stop)` gives those rows, which have `cells[stop] - cells[start]` cells. Any thread may call it."""

    cells: np.ndarray
    read: Callable[[int, int], Block]
    #: The bytes of a device that reading them takes up.
    held = 0

    def ranges(self, cells: int, stop: int | None = None) -> Iterator[range]:
        """Runs of the rows before `stop` that have this many cells at most."""
        return row_ranges(self.cells, cells, stop=stop)

    def own_blocks(self, work: Callable[[range, Block], R], device: Device, runtime: Runtime) -> Iterator[R]:
        """`work` on each of this rank's blocks, in order, in threads. The ranks own the blocks in turn."""
        ranks, threads = runtime.ranks, 1 if device.is_gpu else runtime.threads
        cells = block_cells(min(runtime.memory // 4, device.memory) // threads, device.is_gpu)
        own = list(self.ranges(min(ranks.all_gather(cells))))[ranks.rank :: ranks.size]
        advance = runtime.track("Weighing", len(own))
        for result in runtime.map(lambda rows: work(rows, self.read(rows.start, rows.stop)), own, threads):
            advance(1)
            yield result


def block_cells(memory: int, on_gpu: bool = False, most: int = CACHED_CELLS) -> int:
    """Cells in a streamed block. On the CPU several are in flight, and each has the `most` cells at most."""
    return max(1, min(memory // 128, 1 << 30) if on_gpu else min(memory // 256, most))


def shelved_rows(blocks: Iterable[Block], shelf: Shelf) -> Rows:
    """Host blocks, put on a shelf that is closed once the rows are dropped."""
    firsts, ends, readers = [0], [np.zeros(1, np.int64)], []
    for block in blocks:
        firsts.append(firsts[-1] + block.height)
        ends.append(block.offsets[1:] + ends[-1][-1])
        readers.append((shelf.put(block.columns), shelf.put(block.values)))
    cells = np.concatenate(ends)

    def part(number: int, start: int, stop: int) -> Block:
        offsets = cells[max(start, firsts[number]) : min(stop, firsts[number + 1]) + 1] - cells[firsts[number]]
        return Block(offsets - offsets[0], *(read(offsets[0], offsets[-1]) for read in readers[number]))

    def read(start: int, stop: int) -> Block:
        numbers = range(bisect.bisect_right(firsts, start) - 1, bisect.bisect_left(firsts, stop))
        return stacked([part(number, start, stop) for number in numbers])

    weakref.finalize(read, shelf.close)
    return Rows(cells, read)


def stored_rows(opened: Callable[[], contextlib.AbstractContextManager[h5py.File]], name: str) -> Rows:
    """The group `name` of the file that `opened` gives."""
    with opened() as file:
        cells = file[name]["offsets"][()]

    def read(start: int, stop: int) -> Block:
        offsets = cells[start : stop + 1]
        with opened() as file:
            columns, values = (file[name][array][offsets[0] : offsets[-1]] for array in ("columns", "values"))
        return Block(offsets - offsets[0], columns.astype(np.int32), values)

    return Rows(cells, read)


def write_rows(file: h5py.File, name: str, blocks: Iterable[Block], width: int) -> Rows:
    """Add host blocks of `width` columns to the group `name`. The result reads them while the file is open."""
    group, chunk = file.require_group(name), 1 << 18 if width > 1000 else 1 << 12
    if "offsets" not in group:
        storage.append(group, "offsets", np.zeros(1, np.int64))
    for block in blocks:
        storage.append(group, "offsets", block.offsets[1:] + group["offsets"][-1])
        storage.append(group, "columns", block.columns.astype(np.uint16 if width <= 1 << 16 else np.int32), chunk)
        storage.append(group, "values", block.values, chunk)
    return stored_rows(lambda: contextlib.nullcontext(file), name)
