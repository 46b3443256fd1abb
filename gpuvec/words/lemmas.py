"""simplemma's dictionaries, and the rules that say which of their entries are sound without a corpus to ask."""

import functools
import re
import threading
from collections import Counter
from collections.abc import Mapping
from importlib import resources
from typing import TYPE_CHECKING

from gpuvec.tokens.segmenting import mecab
from gpuvec.words.function_words import function_words
from gpuvec.words.letters import without_optional

if TYPE_CHECKING:
    from simplemma.strategies import DefaultStrategy

_DIGIT = re.compile(r"\d")
_LONGEST_GUESS = 50
_MANY_FORMS = 6
# In these languages each form is its own lemma.
_UNINFLECTED = ("km", "lo", "my", "th", "zh")
# The column of the IPA dictionary that has a word's lemma.
_BASE_FORM = 6
# Nouns that a dictionary knows only as a form of a function word.
_LACKING = {"fr": {"été": "été", "étés": "été"}}


class Lemmas:
    """One language's dictionary. Its `entries` lead from a form to its lemma."""

    def __init__(self, language: str, entries: dict[str, str]) -> None:
        self.language, self.entries, self._function_words = language, entries, function_words(language)
        self._corrections = _english_corrections() if language == "en" else _LACKING.get(language, {})
        # How many other forms each lemma has. The dictionaries have stray entries, such as запястье for руки, so
        # only a form that starts as its lemma does is counted.
        self._inflections = Counter(lemma for form, lemma in entries.items() if form[:2] == lemma[:2] and form != lemma)

    @functools.cached_property
    def inflected(self) -> set[str] | None:
        """In lower case, every form that may have a lemma other than itself; None if any form may.

        No lemma is guessed in English, where the forms that the dictionary lacks are mostly names.
        """
        if self.language != "en":
            return None
        return {form.lower() for form, lemma in self.entries.items() if form != lemma} | set(self._corrections)

    def get_dictionary(self, lang: str) -> dict[str, str]:
        """simplemma's guesser takes this object as its source of dictionaries, and so loads no second copy."""
        return self.entries

    @functools.cached_property
    def _guesser(self) -> "DefaultStrategy":
        from simplemma.strategies import DefaultStrategy

        return DefaultStrategy(dictionary_factory=self)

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
        entry = form if form in self.entries else lower  # Würde and Wales are not würde and wales.
        lemma = self.entries.get(entry)
        if lemma is None:
            plain, plain_lower = (without_optional(spelling, self.language) for spelling in (form, lower))
            is_listed = plain != form and (plain in self.entries or plain_lower in self.entries)
            return self.lemma(plain, plain_lower, tag) if is_listed else self._guess(form, lower)
        if (
            lemma not in self._inflections
            and self.entries.get(lemma, lemma) != lemma
            and lemma.lower()[:2] != lower[:2]
        ):
            return lower  # A stray entry, which leads to some other word's form.
        # The German dictionary has ß in place of ss in some lemmas: außehen for aussah.
        start, sharp_s, end = lemma.partition("ß")
        if sharp_s and entry.startswith(f"{start}ss") and f"{start}ss{end}" in self.entries:
            lemma = f"{start}ss{end}"
        return lemma if self._is_sound(lower, lemma.lower()) and not self._is_headword(entry, lower, tag) else lower

    def withheld_lemma(self, form: str) -> str | None:
        """The dictionary's lemma for a form that does not get it only because it has inflections of its own."""
        if form not in self._inflections or (lower := form.lower()) in self._function_words:
            return None
        lemma = self.entries.get(form, form)
        is_other = lemma.lower() != lower and lemma.lower() not in self._function_words
        return lemma if is_other and self._is_sound(lower, lemma.lower()) else None

    def is_richly_inflected(self, word: str) -> bool:
        """As a Russian noun or a German verb is, and no English word. A lemma that is also another's form is not."""
        is_ambiguous = self.entries.get(word, word) != word
        return self.language != "en" and self._inflections[word] >= _MANY_FORMS and not is_ambiguous

    def _guess(self, form: str, lower: str) -> str:
        """Compounds, clitics and regular endings. A guess may change only the end of a word."""
        if self.language == "en" or not self.entries or len(form) > _LONGEST_GUESS or " " in form:
            return lower
        lemma = self._guesser.get_lemma(form, self.language)
        if lemma and lemma.lower()[:2] == lower[:2] and self._is_sound(lower, lemma.lower()):
            return lower if self._is_headword(form, lower, "") else lemma
        return lower

    def _is_headword(self, entry: str, lower: str, tag: str) -> bool:
        """A form with inflections of its own is a word in its own right: operas, spans, étés."""
        # The dictionary gives a plural to almost every English gerund, and a tag says which of two words is meant.
        is_exempt = tag == "v" or (self.language == "en" and lower.endswith("ing")) or lower in self._function_words
        return entry in self._inflections and not is_exempt

    def _is_sound(self, lower: str, lemma: str) -> bool:
        """Whether the form can be an inflection of the lemma that the dictionary gives."""
        if lower in self._function_words:
            return lemma in self._function_words  # Spanish para is not the verb parar.
        if len(lower) > 3 and lemma.find(lower) > 0:
            return False  # No inflection strips a prefix: arbeit, abarbeiten.
        if len(lemma) < 3 and lower == lemma + "s":
            return False  # An abbreviation: aws, gps.
        if len(lower) < 3 and len(lemma) > len(lower) + 3:
            return False  # An abbreviation that the dictionary spells out: см, т.
        if "." in lemma or lemma.count("-") != lower.count("-"):
            return False  # Another spelling: USSR as u.s.s.r., avant-garde as avantgarde.
        return self.language != "en" or self._is_sound_english(lower, lemma)

    def _is_sound_english(self, lower: str, lemma: str) -> bool:
        if lower.endswith("s"):
            return True
        if lemma in self._function_words:
            return False  # m, ca and na, as pieces of I'm, can't and gonna
        if lower.startswith("un") and lower[2:] in self.entries:
            return False  # What is unarmed or unseen was never armed or seen.
        # A verb with a regular past has no participle in -en: Galen, laden.
        return not (lower == lemma + "n" and lemma[-1] == "e" and lemma[-2:] != "ee" and lemma + "d" in self.entries)


