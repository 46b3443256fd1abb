"""The vocabulary of a matrix or a model: which row a query means, or why it has none."""

import dataclasses
import difflib
import enum
import functools
from collections.abc import Iterator

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import WordTable, read_spelling, write_spelling, written
from gpuvec.errors import UnknownWordError
from gpuvec.words import tags
from gpuvec.words.normalizer import Normalizer, clean

# The commonest words that were left out are remembered, with the reason.
ABSENT_LIMIT = 500_000


class Absence(enum.IntEnum):
    RARE = 0
    STOP_WORD = 1
    NO_VECTOR = 2


_EXPLANATIONS = {
    Absence.RARE: "is too rare for the vocabulary ({count}). Name it in a --keep file, or lower --min-count, or "
    "raise --vocabulary",
    Absence.STOP_WORD: "is a stop word ({count}). Name it in a --keep file, or use --stopwords none",
    Absence.NO_VECTOR: "has no vector ({count}): it is associated with none of the dimension words. Use more "
    "dimensions or more text",
}


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """`words` are most frequent first, and so are `forms`, the spellings that were merged into them.

    `stop` marks the rows that are stop words.
    """

    words: list[str]
    counts: np.ndarray
    stop: np.ndarray
    normalizer: Normalizer
    tagged: bool
    forms: Strings
    form_rows: np.ndarray
    form_counts: np.ndarray
    absent: Strings
    absent_counts: np.ndarray
    absent_reasons: np.ndarray

    @classmethod
    def of_table(cls, table: WordTable, form_counts: np.ndarray, numbers: np.ndarray, stop: np.ndarray) -> "Lexicon":
        """The words `numbers` of a corpus, or of the part of it that has these `form_counts`. `stop` is a mask."""
        counts = table.word_counts(form_counts)
        rows = np.full(len(counts) + 1, -1, np.int32)  # The extra place is punctuation's.
        rows[numbers] = np.arange(len(numbers))
        form_rows = rows[table.form_words]
        forms = _commonest(form_counts, form_rows >= 0)
        spelt = table.forms.take(forms).tolist()
        absent = _commonest(counts, rows[:-1] < 0)[:ABSENT_LIMIT]
        return cls(
            table.words.take(numbers).tolist(),
            counts[numbers],
            stop[numbers],
            table.normalizer,
            table.tagged,
            Strings.of(form if form.isascii() and "\t" not in form else clean(written(form)) for form in spelt),
            form_rows[forms],
            form_counts[forms],
            table.words.take(absent),
            counts[absent],
            np.where(stop[absent], Absence.STOP_WORD, Absence.RARE).astype(np.uint8),
        )

    @classmethod
    def of_words(cls, words: list[str]) -> "Lexicon":
        """For vectors from another tool, which come with no counts and no forms."""
        none, nothing = np.zeros(0, np.int64), Strings.of([])
        counts, stop = np.zeros(len(words), np.int64), np.zeros(len(words), bool)
        return cls(words, counts, stop, Normalizer("lower", "en"), False, nothing, none, none, nothing, none, none)

    def __len__(self) -> int:
        return len(self.words)

    @functools.cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(reversed(self.words), range(len(self) - 1, -1, -1), strict=True))

    @functools.cached_property
    def _aliases(self) -> dict[str, int]:
        """Forms, and tagged words without their tag. The most frequent wins."""
        aliases = dict(zip(self.forms.tolist()[::-1], self.form_rows[::-1].tolist(), strict=True))
        if self.tagged:
            aliases.update((tags.split(word)[0], row) for row, word in reversed(list(enumerate(self.words))))
        return aliases

    @functools.cached_property
    def capitalised(self) -> np.ndarray:
        """The share of each word's occurrences that begin with a capital, which marks a proper name.

        It is 0 where most words have one, as in German or in text that is all capitals.
        """
        capital = np.array([form[:1].isupper() for form in self.forms.tolist()], bool)
        shares = np.bincount(self.form_rows, self.form_counts * capital, len(self)) / np.maximum(self.counts, 1)
        return shares * (np.average(shares, weights=self.counts + 1) < 0.5)

    def tag(self, row: int) -> str:
        return tags.split(self.words[row])[1] if self.tagged else ""

    def _spellings(self, query: str, tag: str = "") -> Iterator[str]:
        yield query
        if self.normalizer.mode != "none":
            yield query.lower()
            yield self.normalizer(query, tag)  # Last, because it may have to load a dictionary.

    def find(self, query: str) -> int | None:
        """The row that `query` means once it is normalised as the corpus was."""
        if query in self._rows:
            return self._rows[query]
        query = clean(query.strip())
        base, tag = tags.split(query)
        if self.tagged and tag:
            rows = (self._rows.get(tags.join(spelling, tag)) for spelling in self._spellings(base, tag))
            return next((row for row in rows if row is not None), None)
        for spelling in self._spellings(query):
            row = self._rows[spelling] if spelling in self._rows else self._aliases.get(spelling)
            if row is not None:
                return row
            if tag and spelling == query.lower():
                break  # The normaliser would take the tag for part of the word.
        return self.find(base) if tag else None

    def row(self, query: str) -> int:
        """As `find`, but an absent word is an error that says why it is absent."""
        row = self.find(query)
        if row is None:
            raise UnknownWordError(self.why_absent(query))
        return row

    def why_absent(self, query: str) -> str:
        base, tag = tags.split(query.strip())
        endings = ["", *([tag] if tag else tags.TAGS)] if self.tagged else [""]
        for spelling in self._spellings(clean(base), tag):
            for index in (self.absent.find(tags.join(spelling, ending)) for ending in endings):
                if index is not None:
                    explanation = _EXPLANATIONS[Absence(self.absent_reasons[index])]
                    count = int(self.absent_counts[index])
                    return f"{query!r} {explanation.format(count=f'{count:,} occurrence' + 's' * (count != 1))}."
        seen = "was never seen in the corpus" if len(self.absent) < ABSENT_LIMIT else "was never seen, or very rarely"
        close = difflib.get_close_matches(query.lower(), self.words, n=3, cutoff=0.7)
        return f"{query!r} is unknown: it {seen}." + (f" Did you mean {', '.join(close)}?" if close else "")

    def merged_forms(self, row: int) -> list[tuple[str, int]]:
        """The spellings that were counted as this word, and how often each occurred."""
        found: dict[str, int] = {}
        for index in np.flatnonzero((self.form_rows == row) & (self.form_counts > 0)).tolist():
            found[self.forms[index]] = found.get(self.forms[index], 0) + int(self.form_counts[index])
        return sorted(found.items(), key=lambda item: -item[1])

    def readable(self) -> "Lexicon":
        """Stems respelt as their commonest form (univers as university). The stems still work as queries."""
        if self.normalizer.mode != "stem":
            return self
        forms = self.forms.tolist()
        commonest = dict(zip(self.form_rows[::-1].tolist(), reversed(forms), strict=True))
        return dataclasses.replace(
            self,
            words=[tags.join(commonest[row].lower(), self.tag(row)) for row in range(len(self))],
            forms=Strings.of(forms + self.words),
            form_rows=np.concatenate([self.form_rows, np.arange(len(self), dtype=np.int32)]),
            form_counts=np.concatenate([self.form_counts, np.zeros(len(self), np.int64)]),
        )

    def with_vectors(self, kept: np.ndarray) -> "Lexicon":
        """Only the rows in the mask `kept`. The others are remembered as having no vector."""
        dropped, forms = np.flatnonzero(~kept), np.flatnonzero(kept[self.form_rows])
        return dataclasses.replace(
            self,
            words=[word for word, keep in zip(self.words, kept, strict=True) if keep],
            counts=self.counts[kept],
            stop=self.stop[kept],
            forms=self.forms.take(forms),
            form_rows=(np.cumsum(kept, dtype=np.int32) - 1)[self.form_rows[forms]],
            form_counts=self.form_counts[forms],
            absent=Strings(np.concatenate([Strings.of(self.words[row] for row in dropped).data, self.absent.data])),
            absent_counts=np.concatenate([self.counts[dropped], self.absent_counts]),
            absent_reasons=np.concatenate([np.full(len(dropped), Absence.NO_VECTOR, np.uint8), self.absent_reasons]),
        )

    def write(self, file: h5py.Group) -> None:
        write_spelling(file, self.normalizer, self.tagged)
        file["words"], file["word_counts"] = Strings.of(self.words).data, self.counts
        file["word_stop"] = self.stop.astype(np.uint8)
        file["forms"], file["form_rows"], file["form_counts"] = self.forms.data, self.form_rows, self.form_counts
        file["absent/words"], file["absent/counts"] = self.absent.data, self.absent_counts
        file["absent/reasons"] = self.absent_reasons

    @classmethod
    def read(cls, stored: storage.Stored) -> "Lexicon":
        counts = stored.array("word_counts")
        with stored.open() as file:
            stop = file["word_stop"][()].astype(bool) if "word_stop" in file else np.zeros(len(counts), bool)
        return cls(
            stored.strings("words").tolist(),
            counts,
            stop,
            *read_spelling(stored),
            stored.strings("forms"),
            stored.array("form_rows"),
            stored.array("form_counts"),
            stored.strings("absent/words"),
            stored.array("absent/counts"),
            stored.array("absent/reasons"),
        )


def _commonest(counts: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The indices in `mask` that occur at all, most frequent first."""
    indices = np.flatnonzero(mask & (counts > 0))
    return indices[np.argsort(-counts[indices], kind="stable")]
