"""Counting on the CPU. Going word by word keeps the sums in one dense row, and only the text is read at random.

Whether a token is a context is a matter of chance, so a branch on it would be misjudged half of the time. A scan
instead packs the contexts among a group of tokens into a queue, and a plain loop adds the queue up.
"""

from typing import Any, NamedTuple

import numpy as np

from gpuvec.counting.scans import (
    BARRIER,
    CENTRES,
    DIRECTION,
    DOCUMENT_FLAG,
    FIRST_COLUMN,
    JOINERS,
    MASK,
    REACH,
    SHIFT,
    SPAN,
    STEPPERS,
    WEIGHTS,
    WIDTH,
    Plan,
)
from gpuvec.counting.token_groups import GROUP, copy_chosen, fields_below
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.intrinsics import helper, hot_helper, kernel, prefetch
from gpuvec.tokens.bytewise import BLOCK, count_bits, equal, lowest_bit

# Each scan takes this many occurrences in turn, while the text around the next ones is fetched.
_BATCH = 64
# A token that is no context adds to one of these spare sums. With one, each add would wait for the last.
_SPARE = 16
_WHOLE_GROUP = (1 << GROUP) - 1

# Tokens, and their weights.
_Queue = tuple[np.ndarray, np.ndarray]


class _Batch(NamedTuple):
    """The occurrences places[start:stop] of one word or phrase, which takes up `span` tokens."""

    text: np.ndarray
    places: np.ndarray
    start: int
    stop: int
    span: int
    symbol_bits: int


