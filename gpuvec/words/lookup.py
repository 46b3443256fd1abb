"""What a typed spelling may mean, in order. A corpus and a model both take the first reading that they hold."""

import enum
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from gpuvec.words import tags
from gpuvec.words.normalizer import ELIDING, Normalizer, clean

# What clings to a word that is copied from a sentence.
_MARKS = ".,;:!?\"'()“”«»"


class Kind(enum.Enum):
    FORM = "a spelling in the text"
    WORD = "a word as it is counted"
    BARE = "a word without its tag"


def readings(query: str, normalizer: Normalizer, tagged: bool) -> Iterator[tuple[Kind, str]]:
    """Lazy, because the later readings may have to load a dictionary."""
    # A tagged spelling can have been counted as several words, so there a word's own name comes first.
    exact = (Kind.WORD, Kind.FORM) if tagged else (Kind.FORM, Kind.WORD)
    typed, query = query, " ".join(clean(query).split())
    for spelling in dict.fromkeys([typed, query]):
        yield from ((kind, spelling) for kind in exact)
    lower = query if normalizer.mode == "none" else normalizer.lower(query)
    base, tag = tags.split(query)
    if tagged and tag:
        yield Kind.WORD, tags.join(tags.split(lower)[0], tag)
        yield Kind.WORD, tags.join(normalizer(base, tag), tag)
        return
    if len(words := parts(query)) > 1:
        yield from _phrase_readings(query, lower, words, normalizer)
        return
    if tagged:
        yield Kind.BARE, query
    word = normalizer(query)
    if lower != query and normalizer(lower) == word:
        yield Kind.FORM, lower
    yield (Kind.BARE if tagged else Kind.WORD), word
    if (shorter := base if tag else normalizer.unelided(query).strip(_MARKS)) not in (query, ""):
        yield from readings(shorter, normalizer, tagged)


def are_plain(queries: list[str], normalizer: Normalizer) -> np.ndarray:
    """Which of these clean queries have no reading but themselves, their lower case and their word."""
    plain = np.fromiter(map(str.isalnum, queries), bool, len(queries))
    for place in np.flatnonzero(~plain).tolist():
        query = queries[place]
        whole = parts(query) == [query] and "\0" not in query and not tags.split(query)[1]
        plain[place] = whole and normalizer.unelided(query).strip(_MARKS) == query
    return plain


def parts(query: str) -> list[str]:
    """The words of a phrase, typed with spaces or with underscores."""
    return query.replace("_", " ").split()


def phrase_keys(phrases: Iterable[list[str]], normalizer: Normalizer) -> list[str]:
    """What the spellings of one phrase share. A verdict on a word alone says nothing about it inside a phrase."""
    if normalizer.language in ELIDING:
        phrases = (" ".join(words).replace("'", "' ").split() for words in phrases)
    phrases = list(phrases)
    distinct = list(dict.fromkeys(itertools.chain(*phrases)))
    normal = normalizer.many(distinct)
    keys = dict(zip(distinct, map(normalizer.origins.get, normal, normal), strict=True))
    return [" ".join(map(keys.__getitem__, words)) for words in phrases]


def _phrase_readings(query: str, lower: str, words: list[str], normalizer: Normalizer) -> Iterator[tuple[Kind, str]]:
    if "_" in query:
        yield Kind.WORD, normalizer(query)  # A single token of the text, such as max_length.
    for gap in " _":
        for spelling in (gap.join(words), gap.join(parts(lower))):
            yield from ((kind, spelling) for kind in (Kind.FORM, Kind.WORD))
    yield Kind.WORD, normalizer(query)
    yield Kind.WORD, phrase_keys([[word.replace("\0", "") for word in words]], normalizer)[0]
