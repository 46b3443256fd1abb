"""Summing the weights of neighbouring words, one row of the matrix at a time.

A stretch of text is reduced to entries, one for each word of the vocabulary: its column and its position. Positions
count every word, jump past the reach at each sentence start, and may wrap around, since only differences are used.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Device, to_host
from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.runtime.resources import Runtime

# In a table from forms to rows: a word outside the vocabulary still takes a position, and punctuation does not.
OTHER_WORD, NOT_A_WORD = -1, -2
# Entries, their rows and the index, with room for a GPU's staging copies.
BYTES_PER_TOKEN = 32

_U32, _U64 = np.uint32, np.uint64
_count_pairs = Kernel(
    "count_pairs", [_U32], np.int64, np.int64, [np.int32], [_U32], np.int64, [_U64], _U32, np.int32, _U32, [_U64]
)


class Run(NamedTuple):
    """The vocabulary words of consecutive tokens. Positions count from the run's start, and it is `length` long."""

    rows: np.ndarray
    positions: np.ndarray
    length: int


def reduce_tokens(tokens: np.ndarray, form_rows: np.ndarray, reach: int) -> Run:
    return Run(*_reduce_tokens(tokens, form_rows, reach))


class Stretch:
    """Runs of text, indexed by word. The first run is context only: its pairs belong to the stretch before."""

    def __init__(
        self,
        runs: Iterable[Run],
        tokens: int,
        row_columns: np.ndarray,
        weights: np.ndarray,
        width: int,
        device: Device,
        runtime: Runtime,
    ) -> None:
        entries, rows = np.empty((tokens, 2), np.uint32), np.empty(tokens, np.int32)
        size, position, first = 0, 0, None
        for run in runs:
            _append(run.rows, run.positions, position % 2**32, row_columns, entries[size:], rows[size:])
            size, position = size + len(run.rows), position + run.length
            first = size if first is None else first
        self._first, self._width, self._device = first or 0, width, device
        self._bounds, index = _by_row(rows[:size], len(row_columns), runtime)
        arrays = entries[:size], index, weights, rows[: size if device.is_gpu else 0].copy()
        with device.current():
            ((self._entries, self._index, self._weights, self._rows),) = device.stream([arrays])

    def count(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows `start` to `stop` as CSR offsets, columns and uint64 counts, on the host."""
        if not self._device.is_gpu:
            bounds = self._bounds[start : stop + 1]
            return _count_rows(self._entries, self._first, self._index, bounds, self._weights, self._width)
        with self._device.current():
            xp, width = self._device.xp, self._width
            occurrences = self._index[int(self._bounds[start]) : int(self._bounds[stop])]
            block = xp.zeros((stop - start) * width, np.uint64)
            text = self._entries, len(self._entries), self._first, self._rows, occurrences, len(occurrences)
            grid = (-(-len(occurrences) // 256),)
            _count_pairs(grid, (256,), *text, self._weights, len(self._weights) - 1, start, width, block)
            cells = xp.flatnonzero(block)
            offsets = xp.searchsorted(cells, xp.arange(stop - start + 1) * width)
            return to_host(offsets), to_host((cells % width).astype(np.int32)), to_host(block[cells])


@kernel
def _reduce_tokens(tokens: np.ndarray, form_rows: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray, int]:
    rows, positions = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.uint32)
    size = position = 0
    for token in tokens:
        row = form_rows[np.uint64(token & 0x7FFFFFFF)]
        position += (token >> 31) * (reach + 1) + (row != NOT_A_WORD)
        rows[np.uint64(size)], positions[np.uint64(size)] = row, position
        size += row >= 0
    return rows[:size], positions[:size], position


@kernel
def _append(
    rows: np.ndarray,
    positions: np.ndarray,
    offset: int,
    row_columns: np.ndarray,
    entries: np.ndarray,
    entry_rows: np.ndarray,
) -> None:
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        entries[index, 0], entries[index, 1], entry_rows[index] = row_columns[row], positions[index] + offset, row


def _by_row(rows: np.ndarray, height: int, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort of the entry numbers, a part of the text for each thread, and where each row's numbers start."""
    parts = list(itertools.pairwise(len(rows) * part // runtime.threads for part in range(runtime.threads + 1)))
    counts = np.stack(list(runtime.map(lambda part: _tally(rows, *part, height), parts)))
    bounds, index = np.append(0, np.cumsum(counts.sum(axis=0))), np.empty(len(rows), np.uint32)
    firsts = bounds[:-1] + np.cumsum(counts, axis=0) - counts
    list(runtime.map(lambda part: _place(rows, *parts[part], firsts[part], index), range(len(parts))))
    return bounds, index


@kernel
def _tally(rows: np.ndarray, start: int, stop: int, height: int) -> np.ndarray:
    counts = np.zeros(height, np.int64)
    for row in rows[start:stop]:
        counts[np.uint64(row)] += 1
    return counts


@kernel
def _place(rows: np.ndarray, start: int, stop: int, next_free: np.ndarray, index: np.ndarray) -> None:
    for entry in range(start, stop):
        row = np.uint64(rows[entry])
        index[np.uint64(next_free[row])] = entry
        next_free[row] += 1


@kernel
def _count_rows(
    entries: np.ndarray, first: int, index: np.ndarray, bounds: np.ndarray, weights: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Going word by word keeps the sums in one dense row, which fits the cache; only the text is read at random."""
    reach = np.uint32(len(weights) - 1)
    room = min((len(bounds) - 1) * width, (bounds[-1] - bounds[0]) * 2 * reach) + 1
    offsets, columns, counts = np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room, np.uint64)
    sums = np.zeros(width + 1, np.uint64)  # The last takes the words that are no context.
    size = np.uint64(0)
    for row in range(len(bounds) - 1):
        for occurrence in range(bounds[row], bounds[row + 1]):
            ahead = 2 * np.int64(index[min(occurrence + 6, len(index) - 1)])
            for line in (-16, 0, 16):
                prefetch(entries, ahead + line)
            centre = np.int64(index[occurrence])
            position = entries[centre, 1]
            for other in range(centre - 1 if centre >= first else -1, -1, -1):
                distance = np.uint32(position - entries[np.uint64(other), 1])
                if distance > reach:
                    break
                sums[entries[np.uint64(other), 0]] += weights[distance]
            for other in range(centre + 1 if centre >= first else first, len(entries)):
                distance = np.uint32(entries[np.uint64(other), 1] - position)
                if distance > reach:
                    break
                sums[entries[np.uint64(other), 0]] += weights[distance]
        if bounds[row + 1] > bounds[row]:
            for column in range(width):
                columns[size], counts[size] = column, sums[column]
                size += np.uint64(sums[column] != 0)
            sums[:] = 0
        offsets[row + 1] = size
    return offsets, columns[:size], counts[:size]
