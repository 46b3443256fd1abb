"""Normalising each distinct form once."""

import functools
import re

import numpy as np

from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import PUNCTUATION, WordTable
from gpuvec.text.sequences import SequenceSet
from gpuvec.tokens.interning import Interner, padded
from gpuvec.tokens.scanning import lower_ascii
from gpuvec.words import tags
from gpuvec.words.normalizer import Normalizer, clean

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_SLICE = 1 << 16


class WordTableBuilder:
    """Takes the forms in order, as they are found, so that normalising overlaps with reading."""

    def __init__(self, normalizer: Normalizer, keep_tags: bool) -> None:
        self.normalizer = normalizer
        self.keep_tags = keep_tags
        self.tagged_forms = 0
        self._words = Interner()
        self._numbers = [np.zeros(0, np.int32)]

    def word(self, form: str) -> str:
        """The word that a form counts as, or "" for punctuation."""
        form, tab, annotation = form.partition("\t")
        lemma, _, tag = annotation.partition("\t")
        self.tagged_forms += bool(tab)
        if not _LETTER_OR_DIGIT.search(form):
            return ""
        word = clean(lemma).lower() if lemma and self.normalizer.mode == "lemma" else self.normalizer(form.strip(), tag)
        return tags.join(word, tag) if self.keep_tags else word

    def add(self, forms: Strings) -> None:
        for start in range(0, len(forms), _SLICE):
            bounds = forms.offsets[start : start + _SLICE + 1]
            self._add(Strings(forms.data[bounds[0] : bounds[-1]]))

    def _add(self, forms: Strings) -> None:
        """Most forms need no dictionary, and are done in bulk."""
        lower, is_regular = lower_ascii(forms.data, forms.offsets)
        irregular = _irregular(self.normalizer)
        is_regular &= irregular is not None and ~irregular.has(lower, forms.offsets)
        regular, others = np.flatnonzero(is_regular), np.flatnonzero(~is_regular)
        lowered = Strings(lower).take(regular)
        if self.normalizer.mode == "stem":
            lowered = Strings.of(self.normalizer.stems(lowered.tolist()))
        words = Strings(np.concatenate([lowered.data, Strings.of(map(self.word, forms.take(others).tolist())).data]))
        places = np.argsort(np.concatenate([regular, others]), kind="stable")
        starts, stops = words.offsets[places], words.offsets[places + 1] - 1
        is_word, numbers = stops > starts, np.full(len(forms), PUNCTUATION, np.int32)
        numbers[is_word] = self._words.add(padded(words.data), starts[is_word], stops[is_word])
        self._numbers.append(numbers)

    def table(self, forms: Strings, form_counts: np.ndarray) -> WordTable:
        words, tagged = Strings(self._words.strings()), self.keep_tags and self.tagged_forms > 0
        return WordTable(forms, form_counts, np.concatenate(self._numbers), words, self.normalizer, tagged)


@functools.cache
def _irregular(normalizer: Normalizer) -> SequenceSet | None:
    if (forms := normalizer.irregular()) is None:
        return None
    found, strings = SequenceSet(), Strings.of(forms)
    found.add(strings.data, strings.offsets, len(strings))
    return found


def renormalized(table: WordTable, normalizer: Normalizer) -> WordTable:
    """The same forms under another normaliser, without tags."""
    if table.normalizer == normalizer and not table.tagged:
        return table
    builder = WordTableBuilder(normalizer, keep_tags=False)
    builder.add(table.forms)
    return builder.table(table.forms, table.form_counts)
