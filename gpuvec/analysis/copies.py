"""Which uses of a word only repeat another, exactly or nearly: reprints, quotations, bylines and boilerplate."""

import numpy as np

from gpuvec.analysis.grouping import is_repeat
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.words.word_table import PUNCTUATION, WordTable

# Two contexts are compared if they have this many words in a row in common.
_RUN = 3
# They are copies if they share a longer run, or have the same word in this many of their ten places, or if their
# shared words weigh this much, as four or five rare ones do.
_LONG_RUN, _SAME_PLACES, _SHARED_WEIGHT = 5, 7, 3.5
# A word is part of a byline if it stands within _EDGE tokens of a document's start or end at least _BYLINES times, and
# _BYLINE_EXCESS times as often as chance would have it.
_EDGE, _BYLINES, _BYLINE_EXCESS = 15, 8, 8
_HALF = np.uint64(32)


def hashed(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each integer."""
    mixed = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> _HALF) * np.uint64(0xD6E8FEB86659FD93)


def form_hashes(table: WordTable) -> np.ndarray:
    """For each form, a hash of its word. It is 0 for punctuation and numbers, in which two copies may differ."""
    initials = table.forms.data[table.forms.offsets[:-1]]
    is_number = (initials >= ord("0")) & (initials <= ord("9"))
    return hashed(table.form_words) * ((table.form_words != PUNCTUATION) & ~is_number)


def sentence_hashes(tokens: np.ndarray, places: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """For each of the `places` in `tokens`, a hash of its sentence and of which word of it stands there."""
    bounds = np.concatenate([[0], np.flatnonzero(tokens >= SENTENCE_START), [len(tokens)]])
    needed, own = np.unique(np.searchsorted(bounds, places, "right") - 1, return_inverse=True)
    lengths = bounds[needed + 1] - bounds[needed]
    firsts = np.cumsum(lengths) - lengths
    # The needed sentences, end to end. Each word is hashed with its number in its sentence.
    words = hashes[tokens[np.arange(lengths.sum()) + np.repeat(bounds[needed] - firsts, lengths)] & FORM_MASK]
    before = np.cumsum(words != 0) - (words != 0)
    numbers = (before - np.repeat(before[firsts], lengths)).astype(np.uint64)
    sums = np.add.reduceat(hashed(words + numbers) * (words != 0), firsts)
    return sums[own] + numbers[firsts[own] + places - bounds[needed][own]]


def repeats(words: np.ndarray, sentences: np.ndarray, contexts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mask of the uses that repeat an earlier use of the same word.

    Use i is of `words[i]`, has the sentence hash `sentences[i]`, and stands amid `contexts[i]`: rows of a model, or -1.
    `weights` are by row, and are low for the common words that two contexts can share by chance.
    """
    salts, repeated = hashed(words), np.zeros(len(words), bool)
    earlier, later = _hash_matches(sentences + salts, np.arange(len(words)))
    repeated[later[(sentences[earlier] == sentences[later]) & (words[earlier] == words[later])]] = True
    for start in range(contexts.shape[1] - _RUN + 1):
        run = contexts[:, start : start + _RUN]
        whole = np.flatnonzero((run >= 0).all(axis=1))
        keys = salts[whole]
        for column in run[whole].T:
            keys = keys * np.uint64(1_000_003) + column.astype(np.uint64)
        earlier, later = _hash_matches(keys, whole)
        pending = ~repeated[later] & (words[earlier] == words[later])
        first, second = contexts[earlier[pending]], contexts[later[pending]]
        shared = (second[:, :, None] == first[:, None, :]).any(axis=2)
        same = first == second
        alike = (same.sum(axis=1) >= _SAME_PLACES) | (np.vecdot(shared, weights[second]) >= _SHARED_WEIGHT)
        alike |= (same & (first >= 0))[:, start : start + _LONG_RUN].sum(axis=1) == _LONG_RUN
        repeated[later[pending][alike]] = True
    return repeated


def bylines(words: np.ndarray, distances: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The mask of the uses that repeat a formula at one edge of documents, such as "… contributed to this report".

    Use i is of `words[i]`, and `distances[i]` tokens from that edge of a document with `lengths[i]` tokens.
    """
    at_edge = distances < _EDGE
    found, expected = np.bincount(words, at_edge), np.bincount(words, np.minimum(_EDGE / lengths, 1))
    repeated = at_edge & (found >= np.maximum(_BYLINES, _BYLINE_EXCESS * expected))[words]
    repeated[repeated] = is_repeat(words[repeated])
    return repeated


def _hash_matches(keys: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (earlier, later) of the `numbers` whose keys have one 32-bit hash. Each is paired with the next only."""
    packed = np.sort(hashed(keys) >> _HALF << _HALF | numbers.astype(np.uint64))
    pairs = np.flatnonzero(packed[1:] >> _HALF == packed[:-1] >> _HALF)
    return packed[pairs].astype(np.uint32), packed[pairs + 1].astype(np.uint32)
