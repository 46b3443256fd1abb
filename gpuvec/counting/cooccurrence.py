"""Summing the weights of each word's neighbours, in every family of contexts, over a stretch of encoded text.

A token is its symbol, its mark and two flags. Symbols number the contexts first, so that a symbol is its own column.
A mark is the token's column in the families that count tokens as written.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.linalg.blocks import Block
from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import helper, kernel, prefetch
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.bytewise import BLOCK, equal, lowest_bit

SENTENCE_FLAG, DOCUMENT_FLAG = 1 << 31, 1 << 30

# The columns of `Plan.scans`, as in kernels/count_pairs.cu.
FIRST_COLUMN, WIDTH, SHIFT, MASK, STEPPERS, REACH, WEIGHTS, BARRIER, DIRECTION, JOINERS, CENTRES, SPAN = range(12)

# On the CPU, a token that is no context adds to one of these spare sums. With one, each add would wait for the last.
_SPARE = 16
# A thread block of kernels/count_pairs.cu.
_BLOCK_THREADS, _BLOCK_CENTRES = 4 * 32, 4 * 4096

_U32, _U64, _I32, _I64 = np.uint32, np.uint64, np.int32, np.int64
_count_pairs = Kernel(
    "count_pairs", [_U32], _I64, _I64, [_U32], [_I32], np.bool_, [_I32], [_I32], [_I64], _I32, [_U32], _I32, _I32, _I32,
    _I64, [_U32], np.bool_, [_I64], [_U64],
)  # fmt: skip
_rank_cells = Kernel("rank_cells", [_U32], _I64, [_I64])
_list_cells = Kernel("list_cells", [_U32], _I64, [_I64], [_I32])


class Plan(NamedTuple):
    """What to count. A scan goes one way from a word, for one family, and is a row of `scans`.

    It ends at a token flagged BARRIER, or once REACH symbols below STEPPERS have taken a position. A token's column is
    `token >> SHIFT & MASK`, if that is below WIDTH. With JOINERS, the first token's mark must be below that number.
    Only phrases and symbols below CENTRES are scanned from. One that takes no position itself looks at most SPAN tokens
    away, which bounds the work on any text. `weights[WEIGHTS + d]` (uint32) is the weight at distance d.
    """

    scans: np.ndarray
    weights: np.ndarray
    #: The row of each symbol, or -1; and the tokens that each row's word or phrase takes up.
    symbol_rows: np.ndarray
    row_spans: np.ndarray
    symbol_bits: int
    width: int

    @property
    def pairs(self) -> int:
        """The most contexts that one occurrence has."""
        return int(self.scans[:, REACH].sum())


class Phrases(NamedTuple):
    """Where phrases start in the text (uint32), and their rows (int32)."""

    starts: np.ndarray
    rows: np.ndarray


class Stretch:
    """Counts around the tokens `own` of `text`. The tokens outside are context, and each end has both flags."""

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
        plan, bounds = self._plan, self._bounds[start : stop + 1]
        room = np.minimum(np.diff(bounds) * plan.pairs, plan.width).sum() + 1
        offsets, columns, counts = np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room, np.uint64)
        padded = -(-plan.width // BLOCK) * BLOCK + _SPARE
        rows = self._index, bounds, plan.row_spans[start:stop]
        row = np.zeros(padded, np.uint64), np.zeros(padded, np.uint8)
        _count_rows(self._text, *rows, plan.scans, plan.weights, plan.symbol_bits, *row, offsets, columns, counts)
        return Block(offsets, columns[: offsets[-1]], counts[: offsets[-1]])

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


@kernel
def _count_rows(
    text: np.ndarray,
    index: np.ndarray,
    bounds: np.ndarray,
    spans: np.ndarray,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_bits: int,
    sums: np.ndarray,
    touched: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Going word by word keeps the sums in one dense row, which fits the cache; only the text is read at random.

    A byte marks each sum that a word touches, so that its row costs what its pairs do. The last three are filled.
    """
    size = np.uint64(0)
    for row in range(len(bounds) - 1):
        for occurrence in range(bounds[row], bounds[row + 1]):
            ahead = np.int64(index[np.uint64(min(occurrence + 8, len(index) - 1))])
            for line in range(-48, 49, 16):
                prefetch(text, ahead + line)
            centre = np.int64(index[np.uint64(occurrence)])
            _add_around(text, centre, spans[row], scans, weights, symbol_bits, sums, touched)
        for first in range(0, len(sums) - _SPARE, BLOCK):
            bits = equal(touched, first, 1)
            while bits:
                column = np.uint64(first + lowest_bit(bits))
                columns[size], counts[size] = column, sums[column]
                size += np.uint64(sums[column] != 0)
                sums[column] = touched[column] = 0
                bits &= bits - np.uint64(1)
        offsets[row + 1] = size


@helper
def _add_around(
    text: np.ndarray,
    centre: np.int64,
    span: int,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_bits: int,
    sums: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Half of the tokens are no context, at random. They are added to spare sums, as a branch would be misjudged."""
    symbols, spare = (1 << symbol_bits) - 1, len(sums) - _SPARE
    symbol = text[np.uint64(centre)] & symbols if span == 1 else -1
    for scan in range(len(scans)):
        if symbol >= scans[scan, CENTRES]:
            continue
        step, steppers, barrier = scans[scan, DIRECTION], scans[scan, STEPPERS], scans[scan, BARRIER]
        later = max(step, 0)  # A flag stands on the later of two tokens.
        at = centre + later * (span - 1)
        if 0 < scans[scan, JOINERS] <= (text[np.uint64(at + step)] & (DOCUMENT_FLAG - 1)) >> symbol_bits:
            continue
        first, width = scans[scan, FIRST_COLUMN], scans[scan, WIDTH]
        shift, mask = scans[scan, SHIFT], scans[scan, MASK]
        weight, last = scans[scan, WEIGHTS], scans[scan, WEIGHTS] + scans[scan, REACH]
        end = -1 if 0 <= symbol < steppers else at + step * scans[scan, SPAN]
        while weight < last and at != end and not text[np.uint64(at + later)] & barrier:
            at += step
            token = np.int64(text[np.uint64(at)])
            weight += (token & symbols) < steppers
            own = token >> shift & mask
            column = np.uint64(first + own if own < width else spare + (at & _SPARE - 1))
            sums[column] += weights[np.uint64(weight)]
            touched[column] = 1
