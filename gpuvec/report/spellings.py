"""The library's answers to what a reader may type, as tables. The page has no dictionary or stemmer of its own."""

import dataclasses
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES
from gpuvec.words import tags
from gpuvec.words.function_words import function_words
from gpuvec.words.lexicon import NO_ROW, Lexicon
from gpuvec.words.lookup import parts, phrase_keys
from gpuvec.words.normalizer import ELIDING, Normalizer

# A dictionary of Finnish has millions of inflections. The page gets this many, those of the commonest words.
_MOST_INFLECTIONS = 200_000


def spelling_tables(lexicon: Lexicon) -> dict[str, Any]:
    """page_lookup.js cleans a spelling as `readings` does, and then asks these tables.

    `spellings` lead to rows, or to NO_ROW where the lower case would wrongly lead to one, and the first `counted` of
    them are in the text. `absent` spellings lead to a reason and a count. `keys` are what a word is inside a phrase.
    """
    normalizer, words = lexicon.normalizer, lexicon.words
    forms = lexicon.forms.tolist()
    counted = [form for form, times in zip(forms, lexicon.form_counts.tolist(), strict=True) if times]
    absent = lexicon.absent.tolist()
    listed = [*words, *forms, *absent, *sorted(function_words(normalizer.language))]
    listed += [tags.split(word)[0] for word in listed] if lexicon.tagged else []
    if normalizer.language in UNSPACED_LANGUAGES:
        listed += [lexicon.words[row].replace(" ", "") for row in np.flatnonzero(lexicon.phrase)]
    typed = dict.fromkeys(map(normalizer.lower, counted)) | dict.fromkeys(counted)
    in_text = len(typed)
    typed |= dict.fromkeys([*listed, *map(normalizer.lower, listed)])
    typed |= dict.fromkeys(_inflections(normalizer, {spelling: place for place, spelling in enumerate(typed)}))
    # In capitals, a short spelling is an acronym, and a name is no longer told from a common word.
    names = [words[row] for row in np.flatnonzero(2 * lexicon.capitals > lexicon.counts)]
    typed |= dict.fromkeys(map(str.upper, [*names, *(spelling for spelling in typed if len(spelling) < 4)]))

    rows = dict(zip(typed, lexicon.find_many(list(typed)).tolist(), strict=True))

    def fallback(spelling: str) -> int:
        lower = spelling if normalizer.mode == "none" else normalizer.lower(spelling)
        return lexicon.rows.get(spelling, NO_ROW if lower == spelling else rows.get(lower, NO_ROW))

    needed = [(place, spelling) for place, spelling in enumerate(typed) if rows[spelling] != fallback(spelling)]
    missing = [spelling for spelling, row in rows.items() if row == NO_ROW]
    left_out = dataclasses.replace(Lexicon.of_words(absent), normalizer=normalizer, tagged=lexicon.tagged, least=1)
    places = left_out.find_many(missing)
    known = places[places != NO_ROW]
    return {
        "spellings": [spelling for _, spelling in needed],
        "rows": [rows[spelling] for _, spelling in needed],
        "counted": sum(place < in_text for place, _ in needed),
        "absent": [missing[place] for place in np.flatnonzero(places != NO_ROW)],
        "reasons": lexicon.absent_reasons[known].tolist(),
        "absentCounts": lexicon.absent_counts[known].tolist(),
        "keys": _keys(lexicon, list(typed)),
        "clitics": sorted(function_words(normalizer.language)) if normalizer.language in ELIDING else [],
        "mode": normalizer.mode,
        "language": normalizer.language,
        "least": lexicon.least,
    }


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
    return [(word, key) for word, key in pairs if key in wanted and key != word]
