"""Finding given sequences of words among tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START

NO_WORD = -1
_MIX = np.uint64(0x9E3779B97F4A7C15)
# A form's code is its word's node, and then two bits: the word can begin a sequence, and can come second in one.
_FIRST, _SECOND = 1, 2


class SequenceIndex:
    """A trie, as a hash table from a node and a word to the next node. Word w's own node is w."""

    def __init__(self, sequences: Sequence[Sequence[int]], form_words: np.ndarray) -> None:
        """Each of the distinct `sequences` has two words or more. `form_words` is NO_WORD for punctuation."""
        self.lengths = np.fromiter(map(len, sequences), np.int32, len(sequences))
        used = sorted({word for sequence in sequences for word in sequence})
        numbers = {word: number for number, word in enumerate(used, 1)}
        edges: dict[int, int] = {}
        ends = {}
        for place, sequence in enumerate(sequences):
            node = numbers[sequence[0]]
            for word in sequence[1:]:
                node = edges.setdefault(node << 32 | numbers[word], len(used) + 1 + len(edges))
            ends[node] = place
        self._ends = np.full(len(used) + 1 + len(edges), -1, np.int32)
        self._ends[list(ends)] = list(ends.values())
        self._table = hash_table(np.array(list(edges), np.int64), np.array(list(edges.values()), np.int64))
        codes = np.zeros(int(form_words.max(initial=0)) + 2, np.uint32)  # The extra place is punctuation's.
        codes[used] = np.arange(1, len(used) + 1) << 2
        codes[[sequence[0] for sequence in sequences]] |= _FIRST
        codes[[sequence[1] for sequence in sequences]] |= _SECOND
        self._codes = codes[form_words]

    def occurrences(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each occurrence's start, stop and sequence (int32), in order of start. One may lie inside another."""
        starts = np.empty(len(tokens) + 1, np.int32)
        starts = starts[: _likely_starts(tokens, self._codes, starts)]
        room = len(starts) + 16
        while True:
            found = np.empty((3, room), np.int32)
            size = _follow(tokens, starts, self._codes, self._table, self._ends, found)
            if size <= room:
                return found[0, :size].copy(), found[1, :size].copy(), found[2, :size].copy()
            room = size  # So many lie inside others that there was no room.


def hash_table(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For `value_of`. Keys are distinct and positive."""
    table = np.zeros((max(16, 1 << (8 * len(keys) - 1).bit_length()), 2), np.int64)
    _fill_table(keys, values, table)
    return table


@kernel
def _fill_table(keys: np.ndarray, values: np.ndarray, table: np.ndarray) -> None:
    for number in range(len(keys)):
        slot = _slot(table, keys[number])
        table[slot, 0], table[slot, 1] = keys[number], values[number]


@helper
def _slot(table: np.ndarray, key: int) -> int:
    slot = np.int64((np.uint64(key) * _MIX) >> np.uint64(36)) & (len(table) - 1)
    while table[slot, 0] != 0 and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot  # type: ignore[return-value]


@helper
def value_of(table: np.ndarray, key: int) -> int:
    """0 for a key that is absent."""
    return table[_slot(table, key), 1]


@kernel
def _likely_starts(tokens: np.ndarray, codes: np.ndarray, starts: np.ndarray) -> int:
    """List the places where a sequence could start, without a branch, which would be mispredicted at every word."""
    count = previous = 0
    for at in range(len(tokens)):
        code = np.int64(codes[tokens[at] & FORM_MASK])
        starts[count] = at - 1
        count += previous & (code >> 1) & (tokens[at] < SENTENCE_START)
        previous = code  # type: ignore[assignment]
    return count


@kernel
def _follow(
    tokens: np.ndarray, starts: np.ndarray, codes: np.ndarray, table: np.ndarray, ends: np.ndarray, found: np.ndarray
) -> int:
    """The number of occurrences. `found` gets a column for each, if it has room for all."""
    size = 0
    for start in starts:
        node: Any = np.int64(codes[tokens[start] & FORM_MASK] >> 2)
        stop = start + 1
        while stop < len(tokens) and tokens[stop] < SENTENCE_START:
            node = value_of(table, node << 32 | np.int64(codes[tokens[stop]] >> 2))
            if node == 0:
                break
            stop += 1
            if ends[node] >= 0:
                at = min(size, found.shape[1] - 1)
                found[0, at], found[1, at], found[2, at] = start, stop, ends[node]
                size += 1
    return size
