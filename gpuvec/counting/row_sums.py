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
from gpuvec.counting.token_groups import GROUP, before_flag, copy_chosen, fields_below
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.intrinsics import helper, hot_helper, kernel, prefetch
from gpuvec.tokens.bytewise import BLOCK, count_bits, equal, lowest_bit

# Each scan takes a batch of this many occurrences in turn. It fetches the text for the one that is a few places ahead.
_BATCH, _AHEAD = 64, 16
# A token that is no context adds to one of these spare sums. With one, each add would wait for the last.
_SPARE = 16
_WHOLE_GROUP = (1 << GROUP) - 1
# A scan for a single token looks this far at most.
_NEAREST = 2
# A word with this many contexts for each column reads its whole row of sums, which costs less than marking them.
_DENSE_PAIRS = 2

# Columns, and their weights.
_Queue = tuple[np.ndarray, np.ndarray]
# A scan's SHIFT, MASK, FIRST_COLUMN and WIDTH, and the first spare column.
_Columns = tuple[np.int32, ...]


class _Batch(NamedTuple):
    """The occurrences places[start:stop] of one word or phrase, which takes up `span` tokens.

    Row _NEAREST + d of `beside` has the token d places beyond each, for d up to ±_NEAREST; for 0, its first token.
    """

    text: np.ndarray
    places: np.ndarray
    start: int
    stop: int
    span: int
    symbol_bits: int
    beside: np.ndarray


