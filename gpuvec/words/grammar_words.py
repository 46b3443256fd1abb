"""Finding the function words of a language that has no list: they are common, short and spread evenly."""

import numpy as np

from gpuvec.tokens.layout import FORM_MASK
from gpuvec.words.usage import Sample
from gpuvec.words.word_table import PUNCTUATION, WordTable

_CANDIDATES, _LEAST_USES = 250, 20
# The evidence is this many tokens from each of this many places. With under the least words there is none.
_STRETCH, _STRETCHES, _LEAST_WORDS = 1 << 16, 16, 5000
# A topic's word comes in bursts, within passages of about this many words.
_PASSAGE = 200
# A word of the usual length and spread, between usual neighbours, is a function word from this share of the text.
_USUAL_SHARE = 0.001
# As a neighbour, punctuation counts as a word with this share.
_PUNCTUATION_SHARE = 0.03
# If all that are found make up less of the text, its function words were taken out before.
_LEAST_TOTAL_SHARE = 0.1


def found_function_words(table: WordTable, sample: Sample) -> list[str]:
    """In order of spelling. Tried on languages that have lists, about nine in ten of these are listed."""
    starts = sample.starts[:: -(-len(sample.starts) // _STRETCHES)]
    text = table.form_words[np.concatenate([sample.read(start, start + _STRETCH) for start in starts]) & FORM_MASK]
    words = text[text != PUNCTUATION]
    if len(words) < _LEAST_WORDS:
        return []
    counts = np.bincount(words, minlength=len(table.words))
    candidates = table.most_frequent(counts, np.flatnonzero(counts >= _LEAST_USES), _CANDIDATES)
    places = np.full(len(counts) + 1, len(candidates))  # Any other word, and punctuation, has the last place.
    places[candidates] = np.arange(len(candidates))
    shares, spellings = counts[candidates] / len(words), table.words.take(candidates).tolist()

    # Burstiness is the pairs of a word's uses that share a passage, over the pairs that chance would give.
    passages = places[words[: len(words) // _PASSAGE * _PASSAGE]].reshape(-1, _PASSAGE)
    uses = np.array([np.bincount(passage, minlength=len(candidates) + 1)[:-1] for passage in passages], float)
    burstiness = np.maximum((uses * (uses - 1)).mean(axis=0) / np.maximum(uses.mean(axis=0), 1e-9) ** 2, 1)

    # A content word stands between function words, so its neighbours are commoner than a function word's.
    log_shares = np.log(np.append(np.maximum(counts, 1) / len(words), _PUNCTUATION_SHARE))
    beside, centres = (log_shares[text[:-2]] + log_shares[text[2:]]) / 2, text[1:-1]
    beside -= beside[centres != PUNCTUATION].mean()
    neighbours = np.bincount(places[centres], beside, len(candidates) + 1)[:-1] / counts[candidates]

    used = np.flatnonzero(counts)
    usual_length = np.average(list(map(len, table.words.take(used))), weights=counts[used])
    lengths = np.array(list(map(len, spellings))) / usual_length
    found = np.log(shares / _USUAL_SHARE / (burstiness * lengths) ** 2) > 1.5 * neighbours
    return sorted(np.array(spellings)[found].tolist()) if shares[found].sum() >= _LEAST_TOTAL_SHARE else []
