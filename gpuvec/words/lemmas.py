"""simplemma's dictionaries, and the rules that say which of their entries are sound without a corpus to ask."""

import functools
import re
from importlib import resources
from typing import TYPE_CHECKING

from gpuvec.words.function_words import function_words

if TYPE_CHECKING:
    from simplemma.strategies import DefaultStrategy

_DIGIT = re.compile(r"\d")
_LONGEST_GUESS = 50
# Nouns that a dictionary knows only as a form of a function word.
_LACKING = {"fr": {"été": "été", "étés": "été"}}


class Lemmas:
    """One language's dictionary. A KeyError says that there is none."""

    def __init__(self, language: str) -> None:
        from simplemma.strategies import DefaultDictionaryFactory

        try:
            stored = DefaultDictionaryFactory().get_dictionary(language)
        except ValueError as error:
            raise KeyError(language) from error
        self.language, self._function_words = language, function_words(language)
        spellings = list(stored)
        self._entries: dict[str, str] = dict(zip(spellings, map(stored.__getitem__, spellings), strict=True))
        self._corrections = _english_corrections() if language == "en" else _LACKING.get(language, {})
        self._headwords = set(self._entries.values())

    @functools.cached_property
    def inflected(self) -> set[str] | None:
        """In lower case, every form that may have a lemma other than itself; None if that is any form.

        English words that the dictionary lacks are mostly names, and most distinct forms are such words.
        """
        if self.language != "en":
            return None
        return {form.lower() for form, lemma in self._entries.items() if form != lemma} | set(self._corrections)

    def get_dictionary(self, lang: str) -> dict[str, str]:
        """simplemma's guesser takes this object as its source of dictionaries, and so loads no second copy."""
        return self._entries

    @functools.cached_property
    def _guesser(self) -> "DefaultStrategy":
        from simplemma.strategies import DefaultStrategy

        return DefaultStrategy(dictionary_factory=self)

    def __contains__(self, form: object) -> bool:
        return form in self._entries

    def lemma(self, form: str, lower: str, tag: str = "") -> str:
        """The lemma of `form`, in the dictionary's letter case, or else `lower`, which is the form in lower case."""
        if not form.isalpha() and (_DIGIT.search(form) or lower.endswith("'")):
            return lower  # XR-200, 1990s, l'
        if len(form) < 4 and form.isupper() and not (len(form) == 3 and lower in self._function_words):
            return lower  # AWS and US are not aw and we, but WAS is be.
        if tag and self.language == "en":
            if tag == "n" and lower.endswith(("ing", "ings")):
                return lower.removesuffix("s")  # A painting is not paint.
            if tag in "jr" and lower.endswith(("ing", "ed")):
                return lower
        if lower in self._corrections:
            return self._corrections[lower]
        entry = form if form in self._entries else lower  # Würde and Wales are not würde and wales.
        lemma = self._entries.get(entry)
        if lemma is None:
            return self._guess(form, lower)
        return lemma if self._is_sound(entry, lower, lemma.lower(), tag) else lower

    def _guess(self, form: str, lower: str) -> str:
        """Compounds, clitics and regular endings. A guess may change only the end of a word."""
        if self.language == "en" or len(form) > _LONGEST_GUESS or " " in form:
            return lower
        lemma = self._guesser.get_lemma(form, self.language)
        if lemma and lemma.lower()[:2] == lower[:2] and self._is_sound(form, lower, lemma.lower(), ""):
            return lemma
        return lower

    def _is_sound(self, entry: str, lower: str, lemma: str, tag: str) -> bool:
        if lower in self._function_words:
            return lemma in self._function_words  # Spanish para is not the verb parar.
        if len(lower) > 3 and lemma.find(lower) > 0:
            return False  # No inflection strips a prefix: arbeit, abarbeiten.
        if len(lemma) < 3 and lower == lemma + "s":
            return False  # An abbreviation: aws, gps.
        if "." in lemma or lemma.count("-") != lower.count("-"):
            return False  # Another spelling: USSR as u.s.s.r., avant-garde as avantgarde.
        # A form with inflections of its own is a word in its own right: operas, spans, étés. The dictionary gives a
        # plural to almost every English gerund, and a tag says which of two words is meant.
        if entry in self._headwords and tag != "v" and not (self.language == "en" and lower.endswith("ing")):
            return False
        return self.language != "en" or self._is_sound_english(lower, lemma)

    def _is_sound_english(self, lower: str, lemma: str) -> bool:
        if lower.endswith("s"):
            return True
        if lemma in self._function_words:
            return False  # m, ca and na, as pieces of I'm, can't and gonna
        if lower.startswith("un") and lower[2:] in self._entries:
            return False  # What is unarmed or unseen was never armed or seen.
        # A verb with a regular past has no participle in -en: Galen, laden.
        return not (lower == lemma + "n" and lemma[-1] == "e" and lemma[-2:] != "ee" and lemma + "d" in self._entries)


@functools.cache
def lemmas(language: str) -> Lemmas:
    return Lemmas(language)


def _english_corrections() -> dict[str, str]:
    text = (resources.files("gpuvec.words") / "english_lemmas.txt").read_text(encoding="utf-8")
    entries = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {form: entry[0] for entry in entries for form in entry}