class JapaneseLemmas(Lemmas):
    """MeCab's dictionary forms: 書く for 書か and 書い. It has no table to list, so each form is analysed."""

    def __init__(self) -> None:
        try:
            self._tagger, self._lock = mecab(), threading.Lock()
        except ImportError as error:
            raise KeyError("ja") from error
        super().__init__("ja", {})

    def lemma(self, form: str, lower: str, tag: str = "") -> str:
        if not "ぁ" <= form[-1:] <= "ゖ" or form in function_words("ja"):  # An inflection ends in hiragana.
            return lower
        with self._lock:  # The next analysis overwrites this one's features.
            parts = [part.feature for part in self._tagger(form)]
        return parts[0][_BASE_FORM] if len(parts) == 1 and parts[0][_BASE_FORM] != "*" else lower


@functools.cache
def lemmas(language: str) -> Lemmas:
    """A KeyError says that the language has no dictionary."""
    if language == "ja":
        return JapaneseLemmas()
    if language in _UNINFLECTED:
        return Lemmas(language, {})
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        stored = DefaultDictionaryFactory().get_dictionary(language)
    except ValueError as error:
        raise KeyError(language) from error
    spellings = list(stored)
    return Lemmas(language, dict(zip(spellings, map(stored.__getitem__, spellings), strict=True)))


def dictionary_entries(language: str) -> Mapping[str, str]:
    """From each listed form to its lemma; empty for a language with no dictionary."""
    try:
        return lemmas(language).entries
    except KeyError:
        return {}


def _english_corrections() -> dict[str, str]:
    text = (resources.files("gpuvec.words") / "english_lemmas.txt").read_text(encoding="utf-8")
    entries = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {form: entry[0] for entry in entries for form in entry}
