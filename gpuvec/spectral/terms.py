"""Terms: the stems of a corpus, less its stop terms. Only rank 0 holds their spellings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.tables import read_words
from gpuvec.counting.identifiers import without_identifiers
from gpuvec.counting.listed import stop_mask
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.spectral import BinSettings
from gpuvec.spectral.binning import DROPPED, UNTRACKED
from gpuvec.tokens.layout import CHUNK, FORM_MASK
from gpuvec.words.absence import why_absent
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few
from gpuvec.words.normalizer import Normalizer
from gpuvec.words.public_lexicon import lexicon_of
from gpuvec.words.veto import table_under
from gpuvec.words.word_table import WordTable

_SHOWN = 10
# By document, IDF would be 0 for every word of a one-file corpus. A passage is about a sentence; it divides CHUNK.
PASSAGE_TOKENS = 32
_LEAST_PASSAGES = 100


@dataclass(frozen=True)
class Terms:
    """`counts` and the mask `stop` run over the words of `table`; `kept` are the words of the --keep file."""

    table: WordTable
    counts: np.ndarray
    stop: np.ndarray
    kept: np.ndarray
    notes: list[str]

    def number(self, word: str) -> int:
        """The number of a word that is a term, or an error that says why it is none."""
        number = find_words(self.table, [word]).get(word)
        if number is None or self.stop[number]:
            common = self.table.most_frequent(self.counts, np.flatnonzero(~self.stop), 20_000)
            raise UnknownWordError(why_absent(self.lexicon(common), word))
        return number

    def lexicon(self, numbers: np.ndarray, min_count: int = 1) -> Lexicon:
        return lexicon_of(self.table, self.table.form_counts, numbers, self.stop, min_count).readable()

    def without_identifiers(self, corpus: Corpus, min_count: int, named: Iterable[str], runtime: Runtime) -> Self:
        """With no count, and so no vector, for the addresses and long numbers that few documents have."""
        keep = [*self.table.words.take(self.kept), *named]
        form_counts, notes = without_identifiers(corpus, self.table, self.table.form_counts, min_count, keep, runtime)
        table = replace(self.table, form_counts=form_counts)
        return replace(self, table=table, counts=table.word_counts(), notes=[*self.notes, *notes])

    def form_terms(self, numbers: np.ndarray) -> np.ndarray:
        """For each form: its word's place in `numbers`, or UNTRACKED, or DROPPED."""
        places = np.append(np.where(self.stop, DROPPED, UNTRACKED), DROPPED).astype(np.int32)  # Punctuation is last.
        places[numbers] = np.arange(len(numbers))
        return places[self.table.form_words]

    def share(self, numbers: np.ndarray) -> float:
        """The part of all terms' occurrences that these words make up."""
        return float(self.counts[numbers].sum() / max(self.counts[~self.stop].sum(), 1))


def find_words(table: WordTable, words: Iterable[str]) -> dict[str, int]:
    """The number of each of `words` that the corpus has, normalised as it was. A tag (bank-n) is ignored."""
    words = list(words)
    return {word: number for word, number in zip(words, table.find(words), strict=True) if number is not None}


def find_terms(corpus: Corpus, settings: BinSettings, runtime: Runtime, named: Iterable[str] = ()) -> Terms | None:
    """All ranks call it, and rank 0 gets the result. Words that are `named` are never stop terms."""
    stems = runtime.ranks.with_help(lambda mapping: _stems(corpus, runtime.alone(), mapping))
    if stems is None:
        _passage_counts(corpus, None, runtime)
        return None

    table, notes = stems
    counts, stop = table.word_counts(), stop_mask(table, settings.stopwords).copy()
    keep = read_words(settings.keep) if settings.keep else []
    kept = list(find_words(table, keep).values())
    if len(kept) < len(keep):
        notes.append(f"{len(keep) - len(kept):,} of the {len(keep):,} words to keep are not in the corpus.")
    exempt = np.zeros(len(counts), bool)
    exempt[[*kept, *find_words(table, named).values()]] = True
    stop &= ~exempt

    common = _low_idf_words(corpus, table, np.where(stop | exempt, 0, counts), settings, runtime)
    if 2 * counts[common].sum() > counts[~stop].sum():
        notes.append("No term was dropped for its IDF: those below --min-idf make up most of the text.")
    elif len(common):
        stop[common] = True
        words = table.words.take(table.most_frequent(counts, common, _SHOWN + 1)).tolist()
        notes.append(f"Dropped for an IDF below {settings.min_idf}: {first_few(words, _SHOWN, '.')}")
    if stop.all():
        raise InputError(f"Every word of {corpus.name} is a stop word. Use more text, or --stopwords none.")
    notes.append(f"{stop.sum():,} stop terms make up {counts[stop].sum() / counts.sum():.0%} of the words.")
    return Terms(table, counts, stop, np.array(kept, np.int64), notes)


def _low_idf_words(
    corpus: Corpus, table: WordTable, counts: np.ndarray, settings: BinSettings, runtime: Runtime
) -> np.ndarray:
    """Those that are in too many passages, of the words whose `counts` are not 0. For rank 0."""
    passages = -(-corpus.token_count // PASSAGE_TOKENS)
    limit = passages * math.exp(-settings.min_idf)
    applies = settings.stopwords == "auto" and passages >= _LEAST_PASSAGES
    # Only a word with more occurrences than the limit can be in more passages, and often there is none.
    frequent = np.flatnonzero(applies & (counts > limit))
    places = np.full(len(counts) + 1, -1, np.int8 if len(frequent) < 128 else np.int32)
    places[frequent] = np.arange(len(frequent))
    return frequent[_passage_counts(corpus, places[table.form_words], runtime) > limit]


def _stems(corpus: Corpus, runtime: Runtime, mapping: Map) -> tuple[WordTable, list[str]]:
    own = corpus.table.normalizer.rules()
    stemmer = Normalizer("stem", own.language)
    try:
        stemmer.check()
    except InputError:
        note = f"There is no stemmer for {own.language}: terms are the corpus's own words."
        return table_under(corpus, own, runtime, mapping), [note]
    return table_under(corpus, stemmer, runtime, mapping), []


def _passage_counts(corpus: Corpus, form_places: np.ndarray | None, runtime: Runtime) -> np.ndarray:
    """How many passages hold each of some words. Rank 0 gives each form's place among them, or -1."""
    shared = runtime.ranks.broadcast(form_places if form_places is not None and form_places.max() >= 0 else None)
    if shared is None:
        return np.zeros(0, np.int64)
    size = int(shared.max()) + 1

    def count(chunk: int) -> np.ndarray:
        places = shared[corpus.tokens(chunk * CHUNK, (chunk + 1) * CHUNK) & FORM_MASK]
        positions = np.flatnonzero(places >= 0)
        return np.bincount(np.unique(positions // PASSAGE_TOKENS * size + places[positions]) % size, minlength=size)

    own = sum(runtime.map(count, runtime.ranks.share(-(-corpus.token_count // CHUNK))), np.zeros(size, np.int64))
    return np.sum(runtime.ranks.all_gather(own), axis=0)
