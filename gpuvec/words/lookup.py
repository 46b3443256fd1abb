"""What a typed spelling may mean, in order. A corpus and a model both take the first reading that they hold."""

import enum
import itertools
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from gpuvec.tokens import is_word, tokenize
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES, UNSPACED_LETTER, segmenter
from gpuvec.words import tags
from gpuvec.words.function_words import function_words
from gpuvec.words.letters import without_optional
from gpuvec.words.negation import negation_roles
from gpuvec.words.normalizer import ELIDING, Normalizer, clean

# What clings to a word that is copied from a sentence.
_MARKS = ".,;:!?\"'()“”«»"


class Kind(enum.Enum):
    FORM = "a spelling in the text"
    WORD = "a word as it is counted"
    BARE = "a word without its tag"


def readings(query: str, normalizer: Normalizer, tagged: bool) -> Iterator[tuple[Kind, str]]:
    """Lazy, because the later readings may have to load a dictionary or the tokeniser."""
    yield from _readings_as_typed(query, normalizer, tagged)
    if (read := as_text_reads(clean(query), normalizer.language)) != query:
        yield from _readings_as_typed(read, normalizer, tagged)
    # A Japanese verb's endings are cut off as function words: 行った is 行っ た.
    if normalizer.language == "ja" and len(words := read.split()) > len(query.split()):
        endings = function_words("ja") - negation_roles("ja").keys()
        if endings.issuperset(words[1:]):
            yield from _readings_as_typed(words[0], normalizer, tagged)
    if normalizer.mode in ("lemma", "stem") and (plain := without_optional(read, normalizer.language)) != read:
        yield from _readings_as_typed(plain, normalizer, tagged)


def as_text_reads(query: str, language: str) -> str:
    """The word or phrase that these characters are in a text: MAGA for #MAGA, and 水墨 画 for 水墨画."""
    if _has_outer_marks(query) and all(map(is_word, query.split())):
        tokens = next(tokenize([query], language))
        places = [place for place, token in enumerate(tokens) if is_word(token)]
        # No phrase crosses punctuation.
        is_whole = places and places[-1] - places[0] == len(places) - 1
        return " ".join(tokens[place] for place in places) if is_whole else query
    segment = segmenter(language) if _is_unspaced(query, language) else None
    return " ".join(segment(query).split()) if segment else query


def _has_outer_marks(query: str) -> bool:
    """Vowel signs and other combining marks are parts of letters."""
    return any(unicodedata.category(end)[0] in "PS" for end in query.strip()[:1] + query.strip()[-1:])


def _is_unspaced(query: str, language: str) -> bool:
    return language in UNSPACED_LANGUAGES and "\0" not in query and UNSPACED_LETTER.search(query) is not None


def _readings_as_typed(query: str, normalizer: Normalizer, tagged: bool) -> Iterator[tuple[Kind, str]]:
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
        yield from _readings_as_typed(shorter, normalizer, tagged)


def are_plain(queries: list[str], normalizer: Normalizer) -> np.ndarray:
    """Which of these clean queries have no reading but themselves, their lower case and their word."""
    plain = np.fromiter(map(str.isalnum, queries), bool, len(queries))
    for place in np.flatnonzero(~plain).tolist():
        query = queries[place]
        whole = parts(query) == [query] and "\0" not in query and not tags.split(query)[1]
        plain[place] = whole and normalizer.unelided(query) == query and not _has_outer_marks(query)
    language, text = normalizer.language, "\0".join(queries)
    if language in UNSPACED_LANGUAGES or without_optional(text, language) != text:
        others = (_is_unspaced(query, language) or without_optional(query, language) != query for query in queries)
        plain &= ~np.fromiter(others, bool, len(queries))
    return plain


def parts(query: str) -> list[str]:
    """The words of a phrase, typed with spaces or with underscores."""
    return query.replace("_", " ").split()


def phrase_keys(phrases: Iterable[list[str]], normalizer: Normalizer) -> list[str]:
    """A key for each phrase, which all its spellings share: its words as the rules give them.

    The corpus's verdicts do not apply: rates may be a word of its own, but interest rates is still interest rate.
    """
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
