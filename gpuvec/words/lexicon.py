"""The vocabulary of a matrix or a model, and which row a query means."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from gpuvec.errors import UnknownWordError
from gpuvec.tokens.strings import Strings
from gpuvec.words import tags
from gpuvec.words.absence import Absence, why_absent
from gpuvec.words.lookup import Kind, are_plain, readings
from gpuvec.words.normalizer import Normalizer, clean
from gpuvec.words.word_table import PUNCTUATION, WordTable, written

NO_ROW = -1
_OF_ROWS = "counts", "stop", "phrase", "capitals"


def _empty(dtype: type) -> Callable[[], np.ndarray]:
    return lambda: np.zeros(0, dtype)


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """`words` are most frequent first, and so are `forms`, the spellings that were merged into them.

    `stop` and `phrase` mark rows, and `capitals` counts each row's occurrences that begin with a capital. A form with
    a count of 0 is another name for its row: a stem, or a phrase's key.

    A word that occurs `least` times has a row or is among the `absent`. Rarer ones are not named, and nor are rare
    forms. Where the normaliser cannot stand in for those forms, their `digests` lead to their rows.
    """

    words: list[str]
    counts: np.ndarray
    stop: np.ndarray
    phrase: np.ndarray
    capitals: np.ndarray
    normalizer: Normalizer
    tagged: bool = False
    least: int = 0
    forms: Strings = dataclasses.field(default_factory=lambda: Strings.of([]))
    form_rows: np.ndarray = dataclasses.field(default_factory=_empty(np.int32))
    form_counts: np.ndarray = dataclasses.field(default_factory=_empty(np.int64))
    absent: Strings = dataclasses.field(default_factory=lambda: Strings.of([]))
    absent_counts: np.ndarray = dataclasses.field(default_factory=_empty(np.int64))
    absent_reasons: np.ndarray = dataclasses.field(default_factory=_empty(np.uint8))
    digests: np.ndarray = dataclasses.field(default_factory=_empty(np.uint64))
    digest_rows: np.ndarray = dataclasses.field(default_factory=_empty(np.int32))

    @classmethod
    def of_words(cls, words: list[str]) -> "Lexicon":
        """For vectors from another tool, which come with no counts and no forms."""
        zeros, unmarked = np.zeros(len(words), np.int64), np.zeros(len(words), bool)
        return cls(words, zeros, unmarked, unmarked, zeros, Normalizer("lower", "en"))

    def __len__(self) -> int:
        return len(self.words)

    @functools.cached_property
    def rows(self) -> dict[str, int]:
        """The row of each of `words`. In a file of version 1, `find` may take the same letters for another's form."""
        return _first_wins(self.words, range(len(self)))

    @functools.cached_property
    def _form_rows(self) -> dict[str, int]:
        """The row of each form. Another tool's words have none, so their lower case stands in: paris finds Paris."""
        if self.least or len(self.forms):
            spelt = np.flatnonzero(self.form_counts)
            forms = self.forms if len(spelt) == len(self.forms) else self.forms.take(spelt)
            return _first_wins(forms.tolist(), self.form_rows[spelt].tolist())
        if self.normalizer.mode == "none" or self.tagged:
            return {}
        return _first_wins(list(map(self.normalizer.lower, self.words)), range(len(self))) | self.rows

    @functools.cached_property
    def _aliases(self) -> dict[str, int]:
        """The row of each stem, and of each phrase's key."""
        names = np.flatnonzero(self.form_counts == 0)
        return _first_wins(self.forms.take(names).tolist(), self.form_rows[names].tolist())

    @functools.cached_property
    def _bare_rows(self) -> dict[str, int]:
        """The commonest row of each word without its tag."""
        names = self._aliases
        return _first_wins(
            [tags.split(word)[0] for word in (*self.words, *names)], [*range(len(self)), *names.values()]
        )

    def _row_of_reading(self, kind: Kind, text: str) -> int | None:
        if kind is Kind.BARE:
            return self._bare_rows.get(text)
        if kind is Kind.WORD or (not self.least and not len(self.forms) and text in self.rows):
            return self.rows[text] if text in self.rows else self._aliases.get(text)
        row = self._form_rows.get(text)
        if row is None and len(self.digests):
            row = int(self._rows_of_forms([text])[0])
        return None if row == NO_ROW else row

    def _rows_of_forms(self, spellings: list[str]) -> np.ndarray:
        """By the forms, or else by the digests."""
        found = _rows_in(self._form_rows, spellings)
        if len(self.digests):
            unlisted = np.flatnonzero(found == NO_ROW)
            digests = digests_of(spellings[place] for place in unlisted.tolist())
            places = np.minimum(np.searchsorted(self.digests, digests), len(self.digests) - 1)
            found[unlisted] = np.where(self.digests[places] == digests, self.digest_rows[places], NO_ROW)
        return found

    def _rows_as_spelt(self, spellings: list[str]) -> np.ndarray:
        """As a form, or else as a word."""
        if not len(self.digests):
            return _rows_in(self._exact_rows, spellings)
        found = self._rows_of_forms(spellings)
        return np.where(found == NO_ROW, _rows_in(self._word_rows, spellings), found)

    def find(self, query: str) -> int | None:
        """The row that `query` means: the one that counted this spelling, or would have."""
        for reading in readings(query, self.normalizer, self.tagged):
            if (row := self._row_of_reading(*reading)) is not None:
                return row
        return None

    def find_many(self, queries: list[str]) -> np.ndarray:
        """`find` for each query, with NO_ROW for None. Plain ones go through each reading together."""
        found, unsure = np.full(len(queries), NO_ROW, np.int32), list(range(len(queries)))
        if not self.tagged:
            found = self._rows_as_spelt(queries)
            places = np.flatnonzero(found == NO_ROW)
            unlisted = [clean(queries[place]) for place in places.tolist()]
            plain = are_plain(unlisted, self.normalizer)
            if plain.any():
                found[places[plain]] = self._find_plain(list(itertools.compress(unlisted, plain.tolist())))
            unsure = places[~plain].tolist()
        found[unsure] = [NO_ROW if (row := self.find(queries[place])) is None else row for place in unsure]
        return found

    @functools.cached_property
    def _word_rows(self) -> dict[str, int]:
        return self._aliases | self.rows if self._aliases else self.rows

    @functools.cached_property
    def _exact_rows(self) -> dict[str, int]:
        return self._word_rows | self._form_rows

    def _find_plain(self, queries: list[str]) -> np.ndarray:
        """`find` in bulk, for queries that `are_plain`. Readings are tried in reverse, so an earlier one wins."""
        normalizer = self.normalizer
        words = normalizer.many(queries)
        found = _rows_in(self._word_rows, words)
        if normalizer.mode != "none":
            lowers = normalizer.lower("\0".join(queries)).split("\0")
            as_lower = self._rows_of_forms(lowers)
            places = np.flatnonzero((as_lower != NO_ROW) & (as_lower != found)).tolist()
            for place, word in zip(places, normalizer.many(lowers[place] for place in places), strict=True):
                if word == words[place]:
                    found[place] = as_lower[place]
        exact = self._rows_as_spelt(queries)
        return np.where(exact == NO_ROW, found, exact)

    def form_table_rows(self, table: WordTable) -> np.ndarray:
        """The row of each form of a corpus, or NO_ROW."""
        if self._counts_as(table):
            return np.append(_rows_in(self._word_rows, table.words.tolist()), np.int32(NO_ROW))[table.form_words]
        rows = np.full(len(table.forms), NO_ROW, np.int32)
        forms = np.flatnonzero(table.form_words != PUNCTUATION)
        rows[forms] = self.find_many(list(map(written, table.forms.take(forms))))
        return rows

    def _counts_as(self, table: WordTable) -> bool:
        """Whether the table's words are these rows' own, so that no spelling has to be normalised again."""
        own, other = self.normalizer, table.normalizer
        if own.rules() != other.rules() or self.tagged != table.tagged or not self.counts.any():
            return False
        if self.tagged:
            return True
        is_from_version_1 = len(self.digests) and not own.verdicts
        if not (self.least and table.is_settled) or is_from_version_1:
            return False
        # A lexicon drops its corpus's decisions on rare words. So it may lack some of the table's, but none on a row.
        lacking = other.verdicts.keys() - own.verdicts.keys(), set(other.names.values()) - set(own.names.values())
        is_subset = own.verdicts.items() <= other.verdicts.items() and own.names.items() <= other.names.items()
        return is_subset and not any(spelling in self._exact_rows for spelling in itertools.chain(*lacking))

    def row(self, query: str) -> int:
        """As `find`, but an absent word is an error that says why it is absent."""
        row = self.find(query)
        if row is None:
            raise UnknownWordError(why_absent(self, query))
        return row

    def count_of(self, spelling: str) -> int:
        """How often the word that a spelling means occurred, or 0."""
        row = self.find(spelling)
        return 0 if row is None else int(self.counts[row])

    @functools.cached_property
    def capitalised(self) -> np.ndarray:
        """The share of each word's occurrences that begin with a capital, which marks a proper name.

        It is 0 where most content words have one, as in German or in text that is all capitals.
        """
        if self.capitals.any():
            shares, weights = self.capitals / np.maximum(self.counts, 1), self.counts + 1.0
        else:  # Another tool's words keep their case, and their order stands in for counts.
            shares = np.array([word[:1].isupper() for word in self.words], float)
            weights = 1 / np.arange(100, len(self) + 100)
        weights[self.stop | self.phrase] = 0
        return shares if shares @ weights < weights.sum() / 2 else np.zeros(len(self))

    def tag(self, row: int) -> str:
        return tags.split(self.words[row])[1] if self.tagged and not self.phrase[row] else ""

    def merged_forms(self, row: int) -> list[tuple[str, int]]:
        """The spellings that were counted as this word, and how often each occurred.

        Rare spellings are not kept. Where all are rare, the word itself stands for them.
        """
        found: dict[str, int] = {}
        for index in np.flatnonzero((self.form_rows == row) & (self.form_counts > 0)).tolist():
            form = clean(self.forms[index])
            found[form] = found.get(form, 0) + int(self.form_counts[index])
        if not found and self.counts[row]:
            word = self.words[row]
            return [(tags.split(word)[0] if self.tag(row) else word, int(self.counts[row]))]
        return sorted(found.items(), key=lambda item: -item[1])

    def readable(self) -> "Lexicon":
        """Stems respelt as their commonest form (univers as university). The stems still work as queries."""
        if self.normalizer.mode != "stem":
            return self
        forms = np.sort(np.unique(self.form_rows, return_index=True)[1])
        forms = forms[~self.phrase[self.form_rows[forms]]]
        rows, cleaned = self.form_rows[forms].tolist(), "\0".join([*map(clean, self.forms.take(forms)), ""])
        names = self.normalizer.lower(cleaned).split("\0")[:-1]
        if self.tagged:
            names = [tags.join(name, self.tag(row)) for row, name in zip(rows, names, strict=True)]
        words, taken = list(self.words), set(self.words)
        changes = [(row, name) for row, name in zip(rows, names, strict=True) if name not in taken]
        # The name must find this row: who is not WHO, and one stem may spell a form of another.
        found = [row for row, _ in changes] if self.tagged else self.find_many([name for _, name in changes]).tolist()
        for (row, name), meant in zip(changes, found, strict=True):
            if meant == row and name not in taken:
                words[row] = name
                taken.add(name)
        return dataclasses.replace(
            self,
            words=words,
            forms=_joined(self.forms, Strings.of(self.words)),
            form_rows=np.concatenate([self.form_rows, np.arange(len(self), dtype=np.int32)]),
            form_counts=np.concatenate([self.form_counts, np.zeros(len(self), np.int64)]),
        )

    def with_phrases(self, phrases: "Lexicon") -> "Lexicon":
        """With the rows of `phrases` after its own."""
        if not len(phrases):
            return self
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(phrases, name)]) for name in (*_OF_ROWS, "form_counts")
        }
        return dataclasses.replace(
            self,
            words=[*self.words, *phrases.words],
            forms=_joined(self.forms, phrases.forms),
            form_rows=np.concatenate([self.form_rows, phrases.form_rows + np.int32(len(self))]),
            **joined,
        )

    def take(self, rows: np.ndarray) -> "Lexicon":
        """These distinct rows, in this order."""
        moved = np.full(len(self), NO_ROW, np.int32)
        moved[rows] = np.arange(len(rows))
        forms, digests = np.flatnonzero(moved[self.form_rows] >= 0), moved[self.digest_rows] >= 0
        return dataclasses.replace(
            self,
            words=[self.words[row] for row in rows.tolist()],
            forms=self.forms if len(forms) == len(self.forms) else self.forms.take(forms),
            form_rows=moved[self.form_rows[forms]],
            form_counts=self.form_counts[forms],
            digests=self.digests[digests],
            digest_rows=moved[self.digest_rows[digests]],
            **{name: getattr(self, name)[rows] for name in _OF_ROWS},
        )

    def with_vectors(self, kept: np.ndarray) -> "Lexicon":
        """Only the rows in the mask `kept`. The others are remembered as having no vector."""
        dropped = np.flatnonzero(~kept)
        return dataclasses.replace(
            self.take(np.flatnonzero(kept)),
            absent=_joined(Strings.of(self.words[row] for row in dropped), self.absent),
            absent_counts=np.concatenate([self.counts[dropped], self.absent_counts]),
            absent_reasons=np.concatenate([np.full(len(dropped), Absence.NO_VECTOR, np.uint8), self.absent_reasons]),
        )


def word_numbers(table: WordTable, queries: Sequence[str]) -> list[int]:
    """As `table.find`, but a word that the corpus lacks is an error."""
    found = table.find(queries)
    if None in found:
        counts = table.word_counts()
        common = table.most_frequent(counts, np.flatnonzero(counts), 50_000)
        lexicon = dataclasses.replace(Lexicon.of_words(table.words.take(common).tolist()), counts=counts[common])
        raise UnknownWordError(why_absent(lexicon, queries[found.index(None)]))
    return [number for number in found if number is not None]


def _rows_in(rows: dict[str, int], texts: list[str]) -> np.ndarray:
    return np.fromiter(map(rows.get, texts, itertools.repeat(NO_ROW)), np.int32, len(texts))


def _first_wins(keys: Sequence[str], values: Sequence[int]) -> dict[str, int]:
    return dict(zip(reversed(keys), reversed(values), strict=True))


def _joined(first: Strings, second: Strings) -> Strings:
    return Strings(np.concatenate([first.data, second.data]))


def digests_of(spellings: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each."""
    hashes = (hashlib.blake2b(spelling.encode(errors="replace"), digest_size=8).digest() for spelling in spellings)
    return np.frombuffer(b"".join(hashes), "<u8")
