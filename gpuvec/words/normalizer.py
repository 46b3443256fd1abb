"""From a word as written to the word that is counted: its lemma, its stem or its lower case."""

import dataclasses
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from gpuvec.errors import InputError
from gpuvec.words.function_words import function_words
from gpuvec.words.lemmas import Lemmas, lemmas

# Typographic twins of the apostrophe and hyphen; marks of layout (soft hyphen, direction, joiner, byte order, style of
# an emoji); the ligatures and positional letters that typesetting leaves behind; and letters of full or half width.
_PLAIN = (
    dict.fromkeys("’ʼ", "'")
    | dict.fromkeys("‐‑−", "-")
    | {"\xa0": " "}
    | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff\ufe0e\ufe0f", "")
)
_TYPOGRAPHIC = re.compile(f"[{''.join(_PLAIN)}\ufb00-\ufdff\ufe70-\ufefc０-９Ａ-Ｚａ-ｚ\uff66-\uff9f]")
_POSSESSIVE = re.compile(r"'(?<=[^\0]')[sS](?=\0)")
_DOTLESS_I = ("tr", "az")
ELIDING = ("fr", "it", "ca")


def clean(form: str) -> str:
    """One spelling for forms that differ only in how they were typed."""
    return form if form.isascii() else unicodedata.normalize("NFC", _TYPOGRAPHIC.sub(_plain, form))


def _plain(match: re.Match[str]) -> str:
    return _PLAIN[match[0]] if match[0] in _PLAIN else unicodedata.normalize("NFKC", match[0])


@dataclasses.dataclass(frozen=True)
class Normalizer:
    """The one function from a spelling to its word. `mode` is lemma, stem, lower or none.

    Rules propose a word from the spelling alone. `verdicts` are the spellings for which a corpus chose another word;
    one in lower case holds for the same letters in any case. `names` are the words that the corpus then respelt.
    `origins` lead from a word of either kind back to the rules' word, as from rates to rate. `grammar_words` are
    the function words that a corpus showed, in a language that has no list of them.
    """

    mode: str
    language: str
    verdicts: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False, repr=False)
    names: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False, repr=False)
    origins: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False, repr=False)
    grammar_words: Collection[str] = dataclasses.field(default=(), compare=False, repr=False)

    def function_words(self) -> frozenset[str]:
        """The language's list, or else those of the corpus."""
        return function_words(self.language) or frozenset(self.grammar_words)

    def check(self) -> None:
        """Raise now if the language has no lemmas or stems."""
        self("check")

    def rules(self) -> "Normalizer":
        """Without what a corpus decided."""
        return Normalizer(self.mode, self.language)

    def with_origins(self) -> "Normalizer":
        """With `origins` filled in. They are stored so that counting phrases need not load the dictionary."""
        decided = list(dict.fromkeys([*self.verdicts.values(), *self.names.values()]))
        pairs = zip(decided, self.rules().many(map(self.lower, decided)), strict=True)
        listed = function_words(self.language)
        origins = {word: origin for word, origin in pairs if origin != word and origin not in listed}
        return dataclasses.replace(self, origins=origins)

    def lower(self, text: str) -> str:
        """Python's own lower case leaves the dot of İ as a second character, and knows no ı."""
        return (text.replace("I", "ı") if self.language in _DOTLESS_I else text).replace("İ", "i").lower()

    def __call__(self, form: str, tag: str = "") -> str:
        return self.many([form.replace("\0", "")], tag)[0]

    def many(self, forms: Iterable[str], tag: str = "") -> list[str]:
        """The word of each form. For speed, most steps work on all of them joined in one string."""
        text = "\0".join([*(form if form.isascii() else clean(form) for form in forms), ""])
        if self.mode in ("none", "lower") or not text:
            return (text if self.mode == "none" else self.lower(text)).split("\0")[:-1]
        if self.language == "en":
            text = _POSSESSIVE.sub("", text)
        bare = text.split("\0")[:-1]
        if self.language in ELIDING:
            bare = [self.unelided(form) if "'" in form else form for form in bare]
            text = "\0".join([*bare, ""])
        lowers = self.lower(text).split("\0")[:-1]
        words = self._proposals(bare, lowers, tag)
        if verdicts := self.verdicts:
            words = [
                self._judged(form, lower, word, tag) if form in verdicts or lower in verdicts else word
                for form, lower, word in zip(bare, lowers, words, strict=True)
            ]
        return list(map(self.names.get, words, words)) if self.names else words

    def irregular(self) -> Collection[str] | None:
        """The ASCII forms, in lower case and without an English 's, whose word may be another string. None for any."""
        if self.mode == "lower" and self.language not in _DOTLESS_I:
            return ()
        if self.mode == "lemma" and not self.verdicts and not self.names:
            return self.dictionary().inflected
        return None

    def unelided(self, form: str) -> str:
        """Europe for l'Europe, in a language that elides its articles."""
        clitic, _, rest = form.partition("'")
        elided = self.language in ELIDING and rest and clitic.lower() in function_words(self.language)
        return rest if elided else form

    def _judged(self, form: str, lower: str, proposal: str, tag: str) -> str:
        if form in self.verdicts:
            return self.verdicts[form]
        return self.verdicts[lower] if self._proposals([lower], [lower], tag)[0] == proposal else proposal

    def _proposals(self, forms: list[str], lowers: list[str], tag: str) -> list[str]:
        if self.mode == "stem":
            return self._stems(lowers)
        dictionary = self.dictionary()
        lemma, inflected = dictionary.lemma, dictionary.inflected
        words = [
            lemma(form, lower, tag) if inflected is None or lower in inflected else lower
            for form, lower in zip(forms, lowers, strict=True)
        ]
        return self.lower("\0".join(words)).split("\0")

    def dictionary(self) -> Lemmas:
        try:
            return lemmas(self.language)
        except KeyError as error:
            if self.language == "ja":
                raise InputError(
                    "Japanese lemmas need the `segment` extra. Install it, or use --normalize lower."
                ) from error
            raise _unsupported("lemmas", self.language, "stem or lower") from error

    def _stems(self, lowers: list[str]) -> list[str]:
        """A function word is left whole, and a stem that spells one gets a hyphen: evening is even-, and not even."""
        listed = function_words(self.language)
        return [
            lower if not stem or lower in listed or lower[-1] == "'" else f"{stem}-" if stem in listed else stem
            for lower, stem in zip(lowers, _stemmed(lowers, self.language), strict=True)
        ]


def _stemmed(words: list[str], language: str) -> list[str]:
    """By a new stemmer each time, because one must not be shared between threads."""
    import Stemmer

    try:
        return Stemmer.Stemmer({"en": "porter", "nb": "no"}.get(language, language), 0).stemWords(words)
    except KeyError as error:
        raise _unsupported("stems", language, "lemma or lower") from error


def _unsupported(what: str, language: str, others: str) -> InputError:
    return InputError(
        f"There are no {what} for --language {language}. Give a two-letter code such as en or de, "
        f"or use --normalize {others}."
    )
