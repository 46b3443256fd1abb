"""How well a word would serve as a name, from its count and its spellings. It needs no tagger."""

import itertools
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from gpuvec.words import tags
from gpuvec.words.lemmas import dictionary_entries
from gpuvec.words.lexicon import Lexicon

# A word of this rank has half the squared prior that its count could give it. A later rank gives names that say more,
# and that change more from one build to the next.
_FAMILIAR_RANK = 4500
# In a small corpus that word is too rare to trust, so this count is taken, if a quarter of the words reach it.
_FAMILIAR_COUNT = 50
# A factor for each kind of word. Nouns and verbs inflect; adverbs, names and fragments do not.
_UNINFLECTED, _ADVERB, _PROPER, _FRAGMENT = 0.9, 0.6, 0.5, 0.3
# One Chinese or Japanese character may be a word, but is as often a piece of a name.
_ONE_CHARACTER = 0.6
# A further factor for the weight of a proper name or a phrase, as a word to be explained.
_SLIGHT = 0.25
# The share of capitals that is assumed for a word that a dictionary lists in both cases, and in neither.
_EITHER_CASE, _UNLISTED = 0.3, 0.8
# A smaller share of a word's occurrences is typing errors.
_LEAST_SHARE = 0.002
# Compounds are sought among this many of the commonest words, and each part has this many letters or more.
_COMPOUND_WORDS, _SHORTEST_PART = 40_000, 4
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


class _Forms(NamedTuple):
    """For each word: its share of capitals, and whether it inflects, takes 's, and has no other ending than -s."""

    capitals: np.ndarray
    inflects: np.ndarray
    takes_possessive: np.ndarray
    only_adds_s: np.ndarray


def merits(lexicon: Lexicon, rows: np.ndarray) -> Merits:
    """Of these `rows`, most frequent first. A stop word has none."""
    words = [lexicon.words[row] for row in rows.tolist()]
    spellings, parts = zip(*(tags.split(word) if lexicon.tagged else (word, "") for word in words), strict=True)
    forms, lower = _forms(lexicon, rows, spellings), [spelling.lower() for spelling in spellings]
    fixed, proper = ~forms.inflects, _proper_shares(lexicon, rows, lower, forms)

    endings = _ADVERB_ENDINGS.get(lexicon.normalizer.language, ())
    adverb = np.array(parts) == "r" if lexicon.tagged else np.array([word.endswith(endings) for word in lower]) & fixed
    # A phrase is judged by its longest word: de la. In a script without capitals, such as Chinese, words may be short.
    letters = np.array([max(map(len, word.split(" "))) for word in lower])
    is_short = ((letters < 3) | ((letters == 3) & fixed)) & np.array([word != word.upper() for word in lower])
    has_symbols = np.array([word.replace(" ", "").isnumeric() or not _PLAIN.fullmatch(word) for word in lower])
    kinds = [lexicon.stop[rows], is_short | has_symbols, letters == 1, adverb, fixed]
    factors = np.select(kinds, [0, _FRAGMENT, _ONE_CHARACTER, _ADVERB, _UNINFLECTED], 1)
    factors = np.minimum(factors, 1 - (1 - _PROPER) * proper)

    counts = np.maximum(lexicon.counts[rows], 1)
    half = max(counts[min(_FAMILIAR_RANK, len(rows) - 1)], min(_FAMILIAR_COUNT, counts[len(rows) // 4]))
    familiar = np.sqrt(counts / (counts + half))
    weights = factors * np.where(lexicon.phrase[rows], _SLIGHT, 1 - (1 - _SLIGHT) * proper)
    return Merits((factors**1.5 * familiar).astype(np.float32), weights.astype(np.float32))


def _proper_shares(lexicon: Lexicon, rows: np.ndarray, lower: list[str], forms: _Forms) -> np.ndarray:
    """How far each word is a proper name, from 0 to 1."""
    fixed, capitals = ~forms.inflects, forms.capitals
    if capitals.mean() < _LEAST_SHARE and any(word != word.upper() for word in lower):
        capitals = _dictionary_capitals(lower, fixed & ~lexicon.phrase[rows], lexicon.normalizer.language)
    if capitals[forms.inflects].sum() >= 0.25 * max(forms.inflects.sum(), 1):
        # Every noun has a capital, as in German. Unlike a noun, a name has at most a genitive, and makes no compounds.
        compounds = _compound_counts(lexicon.words[:_COMPOUND_WORDS])
        capitals = capitals * (fixed | forms.only_adds_s) * np.array([compounds[word] < 2 for word in lower])
    proper = np.maximum(capitals, forms.takes_possessive & fixed)
    # A phrase is as much a name as any of its words: said alice.
    of_word = dict(zip(lower[::-1], proper[::-1].tolist(), strict=True))
    for place in np.flatnonzero(lexicon.phrase[rows]).tolist():
        proper[place] = max(proper[place], *(of_word.get(word, 0) for word in lower[place].split()))
    return proper


def _compound_counts(words: list[str]) -> Counter[str]:
    """For each word in lower case, how many others are that word joined to a third: Schnee in Schneeflocke."""
    known = set(map(str.lower, words))
    cuts = ((word[:cut], word[cut:]) for word in known for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1))
    return Counter(part for first, last in cuts if first in known and last in known for part in (first, last))


def _forms(lexicon: Lexicon, rows: np.ndarray, spellings: tuple[str, ...]) -> _Forms:
    place_of, never = np.full(len(lexicon), -1), np.zeros(len(rows), bool)
    place_of[rows] = np.arange(len(rows))
    taken = np.flatnonzero((place_of[lexicon.form_rows] >= 0) & (lexicon.form_counts > 0))
    forms, places = lexicon.forms.take(taken).tolist(), place_of[lexicon.form_rows[taken]]
    if not forms:
        return _Forms(np.array([word[:1].isupper() for word in spellings]), _have_kin(spellings), never, never)

    def shares(marks: list[bool] | np.ndarray) -> np.ndarray:
        """Of each word's occurrences, the share that are of the marked forms."""
        marked = np.bincount(places, lexicon.form_counts[taken] * np.asarray(marks), len(rows))
        return marked / np.maximum(lexicon.counts[rows], 1)

    lower = np.array([form.lower() for form in forms], object)
    commonest = dict(zip(places[::-1].tolist(), lower[::-1], strict=True))
    usual = np.array([commonest[place] for place in places.tolist()], object)
    is_possessive = np.array([form.endswith("'s") for form in lower])
    capitals, takes_possessive = (
        shares([form[:1].isupper() for form in forms]),
        shares(is_possessive) > 5 * _LEAST_SHARE,
    )
    if lexicon.normalizer.mode not in ("lemma", "stem"):
        return _Forms(capitals, _have_kin(spellings), takes_possessive, never)
    # The dictionary gives a plural to many a fragment, so a short word needs more evidence.
    least = np.array([_LEAST_SHARE if len(word) > 3 else 10 * _LEAST_SHARE for word in spellings])
    is_inflected = (lower != usual) & ~is_possessive
    only_adds_s = shares(is_inflected & (lower != usual + "s")) <= least
    return _Forms(capitals, shares(is_inflected) > least, takes_possessive, only_adds_s)


def _dictionary_capitals(lower: list[str], fixed: np.ndarray, language: str) -> np.ndarray:
    """For text that was put in lower case: 1 for a word that is listed only with a capital, and less if either way.

    One that is not listed, and has one form, is most likely a name too.
    """
    if not (listed := dictionary_entries(language)):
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
