"""From a vocabulary and the settings to what the counting kernels read: a code for each form, and the scans."""

import itertools
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.matrix import COUNT_UNIT, Columns
from gpuvec.counting.scans import DOCUMENT_FLAG, SENTENCE_FLAG, Plan
from gpuvec.counting.vocabulary import Vocabulary
from gpuvec.settings.count import FLAT_WINDOW, LONGEST_WINDOW, CountSettings
from gpuvec.settings.families import FAMILIES, NEAR, Family
from gpuvec.words.conjunctions import joiners
from gpuvec.words.word_table import WordTable, written

# A function word or a phrase looks this many tokens away at most, or as far as the window if that is more.
LEAST_SPAN = 64
_MOST_TOKENS = max(family.columns or 0 for family in FAMILIES.values() if family.contexts == "tokens")


class Coding(NamedTuple):
    """`form_codes` (uint32) are the corpus's forms as tokens of `plan`, without flags."""

    plan: Plan
    form_codes: np.ndarray
    columns: Columns


def distance_weights(decay: float, reach: int, nearest: int = 1) -> list[int]:
    """The weight at each distance in COUNT_UNITs, from 0 to the last that does not round to zero."""
    # math.exp, because NumPy's vector code may differ in the last bit from one processor to another.
    weights = (round(math.exp(-decay * distance) / COUNT_UNIT) for distance in range(nearest, reach + 1))
    return [*[0] * nearest, *itertools.takewhile(bool, weights)]


def near_weights(settings: CountSettings) -> list[int]:
    if settings.weighting == "flat":
        return distance_weights(0, settings.window or FLAT_WINDOW)
    return distance_weights(settings.decay, settings.window or LONGEST_WINDOW)


def make_coding(table: WordTable, form_counts: np.ndarray, vocabulary: Vocabulary, settings: CountSettings) -> Coding:
    """Symbols are the contexts, the other words of the vocabulary, function words, any other word, and punctuation."""
    rows, contexts = len(vocabulary.numbers), len(vocabulary.context_rows)
    is_context = np.zeros(rows, bool)
    is_context[vocabulary.context_rows] = True
    symbol_rows = np.argsort(~is_context, kind="stable")
    other_word, punctuation = rows, rows + 1
    word_symbols = np.append(np.full(len(table.words), other_word, np.uint32), np.uint32(punctuation))
    word_symbols[vocabulary.numbers[symbol_rows]] = np.arange(rows)

    families = list(FAMILIES.values()) if settings.families == "all" else [NEAR]
    symbol_bits = punctuation.bit_length()
    no_mark = (DOCUMENT_FLAG >> symbol_bits) - 1
    room = min(_MOST_TOKENS, no_mark) if len(families) > 1 else 0
    tokens, token_counts, form_marks = _marks(table, form_counts, room, settings.min_count, no_mark)
    joiner_count = len(set(tokens) & set(joiners(table.normalizer.language)))

    def width_of(family: Family) -> int:
        if family.contexts == "tokens":
            return len(tokens)
        return 0 if family.joined and not joiner_count else min(contexts, family.columns or contexts)

    widths = {family.name: width_of(family) for family in families if width_of(family)}
    scans, weights = [], list[int]()
    for name, first in zip(widths, itertools.accumulate(widths.values(), initial=0), strict=False):
        family = FAMILIES[name]
        own, steppers = distance_weights(family.decay, family.reach, family.nearest), punctuation + 1
        if family is NEAR:
            own, steppers = near_weights(settings), punctuation if settings.distance == "words" else vocabulary.content
        column = (symbol_bits, no_mark) if family.contexts == "tokens" else (0, (1 << symbol_bits) - 1)
        is_wide, reach = family.within == "document", len(own) - 1
        # A function word is nearly half of the text, and what stands far from it says nothing.
        barrier, centres = (DOCUMENT_FLAG, vocabulary.content) if is_wide else (SENTENCE_FLAG, rows)
        limits = joiner_count if family.joined else 0, centres, max(LEAST_SPAN, reach)
        scans += [
            (first, widths[name], *column, steppers, reach, len(weights), barrier, side, *limits)
            for side in family.sides
        ]
        weights += own
    plan = Plan(
        np.array(scans, np.int64),
        np.array(weights, np.uint32),
        np.append(symbol_rows, [-1, -1]).astype(np.int32),
        np.ones(rows, np.int32),
        table.word_counts(form_counts)[vocabulary.numbers],
        symbol_bits,
        sum(widths.values()),
    )
    codes = word_symbols[table.form_words] | form_marks << np.uint32(symbol_bits)
    return Coding(plan, codes, Columns(vocabulary.context_rows, widths, tokens, token_counts))


def _marks(
    table: WordTable, form_counts: np.ndarray, room: int, least: int, no_mark: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The commonest tokens in lower case, with the joiners first; their counts; and each form's place among them."""
    marks, common = np.full(len(form_counts), no_mark, np.uint32), min(4 * room, len(form_counts))
    if not common:
        return [], np.zeros(0, np.int64), marks
    cut = np.partition(form_counts, -common)[-common]
    forms = np.flatnonzero(form_counts >= max(cut, least))
    forms = forms[np.argsort(-form_counts[forms], kind="stable")[:common]]
    lowered = [table.normalizer.lower(written(form)) for form in table.forms.take(forms)]
    counts = Counter[str]()
    for token, count in zip(lowered, form_counts[forms].tolist(), strict=True):
        counts[token] += count
    first = set(joiners(table.normalizer.language))
    tokens = sorted(counts, key=lambda token: (token not in first, -counts[token], token))[:room]
    places = {token: place for place, token in enumerate(tokens)}
    marks[forms] = [places.get(token, no_mark) for token in lowered]
    return tokens, np.array([counts[token] for token in tokens], np.int64), marks
