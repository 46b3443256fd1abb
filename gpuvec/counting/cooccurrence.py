"""Summing the weights of each word's neighbours, in every family of contexts, over a stretch of encoded text."""

import numpy as np

from gpuvec.counting.row_sums import count_block
from gpuvec.counting.scans import Plan, Text
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.runtime.resources import Runtime

# A thread block of kernels/count_pairs.cu.
_BLOCK_THREADS, _BLOCK_CENTRES = 4 * 32, 4 * 4096
# A card that drives a display ends any launch after two seconds. This many centres are enough to fill a large card.
LAUNCH_CENTRES = 1 << 25
# In the sort of occurrences: the uint32 in a cache line, how many keys ahead one is fetched, and the mask of a number.
_LINE, _AHEAD, _ANY_NUMBER = 16, 32, (1 << 31) - 1

_U32, _U64, _I32, _I64 = np.uint32, np.uint64, np.int32, np.int64
_count_pairs = Kernel(
    "count_pairs", [_U32], _I64, _I64, [_U32], [_I32], np.bool_, [_I32], [_I32], [_I64], _I32, [_U32], _I32, _I32, _I32,
    _I64, [_U32], np.bool_, [_I64], [_U64],
)  # fmt: skip
_rank_cells = Kernel("rank_cells", [_U32], _I64, [_I64])
_list_cells = Kernel("list_cells", [_U32], _I64, [_I64], [_I32])


