"""One vocabulary for a corpus and a base: which of the base's words are the corpus's, and which are added."""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuvec.tokens.strings import Strings
from gpuvec.words import tags
from gpuvec.words.absence import Absence
from gpuvec.words.lexicon import NO_ROW, Lexicon


class Union(NamedTuple):
    """`lexicon` has the corpus's words and then the base's rows `added`, which have a count of 0.

    `matches` is (the corpus's words, the base's rows): how often each was spelt in a way that the base takes for that
    row. A lemma can match several, as dog matches GloVe's dog and dogs.
    """

    lexicon: Lexicon
    added: np.ndarray
    matches: csr_array


def unite(own: Lexicon, base: Lexicon, most_words: int) -> Union:
    """The base's first words are added until there are `most_words`. A query is read by the corpus's rules."""
    matches = _matches(own, base)
    words = base.words[:most_words]
    is_new = np.ones(len(words), bool)
    if base.tagged and not own.tagged:  # Of run/v and run/n, the commoner stands for run.
        words = [tags.split(word)[0] for word in words]
        is_new = np.isin(np.arange(len(words)), np.unique(np.array(words, object), return_index=True)[1])

    left_out = set(own.absent.take(np.flatnonzero(own.absent_reasons == Absence.STOP_WORD)))
    if base.counts.any() and (base.normalizer.rules(), base.tagged) == (own.normalizer.rules(), own.tagged):
        keys, stop = words, base.stop[: len(words)]
        is_new &= [word not in own.rows and word not in left_out for word in words]
        matched = np.unique(matches.indices[matches.indices < len(words)])
        is_new[matched] &= own.find_many([words[row] for row in matched]) == NO_ROW
    else:  # These are spellings, which the corpus's rules may take for one of its own words, or for a number or a mark.
        keys, listed = own.normalizer.many(words), own.normalizer.function_words()
        stop = np.array([key in listed for key in keys])
        is_new &= own.find_many(words) == NO_ROW
        is_new &= [key not in left_out and (any(map(str.isalpha, key)) or not key.isascii()) for key in keys]
    added = np.flatnonzero(is_new)[: max(most_words - len(own), 0)]

    # The base's forms, and the keys of its words, become other names for the added rows: forms with a count of 0.
    new_rows = np.full(len(base), NO_ROW, np.int32)
    new_rows[added] = len(own) + np.arange(len(added))
    forms = np.flatnonzero(new_rows[base.form_rows] != NO_ROW)
    respelt = [row for row in added.tolist() if keys[row] != words[row]]
    names = own.forms, base.forms.take(forms), Strings.of(keys[row] for row in respelt)
    lexicon = dataclasses.replace(
        own,
        words=own.words + [words[row] for row in added.tolist()],
        counts=np.pad(own.counts, (0, len(added))),
        capitals=np.pad(own.capitals, (0, len(added))),
        stop=np.concatenate([own.stop, stop[added]]),
        phrase=np.concatenate([own.phrase, base.phrase[added]]),
        forms=Strings(np.concatenate([part.data for part in names])),
        form_rows=np.concatenate([own.form_rows, new_rows[base.form_rows[forms]], new_rows[respelt]]),
        form_counts=np.pad(own.form_counts, (0, len(forms) + len(respelt))),
    )
    return Union(lexicon, added, matches)


def _matches(own: Lexicon, base: Lexicon) -> csr_array:
    """A word's own spelling stands for its rare forms, which are not kept."""
    counted = np.flatnonzero(own.form_counts)
    spellings = [*own.forms.take(counted), *own.words]
    rows = np.concatenate([own.form_rows[counted], np.arange(len(own))])
    counts = np.concatenate([own.form_counts[counted], np.ones(len(own))]).astype(np.float32)
    found = base.find_many(spellings)
    known = found != NO_ROW
    return csr_array((counts[known], (rows[known], found[known])), (len(own), len(base)))
