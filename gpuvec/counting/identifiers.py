"""Addresses and long numbers point to one person, so they are counted only if many documents have them."""

import itertools
from collections.abc import Sequence

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.privacy import is_identifier
from gpuvec.counting.listed import find_listed
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.words.word_table import WordTable

MANY_DOCUMENTS = 10

# In a larger corpus, documents are counted in an even sample of this many tokens, which can only withhold more.
_SAMPLED_TOKENS = 1 << 24
_HINTS = np.isin(np.arange(256), list(b"0123456789@./"))


def without_identifiers(
    corpus: Corpus, table: WordTable, form_counts: np.ndarray, min_count: int, keep: Sequence[str], runtime: Runtime
) -> tuple[np.ndarray, list[str]]:
    """`form_counts` with 0 for the identifiers that few documents have, unless they are in `keep`, and a note.

    A word with no count gets no row, joins no phrase, and is not listed among the words that were left out.
    """
    counts = table.word_counts(form_counts)
    words = np.flatnonzero((counts >= min_count) & ~find_listed(table, keep).mask)
    if len(words):
        spelt = table.words.take(words)
        words = words[np.logical_or.reduceat(_HINTS[spelt.data], spelt.offsets[:-1])]
        words = words[np.fromiter(map(is_identifier, table.words.take(words)), bool)]
    common = words[counts[words] >= MANY_DOCUMENTS]
    withheld = np.setdiff1d(words, common[_document_counts(corpus, table, common, runtime) >= MANY_DOCUMENTS])
    if not len(withheld):
        return form_counts, []
    note = (
        f"Addresses and long numbers that are left out, as fewer than {MANY_DOCUMENTS} documents have them: "
        f"{len(withheld):,}. A --keep file keeps one."
    )
    return np.where(np.isin(table.form_words, withheld, kind="table"), 0, form_counts), [note]


def _document_counts(corpus: Corpus, table: WordTable, words: np.ndarray, runtime: Runtime) -> np.ndarray:
    """How many documents have each of these words. Every rank calls this, and reads some of the sample."""
    if not len(words) or corpus.document_count < MANY_DOCUMENTS:
        return np.zeros(len(words), np.int64)
    places = np.full(len(table.words) + 1, -1, np.int32)  # The extra place is punctuation's.
    places[words] = np.arange(len(words))
    form_places, bounds = places[table.form_words], corpus.document_bounds

    def pairs(start: int) -> np.ndarray:
        found = form_places[corpus.tokens(start, start + CHUNK) & FORM_MASK]
        positions = np.flatnonzero(found >= 0)
        return np.unique(np.searchsorted(bounds, start + positions, "right") * len(words) + found[positions])

    starts = range(0, corpus.token_count, CHUNK * -(-corpus.token_count // _SAMPLED_TOKENS))
    found = runtime.ranks.all_gather(list(runtime.map(pairs, starts[runtime.ranks.rank :: runtime.ranks.size])))
    return np.bincount(np.unique(np.concatenate(list(itertools.chain(*found)))) % len(words), minlength=len(words))
