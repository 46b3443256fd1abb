"""Letters and marks that a language's writers may leave out: Russian ё for е, German ß for ss, Arabic's vowels."""

import re
import unicodedata

_STRESS = {"\u0301": ""}
_ARABIC_MARKS = dict.fromkeys([*map(chr, range(0x64B, 0x653)), "\u0640"], "")  # The last only stretches a word.
_OPTIONAL = {
    "ar": _ARABIC_MARKS | dict.fromkeys("أإآ", "ا"),
    "bg": _STRESS,
    "de": {"ß": "ss"},
    "fa": _ARABIC_MARKS | {"ي": "ی", "ك": "ک", "\u200c": ""},
    "fr": {"œ": "oe", "Œ": "Oe", "æ": "ae"},
    "he": dict.fromkeys(map(chr, [*range(0x5B0, 0x5BE), 0x5C1, 0x5C2]), ""),
    "ro": {"ş": "ș", "ţ": "ț", "Ş": "Ș", "Ţ": "Ț"},
    "ru": _STRESS | {"ё": "е", "Ё": "Е"},
    "uk": _STRESS,
}
_ACCENT = re.compile("[\u0300-\u036f]")


def without_optional(text: str, language: str) -> str:
    """The text as one who leaves out all that is optional would write it."""
    for letter, plain in _OPTIONAL.get(language, {}).items():
        text = text.replace(letter, plain)
    return text


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
