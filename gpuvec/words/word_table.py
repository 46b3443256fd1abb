"""The table from each token as written (a form) to the word that is counted."""

import functools
import weakref
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gpuvec.tokens.strings import Strings
from gpuvec.words import tags
from gpuvec.words.lookup import Kind, readings
from gpuvec.words.normalizer import Normalizer, clean

PUNCTUATION = -1

_FEW = 1000
_FINGERPRINTS: weakref.WeakKeyDictionary[Strings, np.ndarray] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class WordTable:
    """Forms and words are numbered as they first occur. A form from a tagged file is "form<TAB>lemma<TAB>tag"."""

    forms: Strings
    form_counts: np.ndarray
    form_words: np.ndarray
    words: Strings
    normalizer: Normalizer
    tagged: bool
    #: Whether `veto.settled` has checked the words against the corpus. In format version 1 it has not.
    is_settled: bool = False

    def word_counts(self, form_counts: np.ndarray | None = None) -> np.ndarray:
        """Occurrences of each word: in the whole corpus, or in a part that has these `form_counts`."""
        weights = self.form_counts if form_counts is None else form_counts
        return np.bincount(self.form_words + 1, weights, len(self.words) + 1)[1:].astype(np.int64)

    def word_tags(self) -> np.ndarray:
        """The ASCII code of each word's tag, or 0."""
        ends = self.words.offsets[1:] - 1
        last = self.words.data[ends - 1]
        known = np.isin(last, [ord(tag) for tag in tags.TAGS])
        return last * (
            self.tagged & known & (np.diff(self.words.offsets) > 3) & (self.words.data[ends - 2] == ord("-"))
        )

    def most_frequent(self, counts: np.ndarray, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Up to `limit` of the word numbers `candidates`, most frequent first. Ties break by spelling."""
        if 0 < limit < len(candidates):
            candidates = candidates[counts[candidates] >= np.partition(counts[candidates], -limit)[-limit]]
        ranks = np.unique(-counts[candidates], return_inverse=True)[1]
        return _by_spelling(self.words, candidates.astype(np.int64), ranks)[:limit]

    def find(self, queries: Iterable[str]) -> list[int | None]:
        """The number of the word that each typed spelling means. A call costs a pass over the table, so ask in bulk."""
        pending = dict(enumerate(readings(query, self.normalizer, self.tagged) for query in queries))
        found: list[int | None] = [None] * len(pending)
        while asked := {place: reading for place, rest in pending.items() if (reading := next(rest, None))}:
            known = {kind: self._known(kind, {text for of, text in asked.values() if of is kind}) for kind in Kind}
            for place, (kind, text) in asked.items():
                found[place] = known[kind].get(text)
            pending = {place: pending[place] for place in asked if found[place] is None}
        return found

    def spellings_among(self, wanted: set[str]) -> set[str]:
        """Those that are words of the text, exactly as they are written."""
        return wanted & self._known(Kind.FORM, wanted).keys()

    def tagged_words(self, bare: str) -> list[int]:
        """The numbers of a word as each part of speech."""
        named = self._tagged_index[Kind.WORD]
        return [named[word] for tag in ("", *tags.TAGS) if (word := tags.join(bare, tag)) in named]

    def _known(self, kind: Kind, wanted: set[str]) -> dict[str, int]:
        if self.tagged:
            return self._tagged_index[kind]
        if kind is not Kind.FORM:
            return positions(self.words, wanted)
        words = ((form, int(self.form_words[number])) for form, number in positions(self.forms, wanted).items())
        return {form: word for form, word in words if word != PUNCTUATION}

    @functools.cached_property
    def _tagged_index(self) -> dict[Kind, dict[str, int]]:
        """Where a spelling, or a word without its tag, was counted as several words, the commonest wins."""
        forms, words = np.argsort(self.form_counts, kind="stable"), np.argsort(self.word_counts(), kind="stable")
        forms = forms[self.form_words[forms] != PUNCTUATION]
        spellings = (clean(written(form)) for form in self.forms.take(forms))
        named = dict(zip(self.words.take(words), words.tolist(), strict=True))
        return {
            Kind.FORM: dict(zip(spellings, self.form_words[forms].tolist(), strict=True)),
            Kind.WORD: named,
            Kind.BARE: {tags.split(word)[0]: number for word, number in named.items()},
        }


def written(form: str) -> str:
    """A form without the lemma and tag that its file gave it."""
    return form.partition("\t")[0]


def positions(strings: Strings, wanted: Iterable[str]) -> dict[str, int]:
    """Where `strings` holds each of the wanted ones. Only the strings with the fingerprint of one are decoded."""
    wanted = {string for string in wanted if string and "\0" not in string}
    if not wanted or not len(strings):
        return {}
    is_likely = np.zeros(1 << 21, bool)
    is_likely[_fingerprints(Strings.of(wanted))] = True
    likely = np.flatnonzero(is_likely[_fingerprints(strings)])
    found = zip(strings.take(likely).tolist(), likely.tolist(), strict=True)
    return {string: position for string, position in found if string in wanted}


def _fingerprints(strings: Strings) -> np.ndarray:
    """21 bits of each string: its length, and its first, middle and last bytes."""
    if strings not in _FINGERPRINTS:
        starts, ends = strings.offsets[:-1], strings.offsets[1:] - 1
        first, middle, last = (strings.data[at].astype(np.int32) for at in (starts, (starts + ends) >> 1, ends - 1))
        mixed = first << 13 ^ middle << 9 ^ last << 4 ^ (ends - starts).astype(np.int32)
        _FINGERPRINTS[strings] = mixed & (1 << 21) - 1
    return _FINGERPRINTS[strings]


def _by_spelling(strings: Strings, numbers: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """`numbers` in the order of `ranks`, and then of their strings: a radix sort, until few ties are left."""
    tied, depth = np.arange(len(numbers)), 0
    while len(tied) > _FEW:
        some, keys = numbers[tied], ranks.astype(np.uint64)
        starts, ends = strings.offsets[some], strings.offsets[some + 1] - 1
        for _ in range((64 - int(ranks.max()).bit_length()) // 8):
            keys = keys << np.uint64(8) | strings.data[np.minimum(starts + depth, ends)]
            depth += 1
        order = np.argsort(keys)
        numbers[tied], keys = some[order], keys[order]
        repeats = (keys[1:] == keys[:-1]) & (keys[1:] & np.uint64(0xFF) > 0)
        is_tied = np.append(repeats, False) | np.append(False, repeats)
        tied, ranks = tied[is_tied], np.cumsum(~np.append(False, repeats)[is_tied])
    rest = sorted(zip(ranks.tolist(), strings.take(numbers[tied]), numbers[tied].tolist(), strict=True))
    numbers[tied] = [number for _, _, number in rest]
    return numbers


def has_capital(strings: Strings, indices: np.ndarray) -> np.ndarray:
    """Which of these strings begin with a capital."""
    first = strings.data[strings.offsets[indices]]
    capital, others = (first >= ord("A")) & (first <= ord("Z")), np.flatnonzero(first >= 0x80)
    capital[others] = [string[0].isupper() for string in strings.take(indices[others])]
    return capital
