"""Summing the weights of each word's neighbours, in every family of contexts, over a stretch of encoded text."""

import itertools
from collections.abc import Sequence

import numpy as np

from gpuvec.counting.row_sums import count_block
from gpuvec.counting.scans import Phrases, Plan
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime

# A thread block of kernels/count_pairs.cu.
_BLOCK_THREADS, _BLOCK_CENTRES = 4 * 32, 4 * 4096

_U32, _U64, _I32, _I64 = np.uint32, np.uint64, np.int32, np.int64
_count_pairs = Kernel(
    "count_pairs", [_U32], _I64, _I64, [_U32], [_I32], np.bool_, [_I32], [_I32], [_I64], _I32, [_U32], _I32, _I32, _I32,
    _I64, [_U32], np.bool_, [_I64], [_U64],
)  # fmt: skip
_rank_cells = Kernel("rank_cells", [_U32], _I64, [_I64])
_list_cells = Kernel("list_cells", [_U32], _I64, [_I64], [_I32])


class Stretch:
    """Counts around the tokens `own` of `text`. The tokens outside are context, and each end is a GUARD."""

    def __init__(
        self, text: Array, own: range, phrases: Sequence[Phrases], plan: Plan, device: Device, runtime: Runtime
    ) -> None:
        self.nbytes = text.nbytes
        self._text, self._own, self._plan, self._device = text, own, plan, device
        if device.is_gpu:
            self._tables = [device.upload(array) for array in plan[:4]]
            self._phrases = [device.upload(np.concatenate(part)) for part in zip(*phrases, strict=True)]
        else:
            self._bounds, self._index = _by_row(text, own, phrases, plan, runtime)
            self.nbytes += self._index.nbytes

    def block(self, start: int, stop: int) -> Block:
        """Rows `start` to `stop`, on the device."""
        if self._device.is_gpu:
            with self._device.current():
                return self._on_gpu(start, stop)
        bounds, spans = self._bounds[start : stop + 1], self._plan.row_spans[start:stop]
        return count_block(self._text, self._index, bounds, spans, self._plan)

    def release(self) -> None:
        """Free the text. No more can be counted."""
        vars(self).clear()

    def _on_gpu(self, start: int, stop: int) -> Block:
        """A first pass marks the cells that occur, a bit for each. The second adds straight into their CSR places."""
        xp, plan, (scans, weights, symbol_rows, row_spans) = self._device.xp, self._plan, self._tables
        height, words = stop - start, -(-plan.width // 32)
        marks, offsets = xp.zeros(2 * height * words, np.uint32), xp.zeros(height + 1, np.int64)

        def scan(adding: bool, counts: Array) -> None:
            for listed, first, count in ((False, self._own.start, len(self._own)), (True, 0, len(self._phrases[0]))):
                centres = self._text, first, count, *self._phrases, listed, symbol_rows, row_spans
                what = scans, len(scans), weights, plan.symbol_bits, start, stop
                _count_pairs(
                    (-(-count // _BLOCK_CENTRES),),
                    (_BLOCK_THREADS,),
                    *centres,
                    *what,
                    words,
                    marks,
                    adding,
                    offsets,
                    counts,
                )

        scan(False, xp.zeros(1, np.uint64))
        _rank_cells((height,), (32,), marks, words, offsets)
        offsets = xp.cumsum(offsets)
        cells = int(offsets[-1])
        block = Block(offsets, xp.empty(cells, np.int32), xp.zeros(cells, np.uint64))
        _list_cells((height,), (128,), marks, words, offsets, block.columns)
        scan(True, block.values)
        return block


def _by_row(
    text: np.ndarray, own: range, phrases: Sequence[Phrases], plan: Plan, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort of the occurrences, a part of the text for each thread, and where each row's start."""
    threads, height, mask = runtime.threads, len(plan.row_spans), (1 << plan.symbol_bits) - 1
    cuts = [own.start + len(own) * part // threads for part in range(threads + 1)]
    parts = [(*cut, phrases[part::threads]) for part, cut in enumerate(itertools.pairwise(cuts))]

    def place(part: int, next_free: np.ndarray, index: np.ndarray) -> np.ndarray:
        start, stop, listed = parts[part]
        _place_words(text, start, stop, mask, plan.symbol_rows, next_free, index)
        for found in listed:
            _place_phrases(*found, next_free, index)
        return next_free

    nowhere = np.zeros(0, np.uint32)
    counts = np.stack(list(runtime.map(lambda part: place(part, np.zeros(height, np.int64), nowhere), range(threads))))
    bounds = np.append(0, np.cumsum(counts.sum(axis=0)))
    firsts, index = bounds[:-1] + np.cumsum(counts, axis=0) - counts, np.empty(bounds[-1], np.uint32)
    list(runtime.map(lambda part: place(part, firsts[part], index), range(threads)))
    return bounds, index


@kernel
def _place_words(
    text: np.ndarray,
    start: int,
    stop: int,
    mask: int,
    symbol_rows: np.ndarray,
    next_free: np.ndarray,
    index: np.ndarray,
) -> None:
    """With an empty `index`, this only tallies the rows."""
    for position in range(np.uint64(start), np.uint64(stop)):
        row = symbol_rows[np.uint64(text[position] & mask)]
        if row >= 0:
            if len(index):
                index[np.uint64(next_free[np.uint64(row)])] = position
            next_free[np.uint64(row)] += 1


@kernel
def _place_phrases(starts: np.ndarray, rows: np.ndarray, next_free: np.ndarray, index: np.ndarray) -> None:
    for found in range(len(starts)):
        if len(index):
            index[next_free[rows[found]]] = starts[found]
        next_free[rows[found]] += 1
