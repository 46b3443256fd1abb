"""Finding a basis's words among a matrix's columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.privacy import private
from gpuvec.errors import InputError
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few

_SHOWN = 8


class Found(NamedTuple):
    """Distinct `columns`, or rows, in the order of the words, and a note if any word was left out."""

    columns: np.ndarray
    notes: list[str]


def find_columns(matrix: Matrix, words: Sequence[str]) -> Found:
    """Words are normalised as the corpus was, so `Dogs` finds `dog`. It is an error if none is a context."""
    column_of = {row: column for column, row in enumerate(matrix.context_rows.tolist())}
    remedy = " `count --keep FILE` makes contexts of the listed words that the corpus has."
    found = [column_of.get(matrix.lexicon.find(word)) for word in words]
    return _distinct(words, found, matrix.contexts, ("a context of this matrix", "contexts here"), remedy)


def find_rows(lexicon: Lexicon, words: Sequence[str]) -> Found:
    """As `find_columns`, for a method that can name an axis after any word or phrase that has a row.

    No words give no rows, since such a method can choose its own.
    """
    if not words:
        return Found(np.zeros(0, np.int64), [])
    found = [lexicon.find(word) for word in words]
    return _distinct(words, found, lexicon.words, ("in the vocabulary", "in the vocabulary"), "")


def _distinct(
    words: Sequence[str], found: list[int | None], spellings: Sequence[str], being: tuple[str, str], remedy: str
) -> Found:
    """`being` says what one word, and what several, must be to be found."""
    missing = list(dict.fromkeys(word for word, place in zip(words, found, strict=True) if place is None))
    places = list(dict.fromkeys(place for place in found if place is not None))
    shown = first_few(missing, _SHOWN)
    if not places:
        cause = f"None of the words ({shown}) is {being[0]}.{remedy}" if words else "It has no words."
        raise InputError(f"The basis cannot be used. {cause}")
    notes = []
    if missing:
        notes.append(
            f"Left out {len(missing):,} of {len(words):,} listed words, not {being[1]}: {private(shown)}.{remedy}"
        )
    notes += merged_note(words, [None if place is None else spellings[place] for place in found])
    return Found(np.array(places, np.int64), notes)


def merged_note(
    typed: Sequence[str], words: Sequence[str | None], remedy: str = " A --keep file keeps a form apart."
) -> list[str]:
    """A note, if one is needed, that names the typed words which mean the same one of `words`."""
    groups: dict[str, list[str]] = {}
    for spelling, word in zip(typed, words, strict=True):
        if word is not None:
            groups.setdefault(word, []).append(spelling)
    merged = [f"{' and '.join(group)} as {word}" for word, group in groups.items() if len(group) > 1]
    if not merged:
        return []
    shown = "; ".join(merged[:_SHOWN]) + ("; ..." if len(merged) > _SHOWN else "")
    return [f"Listed words that count once, as one word: {private(shown)}.{remedy}"]


def check_room(named: int, dims: int | None) -> None:
    if dims is not None and dims < named:
        raise InputError(f"The basis has {named:,} words, more than --dims {dims}. Leave out --dims.")
