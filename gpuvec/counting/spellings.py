"""Counting each way in which a corpus spells some sequences of words."""

from typing import NamedTuple

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.words.sequences import SequenceIndex
from gpuvec.words.usage import Read

NO_FORM = 0xFFFFFFFF
_BLOCK = 2 * CHUNK
_MOST_PENDING = 64


class Tally(NamedTuple):
    """Each sequence's count, and how varied its neighbours are. A row of `spellings` is a sequence, then its forms."""

    counts: np.ndarray
    variety: np.ndarray
    spellings: np.ndarray
    spelling_counts: np.ndarray


def tally_spellings(
    sequences: list[tuple[int, ...]], form_classes: np.ndarray, read: Read, token_count: int, runtime: Runtime
) -> Tally:
    index, longest = SequenceIndex(sequences, form_classes), max(map(len, sequences), default=2)
    seen, tail = np.zeros(len(sequences), np.uint64), np.zeros(0, np.uint32)
    found = [(np.zeros((0, longest + 1), np.uint32), np.zeros(0, np.int64))]

    def spell(
        tokens: np.ndarray, starts: np.ndarray, stops: np.ndarray, numbers: np.ndarray
    ) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        rows, neighbours = np.full((len(starts), longest + 1), NO_FORM, np.uint32), np.zeros_like(seen)
        _spell(tokens, starts, stops, numbers, rows, neighbours)
        return _distinct(rows, np.ones(len(rows), np.int64)), neighbours

    def scan(start: int) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
        tokens = read(start, start + _BLOCK)
        return *spell(tokens, *index.occurrences(tokens)), tokens[: longest - 1].copy(), tokens[1 - longest :].copy()

    def merged() -> tuple[np.ndarray, np.ndarray]:
        return _distinct(*(np.concatenate(arrays) for arrays in zip(*found, strict=True)))

    for spellings, neighbours, head, end in runtime.map(scan, range(0, token_count if sequences else 0, _BLOCK)):
        seam = np.concatenate([tail, head])
        starts, stops, numbers = index.occurrences(seam)
        if (across := (starts < len(tail)) & (stops > len(tail))).any():
            found.append(spell(seam, starts[across], stops[across], numbers[across])[0])
        found.append(spellings)
        tail = np.concatenate([tail, end])[1 - longest :]
        seen |= neighbours
        if len(found) > _MOST_PENDING:
            found = [merged()]
    rows, counts = merged()
    return Tally(np.bincount(rows[:, 0], counts, len(seen)).astype(np.int64), np.bitwise_count(seen), rows, counts)


def _distinct(rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row once, in the order in which they first occur, with the sum of its counts."""
    slots = np.full(2 << len(rows).bit_length(), -1, np.int32)
    firsts, sums = np.empty(len(rows), np.int64), np.zeros_like(counts)
    count = _merge_rows(rows, counts, slots, firsts, sums)
    return rows[firsts[:count]], sums[:count].copy()


@kernel
def _merge_rows(rows: np.ndarray, counts: np.ndarray, slots: np.ndarray, firsts: np.ndarray, sums: np.ndarray) -> int:
    size, count = len(slots), 0
    for row in range(len(rows)):
        mixed = 0
        for value in rows[row]:
            mixed = ((mixed ^ value) * 0x2545F491) & 0xFFFFFFFF
            mixed ^= mixed >> 15
        slot = mixed & (size - 1)
        while slots[slot] >= 0 and not _are_equal(rows[firsts[slots[slot]]], rows[row]):
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        sums[slots[slot]] += counts[row]
    return count


@helper
def _are_equal(row: np.ndarray, other: np.ndarray) -> bool:
    differences = 0
    for column in range(len(row)):
        differences |= row[column] ^ other[column]
    return differences == 0


@kernel
def _spell(
    tokens: np.ndarray, starts: np.ndarray, stops: np.ndarray, numbers: np.ndarray, rows: np.ndarray, seen: np.ndarray
) -> None:
    """Fill a row for each occurrence, and for each sequence set a bit for each pair of neighbours, by their hash."""
    for row in range(len(starts)):
        start, stop = starts[row], stops[row]
        rows[row, 0] = numbers[row]
        for at in range(start, stop):
            rows[row, 1 + at - start] = tokens[at] & FORM_MASK
        before = np.int64(tokens[start - 1]) if start > 0 and tokens[start] <= FORM_MASK else -1
        after = np.int64(tokens[stop]) if stop < len(tokens) and tokens[stop] <= FORM_MASK else -1
        seen[numbers[row]] |= np.uint64(1) << np.uint64((((before * 31 + after) & 0xFFFFFFF) * 0x9E3779B1 >> 26) & 63)
