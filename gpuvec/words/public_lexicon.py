"""Making a Lexicon that names no rare token: from a corpus's table, or from a file of version 1."""

import dataclasses
from collections.abc import Container

import numpy as np

from gpuvec.tokens.strings import Strings
from gpuvec.words.absence import Absence
from gpuvec.words.lexicon import NO_ROW, Lexicon, digests_of
from gpuvec.words.normalizer import Normalizer, clean
from gpuvec.words.word_table import WordTable, has_capital, positions, written

# Where the vocabulary's size leaves words out, spellings that occur less often than this go too, whatever --min-count.
_PRIVATE_BELOW = 5


def lexicon_of(
    table: WordTable, form_counts: np.ndarray, numbers: np.ndarray, stop: np.ndarray, min_count: int = 1
) -> Lexicon:
    """The words `numbers` of a corpus, or of the part of it that has these `form_counts`. `stop` is a mask."""
    counts = table.word_counts(form_counts)
    rows = np.full(len(counts) + 1, NO_ROW, np.int32)  # The extra place is punctuation's.
    rows[numbers] = np.arange(len(numbers))
    form_rows = rows[table.form_words]
    counted = np.flatnonzero((form_rows >= 0) & (form_counts > 0))
    capitals = np.bincount(form_rows[counted], form_counts[counted] * has_capital(table.forms, counted), len(numbers))
    left_out = np.flatnonzero(rows[:-1] < 0)
    least, least_form = _thresholds(min_count, counts[left_out[~stop[left_out]]])
    # No rule leads a rare form to its row if a verdict or a file's own lemma did. Such forms are kept as digests.
    withheld = _rare_verdicts(table, form_counts < least_form)
    is_kept = table.tagged | (form_counts >= least_form)
    is_kept[list(withheld.values())] = True
    forms = _commonest(form_counts, counted[is_kept[counted]])
    spellings = table.forms.take(forms)
    absent = _commonest(counts, left_out[counts[left_out] >= least])
    lexicon = Lexicon(
        table.words.take(numbers).tolist(),
        counts[numbers],
        stop[numbers],
        np.zeros(len(numbers), bool),
        capitals.astype(np.int64),
        _public_normalizer(table, (counts >= least_form) | (rows[:-1] >= 0), withheld),
        table.tagged,
        least,
        Strings.of(map(written, spellings)) if ord("\t") in spellings.data else spellings,
        form_rows[forms],
        form_counts[forms],
        table.words.take(absent),
        counts[absent],
        np.full(len(absent), Absence.STOP_WORD, np.uint8),
    )
    return _digested(lexicon, least_form)


def without_rare(lexicon: Lexicon, min_count: int) -> Lexicon:
    """Less the rare words and forms that a file of version 1 holds."""
    if lexicon.least or not lexicon.counts.any():
        return lexicon
    least, least_form = _thresholds(min_count, lexicon.absent_counts[lexicon.absent_reasons == Absence.RARE])
    absent = np.flatnonzero((lexicon.absent_counts >= least) | (lexicon.absent_reasons == Absence.NO_VECTOR))
    return dataclasses.replace(
        _digested(lexicon, least_form),
        least=least,
        absent=lexicon.absent.take(absent),
        absent_counts=lexicon.absent_counts[absent],
        absent_reasons=lexicon.absent_reasons[absent],
    )


def _digested(lexicon: Lexicon, least: int) -> Lexicon:
    """With digests in place of the forms that occur under `least` times."""
    is_rare = (lexicon.form_counts > 0) & (lexicon.form_counts < least)
    if not is_rare.any():
        return lexicon
    rare, forms = np.flatnonzero(is_rare), np.flatnonzero(~is_rare)
    digests, firsts = np.unique(digests_of(map(clean, lexicon.forms.take(rare))), return_index=True)
    return dataclasses.replace(
        lexicon,
        forms=lexicon.forms.take(forms),
        form_rows=lexicon.form_rows[forms],
        form_counts=lexicon.form_counts[forms],
        digests=digests,
        digest_rows=lexicon.form_rows[rare[firsts]],
    )


def _thresholds(min_count: int, rare_counts: np.ndarray) -> tuple[int, int]:
    """The fewest occurrences of a word that may be named, and of a form, when words with these counts have no row."""
    cut = int(rare_counts.max(initial=0)) + 1
    return max(min_count, cut), max(min_count, min(cut, _PRIVATE_BELOW))


def _rare_verdicts(table: WordTable, is_rare: np.ndarray) -> dict[str, int]:
    """The rare forms that have a verdict, and their numbers. One that only changes the case reveals nothing."""
    lower, listed = table.normalizer.lower, table.normalizer.function_words()
    verdicts = table.normalizer.verdicts.items()
    revealing = [form for form, word in verdicts if lower(form) != lower(word) and lower(form) not in listed]
    return {form: number for form, number in positions(table.forms, revealing).items() if is_rare[number]}


def _public_normalizer(table: WordTable, is_public: np.ndarray, withheld: Container[str]) -> Normalizer:
    """With only those of the corpus's decisions that lead to a word in the mask `is_public`, less the `withheld`."""
    if table.tagged:  # Its only verdicts are the words that the user keeps.
        return table.normalizer
    names = table.normalizer.names
    verdicts = {form: word for form, word in table.normalizer.verdicts.items() if form not in withheld}
    decided = positions(table.words, [*verdicts.values(), *names.values()])
    public = {word for word, number in decided.items() if is_public[number]}
    return dataclasses.replace(
        table.normalizer,
        verdicts={form: word for form, word in verdicts.items() if names.get(word, word) in public},
        names={word: name for word, name in names.items() if name in public},
        origins={word: origin for word, origin in table.normalizer.origins.items() if word in public},
    )


def _commonest(counts: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`indices`, most frequent first and otherwise in order."""
    return indices[np.argsort(-counts[indices], kind="stable")]
