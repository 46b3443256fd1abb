"""Counting each way in which a corpus spells some sequences of words."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuvec.counting.pieces import Piece
from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens.layout import FORM_MASK

NO_FORM = 0xFFFFFFFF
_MOST_PENDING = 64


class Tally(NamedTuple):
    """A row of `spellings` is a sequence's number and then its forms, in the order in which they first occur.

    `neighbours` is a 64-bit sketch for each sequence: each pair of tokens that it stands between sets one bit.
    """

    spellings: np.ndarray
    spelling_counts: np.ndarray
    neighbours: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """How often each sequence occurs."""
        return np.bincount(self.spellings[:, 0], self.spelling_counts, len(self.neighbours)).astype(np.int64)


def tally_piece(piece: Piece, lengths: np.ndarray) -> Tally:
    """`lengths` are those of all the sequences."""
    rows = np.full((len(piece.starts), lengths.max(initial=1) + 1), NO_FORM, np.uint32)
    neighbours = np.zeros(len(lengths), np.uint64)
    _spell(piece.tokens, piece.starts, piece.stops, piece.numbers, rows, neighbours)
    return Tally(*_distinct(rows, np.ones(len(rows), np.int64)), neighbours)


def merged_tallies(tallies: Iterable[Tally]) -> Tally:
    """The tally of consecutive pieces of text. Few are held at a time."""

    def merged(some: list[Tally]) -> Tally:
        rows, counts, neighbours = zip(*some, strict=True)
        return Tally(*_distinct(np.concatenate(rows), np.concatenate(counts)), np.bitwise_or.reduce(neighbours))

    pending: list[Tally] = []
    for tally in tallies:
        pending = [merged(pending), tally] if len(pending) == _MOST_PENDING else [*pending, tally]
    return merged(pending)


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
