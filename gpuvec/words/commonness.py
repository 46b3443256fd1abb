"""Another tool's vectors come without counts: whether their words are in order of frequency, and if not, a guess."""

import itertools
import re
from collections import Counter

import numpy as np

from gpuvec.words.function_words import function_words
from gpuvec.words.lemmas import dictionary_entries

# With fewer words there is too little to judge an order by, and every word is a candidate for a name anyway.
_LEAST_WORDS, _LEAST_FUNCTION_WORDS = 2000, 20
# In order of frequency, half of the function words come within this share of the words, or within the first thousand.
_EARLY_SHARE, _EARLY_WORDS = 0.1, 1000
_SAMPLED_WORDS = 100
_JOINER = re.compile("[-_ ]")
# Bonuses, in standard deviations: _LISTED for plain letters and again for a dictionary entry, and _LEMMA for a lemma.
_LISTED, _LEMMA = 3.0, 1.0
# Length says less than the other evidence, and nothing under this many letters.
_LENGTH_WEIGHT, _SHORT = 0.3, 4


def is_alphabetical(words: list[str]) -> bool:
    """By an even sample. Capitals, or a few special tokens, may come before the rest."""
    sample = [word.lower() for word in words[:: max(1, len(words) // _SAMPLED_WORDS)]]
    descents = sum(word > later for word, later in itertools.pairwise(sample))
    return len(sample) >= _SAMPLED_WORDS and descents <= 1


def is_by_frequency(words: list[str], language: str) -> bool:
    """Whether the commonest come first: then function words come early or, if they were left out, short words do."""
    if len(words) < _LEAST_WORDS:
        return True
    if is_alphabetical(words):
        return False
    listed = function_words(language)
    places = [place for place, word in enumerate(words) if word in listed]
    if len(places) >= _LEAST_FUNCTION_WORDS:
        return bool(np.median(places) < max(_EARLY_SHARE * len(words), _EARLY_WORDS))
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    return bool(lengths.min() == lengths.max() or lengths[: len(words) // 20].mean() < 0.97 * lengths.mean())


def likely_order(words: list[str], vectors: np.ndarray, language: str) -> np.ndarray:
    """The rows, with the likeliest to be common first.

    A common word is in the dictionary, is part of many compounds, and has a vector near those of the function words.
    """
    listed, entries = function_words(language), dictionary_entries(language)
    is_function = np.array([word in listed for word in words])
    is_plain = np.array([word.isalpha() and word[1:] == word[1:].lower() for word in words])
    is_listed = is_plain & np.array([word in entries for word in words])
    is_lemma = is_listed & np.array([entries.get(word) == word for word in words])
    usual = is_listed if is_listed.sum() > 1 else is_plain if is_plain.sum() > 1 else np.ones(len(words), bool)

    parts = Counter(part for word in words if len(split := _JOINER.split(word)) > 1 for part in split)

    def standardised(values: np.ndarray) -> np.ndarray:
        return (values - values[usual].mean()) / (values[usual].std() or 1)

    scores = _LISTED * (is_plain + is_listed.astype(float)) + _LEMMA * is_lemma
    scores += standardised(np.log1p([parts[word] for word in words]))
    scores -= _LENGTH_WEIGHT * standardised(np.log([max(len(word), _SHORT) for word in words]))
    if is_function.any():
        scores += standardised(_nearness(vectors, is_function, usual))
    return np.lexsort([-scores, ~is_function])


def _nearness(vectors: np.ndarray, is_near: np.ndarray, is_usual: np.ndarray) -> np.ndarray:
    """How far each direction lies towards that of the rows `is_near`, from that of the rows `is_usual`."""
    inverse_norms = 1 / np.sqrt(np.vecdot(vectors, vectors))
    weights = (is_near / is_near.sum() - is_usual / is_usual.sum()) * inverse_norms
    return vectors @ (weights.astype(np.float32) @ vectors) * inverse_norms
