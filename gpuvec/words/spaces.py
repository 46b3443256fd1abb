"""Phrases for tools in which a space ends a word."""

import re

_SPACE = re.compile(r"\s")


def without_spaces(words: list[str]) -> list[str]:
    """Spaces become underscores. A word that then collides gets one more."""
    if not _SPACE.search("".join(words)):
        return words
    taken, spelt = set(words), []
    for word in words:
        if _SPACE.search(word):
            word = _SPACE.sub("_", word)
            while word in taken:
                word += "_"
            taken.add(word)
        spelt.append(word)
    return spelt
