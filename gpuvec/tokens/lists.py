"""The lists of lists.toml and HTML's entities, as one hash table that kernels can read."""

import functools
import html
import html.entities
import tomllib
from collections.abc import Iterator
from importlib import resources
from typing import Any

import numpy as np

from gpuvec.runtime.intrinsics import helper
from gpuvec.tokens.hash_set import slot_of

# The lists. Each maps its words to values: 1, unless other values are named below.
ENTITY, TAG, DECLARATION, PLACEHOLDER, SWITCH, NAMESPACE, DOMAIN, CONJUNCTION = range(8)
ABBREVIATION, CLOSING, ELISION, ENCLITIC, WHOLE, FLAGS = range(8, 14)
# Values of TAG.
INLINE, BLOCK, HIDDEN, OTHER = range(1, 5)
# Values of CONJUNCTION.
SURE, ALSO_SYLLABLE = 1, 2
# Values of ABBREVIATION: when a full stop ends a sentence. It always does after a word that is not listed.
ALWAYS, NEVER, BEFORE_CAPITAL, UNLESS_DIGIT = range(4)
# FLAGS has one entry, the empty word. Its value has a bit for each rule that the language follows.
ORDINALS, ELIDES_FREELY = 1, 2

_SLOTS, _PRIME = 1 << 14, 0x100000001B3
_MIX = 0x9E3779B97F4A7C15
_LONGEST = 32


@functools.cache
def table(language: str) -> np.ndarray:
    """Row 0 has the hash of each list and word, as `listed` computes it, and row 1 its value."""
    lists = np.zeros((2, _SLOTS), np.uint64)
    for name, word, value in _entries(language):
        key = name + 1
        for byte in word.encode():
            key = (key * _PRIME ^ byte) % 2**64
        key = key * _MIX % 2**64
        hashed = np.uint64(key ^ key >> 32)
        lists[:, slot_of(lists[0], hashed)] = hashed, value
    return lists


@helper
def listed(lists: np.ndarray, name: int, buffer: np.ndarray, start: int, stop: int) -> int:
    """The value of the word buffer[start:stop] in a list, or 0."""
    if stop - start > _LONGEST:
        return 0
    key = np.uint64(name + 1)
    for at in range(start, stop):
        key = key * np.uint64(_PRIME) ^ np.uint64(buffer[np.uint64(at)])
    key *= np.uint64(_MIX)
    return np.int64(lists[1, slot_of(lists[0], key ^ key >> np.uint64(32))])  # type: ignore[return-value]


def tags(kind: str) -> frozenset[str]:
    return frozenset(_lists()["tags"][kind].split())


@functools.cache
def _lists() -> dict[str, Any]:
    return tomllib.loads((resources.files("gpuvec.tokens") / "lists.toml").read_text(encoding="utf-8"))


def _entries(language: str) -> Iterator[tuple[int, str, int]]:
    lists = _lists()
    own = lists["languages"].get(language, {})
    places = [
        (lists["tags"], {"inline": (TAG, INLINE), "block": (TAG, BLOCK), "hidden": (TAG, HIDDEN)}),
        (lists["tags"], {"other": (TAG, OTHER), "declarations": (DECLARATION, 1)}),
        (lists["wiki"], {"switches": (SWITCH, 1), "namespaces": (NAMESPACE, 1)}),
        (lists["addresses"], {"domains": (DOMAIN, 1)}),
        (lists["hyphens"], {"conjunctions": (CONJUNCTION, SURE), "short_conjunctions": (CONJUNCTION, ALSO_SYLLABLE)}),
        (own, {"elisions": (ELISION, 1), "enclitics": (ENCLITIC, 1), "whole": (WHOLE, 1)}),
    ]
    for section in lists["languages"]["all"], own:
        endings = {"titles": NEVER, "abbreviations": BEFORE_CAPITAL, "references": UNLESS_DIGIT}
        places.append((section, {key: (ABBREVIATION, value) for key, value in endings.items()}))
        places.append((section, {"closing": (CLOSING, 1)}))
    for section, keys in places:
        for key, (name, value) in keys.items():
            for word in section.get(key, "").split():
                yield from ((name, spelling, value) for spelling in (word, word.title(), word.upper()))
    yield from ((PLACEHOLDER, word, 1) for word in lists["wiki"]["placeholders"].split())
    yield from ((ENTITY, name, ord(text[0])) for name, text in html.entities.html5.items() if name.endswith(";"))
    yield from ((ENTITY, name, ord(html.unescape(f"&{name};"))) for name in ("amp", "nbsp", "quot"))
    flags = {"ordinals": ORDINALS, "elides_freely": ELIDES_FREELY}
    yield FLAGS, "", sum(bit for key, bit in flags.items() if own.get(key))
