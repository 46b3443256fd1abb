"""Function words: the stop words of a language, and the evidence for which language a text is in."""

import functools
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources


@functools.cache
def _lists() -> dict[str, frozenset[str]]:
    text = (resources.files("gpuvec.words") / "function_words.toml").read_text(encoding="utf-8")
    return {language: frozenset(words.split()) for language, words in tomllib.loads(text).items()}


def function_words(language: str) -> frozenset[str]:
    """In lower case; empty for a language with no list."""
    return _lists().get(language, frozenset())


def likeliest_language(words: Iterable[str]) -> str:
    """The language with most function words among a vocabulary's commonest `words`; English unless that is clear."""
    spellings = {word.lower() for word in words if not (len(word) == 1 and word.isascii())}
    found = {language: len(listed & spellings) for language, listed in _lists().items()}
    best = max(found, key=found.__getitem__)
    return best if found[best] >= 10 else "en"


def foreign_language(counts: Mapping[str, int]) -> str | None:
    """The language of a text with these lower-case word counts, if it is clearly one other than English.

    Function words make up 30 to 50% of prose. Single Latin letters are no evidence: they are also symbols.
    """
    found = {
        language: [counts[word] for word in words if word in counts and not (len(word) == 1 and word.isascii())]
        for language, words in _lists().items()
    }
    best = max(found, key=lambda language: sum(found[language]))
    clear = len(found[best]) >= 4 and sum(found[best]) > max(0.1 * sum(counts.values()), 1.5 * sum(found["en"]))
    return best if clear else None
