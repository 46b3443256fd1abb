"""The library's answers to what a reader may type, as tables. The page has no dictionary or stemmer of its own."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES
from gpuvec.words import tags
from gpuvec.words.function_words import function_words
from gpuvec.words.letters import without_optional
from gpuvec.words.lexicon import NO_ROW, Lexicon
from gpuvec.words.lookup import as_text_reads, parts, phrase_keys
from gpuvec.words.normalizer import Normalizer, clean

# A dictionary of Finnish has millions of inflections. The page gets this many, those of the commonest words.
_MOST_INFLECTIONS = 200_000
_CHARACTERS = [chr(code) for code in (*range(0x21, 0xD800), *range(0xE000, 0x10000))]
# Punctuation, and signs of currency and mathematics, up to the block of East Asian punctuation.
_MARKS = [mark for mark in _CHARACTERS[:0x3040] if unicodedata.category(mark).startswith(("P", "Sc", "Sm"))]


def spelling_tables(lexicon: Lexicon) -> dict[str, Any]:
    """`spellings` lead to `rows`, or to NO_ROW, and the first `counted` of them are in the text.

    A spelling is left out if it is a word, or has the answer of its lower case, since the page tries both. `absent`
    spellings lead to a reason and a count. `keys` are what a word is inside a phrase.
    """
    normalizer = lexicon.normalizer
    counted = lexicon.forms.take(np.flatnonzero(lexicon.form_counts)).tolist()
    in_text = dict.fromkeys([*map(normalizer.lower, counted), *counted])
    typed = _spellings(lexicon, in_text)
    rows = dict(zip(typed, lexicon.find_many(typed).tolist(), strict=True))

    def without_entry(spelling: str) -> int:
        lower = spelling if normalizer.mode == "none" else normalizer.lower(spelling)
        return lexicon.rows.get(spelling, NO_ROW if lower == spelling else rows.get(lower, NO_ROW))

    needed = {spelling: row for spelling, row in rows.items() if row != without_entry(spelling)}
    missing = [spelling for spelling, row in rows.items() if row == NO_ROW]
    left_out = Lexicon.of_words(lexicon.absent.tolist())
    places = dataclasses.replace(left_out, normalizer=normalizer, tagged=lexicon.tagged, least=1).find_many(missing)
    known = places[places != NO_ROW]
    return {
        "spellings": list(needed),
        "rows": list(needed.values()),
        "counted": len(needed.keys() & in_text.keys()),
        "absent": [missing[place] for place in np.flatnonzero(places != NO_ROW)],
        "reasons": lexicon.absent_reasons[known].tolist(),
        "absentCounts": lexicon.absent_counts[known].tolist(),
        "keys": _keys(lexicon, typed),
        "least": lexicon.least,
        "affixes": _affixes(normalizer, lexicon.tagged),
        **_character_tables(normalizer),
    }


def _spellings(lexicon: Lexicon, in_text: Iterable[str]) -> list[str]:
    """What a reader may type, starting with the spellings `in_text`."""
    normalizer, words = lexicon.normalizer, lexicon.words
    listed = [*words, *lexicon.forms.tolist(), *lexicon.absent.tolist(), *sorted(function_words(normalizer.language))]
    listed += [word.replace("_", " ") for word in listed if "_" in word]
    if lexicon.tagged:
        listed += [tags.split(word)[0] for word in listed]
    if normalizer.language in UNSPACED_LANGUAGES:
        listed += [words[row].replace(" ", "") for row in np.flatnonzero(lexicon.phrase)]
    typed = list(dict.fromkeys([*in_text, *listed, *map(normalizer.lower, listed)]))
    inflections = _inflections(normalizer, {spelling: place for place, spelling in enumerate(typed)})
    typed += inflections
    if lexicon.tagged:
        pairs = zip(inflections, normalizer.many(inflections), strict=True)
        typed += [f"{form}-{tag}" for form, word in pairs for tag in tags.TAGS if f"{word}-{tag}" in lexicon.rows]
    # In capitals, a short spelling is an acronym, and a name is no longer told from a common word.
    names = [words[row] for row in np.flatnonzero(2 * lexicon.capitals > lexicon.counts)]
    typed += [spelling.upper() for spelling in [*names, *(spelling for spelling in typed if len(spelling) < 4)]]
    return list(dict.fromkeys(typed))


def _inflections(normalizer: Normalizer, places: dict[str, int]) -> list[str]:
    """The dictionary's forms of these spellings. The library knows them even if they are rare in the text."""
    if normalizer.mode not in ("lemma", "stem"):
        return []
    try:
        entries = normalizer.dictionary().entries
    except InputError:  # Some languages have only stems.
        return []
    found = ((places.get(lemma.lower()), form) for form, lemma in entries.items())
    forms = [form for _, form in sorted(pair for pair in found if pair[0] is not None)[:_MOST_INFLECTIONS]]
    return [*forms, *map(normalizer.lower, forms)]


def _keys(lexicon: Lexicon, spellings: list[str]) -> list[tuple[str, str]]:
    phrases = [lexicon.words[row] for row in np.flatnonzero(lexicon.phrase)]
    if not phrases:
        return []
    wanted = set(" ".join(phrase_keys(map(parts, phrases), lexicon.normalizer)).split())
    words = [word for word in spellings if word == word.lower() and word.split() == [word]]
    pairs = zip(words, phrase_keys(([word] for word in words), lexicon.normalizer), strict=True)
    return [(word, key) for word, key in pairs if key != word and wanted.issuperset(key.split())]


def _affixes(normalizer: Normalizer, tagged: bool) -> list[str]:
    """Regular expressions for what the library drops from a spelling that it lacks: marks, 's, l' and a tag."""

    def any_of(texts: Iterable[str]) -> str:
        return f"(?:{'|'.join(map(re.escape, texts))})"

    language = normalizer.language
    leading = any_of(mark for mark in _MARKS if as_text_reads(f"{mark}C", language) == "C")
    trailing = any_of(mark for mark in _MARKS if as_text_reads(f"C{mark}", language) == "C")
    affixes = [f"^{leading}+|{trailing}+$"]
    if normalizer("word's") == normalizer("word"):
        affixes.append(f"(?<!{trailing})'s$")
    if not tagged:
        affixes.append(rf"(?<=^[^\s_]+)-{any_of(tags.TAGS)}$")
    if clitics := [word for word in sorted(function_words(language)) if normalizer.unelided(f"{word}'a") == "a"]:
        affixes.append(f"^{any_of(clitics)}'")
    return affixes


def _character_tables(normalizer: Normalizer) -> dict[str, Any]:
    """How the library replaces characters, where that is not Unicode's own composition or lower case."""

    def changed(characters: Iterable[str], ours: Callable[[str], str], usual: Callable[[str], str]) -> dict[str, str]:
        return {one: other for one in characters if (other := ours(one)) != usual(one)}

    keeps_case, inflects = normalizer.mode == "none", normalizer.mode in ("lemma", "stem")
    return {
        "plain": changed(_CHARACTERS, clean, lambda one: unicodedata.normalize("NFC", one)),
        "lower": None if keeps_case else changed(filter(str.isupper, _CHARACTERS), normalizer.lower, str.lower),
        "optional": changed(_CHARACTERS, lambda one: without_optional(one, normalizer.language), str)
        if inflects
        else {},
    }
