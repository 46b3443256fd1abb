"""Which words follow each other far more often than chance would have it, in a sample of a corpus.

A link is two content words in one sentence with at most two function words between them. It is scored by normalised
PMI (Bouma 2009), which is 0 by chance and 1 for words that never part. A strong link may then take a third word.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK, FORM_MASK, SENTENCE_START
from gpuvec.words.sequences import hash_table, value_of
from gpuvec.words.usage import Sample

# The least score of two adjacent words, of capitalised ones apart (Bank of England), and of any others (rock and roll).
LEAST_SCORE, LEAST_NAME_SCORE, LEAST_SCORE_APART = 0.35, 0.3, 0.55
_LEAST_SAMPLED = 5
_LONGEST = 5
_SHARE_BITS, _MIXER = 16, 0x2545F4914F6CDD1D

# From the top, a link holds its first word (20 bits), whether it is a name (1), its function words (2 x 10) and its
# second word (20). Bit 62 is set while it is known to start where the link before it ends.
_WORD_BITS, _FUNCTION_BITS = 20, 10
_WORD, _FUNCTION = (1 << _WORD_BITS) - 1, (1 << _FUNCTION_BITS) - 1
_NAME, _FIRST_SHIFT, _CHAINED = 1 << 40, 41, 1 << 62
_MIDDLE = (1 << _FIRST_SHIFT) - 1 - _WORD
# A form's role is 0, or its word's number shifted past these flags.
_IS_CONTENT, _IS_CAPITALISED = 1, 2


class Words(NamedTuple):
    """Over forms: each one's word, and if it has a capital. Over words: counts, and masks of the two kinds."""

    of_forms: np.ndarray
    capitalised: np.ndarray
    counts: np.ndarray
    is_content: np.ndarray
    is_function: np.ndarray


def collocations(words: Words, sample: Sample, least: int, limit: int, runtime: Runtime) -> list[tuple[int, ...]]:
    """Up to `limit` sequences of word numbers that seem to occur `least` times, the commonest first.

    Every rank calls this, reads some of the sample, and gets the same result.
    """
    content = _commonest(words.counts, words.is_content & (words.counts >= least), _WORD)
    function = _commonest(words.counts, words.is_function, _FUNCTION)
    roles = np.zeros(len(words.counts) + 1, np.uint32)  # The extra place is punctuation's.
    roles[content[1:]] = np.arange(1, len(content)) << 2 | _IS_CONTENT
    roles[function[1:]] = np.arange(1, len(function)) << 2
    roles = roles[words.of_forms]
    roles[words.capitalised & (roles > 0)] |= _IS_CAPITALISED
    starts = sample.starts[runtime.ranks.rank :: runtime.ranks.size]
    parts = list(runtime.map(lambda start: _links(sample.read(start, start + CHUNK), roles), starts))
    sampled, total = words.counts[content] * sample.share, words.counts.sum() * sample.share
    fewest = max(_LEAST_SAMPLED, int(least * sample.share))

    def are_strong(links: np.ndarray, counts: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        scores = np.log(counts * total / (first * second)) / np.log(np.maximum(total / counts, 2))
        kinds = [links & _MIDDLE == 0, links & _NAME > 0]
        return scores >= np.select(kinds, [LEAST_SCORE, LEAST_NAME_SCORE], LEAST_SCORE_APART)

    def between(link: int) -> list[int]:
        numbers = link >> _WORD_BITS + _FUNCTION_BITS & _FUNCTION, link >> _WORD_BITS & _FUNCTION
        return [function_words[number] for number in numbers if number]

    links, counts = _repeated(parts, fewest, runtime)
    strong = np.flatnonzero(are_strong(links, counts, sampled[links >> _FIRST_SHIFT], sampled[links & _WORD]))
    strong = strong[np.argsort(-counts[strong], kind="stable")[:limit]]
    links, counts = links[strong], counts[strong]
    content_words, function_words = content.tolist(), function.tolist()
    pairs = [
        (content_words[link >> _FIRST_SHIFT], *between(link), content_words[link & _WORD]) for link in links.tolist()
    ]
    found = dict(zip(pairs[::-1], counts[::-1].tolist(), strict=True))

    table = hash_table(links, np.arange(1, len(links) + 1))
    grown = list(runtime.map(lambda part: _extensions(part, table), parts))
    for is_before in (False, True):
        longer, times = _repeated([sides[is_before] for sides in grown], fewest, runtime)
        pair = (longer >> _FIRST_SHIFT) - 1
        strong = np.flatnonzero(are_strong(longer, times, counts[pair], sampled[longer & _WORD]))
        for link, count in zip(longer[strong].tolist(), times[strong].tolist(), strict=True):
            own, word = pairs[(link >> _FIRST_SHIFT) - 1], content_words[link & _WORD]
            sequence = (word, *between(link), *own) if is_before else (*own, *between(link), word)
            if len(sequence) <= _LONGEST:
                found[sequence] = max(count, found.get(sequence, 0))
    return sorted(found, key=lambda sequence: -found[sequence])[:limit]


def _commonest(counts: np.ndarray, mask: np.ndarray, limit: int) -> np.ndarray:
    """A place that is never used, then the commonest in the mask."""
    numbers = np.flatnonzero(mask)
    if len(numbers) > limit:
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:limit]]
    return np.append(0, numbers)


