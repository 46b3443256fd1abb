"""How the library treats the characters of a typed spelling, found by asking it, so that the page keeps no copy."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from gpuvec.words import tags
from gpuvec.words.letters import without_optional
from gpuvec.words.lookup import as_text_reads
from gpuvec.words.normalizer import Normalizer, clean

_CHARACTERS = [chr(code) for code in (*range(0x21, 0xD800), *range(0xE000, 0x10000))]
# Marks are looked for up to the block of East Asian punctuation.
_MARKS = [
    mark
    for mark in _CHARACTERS[:0x3040]
    if unicodedata.category(mark) in ("Sc", "Sm") or unicodedata.category(mark)[0] == "P"
]


def character_rules(normalizer: Normalizer) -> dict[str, Any]:
    """`plain`, `lower` and `optional` map a character to its replacement, beyond Unicode's own composition and case.

    `leading` and `trailing` marks are no part of a word, and nor are `endings`. `tags` are the parts of speech.
    """
    language, inflects = normalizer.language, normalizer.mode in ("lemma", "stem")
    return {
        "plain": _replacements(_CHARACTERS, clean, lambda one: unicodedata.normalize("NFC", one)),
        "lower": _replacements(filter(str.isupper, _CHARACTERS), normalizer.lower, str.lower),
        "optional": _replacements(_CHARACTERS * inflects, lambda one: without_optional(one, language), str),
        "leading": "".join(mark for mark in _MARKS if as_text_reads(f"{mark}C", language) == "C"),
        "trailing": "".join(mark for mark in _MARKS if as_text_reads(f"C{mark}", language) == "C"),
        "endings": [ending for ending in ("'s", "'S") if normalizer(f"word{ending}") == normalizer("word")],
        "tags": list(tags.TAGS),
    }


def _replacements(characters: Iterable[str], ours: Callable[[str], str], usual: Callable[[str], str]) -> dict[str, str]:
    return {one: other for one in characters if (other := ours(one)) != usual(one)}
