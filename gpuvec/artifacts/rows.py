"""The cells of a sparse matrix behind one interface, wherever they are."""

import bisect
import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Iterable, Iterator

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.linalg.blocks import Block, row_ranges, stacked
from gpuvec.runtime.shelf import Shelf

# On the CPU, a block of more cells than this only misses the cache.
_CACHED_CELLS = 1 << 21
_BLOCKS_PER_THREAD, _COST_PER_THREAD = 16, 1 << 19


@dataclasses.dataclass(frozen=True)
class Rows:
    """`read(start, stop)` gives a block, on the host or on the card that makes it. Any thread may call it.

    Those rows have at most `cells[stop] - cells[start]` cells. Where reading means counting, `work` adds up its cost
    in the same unit, and the text takes up `held` bytes of the device until the last reader calls `release`.
    """

    cells: np.ndarray
    read: Callable[[int, int], Block]
    work: np.ndarray | None = None
    held: int = 0
    release: Callable[[], None] = lambda: None

    def ranges(self, cost: int, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, int]]:
        """Runs of rows whose cells and work come to `cost` at most, so that the commonest words spread over threads."""
        return row_ranges(self.cells if self.work is None else self.cells + self.work, cost, start, stop)

    def block_cost(self, memory: int, threads: int, on_gpu: bool) -> int:
        """For `ranges`, when these threads share this memory.

        Each block holds the GIL for a while, so many threads need larger ones. Counting allows that, since it gives
        far fewer cells than it might.
        """
        most = _CACHED_CELLS
        if self.work is not None:
            even_share = int(self.cells[-1] + self.work[-1]) // (_BLOCKS_PER_THREAD * threads)
            most = max(most, min(even_share, _COST_PER_THREAD * threads))
        return block_cells(memory // threads, on_gpu, most)


def block_cells(memory: int, on_gpu: bool = False, most: int = _CACHED_CELLS) -> int:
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
