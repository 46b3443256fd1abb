"""How well each common word would serve as a name, from its count and its spellings."""

from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.words import tags

# A word of this rank has half the squared merit, or weight, that its count could give it.
_FAMILIAR_NAME, _FAMILIAR_WORD = 1500, 3000
_CRYPTIC = 0.3


class Merits(NamedTuple):
    """From 0 to 1 for each word: its prior as a name, and its weight as a word to be explained."""

    priors: np.ndarray
    weights: np.ndarray


def merits(lexicon: Lexicon, rows: np.ndarray) -> Merits:
    """For these `rows`, most frequent first."""
    counts, capitalised = lexicon.counts[rows], lexicon.capitalised[rows]
    spellings = [tags.split(lexicon.words[row])[0] if lexicon.tagged else lexicon.words[row] for row in rows.tolist()]
    cryptic = np.array([word.isascii() and not (len(word) > 2 and word.isalpha()) for word in spellings], bool)
    priors = _saturated(counts, _FAMILIAR_NAME) * (1 - 0.5 * capitalised) * np.where(cryptic, _CRYPTIC, 1)
    weights = _saturated(counts, _FAMILIAR_WORD) * (1 - 0.7 * capitalised)
    return Merits(priors.astype(np.float32), weights.astype(np.float32))


def _saturated(counts: np.ndarray, rank: int) -> np.ndarray:
    return np.sqrt(counts / (counts + counts[min(rank, len(counts) - 1)]))
