"""Normalising each distinct form once."""

import re

import numpy as np

from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import PUNCTUATION, WordTable
from gpuvec.compute.interning import Interner
from gpuvec.words import tags
from gpuvec.words.normalizer import Normalizer, clean

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_PLAIN = re.compile(r"[^\W_][\w.,-]*")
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
            part = np.array(forms.slice(start, start + _SLICE), object)
            is_plain = np.fromiter(map(bool, map(_PLAIN.fullmatch, part)), np.bool_, len(part))
            words = np.empty(len(part), object)
            words[is_plain] = self.normalizer.each(part[is_plain].tolist())
            words[~is_plain] = list(map(self.word, part[~is_plain]))
            is_word, numbers = words != "", np.full(len(part), PUNCTUATION, np.int32)
            numbers[is_word] = self._words.add_terminated(Strings.of(words[is_word]).data)
            self._numbers.append(numbers)

    def table(self, forms: Strings, form_counts: np.ndarray) -> WordTable:
        words, tagged = Strings(self._words.strings()), self.keep_tags and self.tagged_forms > 0
        return WordTable(forms, form_counts, np.concatenate(self._numbers), words, self.normalizer, tagged)


def renormalized(table: WordTable, normalizer: Normalizer) -> WordTable:
    """The same forms under another normaliser, without tags."""
    if table.normalizer == normalizer and not table.tagged:
        return table
    builder = WordTableBuilder(normalizer, keep_tags=False)
    builder.add(table.forms)
    return builder.table(table.forms, table.form_counts)
