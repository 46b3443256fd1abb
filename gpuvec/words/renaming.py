"""Renaming a word after its commonest form, where its lemma would find another word or is not in the text."""

import dataclasses

import numpy as np

from gpuvec.tokens.strings import Strings
from gpuvec.words.forms import FormIndex, changed_forms, commonest_forms
from gpuvec.words.function_words import function_words
from gpuvec.words.normalizer import clean
from gpuvec.words.normalizing import revised
from gpuvec.words.word_table import WordTable, positions

# In a text with fewer spellings than this, that a lemma never occurs says nothing against it.
_VARIED_TEXT = 2_000
# In a text of more words than this, those that occur once get no row, and are too many to check.
_LARGE_TEXT = 1_000_000


def name_clashes(table: WordTable, index: FormIndex) -> dict[str, tuple[int, int]]:
    """Each word whose name is a spelling of another word, as best is of good: its number, and that spelling's count."""
    forms, counts = index.find(table.words)
    words = np.flatnonzero((forms >= 0) & (table.form_words[forms] != np.arange(len(forms))))
    return dict(zip(table.words.take(words), zip(words.tolist(), counts[words].tolist(), strict=True), strict=True))


def renamed(table: WordTable, index: FormIndex, clashes: list[str]) -> WordTable:
    """The table with those words renamed. `clashes` are the names that `name_clashes` found."""
    normalizer = table.normalizer
    # US must not be named us, which is a stop word, even in a text that never has the pronoun.
    doubtful = [*clashes, *sorted(positions(table.words, function_words(normalizer.language)))]
    lost = [name for name, word in zip(doubtful, normalizer.many(doubtful), strict=True) if word != name]
    numbers = positions(table.words, lost) | _unused_lemmas(table, index) | _invented_lemmas(table, index)
    forms = commonest_forms(table, list(numbers.values()))
    forms_of = {word: forms[number] for word, number in numbers.items()}
    lowers = list(map(normalizer.lower, forms_of.values()))
    names = {}
    for (word, form), lower, found in zip(forms_of.items(), lowers, normalizer.many(lowers), strict=True):
        names[word] = lower if found == word else form
    # A name that the rules lead to another word could be in use, unless that word is respelt too.
    in_use = positions(table.words, names.values()).keys() - names.keys()
    names = {word: forms_of[word] if name in in_use else name for word, name in names.items()}
    return revised(table, dataclasses.replace(normalizer, names=names).with_origins(), list(numbers.values()))


def _unused_lemmas(table: WordTable, index: FormIndex) -> dict[str, int]:
    """Lemmas such as measle, which are nearly always written as one other form."""
    if table.normalizer.mode != "lemma" or len(table.forms) < _VARIED_TEXT:
        return {}
    counts = table.word_counts()
    common = np.flatnonzero(table.form_counts >= 3)
    forms = changed_forms(table, common[4 * table.form_counts[common] > 3 * counts[table.form_words[common]]])
    numbers = table.form_words[forms]
    words = table.words.take(numbers).tolist()
    # One of many forms is often absent from a text by chance.
    is_unused = 50 * _occurrences(words, index) <= counts[numbers]
    is_unused &= ~np.fromiter(map(table.normalizer.dictionary().is_richly_inflected, words), bool, len(words))
    found = zip(words, numbers.tolist(), table.forms.take(forms), is_unused.tolist(), strict=True)
    return {word: number for word, number, form, unused in found if unused and "'" not in clean(form)}


def _invented_lemmas(table: WordTable, index: FormIndex) -> dict[str, int]:
    """The lemmatiser's guesses that neither the dictionary nor the text has. It makes none in English."""
    if table.normalizer.mode != "lemma" or table.normalizer.language == "en":
        return {}
    entries = table.normalizer.dictionary().entries
    if not entries:  # The language has an analyser in place of a table.
        return {}
    counts = table.word_counts()
    numbers = np.flatnonzero(counts > (counts.sum() > _LARGE_TEXT))
    words = dict(zip(numbers.tolist(), table.words.take(numbers), strict=True))
    unlisted = [number for number, word in words.items() if word not in entries and word.capitalize() not in entries]
    unwritten = np.array(unlisted, np.int64)[_occurrences([words[number] for number in unlisted], index) == 0]
    forms, lower = commonest_forms(table, unwritten.tolist()), table.normalizer.lower
    return {words[number]: number for number, form in forms.items() if "'" not in form and lower(form) != words[number]}


def _occurrences(words: list[str], index: FormIndex) -> np.ndarray:
    """How often the text has each spelling, in any usual letter case."""
    return np.sum([index.find(Strings.of(map(case, words)))[1] for case in (str, str.capitalize, str.upper)], axis=0)
