"""Function words: the stop words of a language, and the evidence for which language a text is in."""

import functools
import tomllib
from collections.abc import Iterable
from importlib import resources


@functools.cache
def _lists() -> dict[str, frozenset[str]]:
    text = (resources.files("gpuvec.words") / "function_words.toml").read_text(encoding="utf-8")
    return {language: frozenset(words.split()) for language, words in tomllib.loads(text).items()}


def function_words(language: str) -> frozenset[str]:
    """In lower case; empty for a language with no list."""
    return _lists().get(language, frozenset())


def likeliest_language(words: Iterable[str]) -> str | None:
    """The language with most function words among a vocabulary's commonest `words`, if that is clear."""
    spellings = {word.lower() for word in words if not (len(word) == 1 and word.isascii())}
    found = {language: len(listed & spellings) for language, listed in _lists().items()}
    best = max(found, key=found.__getitem__)
    return best if found[best] >= 10 else None