def count_block(text: np.ndarray, index: np.ndarray, bounds: np.ndarray, spans: np.ndarray, plan: Plan) -> Block:
    """Row r occurs at index[bounds[r] : bounds[r + 1]], and takes up `spans[r]` tokens."""
    pairs = np.diff(bounds) * plan.pairs
    room, is_dense = np.minimum(pairs, plan.width).sum() + 1, pairs >= _DENSE_PAIRS * plan.width
    offsets, columns, counts = np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room, np.uint64)
    padded = -(-plan.width // BLOCK) * BLOCK + _SPARE
    row = np.zeros(padded, np.uint64), np.zeros(padded, np.uint8)
    beside = np.empty((2 * _NEAREST + 1, _BATCH), np.uint32)
    queued, queued_weights = np.empty((2, _BATCH * plan.pairs + GROUP), np.uint32)
    what = plan.scans, np.append(plan.weights, np.zeros(GROUP, np.uint32)), plan.symbol_bits, len(plan.symbol_rows)
    _count_rows(
        text, index, bounds, spans, is_dense, *what, *row, beside, queued, queued_weights, offsets, columns, counts
    )
    return Block(offsets, columns[: offsets[-1]], counts[: offsets[-1]])


@kernel
def _count_rows(
    text: np.ndarray,
    index: np.ndarray,
    bounds: np.ndarray,
    spans: np.ndarray,
    is_dense: np.ndarray,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_bits: int,
    symbol_count: int,
    sums: np.ndarray,
    touched: np.ndarray,
    beside: np.ndarray,
    queued: np.ndarray,
    queued_weights: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None:
    """A byte marks each sum that a rare word touches, so that its row costs what its pairs do.

    The last three arrays are filled.
    """
    size, spare = np.uint64(0), len(sums) - _SPARE
    for row in range(len(bounds) - 1):
        whole = _Batch(text, index, bounds[row], bounds[row + 1], spans[row], symbol_bits, beside)
        _add_row(whole, scans, weights, symbol_count, (queued, queued_weights), sums, touched, is_dense[row])
        if is_dense[row]:
            for place in range(spare):
                touched[place] = sums[place] != 0
        for first in range(0, spare, BLOCK):
            bits = equal(touched, first, 1)
            while bits:
                column = np.uint64(first + lowest_bit(bits))
                columns[size], counts[size] = column, sums[column]
                size += np.uint64(sums[column] != 0)
                sums[column] = touched[column] = 0
                bits &= bits - np.uint64(1)
        offsets[row + 1] = size


@helper
def _add_row(
    whole: _Batch,
    scans: np.ndarray,
    weights: np.ndarray,
    symbol_count: int,
    queue: _Queue,
    sums: np.ndarray,
    touched: np.ndarray,
    is_dense: bool,
) -> None:
    """Add up the contexts of all of a row's occurrences. Unless it `is_dense`, mark the sums that they touch."""
    text, index, first, stop, span, symbol_bits, beside = whole
    queued, queued_weights = queue
    for start in range(first, stop, _BATCH):
        # Nearly each occurrence is on a page that the processor must look up. In a row, those lookups overlap.
        end = min(start + _BATCH, stop)
        for coming in range(start + _BATCH, min(end + _BATCH, len(index))):
            prefetch(text, index[np.uint64(coming)])
        batch = _Batch(text, index, start, end, span, symbol_bits, beside)
        count = _queue_batch(batch, scans, weights, symbol_count, len(sums) - _SPARE, queue)
        if is_dense:
            for place in range(count):
                sums[queued[place]] += queued_weights[place]
        else:
            for place in range(count):
                column = queued[place]
                sums[column] += queued_weights[place]
                touched[column] = 1


@helper
def _queue_batch(
    batch: _Batch, scans: np.ndarray, weights: np.ndarray, symbol_count: int, spare: int, queue: _Queue
) -> int:
    """Queue the contexts of every scan, and return their number. The spare sums start at `spare`."""
    symbol = batch.text[batch.places[batch.start]] & (1 << batch.symbol_bits) - 1 if batch.span == 1 else -1
    size, has_neighbours = 0, False
    for number in range(len(scans)):
        scan = scans[number]
        if symbol >= scan[CENTRES]:
            continue
        reach, all_step, rest = scan[REACH], scan[STEPPERS] == symbol_count, (queue[0][size:], queue[1][size:])
        if all_step and reach <= _NEAREST and not weights[scan[WEIGHTS] + reach - 1]:
            if not has_neighbours:
                _copy_neighbours(batch)
            size, has_neighbours = size + _queue_one(batch, scan, weights, spare, rest), True
            continue
        if all_step:
            count = _queue_groups(batch, scan, weights, reach, True, rest)
        else:
            farthest = len(batch.text) if 0 <= symbol < scan[STEPPERS] else scan[SPAN]
            count = _queue_groups(batch, scan, weights, farthest, False, rest)
        tokens, columns = rest[0], _columns_of(scan, spare)
        for place in range(count):
            tokens[place] = _column(tokens[place], True, columns, place)
        size += count
    return size


@hot_helper
def _columns_of(scan: np.ndarray, spare: int) -> _Columns:
    return (
        np.int32(scan[SHIFT] & 31),
        np.int32(scan[MASK]),
        np.int32(scan[FIRST_COLUMN]),
        np.int32(scan[WIDTH]),
        np.int32(spare),
    )


@hot_helper
def _column(token: int, counts: bool, columns: _Columns, place: int) -> np.int32:
    """A token's column if it is a context and `counts`, and otherwise a spare one."""
    # Numba widens every integer result to 64 bits, which would halve the lanes of each vector instruction.
    shift, mask, first, width, spare = columns
    own = np.int32(np.uint32(np.uint32(token) >> np.uint32(shift)) & mask)
    return np.int32(first + own) if counts & (own < width) else np.int32(spare + (np.int32(place) & _SPARE - 1))


@hot_helper
def _copy_neighbours(batch: _Batch) -> None:
    """Side by side, the tokens can be tested by vector instructions."""
    text, beside, places = batch.text, batch.beside, batch.places[batch.start :]
    for occurrence in range(batch.stop - batch.start):
        first = np.int64(places[occurrence])
        for distance in range(_NEAREST + 1):
            beside[_NEAREST - distance, occurrence] = text[np.uint64(first - distance)]
        for distance in range(1, _NEAREST + 1):
            beside[_NEAREST + distance, occurrence] = text[np.uint64(first + batch.span - 1 + distance)]


@hot_helper
def _queue_one(batch: _Batch, scan: np.ndarray, weights: np.ndarray, spare: int, queue: _Queue) -> int:
    """For a scan that weighs one token alone, the next or the one beyond. Returns the size of the queue."""
    (queued, queued_weights), step, reach = queue, scan[DIRECTION], scan[REACH]
    later = _NEAREST + max(step, 0)  # A flag stands on the later of two tokens.
    flags, far_flags = batch.beside[later], batch.beside[later + step * (reach - 1)]
    joints, tokens = batch.beside[_NEAREST + step], batch.beside[_NEAREST + step * reach]
    barrier, joiners = np.uint32(scan[BARRIER]), np.int32(scan[JOINERS] << batch.symbol_bits or DOCUMENT_FLAG)
    count, weight, columns = batch.stop - batch.start, weights[scan[WEIGHTS] + reach], _columns_of(scan, spare)
    for place in range(count):
        is_open = np.uint32((flags[place] | far_flags[place]) & barrier) == 0
        is_joined = np.int32(joints[place] & DOCUMENT_FLAG - 1) < joiners
        queued[place], queued_weights[place] = _column(tokens[place], is_open & is_joined, columns, place), weight
    return count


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
        ahead = np.int64(index[np.uint64(min(occurrence + _AHEAD, len(index) - 1))]) - centre
        at, weight, left, length = centre + later * (batch.span - 1), first, farthest, GROUP
        prefetch(text, at + ahead)
        while min(last - weight, length - GROUP + 1) > 0:  # Two tests would be misjudged more often than one.
            prefetch(text, at + ahead + step * GROUP)
            length = min(before_flag(text, at + later, step, barrier), left)
            chosen = fields_below(text, at + step, step, mask, limit) & (1 << length) - 1
            copy_chosen(text, at + step, step, chosen, queued, size)
            copy_chosen(weights, weight + 1, 1, chosen if all_step else _WHOLE_GROUP, queued_weights, size)
            taken = min(count_bits(chosen), last - weight)
            weight += length if all_step else taken
            at, left, size = at + step * GROUP, left - GROUP, size + taken
    return size
