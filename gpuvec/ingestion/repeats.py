"""Finding the sentences that occurred before, by a hash of their text, which every thread and rank agrees on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import format_size
from gpuvec.tokens.layout import SENTENCE_START

# Without --dedupe, repeats are counted for the notes alone, and only those of this many first sentences.
REPORTED_SENTENCES = 2_500_000
# A longer sentence is never taken for a repeat.
LONGEST_REPEAT = 10_000
_CANNOT_REPEAT = 0
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SMALL_SET = 1 << 15


class Sentences(NamedTuple):
    """Those that start in a batch: their first tokens and then the batch's length, and their hashes."""

    bounds: np.ndarray
    hashes: np.ndarray


def mark_sentences(tokens: np.ndarray, opens: np.ndarray, hashes: np.ndarray, ends_inside: bool) -> Sentences:
    """Set SENTENCE_START on each token that `opens` one. `hashes` are those of the tokens' forms."""
    sentences = Sentences(*_mark(tokens, opens, hashes, int(np.count_nonzero(opens)) + 1))
    if ends_inside:
        sentences.hashes[-1:] = _CANNOT_REPEAT
    return sentences


@kernel
def _mark(tokens: np.ndarray, opens: np.ndarray, hashes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    starts, mixes = np.empty(most, np.int64), np.empty(most, np.uint64)
    count, mixed = 0, np.uint64(0)
    # Both arrays are written at every token: a branch would be mispredicted at every sentence.
    for at in range(len(tokens)):
        starts[np.uint64(count)] = at
        count += opens[at]
        mixed = ((np.uint64(0) if opens[at] else mixed) ^ hashes[at]) * _MIX
        mixed = mixes[np.uint64(count)] = mixed ^ mixed >> np.uint64(32)
    starts[count] = len(tokens)
    for sentence in range(count):
        tokens[starts[sentence]] |= SENTENCE_START
        if starts[sentence + 1] - starts[sentence] > LONGEST_REPEAT:
            mixes[sentence + 1] = _CANNOT_REPEAT
    return starts, mixes[1:]


class Repeats:
    """The sentences so far: all of them with `dedupe`, and otherwise the first REPORTED_SENTENCES."""

    def __init__(self, dedupe: bool, runtime: Runtime) -> None:
        self._dedupe, self._runtime, self._seen = dedupe, runtime, _HashSet(REPORTED_SENTENCES)
        self._room = np.iinfo(np.int64).max if dedupe else REPORTED_SENTENCES

    def add(self, hashes: np.ndarray) -> np.ndarray | None:
        """Which of the next sentences are repeats. None says that no more is remembered: any thread may ask `has`."""
        if not self._room:
            return None
        self._check_memory(self._seen)
        remembered, rest = hashes[: self._room], hashes[self._room :]
        self._room -= len(remembered)
        repeated = self._seen.add(remembered)
        return np.concatenate([repeated, self.has(rest)]) if len(rest) else repeated

    def has(self, hashes: np.ndarray) -> np.ndarray:
        return self._seen.has(hashes)

    def learn_from_earlier_ranks(self, count: int, hashes: Iterable[np.ndarray]) -> None:
        """Every rank calls this first, with the number of its sentences and their hashes."""
        ranks = self._runtime.ranks
        self._room = max(0, self._room - sum(ranks.all_gather(count)[: ranks.rank]))
        own, at = np.empty(min(count, self._room), np.uint64), 0
        for part in hashes if len(own) else ():
            own[at : at + len(part)], at = part[: len(own) - at], at + len(part)
            if at >= len(own):
                break
        if not self._dedupe:
            for earlier in ranks.all_gather(own if ranks.rank < ranks.size - 1 else own[:0])[: ranks.rank]:
                self._seen.add(earlier)
            return
        # Each rank judges one range of hashes, for all.
        own.sort()
        limits = np.array([(rank << 64) // ranks.size for rank in range(1, ranks.size)], np.uint64)
        judged, answers = _HashSet(), []
        for asked in ranks.all_to_all(np.split(own, np.searchsorted(own, limits))):
            self._check_memory(judged)
            answers.append(asked[judged.has(asked)])
            judged.add(asked)
        del judged
        for earlier in ranks.all_to_all(answers):
            self._seen.add(earlier)

    def _check_memory(self, seen: "_HashSet") -> None:
        if self._dedupe and seen.nbytes > max(self._runtime.memory // 2, 1 << 26):
            raise ResourceError(
                f"--dedupe has {seen.count:,} sentences to remember so far, which takes "
                f"{format_size(seen.nbytes)}. Raise --memory: it needs up to 50 bytes a sentence."
            )


class _HashSet:
    """A set of 64-bit hashes, which never holds zero. Among 10^8, the chance that any two collide is 0.03%."""

    def __init__(self, expected: int = 0) -> None:
        """Once it is not small, it grows at one step to hold the `expected` number."""
        self._slots, self._expected = np.zeros(1 << 12, np.uint64), expected
        self.count = 0

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes

    def has(self, hashes: np.ndarray) -> np.ndarray:
        return _insert(self._slots, hashes, 0)[0]

    def add(self, hashes: np.ndarray) -> np.ndarray:
        """As `has`, but each hash is then added."""
        needed = self.count + len(hashes)
        if 3 * needed > 2 * len(self._slots):
            needed = max(needed, self._expected) if needed > _SMALL_SET else needed
            old, self._slots = self._slots, np.zeros(1 << (3 * needed // 2).bit_length(), np.uint64)
            _insert(self._slots, old, len(old))
        present, added = _insert(self._slots, hashes, len(hashes))
        self.count += added
        return present


@kernel
def _insert(slots: np.ndarray, hashes: np.ndarray, room: int) -> tuple[np.ndarray, int]:
    present, added, mask = np.zeros(len(hashes), np.bool_), 0, np.uint64(len(slots) - 1)
    for index in range(len(hashes)):
        prefetch(slots, np.int64(hashes[min(index + 16, len(hashes) - 1)] & mask))
        if hashes[index] == _CANNOT_REPEAT:
            continue
        slot = hashes[index] & mask
        while slots[slot] != 0 and slots[slot] != hashes[index]:
            slot = (slot + np.uint64(1)) & mask
        present[index] = slots[slot] != 0
        if slots[slot] == 0 and added < room:
            slots[slot] = hashes[index]
            added += 1
    return present, added
