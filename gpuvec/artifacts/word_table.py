"""The table from each token as written (a form) to the word that is counted."""

import heapq
from dataclasses import dataclass

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.strings import Strings
from gpuvec.words import tags
from gpuvec.words.normalizer import Normalizer

PUNCTUATION = -1


@dataclass(frozen=True)
class WordTable:
    """Forms and words are numbered as they first occur. A form from a tagged file is "form<TAB>lemma<TAB>tag"."""

    forms: Strings
    form_counts: np.ndarray
    form_words: np.ndarray
    words: Strings
    normalizer: Normalizer
    tagged: bool

    def word_counts(self, form_counts: np.ndarray | None = None) -> np.ndarray:
        """Occurrences of each word: in the whole corpus, or in a part that has these `form_counts`."""
        weights = self.form_counts if form_counts is None else form_counts
        return np.bincount(self.form_words + 1, weights, len(self.words) + 1)[1:].astype(np.int64)

    def word_tags(self) -> np.ndarray:
        """The ASCII code of each word's tag, or 0."""
        ends = self.words.offsets[1:] - 1
        last = self.words.data[ends - 1]
        known = np.isin(last, [ord(tag) for tag in tags.TAGS])
        return last * (self.tagged & known & (np.diff(self.words.offsets) > 3) & (self.words.data[ends - 2] == 45))

    def most_frequent(self, counts: np.ndarray, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Up to `limit` of the word numbers `candidates`, most frequent first. Ties break by spelling."""
        if 0 < limit < len(candidates):
            candidates = candidates[counts[candidates] >= np.partition(counts[candidates], -limit)[-limit]]
        keys = zip((-counts[candidates]).tolist(), self.words.take(candidates), candidates.tolist(), strict=True)
        # A heap is slower than a sort, but millions of words can tie at a count of one.
        first = sorted(keys)[:limit] if len(candidates) < 4 * limit else heapq.nsmallest(limit, keys)
        return np.array([number for _, _, number in first], np.int64)

    def write(self, file: h5py.Group) -> None:
        file["forms"], file["words"] = self.forms.data, self.words.data
        file["form_counts"], file["form_words"] = self.form_counts, self.form_words
        write_spelling(file, self.normalizer, self.tagged)

    @classmethod
    def read(cls, stored: storage.Stored) -> "WordTable":
        counts, form_words = stored.array("form_counts"), stored.array("form_words")
        return cls(stored.strings("forms"), counts, form_words, stored.strings("words"), *read_spelling(stored))


def written(form: str) -> str:
    """A form without the lemma and tag that its file gave it."""
    return form.partition("\t")[0]


def write_spelling(file: h5py.Group, normalizer: Normalizer, tagged: bool) -> None:
    storage.write_json(
        file, "spelling", {"normalize": normalizer.mode, "language": normalizer.language, "tagged": tagged}
    )


def read_spelling(stored: storage.Stored) -> tuple[Normalizer, bool]:
    spelling = stored.json("spelling")
    return Normalizer(spelling["normalize"], spelling["language"]), spelling["tagged"]