class Stretch:
    """Counts around the own tokens of a text. `phrase_rows` has the row of each phrase number, or -1."""

    def __init__(self, text: Text, phrase_rows: np.ndarray, plan: Plan, device: Device, runtime: Runtime) -> None:
        self._tokens, self._own, self._device = text.tokens, text.own, device
        if device.is_gpu:
            starts, numbers = (np.concatenate(arrays) for arrays in zip(*text.phrases, strict=True))
            tables = starts, phrase_rows[numbers], plan.symbol_rows, plan.row_spans, plan.weights
            with device.current():
                self._tables = [device.upload(array) for array in tables]
        else:
            self._bounds, self._index = _by_row(text, phrase_rows, plan, runtime)

    def block(self, rows: range, plan: Plan) -> Block:
        """These rows, on the device. `plan` may have other scans and another width than the first."""
        if self._device.is_gpu:
            with self._device.current():
                is_full = plan.occurrences[rows.start : rows.stop].min() * plan.pairs >= plan.width
                return self._dense_on_gpu(rows, plan) if is_full else self._sparse_on_gpu(rows, plan)
        bounds, spans = self._bounds[rows.start : rows.stop + 1], plan.row_spans[rows.start : rows.stop]
        return count_block(self._tokens, self._index, bounds, spans, plan)

    def _dense_on_gpu(self, rows: range, plan: Plan) -> Block:
        """For words so common that any cell may occur: one pass, into a dense array."""
        xp = self._device.xp
        counts, no_marks = xp.zeros((len(rows), plan.width), np.uint64), xp.zeros((len(rows), 0, 2), np.uint32)
        self._launch(rows, plan, no_marks, True, xp.arange(len(rows)) * plan.width, counts)
        return Block.of_dense(counts, xp)

    def _sparse_on_gpu(self, rows: range, plan: Plan) -> Block:
        """A first pass marks the cells that occur, a bit for each. The second adds straight into their CSR places."""
        xp, mark_count = self._device.xp, -(-plan.width // 32)
        marks, offsets = xp.zeros((len(rows), mark_count, 2), np.uint32), xp.zeros(len(rows) + 1, np.int64)
        self._launch(rows, plan, marks, False, offsets, xp.zeros(1, np.uint64))
        _rank_cells((len(rows),), (32,), marks, mark_count, offsets)
        offsets = xp.cumsum(offsets)
        cells = int(offsets[-1])
        block = Block(offsets, xp.empty(cells, np.int32), xp.zeros(cells, np.uint64))
        _list_cells((len(rows),), (128,), marks, mark_count, offsets, block.columns)
        self._launch(rows, plan, marks, True, offsets, block.values)
        return block

    def _launch(self, rows: range, plan: Plan, marks: Array, adding: bool, offsets: Array, counts: Array) -> None:
        """Scan from every word and phrase of these rows."""
        starts, phrase_rows, symbol_rows, row_spans, weights = self._tables
        scans = self._device.upload(plan.scans), len(plan.scans), weights, plan.symbol_bits
        cells = rows.start, rows.stop, marks.shape[1], marks, adding, offsets, counts
        for of_phrases, centres in ((False, self._own), (True, range(len(starts)))):
            for first in centres[::LAUNCH_CENTRES]:
                count = min(LAUNCH_CENTRES, centres.stop - first)
                text = self._tokens, first, count, starts, phrase_rows, of_phrases, symbol_rows, row_spans
                _count_pairs((-(-count // _BLOCK_CENTRES),), (_BLOCK_THREADS,), *text, *scans, *cells)


def _by_row(text: Text, phrase_rows: np.ndarray, plan: Plan, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort of the occurrences, a part of the text for each thread, and where each row's start.

    The keys are the symbols, and then the phrase numbers. A branch on whether one has a row would often be misjudged,
    so those without are written to a spare place of each thread, after the last row.
    """
    threads, symbols, mask = runtime.threads, len(plan.symbol_rows), (1 << plan.symbol_bits) - 1
    cuts = [text.own.start + len(text.own) * part // threads for part in range(threads + 1)]
    key_rows = np.concatenate([plan.symbol_rows, phrase_rows])
    has_row = key_rows >= 0

    def tally(part: int) -> np.ndarray:
        counts = np.zeros(len(key_rows), np.int64)
        _tally(text.tokens[cuts[part] : cuts[part + 1]], mask, counts)
        for _, numbers in text.phrases[part::threads]:
            _tally(numbers.view(np.uint32), _ANY_NUMBER, counts[symbols:])
        by_row = np.zeros(len(plan.row_spans), np.int64)
        by_row[key_rows[has_row]] = counts[has_row]
        return by_row

    def place(part: int) -> None:
        next_free = np.where(has_row, firsts[part][key_rows], bounds[-1] + part * _LINE)
        tokens, nowhere = text.tokens[cuts[part] : cuts[part + 1]], np.zeros(0, np.uint32)
        _place(tokens, mask, cuts[part], nowhere, has_row, next_free, index)
        for starts, numbers in text.phrases[part::threads]:
            _place(numbers.view(np.uint32), _ANY_NUMBER, 0, starts, has_row[symbols:], next_free[symbols:], index)

    counts = np.stack(list(runtime.map(tally, range(threads))))
    bounds = np.append(0, np.cumsum(counts.sum(axis=0)))
    firsts, index = bounds[:-1] + np.cumsum(counts, axis=0) - counts, np.empty(bounds[-1] + threads * _LINE, np.uint32)
    list(runtime.map(place, range(threads)))
    return bounds, index[: bounds[-1]]


@kernel
def _tally(keys: np.ndarray, mask: int, counts: np.ndarray) -> None:
    for at in range(len(keys)):
        counts[np.uint64(keys[at] & mask)] += 1


@kernel
def _place(
    keys: np.ndarray,
    mask: int,
    first: int,
    places: np.ndarray,
    has_row: np.ndarray,
    next_free: np.ndarray,
    index: np.ndarray,
) -> None:
    """Write where each key stands into its row's part of `index`: at `places`, or if that is empty from `first` on."""
    for at in range(len(keys)):
        prefetch(index, next_free[np.uint64(keys[np.uint64(min(at + _AHEAD, len(keys) - 1))] & mask)])
        key = np.uint64(keys[at] & mask)
        index[np.uint64(next_free[key])] = places[at] if len(places) else np.uint32(first + at)
        next_free[key] += has_row[key]