def _repeated(parts: list[np.ndarray], fewest: int, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
    """The links that occur `fewest` times in all ranks' parts, in order, and their counts.

    They are divided among ranks, and then among threads, by some bits of their hash.
    """
    ranks = runtime.ranks

    def share_of(arrays: list[np.ndarray], share: int, shares: int, shift: int) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.int64), *(_share_of(links, share, shares, shift) for links in arrays)])

    def count(share: int) -> tuple[np.ndarray, np.ndarray]:
        links = share_of(parts, share, thread_shares, _SHARE_BITS)
        links.sort()
        return _runs(links, fewest)

    thread_shares = min(runtime.threads, 16)
    if ranks.size > 1:
        parts = ranks.all_to_all([share_of(parts, rank, ranks.size, 0) for rank in range(ranks.size)])
    counted = itertools.chain(*ranks.all_gather(list(runtime.map(count, range(thread_shares)))))
    links, counts = (np.concatenate(arrays) for arrays in zip(*counted, strict=True))
    order = np.argsort(links)
    return links[order], counts[order]


@kernel
def _share_of(links: np.ndarray, share: int, shares: int, shift: int) -> np.ndarray:
    chosen, count = np.empty(len(links) + 1, np.int64), 0
    for link in links:
        chosen[count] = link & ~_CHAINED
        count += ((link & ~_CHAINED) * _MIXER >> 32 + shift & (1 << _SHARE_BITS) - 1) * shares >> _SHARE_BITS == share
    return chosen[:count].copy()


@kernel
def _runs(ordered: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray]:
    values, counts = np.empty(len(ordered) // fewest, np.int64), np.empty(len(ordered) // fewest, np.int64)
    size = start = 0
    while start + fewest <= len(ordered):
        stop = start + 1
        if ordered[start] == ordered[start + fewest - 1]:
            while stop < len(ordered) and ordered[stop] == ordered[start]:
                stop += 1
            values[size], counts[size] = ordered[start], stop - start
            size += 1
        start = stop
    return values[:size].copy(), counts[:size].copy()


@kernel
def _links(tokens: np.ndarray, form_roles: np.ndarray) -> np.ndarray:
    """The links among these tokens, in order. Two function words are allowed only in a name."""
    roles, places, count = np.empty(len(tokens), np.int64), np.empty(len(tokens) + 1, np.int32), 0
    for at in range(len(tokens)):
        roles[at] = form_roles[tokens[at] & FORM_MASK]
        places[count] = at
        count += roles[at] & _IS_CONTENT
    links, size, chained = np.empty(count, np.int64), 0, False
    # Masks stand in for branches here, as no branch on a kind of word can be predicted.
    for number in range(1, count):
        left, right = np.int64(places[number - 1]), np.int64(places[number])
        gap = right - left - 1
        first, second = (roles[left + 1] >> 2) & -np.int64(gap > 1), (roles[right - 1] >> 2) & -np.int64(gap > 0)
        is_name = (gap > 0) & (roles[left] & roles[right] & _IS_CAPITALISED > 0) & (tokens[left] < SENTENCE_START)
        unbroken = (tokens[left + 1] | tokens[max(right - 1, left + 1)] | tokens[right]) < SENTENCE_START
        is_link = unbroken & (
            (gap == 0) | ((gap == 1) & (second > 0)) | ((gap == 2) & is_name & (first > 0) & (second > 0))
        )
        middle = (_NAME & -np.int64(is_name)) | (first << _FUNCTION_BITS | second) << _WORD_BITS
        links[size] = (_CHAINED & -np.int64(chained)) | (roles[left] >> 2) << _FIRST_SHIFT | middle | roles[right] >> 2
        size += is_link
        chained = is_link
    return links[:size].copy()


@kernel
def _extensions(links: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The links that come straight after one in `table`, and before one, with that one's number as their first word."""
    after, before = np.empty(len(links), np.int64), np.empty(len(links), np.int64)
    after_size = before_size = earlier = earlier_known = 0
    for marked in links:
        link, is_chained = marked & ~_CHAINED, marked >= _CHAINED
        known = value_of(table, link)
        after[after_size] = earlier_known << _FIRST_SHIFT | link & (_MIDDLE | _WORD)
        before[before_size] = known << _FIRST_SHIFT | earlier & _MIDDLE | earlier >> _FIRST_SHIFT
        after_size += is_chained & (earlier_known > 0)
        before_size += is_chained & (known > 0)
        earlier, earlier_known = link, known
    return after[:after_size].copy(), before[:before_size].copy()
