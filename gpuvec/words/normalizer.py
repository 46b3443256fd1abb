"""From a word as written to the word that is counted: its lemma, its stem or its lower case."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import resources

from gpuvec.errors import InputError
from gpuvec.words.function_words import function_words

# Typographic twins of the apostrophe and hyphen, and marks of layout: soft hyphen, direction, joiner, byte order.
_PLAIN = str.maketrans("’ʼ‐‑\xa0", "''-- ", "\xad\u200e\u200f\u2060\ufeff")
_DIGIT = re.compile(r"\d")


def clean(form: str) -> str:
    """One spelling for forms that differ only in how they were typed."""
    return form if form.isascii() else unicodedata.normalize("NFC", form.translate(_PLAIN))


@dataclass(frozen=True)
class Normalizer:
    """`mode` is lemma, stem, lower or none. The result depends on the form alone, so a query gets the same."""

    mode: str
    language: str

    def check(self) -> None:
        """Raise now if the language has no lemmas or stems."""
        self("check")

    def __call__(self, form: str, tag: str = "") -> str:
        form = clean(form)
        if self.mode == "none":
            return form
        if self.mode == "lower":
            return form.lower()
        if self.language == "en" and len(form) > 2 and form.endswith(("'s", "'S")):
            form = form[:-2]
        if self.mode == "stem":
            return self.stems([form.lower()])[0]
        return self._lemma(form, tag)

    def irregular(self) -> Iterable[str] | None:
        """In lower case, every ASCII form without an apostrophe that needs more than lower case and `stems`.

        None if that is any form. Most distinct English forms are in no dictionary.
        """
        if self.mode == "lemma" and self.language == "en":
            return [*(form.lower() for form, lemma in _lemmas("en").items() if form != lemma), *_english_corrections()]
        return [] if self.mode in ("lower", "stem") else None

    def stems(self, lowered: list[str]) -> list[str]:
        return [stem or word for word, stem in zip(lowered, _stemmer(self.language)(lowered), strict=True)]

    def _lemma(self, form: str, tag: str) -> str:
        lemmas, lower = _lemmas(self.language), form.lower()
        if not form.isalpha() and _DIGIT.search(form):
            return lower  # XR-200, 1990s
        if form.isupper() and len(form) < 4 and not (len(form) == 3 and lower in function_words(self.language)):
            return lower  # AWS and US are not aw and we, but WAS is be.
        if tag and self.language == "en":
            if tag == "n" and lower.endswith(("ing", "ings")):
                return lower.removesuffix("s")  # A painting is not paint.
            if tag in "jr" and lower.endswith(("ing", "ed")):
                return lower
        if self.language == "en" and lower in _english_corrections():
            return _english_corrections()[lower]
        # The form as written comes first: Würde and Wales are not würde and wales.
        lemma = lemmas.get(form) or (form != lower and lemmas.get(lower)) or self._guessed_lemma(form)
        if not lemma:
            return lower
        lemma = lemma.lower()
        if lemma == lower:
            return lower
        # The dictionaries hold some wrong pairs. No inflection strips a prefix (arbeit, abarbeiten), and a two-letter
        # word with an s is an abbreviation (aws, gps) unless it is a function word.
        prefixed = len(lower) > 3 and lemma.find(lower) > 0
        clipped = len(lemma) < 3 and lower == lemma + "s" and lower not in function_words(self.language)
        respelt = "." in lemma or lemma.count("-") != lower.count("-")  # USSR as u.s.s.r., avant-garde as avantgarde
        return lower if prefixed or clipped or respelt else lemma

    def _guessed_lemma(self, form: str) -> str | None:
        """Compounds and clitics. English words that the dictionary lacks are mostly names, and are left alone."""
        if self.language == "en" or len(form) > 50:
            return None
        import simplemma

        return simplemma.lemmatize(form, lang=self.language)


@functools.cache
def _lemmas(language: str) -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        return DefaultDictionaryFactory().get_dictionary(language)
    except ValueError as error:
        raise _unsupported("lemmas", language, "stem or lower") from error


@functools.cache
def _english_corrections() -> dict[str, str]:
    text = (resources.files("gpuvec.words") / "english_lemmas.txt").read_text(encoding="utf-8")
    entries = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {form: entry[0] for entry in entries for form in entry}


@functools.cache
def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    import Stemmer

    try:
        return Stemmer.Stemmer({"en": "porter", "nb": "no"}.get(language, language), 0).stemWords
    except KeyError as error:
        raise _unsupported("stems", language, "lemma or lower") from error


def _unsupported(what: str, language: str, others: str) -> InputError:
    return InputError(
        f"There are no {what} for --language {language}. Give a two-letter code such as en or de, "
        f"or use --normalize {others}."
    )
