"""How the library treats the characters of a typed spelling, found by asking it, so that the page keeps no copy."""

import unicodedata
from typing import Any

from gpuvec.words import tags
from gpuvec.words.lookup import readings
from gpuvec.words.normalizer import Normalizer, clean

_CHARACTERS = [chr(code) for code in (*range(0x21, 0xD800), *range(0xE000, 0x10000))]
# Punctuation is looked for in the blocks of Latin, and in those of general and East Asian marks.
_PUNCTUATION = [mark for mark in _CHARACTERS[:0x3100] if unicodedata.category(mark)[0] == "P"]


def character_rules(normalizer: Normalizer) -> dict[str, Any]:
    """`plain` and `lower` map a character to its replacement, where that is not Unicode's own composition or case.

    `marks` are stripped from a word's ends, and `endings` from its end alone. `tags` are the parts of speech.
    """
    rules = Normalizer("lower", normalizer.language)  # This needs no dictionary.
    plain = ((one, clean(one)) for one in _CHARACTERS)
    lower = ((one, rules.lower(one)) for one in _CHARACTERS if one.isupper())
    return {
        "plain": {one: other for one, other in plain if other != unicodedata.normalize("NFC", one)},
        "lower": {one: other for one, other in lower if other != one.lower()},
        "marks": [
            mark for mark in _PUNCTUATION if any(text == "word" for _, text in readings(f"word{mark}", rules, False))
        ],
        "endings": [ending for ending in ("'s", "'S") if normalizer(f"word{ending}") == normalizer("word")],
        "tags": list(tags.TAGS),
    }