def count_block(text: np.ndarray, index: np.ndarray, bounds: np.ndarray, spans: np.ndarray, plan: Plan) -> Block:
    """Row r occurs at index[bounds[r] : bounds[r + 1]], and takes up `spans[r]` tokens."""
    room = np.minimum(np.diff(bounds) * plan.pairs, plan.width).sum() + 1
    offsets, columns, counts = np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room, np.uint64)
    padded = -(-plan.width // BLOCK) * BLOCK + _SPARE
    row = np.zeros(padded, np.uint64), np.zeros(padded, np.uint8)
    queued, queued_weights = np.empty((2, _BATCH * plan.pairs + GROUP), np.uint32)
    what = plan.scans, np.append(plan.weights, np.zeros(GROUP, np.uint32)), plan.symbol_bits, len(plan.symbol_rows)
    _count_rows(text, index, bounds, spans, *what, *row, queued, queued_weights, offsets, columns, counts)
    return Block(offsets, columns[: offsets[-1]], counts[: offsets[-1]])


@kernel
def _count_rows(
    text: np.ndarray,
    index: np.ndarray,
    bounds: np.ndarray,
    spans: np.ndarray,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_bits: int,
    symbol_count: int,
    sums: np.ndarray,
    touched: np.ndarray,
    queued: np.ndarray,
    queued_weights: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None:
    """A byte marks each sum that a word touches, so that its row costs what its pairs do. The last three are filled."""
    size, queue = np.uint64(0), (queued, queued_weights)
    for row in range(len(bounds) - 1):
        for start in range(bounds[row], bounds[row + 1], _BATCH):
            batch = _Batch(text, index, start, min(start + _BATCH, bounds[row + 1]), spans[row], symbol_bits)
            _add_batch(batch, scans, weights, symbol_count, queue, sums, touched)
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
def _add_batch(
    batch: _Batch,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_count: int,
    queue: _Queue,
    sums: np.ndarray,
    touched: np.ndarray,
) -> None:
    symbol = batch.text[batch.places[batch.start]] & (1 << batch.symbol_bits) - 1 if batch.span == 1 else -1
    (queued, queued_weights), spare = queue, len(sums) - _SPARE
    for number in range(len(scans)):
        scan = scans[number]
        if symbol >= scan[CENTRES]:
            continue
        reach, all_step = scan[REACH], scan[STEPPERS] == symbol_count
        if all_step and reach <= 2 and not weights[scan[WEIGHTS] + reach - 1]:
            size = _queue_one(batch, scan, weights, queue)
        elif all_step:
            size = _queue_groups(batch, scan, weights, reach, True, queue)
        else:
            farthest = len(batch.text) if 0 <= symbol < scan[STEPPERS] else scan[SPAN]
            size = _queue_groups(batch, scan, weights, farthest, False, queue)
        first, width, shift, mask = scan[FIRST_COLUMN], scan[WIDTH], scan[SHIFT], scan[MASK]
        for place in range(size):
            own = np.int64(queued[place]) >> shift & mask
            queued[place] = first + own if own < width else spare + (place & _SPARE - 1)
        for place in range(size):
            column = queued[place]
            sums[column] += queued_weights[place]
            touched[column] = 1


@hot_helper
def _queue_one(batch: _Batch, scan: np.ndarray, weights: np.ndarray, queue: _Queue) -> int:
    """For a scan that weighs one token alone, the next or the one beyond. Returns the size of the queue."""
    text, (queued, queued_weights), size = batch.text, queue, np.uint64(0)
    step, reach, barrier = scan[DIRECTION], scan[REACH], scan[BARRIER]
    mask, limit = scan[MASK] << scan[SHIFT], scan[WIDTH] << scan[SHIFT]
    joiners = scan[JOINERS] << batch.symbol_bits or DOCUMENT_FLAG
    later, weight = max(step, 0), weights[scan[WEIGHTS] + reach]  # A flag stands on the later of two tokens.
    for occurrence in range(np.uint64(batch.start), np.uint64(batch.stop)):
        at = np.int64(batch.places[occurrence]) + later * (batch.span - 1)
        flags = text[np.uint64(at + later)] | text[np.uint64(at + later + step * (reach - 1))]
        is_joined, token = text[np.uint64(at + step)] & DOCUMENT_FLAG - 1 < joiners, text[np.uint64(at + step * reach)]
        queued[size], queued_weights[size] = token, weight
        size += np.uint64((flags & barrier == 0) & is_joined & (token & mask < limit))
    return np.int64(size)  # type: ignore[return-value]


@hot_helper
def _queue_groups(
    batch: _Batch, scan: np.ndarray, weights: np.ndarray, farthest: int, all_step: bool, queue: _Queue
) -> int:
    """For a scan that goes up to `farthest` tokens away. Each direction is compiled apart, which saves a tenth."""
    if scan[DIRECTION] > 0:
        return _queue_towards(1, batch, scan, weights, farthest, all_step, queue)
    return _queue_towards(-1, batch, scan, weights, farthest, all_step, queue)


@hot_helper
def _queue_towards(
    step: int, batch: _Batch, scan: np.ndarray, weights: np.ndarray, farthest: int, all_step: bool, queue: _Queue
) -> int:
    """Returns the size of the queue.

    Where every token takes a position, the contexts are queued with the weights of their places. Otherwise all that
    take one are queued, with the weights in a row. A context always takes one.
    """
    text, index, (queued, queued_weights), size = batch.text, batch.places, queue, 0
    barrier, first, last = scan[BARRIER], scan[WEIGHTS], scan[WEIGHTS] + scan[REACH]
    mask, limit, later = (1 << batch.symbol_bits) - 1, scan[STEPPERS], max(step, 0)
    if all_step:
        mask, limit = scan[MASK] << scan[SHIFT], scan[WIDTH] << scan[SHIFT]
    for occurrence in range(batch.start, batch.stop):
        centre: Any = np.int64(index[np.uint64(occurrence)])
        ahead = np.int64(index[np.uint64(min(occurrence + _BATCH, len(index) - 1))]) - centre
        at, weight, left, length = centre + later * (batch.span - 1), first, farthest, GROUP
        prefetch(text, at + ahead)
        while min(last - weight, length - GROUP + 1) > 0:  # Two tests would be misjudged more often than one.
            prefetch(text, at + ahead + step * GROUP)
            length = min(lowest_bit(~fields_below(text, at + later, step, barrier, 1)), left)
            chosen = fields_below(text, at + step, step, mask, limit) & (1 << length) - 1
            copy_chosen(text, at + step, step, chosen, queued, size)
            copy_chosen(weights, weight + 1, 1, chosen if all_step else _WHOLE_GROUP, queued_weights, size)
            taken = min(count_bits(chosen), last - weight)
            weight += length if all_step else taken
            at, left, size = at + step * GROUP, left - GROUP, size + taken
    return size
