"""Which of a corpus's words a list means: stop words, and words to keep."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.columns import merged_note
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.privacy import private
from gpuvec.artifacts.tables import read_words
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.base import WordList
from gpuvec.words import tags
from gpuvec.words.normalizer import ELIDING
from gpuvec.words.normalizing import kept_apart
from gpuvec.words.veto import table_under
from gpuvec.words.word_table import WordTable, positions

_SHOWN = 10
_LETTER = re.compile(r"[^\W\d_]")
_IS_LETTER = np.array([chr(byte).isalpha() for byte in range(128)] + [False] * 128)


class Listed(NamedTuple):
    """`mask` runs over a table's words. `missing` are the typed words that the text lacks."""

    mask: np.ndarray
    missing: list[str]
    notes: list[str]


def table_to_count(corpus: Corpus, keep: Sequence[str], runtime: Runtime) -> WordTable:
    """The corpus's table, with the forms in `keep` as words of their own. Forms keep their numbers."""
    table = corpus.table if corpus.table.tagged else table_under(corpus, corpus.table.normalizer.rules(), runtime)
    return kept_apart(table, keep) if keep else table


def find_listed(table: WordTable, typed: Sequence[str], counts: np.ndarray | None = None) -> Listed:
    """The words that a list of words to keep means. `counts` are those of a part of the corpus."""
    meanings = _meanings(table, typed)
    if counts is not None:
        meanings = [[number for number in numbers if counts[number]] for numbers in meanings]
    mask = np.zeros(len(table.words), bool)
    mask[[number for numbers in meanings for number in numbers]] = True
    missing = list(dict.fromkeys(word for word, numbers in zip(typed, meanings, strict=True) if not numbers))
    words = {word: table.words[numbers[0]] for word, numbers in zip(typed, meanings, strict=True) if numbers}
    notes = merged_note(list(words), list(words.values()))
    if missing:
        shown = private(", ".join(missing[:_SHOWN]))
        notes.append(f"Not in the text, so not kept: {shown} ({len(missing):,} in all).")
    return Listed(mask, missing, notes)


def _meanings(table: WordTable, typed: Sequence[str]) -> list[list[int]]:
    """In a tagged corpus, a word with no tag means every part of speech."""
    meanings = [[] if number is None else [number] for number in table.find(typed)]
    for word, numbers in zip(typed, meanings, strict=True):
        if table.tagged and numbers and not tags.split(word)[1]:
            numbers += table.tagged_words(tags.split(table.words[numbers[0]])[0])
    return meanings


def stop_mask(table: WordTable, stopwords: str | WordList) -> np.ndarray:
    """Which words are stop words. `stopwords` is auto, none, a file or a list."""
    if stopwords == "none":
        return np.zeros(len(table.words), bool)
    if stopwords != "auto":
        return find_listed(table, read_words(stopwords)).mask
    stop = number_mask(table)
    stop[_function_words(table)] = True
    if table.normalizer.language in ELIDING:
        stop |= table.words.data[table.words.offsets[1:] - 2] == ord("'")
    return stop


def _function_words(table: WordTable) -> list[int]:
    normalizer, listed = table.normalizer, table.normalizer.function_words()
    if table.tagged:  # A noun is never a function word: will, can, might.
        listed = frozenset(normalizer.many(listed))
    spellings = set(listed)
    if normalizer.mode == "none":
        spellings |= {word.capitalize() for word in listed}
        # WHO and IT are words, unless the whole text is in capitals.
        lower, upper = (positions(table.forms, words).values() for words in (listed, [word.upper() for word in listed]))
        if table.tagged or table.form_counts[list(upper)].sum() > table.form_counts[list(lower)].sum():
            spellings |= {word.upper() for word in listed}
    if table.tagged:
        spellings = {tags.join(word, tag) for word in spellings for tag in ("", *"vjr")}
    return list(positions(table.words, spellings).values())


def number_mask(table: WordTable) -> np.ndarray:
    """The words that start with a digit and have no letter."""
    starts, data = table.words.offsets[:-1], table.words.data
    numeric = np.flatnonzero((data[starts] >= ord("0")) & (data[starts] <= ord("9")))
    spelt = table.words.take(numeric)
    found = np.zeros(len(table.words), bool)
    if len(numeric):
        found[numeric] = ~np.logical_or.reduceat(_IS_LETTER[spelt.data], spelt.offsets[:-1])
        unsure = numeric if table.tagged else numeric[np.maximum.reduceat(spelt.data, spelt.offsets[:-1]) >= 0x80]
        found[unsure] = [not _LETTER.search(tags.split(word)[0]) for word in table.words.take(unsure)]
    return found
