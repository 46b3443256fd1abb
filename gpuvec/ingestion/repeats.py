"""Finding the sentences that occurred before, by a hash of their text, which every thread and rank agrees on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import format_size
from gpuvec.tokens.hash_set import HashSet
from gpuvec.tokens.layout import SENTENCE_START

# Without --dedupe, repeats are counted for the notes alone, and only those of this many first sentences.
REPORTED_SENTENCES = 2_500_000
# A longer sentence is never taken for a repeat.
LONGEST_REPEAT = 10_000
# A HashSet never holds this hash.
_CANNOT_REPEAT = 0
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Sentences(NamedTuple):
    """The sentences that start in a batch. `bounds` are their first tokens, and then the batch's length."""

    bounds: np.ndarray
    hashes: np.ndarray


def mark_sentences(tokens: np.ndarray, opens: np.ndarray, hashes: np.ndarray, ends_inside: bool) -> Sentences:
    """Set SENTENCE_START on each token that `opens` one. `hashes` are those of the tokens' forms."""
    bounds = np.append(np.flatnonzero(opens), len(tokens))
    tokens[bounds[:-1]] |= SENTENCE_START
    sentences = Sentences(bounds, np.empty(len(bounds) - 1, np.uint64))
    _hash_sentences(hashes, *sentences)
    sentences.hashes[np.diff(bounds) > LONGEST_REPEAT] = _CANNOT_REPEAT
    if ends_inside:
        sentences.hashes[-1:] = _CANNOT_REPEAT
    return sentences


@kernel
def _hash_sentences(token_hashes: np.ndarray, bounds: np.ndarray, hashes: np.ndarray) -> None:
    for sentence in range(len(hashes)):
        mixed = np.uint64(0)
        for at in range(bounds[sentence], bounds[sentence + 1]):
            mixed = (mixed ^ token_hashes[np.uint64(at)]) * _MIX
            mixed ^= mixed >> np.uint64(32)
        hashes[sentence] = mixed


class Repeats:
    """The sentences so far: all of them with `dedupe`, and otherwise the first REPORTED_SENTENCES."""

    def __init__(self, dedupe: bool, runtime: Runtime) -> None:
        self._dedupe, self._runtime, self._seen = dedupe, runtime, HashSet(REPORTED_SENTENCES)
        self._room = np.iinfo(np.int64).max if dedupe else REPORTED_SENTENCES

    def add(self, hashes: np.ndarray) -> np.ndarray | None:
        """Which of the next sentences are repeats. None once no more are remembered: any thread may then ask `has`."""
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
        # Each rank takes one range of hashes, and tells every rank which of its own an earlier rank has too.
        own.sort()
        limits = np.array([(rank << 64) // ranks.size for rank in range(1, ranks.size)], np.uint64)
        judged, answers = HashSet(), []
        for asked in ranks.all_to_all(np.split(own, np.searchsorted(own, limits))):
            self._check_memory(judged)
            answers.append(asked[judged.has(asked)])
            judged.add(asked)
        del judged
        for earlier in ranks.all_to_all(answers):
            self._seen.add(earlier)

    def _check_memory(self, seen: HashSet) -> None:
        if self._dedupe and seen.nbytes > max(self._runtime.memory // 2, 1 << 26):
            raise ResourceError(
                f"--dedupe has {seen.count:,} sentences to remember so far, which takes "
                f"{format_size(seen.nbytes)}. Raise --memory: it needs up to 50 bytes a sentence."
            )
