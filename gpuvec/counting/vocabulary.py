"""Which words get a row, and which a column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.privacy import private
from gpuvec.artifacts.tables import read_words
from gpuvec.counting.listed import find_listed, number_mask, stop_mask
from gpuvec.errors import InputError
from gpuvec.settings.count import CountSettings
from gpuvec.words import tags
from gpuvec.words.function_words import function_words
from gpuvec.words.listing import first_few
from gpuvec.words.word_table import WordTable

# Pakzad and Analoui's 20,000 nouns, 10,000 verbs, 10,000 adjectives and 5,000 adverbs.
ROW_SHARES = {"n": 4, "v": 2, "j": 2, "r": 1}


class Vocabulary(NamedTuple):
    """`numbers` are the rows' words in the corpus's table: `content` words, and then any function words.

    `stop` is a mask over all of that table's words. A word that is kept is no stop word.
    """

    numbers: np.ndarray
    content: int
    context_rows: np.ndarray
    stop: np.ndarray
    notes: list[str]


def choose_vocabulary(
    table: WordTable, counts: np.ndarray, settings: CountSettings, also_keep: Sequence[str] = ()
) -> Vocabulary:
    wanted = [*(read_words(settings.keep) if settings.keep else []), *also_keep]
    kept, _, keep_notes = find_listed(table, wanted, counts)
    stop, is_common = stop_mask(table, settings.stopwords) & ~kept, counts >= settings.min_count
    chosen = _content_words(table, counts, is_common & ~stop, kept, settings.vocabulary)
    if not chosen.any():
        raise InputError(
            f"No word is left to count: each is a stop word or occurs under {settings.min_count} times. "
            "Use more text, --stopwords none, or a lower --min-count."
        )
    numbers = table.most_frequent(counts, np.flatnonzero(chosen), int(chosen.sum()))
    context_rows = np.flatnonzero((np.arange(len(numbers)) < settings.contexts) | kept[numbers])

    functional = np.zeros(0, np.int64)
    if settings.function_words and settings.stopwords == "auto":
        functional = np.flatnonzero(stop & is_common & ~number_mask(table))
        functional = table.most_frequent(counts, functional, len(functional))
        chosen[functional] = True

    total, left_out = counts.sum(), (counts > 0) & ~chosen
    notes = [
        f"{len(numbers):,} words by {len(context_rows):,} contexts; they are {counts[numbers].sum() / total:.0%} of "
        f"the text, and the rarest has a count of {counts[numbers[-1]]:,}.",
        f"Left out: {(left_out & stop).sum():,} stop words{' and numbers' if settings.stopwords == 'auto' else ''} "
        f"({counts[left_out & stop].sum() / total:.0%} of the text) and {(left_out & ~stop).sum():,} rarer words "
        f"({counts[left_out & ~stop].sum() / total:.0%}).",
    ]
    if len(functional):
        notes.append(f"{len(functional):,} function words get a vector, but are no contexts and name no dimension.")
    if settings.stopwords == "auto" and not function_words(language := table.normalizer.language):
        found = private(first_few(sorted(table.normalizer.grammar_words), 8) or "none")
        notes.append(
            f"There is no stop list for the language {language}, so function words were found in the text: {found}. "
            "--stopwords FILE gives others."
        )
    return Vocabulary(np.concatenate([numbers, functional]), len(numbers), context_rows, stop, notes + keep_notes)


def _content_words(
    table: WordTable, counts: np.ndarray, eligible: np.ndarray, kept: np.ndarray, size: int
) -> np.ndarray:
    """A mask of the `kept` words and the `size` commonest `eligible` ones."""
    chosen = kept.copy()
    if table.tagged:
        word_tags = table.word_tags()
        for tag, places in tags.quotas(size, ROW_SHARES).items():
            chosen[table.most_frequent(counts, np.flatnonzero(eligible & (word_tags == ord(tag))), places)] = True
        # The places that a part of speech cannot fill go to the others.
        size, eligible = size - int((chosen & ~kept).sum()), eligible & ~chosen
    chosen[table.most_frequent(counts, np.flatnonzero(eligible), size)] = True
    return chosen
