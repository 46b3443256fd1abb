"""Whether a hyphen at a line end belongs to its word: govern-ment, but well-known."""

import re
from collections.abc import Callable

from gpuvec.words.lemmas import dictionary_entries

# The tokeniser leaves this where a line end broke a word between two letters.
BREAK = "\xad"
# These languages write compounds as one word, so two words that meet at a line end are no sign of a hyphen.
_SOLID = {"da", "de", "et", "fi", "hu", "is", "lb", "nb", "nl", "nn", "sv"}
_SHORTEST_HALF = 3
# A token with more breaks is no word, but a list of prefixes or the like.
_MOST_BREAKS = 8
_LETTERS = re.compile(r"[^-'’.]*")


def mended(form: str, language: str, count: Callable[[str], int]) -> str:
    """`form` with each break closed or made a hyphen. `count` gives the occurrences of a spelling in the corpus."""
    whole, *rest = parts = form.split(BREAK)
    if len(rest) > _MOST_BREAKS or "/" in form or "@" in form:
        return "-".join(parts)
    for part in rest:
        whole += f"-{part}" if _is_compound(whole, part, language, count) else part
    return whole


def _is_compound(before: str, after: str, language: str, count: Callable[[str], int]) -> bool:
    """Whether the break is a hyphen: by the corpus if it has the word unbroken, else by capitals or the dictionary."""

    def occurrences(word: str) -> int:
        return sum(map(count, _spellings(word)))

    def is_listed(word: str) -> bool:
        return any(spelling in dictionary_entries(language) for spelling in _spellings(word))

    left, right = _LETTERS.findall(before[::-1])[0][::-1], _LETTERS.findall(after)[0]
    for one, other in (before, after), (left, right):
        solid, hyphenated = occurrences(one + other), occurrences(f"{one}-{other}")
        if solid != hyphenated:
            return hyphenated > solid
    if left[-1:].isupper() != right[:1].isupper():  # Anglo-Saxon, US-based
        return left != "Mc"
    are_words = language not in _SOLID and all(
        len(half) >= _SHORTEST_HALF and is_listed(half) for half in (left, right)
    )
    if is_listed(left + right):  # The dictionaries also have wellknown and to-day.
        return are_words and is_listed(f"{left}-{right}")
    # Typesetters break a compound only at its hyphens.
    return are_words or is_listed(f"{left}-{right}") or "-" in before + after


def _spellings(word: str) -> set[str]:
    return {word, word.lower(), word.capitalize()}
