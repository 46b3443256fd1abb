"""Counting pairs over a corpus of any size, on any number of ranks."""

import functools
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.rows import Rows, block_cells, shelved_rows
from gpuvec.artifacts.workspace import Workspace
from gpuvec.counting.cooccurrence import Stretch
from gpuvec.counting.encoding import PhraseFinder, load_stretch
from gpuvec.counting.plan import Coding
from gpuvec.linalg.blocks import Block, row_ranges
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf

# The text may take this share of the budget: 4 bytes a token, and on the CPU up to 4 more for the index.
_TEXT_SHARE, _GPU_TOKEN_BYTES, _CPU_TOKEN_BYTES = 0.62, 4, 8
# Positions are 32-bit.
_LONGEST_STRETCH = 1 << 31
# On the CPU, this many tokens scanned cost about what a cell does. On a GPU, the marks of this many columns take up
# what a cell does.
_SCANS_PER_CELL, _COLUMNS_PER_CELL = 8, 128


def count_rows(
    corpus: Corpus,
    coding: Coding,
    find_phrases: PhraseFinder,
    occurrences: np.ndarray,
    device: Device,
    runtime: Runtime,
    scratch: Path | None,
    checkpoints: Workspace,
) -> Rows | None:
    """The counts, on rank 0. `occurrences` are those of each row's word or phrase. Every rank calls this.

    Where one process holds the whole text, a row is counted only when it is read. Otherwise each rank takes its part
    in stretches that fit its memory, and the sums wait on a shelf. `checkpoints` keeps each block that is counted.
    """
    ranks, width, threads = runtime.ranks, coding.plan.width, 1 if device.is_gpu else runtime.threads
    pairs = occurrences * coding.plan.pairs
    work = np.full(len(pairs), width // _COLUMNS_PER_CELL) if device.is_gpu else pairs // _SCANS_PER_CELL
    cells, work = (np.append(0, np.cumsum(sizes)) for sizes in (np.minimum(pairs, width), work))
    load = functools.partial(
        load_stretch, corpus, coding=coding, find_phrases=find_phrases, device=device, runtime=runtime
    )

    memory = min(ranks.all_gather(device.memory))
    room = _TEXT_SHARE * memory
    if corpus.path is None and not device.is_gpu:  # Such a corpus takes up to a quarter of the budget itself.
        room -= min(4 * corpus.token_count, memory / 4)
    longest = int(min(room / (_GPU_TOKEN_BYTES if device.is_gpu else _CPU_TOKEN_BYTES), _LONGEST_STRETCH))
    if ranks.size == 1 and corpus.token_count <= longest and not checkpoints.folder:
        stretch = load(range(corpus.token_count))
        return Rows(cells, stretch.block, work, stretch.nbytes, stretch.release)

    def partition() -> list[np.ndarray]:
        parts = ranks.size * -(-corpus.token_count // (ranks.size * max(longest, 1)))
        ranges = row_ranges(cells + work, block_cells(min(memory, runtime.memory) // threads, device.is_gpu))
        return [np.arange(parts + 1) * corpus.token_count // parts, np.array(list(ranges))]

    # The free memory differs from run to run, and a resumed run must cut the work as the first did.
    resources = [ranks.size, runtime.settings.memory, device.is_gpu]
    cuts, ranges = ranks.on_root(
        lambda: [a.tolist() for a in checkpoints.arrays("cuts.npz", resources.copy, partition)]
    )
    parts = [range(*cuts[part : part + 2]) for part in ranks.share(len(cuts) - 1) if cuts[part] < cuts[part + 1]]
    advance, add = runtime.track("Counting", len(parts) * len(ranges)), functools.partial(_add, width=width)

    def counted(part: range, before: Rows | None) -> Iterator[Block]:
        stretch = _once(lambda: load(part))

        def count(rows: list[int]) -> Block:
            key = [part.start, part.stop, *rows]
            block = Block(*checkpoints.arrays("counts.npz", key.copy, lambda: stretch().block(*rows).on_host()))
            advance(1)
            return block if before is None else add(before.read(*rows), block)

        return runtime.map(count, ranges, threads)

    # A rank with no text still takes part in the sums.
    *earlier, last = parts or [range(0)]
    sums = None
    for part in earlier:
        sums = shelved_rows(counted(part, sums), Shelf(runtime.memory // 32, scratch))
    totals = filter(None, (ranks.reduce(block, add) for block in counted(last, sums)))
    sums = shelved_rows(totals, Shelf(runtime.memory // 16, scratch))
    return sums if ranks.is_root else None


def _once(load: Callable[[], Stretch]) -> Callable[[], Stretch]:
    """A stretch is loaded when a thread first needs it, which a resumed run may never do."""
    lock, cached = threading.Lock(), functools.cache(load)

    def loaded() -> Stretch:
        with lock:
            return cached()

    return loaded


def _add(first: Block, second: Block, width: int) -> Block:
    return Block.of_scipy(first.to_scipy(width) + second.to_scipy(width))
