"""The words that negate others, and those that end a negation."""

import enum
import functools
import tomllib
from importlib import resources


class Role(enum.IntEnum):
    """What a token does to a negation. The last four are the keys of negation.toml."""

    CONTENT = 0
    FUNCTION = 1
    #: Punctuation that ends a clause, and any other.
    END = 2
    MARK = 3
    BEFORE = 4
    AFTER = 5
    BUT = 6
    ONLY = 7


@functools.cache
def negation_roles(language: str) -> dict[str, Role]:
    """By lower-case spelling; empty for a language with no lists."""
    text = (resources.files("gpuvec.words") / "negation.toml").read_text(encoding="utf-8")
    lists = tomllib.loads(text).get(language, {})
    return {word: Role[name.upper()] for name, words in lists.items() for word in words.split()}
