"""How well a word would serve as a name, from its count and its spellings. It needs no tagger."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from gpuvec.words import tags
from gpuvec.words.lemmas import lemmas
from gpuvec.words.lexicon import Lexicon

# A word of this rank has half the squared prior that its count could give it. A later rank gives names that say more,
# and that change more from one build to the next.
_FAMILIAR_RANK = 2500
# What is left of the prior of each kind of word. Nouns and verbs inflect; adverbs, names and fragments do not.
_UNINFLECTED, _ADVERB, _PROPER, _FRAGMENT = 0.9, 0.6, 0.5, 0.3
# One Chinese or Japanese character may be a word, but is as often a piece of a name.
_ONE_CHARACTER = 0.6
# How much it matters, besides, to explain a proper name or a phrase.
_SLIGHT = 0.25
# The share of capitals that is assumed for a word that a dictionary lists in both cases, and in neither.
_EITHER_CASE, _UNLISTED = 0.3, 0.8
# A smaller share of a word's occurrences is typing errors.
_LEAST_SHARE = 0.002
_ADVERB_ENDINGS = {
    "en": ("ly",),
    "de": ("weise", "falls", "dings", "mals"),
    "nl": ("gewijs", "halve"),
    "sv": ("igen", "vis"),
    "fi": ("sti",),
    **dict.fromkeys(["fr", "ca"], ("ment",)),
    **dict.fromkeys(["es", "it", "pt"], ("mente",)),
    **dict.fromkeys(["da", "nb"], ("vis",)),
    **dict.fromkeys(["ru", "uk", "bg"], ("но", "ко", "ски")),
    **dict.fromkeys(["pl", "cs"], ("nie", "wo", "ně", "cky")),
}
# Letters of any script with their marks, and the spaces and hyphens between them.
_PLAIN = re.compile(r"[^\W\d_][^\d!-,./:-@\[-`{-~]*")


class Merits(NamedTuple):
    """From 0 to 1 for each word: its prior as a name, and its weight as a word to be explained."""

    priors: np.ndarray
    weights: np.ndarray


class _Usage(NamedTuple):
    """For each word: its share of capitals, and whether it inflects, and whether it takes 's."""

    capitals: np.ndarray
    inflects: np.ndarray
    possesses: np.ndarray


def merits(lexicon: Lexicon, rows: np.ndarray) -> Merits:
    """Of these `rows`, most frequent first. A stop word has none."""
    words = [lexicon.words[row] for row in rows.tolist()]
    spellings, parts = zip(*(tags.split(word) if lexicon.tagged else (word, "") for word in words), strict=True)
    usage, lower = _usage(lexicon, rows, spellings), [spelling.lower() for spelling in spellings]
    fixed, capitals = ~usage.inflects, usage.capitals
    if capitals.mean() < _LEAST_SHARE and any(word != word.upper() for word in lower):
        capitals = _dictionary_capitals(lower, fixed & ~lexicon.phrase[rows], lexicon.normalizer.language)

    # Where nouns have capitals, as in German, or every word has, a capital marks a name only if it never inflects.
    capitals_tell = capitals[usage.inflects].sum() < 0.25 * max(usage.inflects.sum(), 1)
    proper = np.maximum(capitals * (fixed | capitals_tell), usage.possesses & fixed)
    # A phrase is as much a name as any of its words: said alice.
    of_word = dict(zip(lower[::-1], proper[::-1].tolist(), strict=True))
    for place in np.flatnonzero(lexicon.phrase[rows]).tolist():
        proper[place] = max(proper[place], *(of_word.get(word, 0) for word in lower[place].split()))
    endings = _ADVERB_ENDINGS.get(lexicon.normalizer.language, ())
    adverb = np.array(parts) == "r" if lexicon.tagged else np.array([word.endswith(endings) for word in lower]) & fixed
    # In a script without capitals, such as Chinese, a whole word may be short.
    # A phrase is judged by its longest word: de la.
    letters = np.array([max(map(len, word.split(" "))) if word != word.upper() else 99 for word in lower])
    is_odd = np.array([word.replace(" ", "").isnumeric() or not _PLAIN.fullmatch(word) for word in lower])
    fragment = (letters < 3) | ((letters == 3) & fixed) | is_odd
    is_single = np.array([max(map(len, word.split(" "))) == 1 for word in lower])

    kinds = [lexicon.stop[rows], fragment, is_single, adverb, fixed]
    factors = np.select(kinds, [0, _FRAGMENT, _ONE_CHARACTER, _ADVERB, _UNINFLECTED], 1)
    kept = np.minimum(factors, 1 - (1 - _PROPER) * proper)
    counts = np.maximum(lexicon.counts[rows], 1)
    familiar = np.sqrt(counts / (counts + counts[min(_FAMILIAR_RANK, len(rows) - 1)]))
    weights = kept * np.where(lexicon.phrase[rows], _SLIGHT, 1 - (1 - _SLIGHT) * proper)
    return Merits((kept * familiar).astype(np.float32), weights.astype(np.float32))


