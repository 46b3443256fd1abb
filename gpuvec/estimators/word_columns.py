"""TF-IDF of a text's words and pairs of words, as columns beside its dimensions.

Dimensions say what a text is about, which is all that a few labels can teach. Many labels can also teach what the exact
words say.
"""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from gpuvec.tokens import numbered
from gpuvec.tokens.strings import Strings
from gpuvec.words.absence import Absence
from gpuvec.words.hyphens import BREAK, mended
from gpuvec.words.lexicon import NO_ROW, Lexicon

#: The length of a text's columns for words, and for pairs. Its dimensions have length 1.
WORDS_LENGTH, PAIRS_LENGTH = 0.55, 0.45
#: The fewest texts that give a column to a word that the model lacks, and to a pair. Rarer ones may be private.
LEAST_WORD_TEXTS, LEAST_PAIR_TEXTS = 5, 3


class WordCounts(NamedTuple):
    """`single` is texts x `words`, and `paired` is texts x `pairs`, which are first * len(words) + second."""

    words: list[str]
    pairs: np.ndarray
    single: sparse.csr_matrix
    paired: sparse.csr_matrix

    @classmethod
    def of(cls, lexicon: Lexicon, texts: list[str]) -> "WordCounts":
        """Every word of the texts, and every two that are neighbours."""
        words, numbers, text_numbers = _tokens(lexicon, texts)
        firsts = np.flatnonzero(text_numbers[:-1] == text_numbers[1:])
        pairs, places = np.unique(
            numbers[firsts].astype(np.int64) * len(words) + numbers[firsts + 1], return_inverse=True
        )
        single = _ones(text_numbers, numbers, (len(texts), len(words)))
        return cls(words, pairs, single, _ones(text_numbers[firsts], places, (len(texts), len(pairs))))

    def renumbered_pairs(self, columns: np.ndarray, width: int) -> np.ndarray:
        """`pairs`, where the words have these `columns` among `width`. It is -1 if either word's column is."""
        first, second = (columns[numbers] for numbers in np.divmod(self.pairs, len(self.words)))
        return np.where((first >= 0) & (second >= 0), first * width + second, -1)


@dataclasses.dataclass(frozen=True)
class WordColumns:
    """A column for each of `words`, and then for each of `pairs`, which are first * len(words) + second, ascending.

    `weights` has each column's inverse document frequency.
    """

    words: list[str]
    pairs: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, lexicon: Lexicon, counts: WordCounts, min_count: int = 1) -> "WordColumns":
        """The columns that some texts give. A word in the user's own list of stop words gets none."""
        words, word_texts, pair_texts = counts.words, counts.single.getnnz(axis=0), counts.paired.getnnz(axis=0)
        stop = lexicon.absent.take(np.flatnonzero(lexicon.absent_reasons == Absence.STOP_WORD))
        own_stop_words = set(filter(str.isalpha, stop)) - lexicon.normalizer.function_words()
        kept = sorted(
            (word, number)
            for number, word in enumerate(words)
            if word not in own_stop_words
            and (word in lexicon.rows or word_texts[number] >= max(LEAST_WORD_TEXTS, min_count))
        )
        chosen, columns = [number for _, number in kept], np.full(len(words), -1)
        columns[chosen] = np.arange(len(kept))
        pairs = counts.renumbered_pairs(columns, len(kept))
        common = np.flatnonzero((pairs >= 0) & (pair_texts >= max(LEAST_PAIR_TEXTS, min_count)))
        common = common[np.argsort(pairs[common])]
        texts = np.concatenate([word_texts[chosen], pair_texts[common]])
        weights = 1 + np.log((1 + counts.single.shape[0]) / (1 + texts))
        return cls([word for word, _ in kept], pairs[common], weights.astype(np.float32))

    def __len__(self) -> int:
        return len(self.weights)

    def words_of(self, column: int) -> list[str]:
        """A column's one word, or its two."""
        if column < len(self.words):
            return [self.words[column]]
        return [self.words[number] for number in divmod(int(self.pairs[column - len(self.words)]), len(self.words))]

    def name(self, column: int) -> str:
        """In quotes, which tell the word from the dimension that it may name."""
        return f'"{" ".join(self.words_of(column))}"'

    def transform(self, counts: WordCounts) -> sparse.csr_matrix:
        """Texts x columns, float32."""
        column_of, width = dict(zip(self.words, itertools.count())), len(self.words)
        columns = np.array([column_of.get(word, -1) for word in counts.words], np.int64)
        pairs = counts.renumbered_pairs(columns, width)
        places = np.searchsorted(self.pairs, pairs)
        places[(pairs < 0) | (np.append(self.pairs, -1)[places] != pairs)] = -1
        single, paired = _moved(counts.single, columns, width), _moved(counts.paired, places, len(self.pairs))
        parts = _tf_idf(single, self.weights[:width], WORDS_LENGTH), _tf_idf(paired, self.weights[width:], PAIRS_LENGTH)
        return sparse.hstack(parts, "csr", np.float32)


def _tokens(lexicon: Lexicon, texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words, each token's number among them, and each token's text.

    Tokens are read as the model reads them, but the marks and words that it lacks are kept, and phrases are not joined.
    """
    normalizer, has_counts = lexicon.normalizer, bool(lexicon.counts.any())
    word_numbers: dict[str, int] = {}
    form_numbers: dict[str, int] = {}
    numbers, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    for batch in numbered(texts, normalizer.language):
        forms = Strings(batch.forms).tolist()
        new = [form for form in forms if form not in form_numbers]
        whole = [mended(form, normalizer.language, lexicon.count_of) if BREAK in form else form for form in new]
        # Another tool's vectors keep "The" and "the" apart, which a classifier should not.
        rows = lexicon.find_many(whole).tolist() if has_counts else [NO_ROW] * len(whole)
        for form, row, word in zip(new, rows, normalizer.many(whole), strict=True):
            counted_as = word if row == NO_ROW else lexicon.words[row]
            form_numbers[form] = word_numbers.setdefault(counted_as, len(word_numbers))
        numbers.append(np.array([form_numbers[form] for form in forms], np.int32)[batch.numbers])
        lengths.append(np.diff(batch.firsts))
    text_numbers = np.repeat(np.arange(len(texts), dtype=np.int32), np.concatenate(lengths))
    return list(word_numbers), np.concatenate(numbers), text_numbers


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    """Repeats add up. A matrix and not an array, since only a matrix gets the 32-bit indices that LinearSVC needs."""
    return sparse.csr_matrix((np.ones(len(columns), np.float32), (rows, columns)), shape)


def _moved(counts: sparse.csr_matrix, columns: np.ndarray, width: int) -> sparse.csr_matrix:
    """A copy with each column c moved to `columns[c]`, or dropped if that is -1."""
    kept = np.flatnonzero(columns >= 0)
    return (counts @ _ones(kept, columns[kept], (len(columns), width))).sorted_indices()


def _tf_idf(counts: sparse.csr_matrix, weights: np.ndarray, length: float) -> sparse.csr_matrix:
    """In place: (1 + log count) times the column's weight, with each row scaled to `length`."""
    counts.data = (1 + np.log(counts.data)) * weights[counts.indices]
    return normalize(counts, copy=False) * length if counts.nnz else counts
