"""Which of a corpus's words a list means: stop words, and words to keep."""

import re
from collections.abc import Iterable

import numpy as np

from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.tables import read_words
from gpuvec.artifacts.word_table import WordTable
from gpuvec.words import tags
from gpuvec.words.function_words import function_words

_LETTER = re.compile(r"[^\W\d_]")


def stop_mask(table: WordTable, stopwords: str) -> np.ndarray:
    """Which words are stop words. `stopwords` is auto, none, or a file."""
    if stopwords == "none":
        return np.zeros(len(table.words), bool)
    if stopwords != "auto":
        return word_mask(table, spellings_of(table, read_words(stopwords)))
    # Only the normal forms are stopped: "us" is counted as "we", which leaves the word "us" to the country. A tagged
    # noun is never a function word (will, can, might).
    listed = {table.normalizer(word) for word in function_words(table.normalizer.language)}
    if table.normalizer.mode == "none":
        listed |= {spelling for word in listed for spelling in (word.capitalize(), word.upper())}
    stop = word_mask(table, listed | {tags.join(word, tag) for word in listed for tag in "vjr" if table.tagged})
    first_bytes = table.words.data[table.words.offsets[:-1]]
    numeric = np.flatnonzero((first_bytes >= ord("0")) & (first_bytes <= ord("9")))
    stop[numeric] |= np.fromiter(
        (not _LETTER.search(tags.split(word)[0]) for word in table.words.take(numeric)), bool, len(numeric)
    )
    return stop


def spellings_of(table: WordTable, typed: Iterable[str]) -> set[str]:
    """The words of the corpus that typed words may mean. One with no tag means every part of speech."""
    spellings = set()
    for word in typed:
        base, tag = tags.split(word)
        normal = {table.normalizer(base, tag), base if table.normalizer.mode == "none" else base.lower()}
        suffixes = [""] if not table.tagged else [tag] if tag else ["", *tags.TAGS]
        spellings |= {word, *(tags.join(spelling, suffix) for spelling in normal for suffix in suffixes)}
    return spellings


def word_mask(table: WordTable, words: set[str]) -> np.ndarray:
    """Which of the table's words are among these."""
    # Only the words that start and end as a wanted one does, and are as long, have to be decoded.
    candidates = np.flatnonzero(np.isin(_outlines(table.words), _outlines(Strings.of(words))))
    mask = np.zeros(len(table.words), bool)
    mask[candidates] = [word in words for word in table.words.take(candidates)]
    return mask


def _outlines(strings: Strings) -> np.ndarray:
    starts, ends = strings.offsets[:-1], strings.offsets[1:]
    return ((ends - starts) % 32) << 16 | strings.data[starts].astype(np.int64) << 8 | strings.data[ends - 2]