def _usage(lexicon: Lexicon, rows: np.ndarray, spellings: tuple[str, ...]) -> _Usage:
    place_of = np.full(len(lexicon), -1)
    place_of[rows] = np.arange(len(rows))
    taken = np.flatnonzero((place_of[lexicon.form_rows] >= 0) & (lexicon.form_counts > 0))
    forms, places = lexicon.forms.take(taken).tolist(), place_of[lexicon.form_rows[taken]]
    if not forms:
        return _Usage(np.array([word[:1].isupper() for word in spellings]), _have_kin(spellings), np.zeros(1, bool))

    counts = np.maximum(lexicon.counts[rows], 1)

    def shares(marks: list[bool] | np.ndarray) -> np.ndarray:
        return np.bincount(places, lexicon.form_counts[taken] * np.asarray(marks), len(rows)) / counts

    lower = [form.lower() for form in forms]
    possessive = np.array([form.endswith("'s") for form in lower])
    usual = dict(zip(places[::-1].tolist(), reversed(lower), strict=True))
    other = np.array([form != usual[place] for form, place in zip(lower, places.tolist(), strict=True)])
    merges = lexicon.normalizer.mode in ("lemma", "stem")
    # The dictionary gives a plural to many a fragment, so a short word needs more evidence.
    least = np.array([_LEAST_SHARE if len(word) > 3 else 10 * _LEAST_SHARE for word in spellings])
    inflects = shares(other & ~possessive) > least if merges else _have_kin(spellings)
    return _Usage(shares([form[:1].isupper() for form in forms]), inflects, shares(possessive) > 5 * _LEAST_SHARE)


def _dictionary_capitals(lower: list[str], fixed: np.ndarray, language: str) -> np.ndarray:
    """For text that was put in lower case: 1 for a word that is listed only with a capital, and less if either way.

    One that is not listed, and has one form, is most likely a name too.
    """
    try:
        listed = lemmas(language)
    except KeyError:
        return np.zeros(len(lower))
    small, capital = np.array([(word in listed, word.title() in listed) for word in lower]).T
    return np.select([small & capital, capital, ~small & fixed], [_EITHER_CASE, 1, _UNLISTED], 0)


def _have_kin(spellings: tuple[str, ...]) -> np.ndarray:
    """Where forms were not merged: whether another word differs only in a short ending, as family and families do."""
    lower = [spelling.lower() for spelling in spellings]
    found: set[str] = set()
    for pair in itertools.pairwise(sorted({word for word in lower if "'" not in word})):
        short, long = sorted(pair, key=len)
        if len(long) <= len(short) + 2 and long.startswith(short[: max(len(short) - 1, 3)]):
            found.update(pair)
    return np.array([word in found for word in lower])
