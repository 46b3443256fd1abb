"""Arguments of the Python interface. A wrong type gets an error that says what to give."""

import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gpuvec.errors import InputError


def wrong_type(what: str, value: Any, wanted: str) -> InputError:
    return InputError(f"{what} cannot be of type {type(value).__name__}. Give {wanted}.")


def check_type(value: Any, kind: Any, what: str, wanted: str) -> None:
    if not isinstance(value, kind):
        raise wrong_type(what, value, wanted)


def whole_number(value: Any, what: str, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{what} cannot be {value!r:.40}. Give a whole number, {minimum} or more.")
    if value < minimum:
        raise InputError(f"{what} cannot be {value}. Give {minimum} or more.")
    return int(value)


def as_path(path: Any) -> Path:
    check_type(path, str | os.PathLike, "A file's name", "a str or a Path")
    return Path(path)


def listed(items: Any, what: str, wanted: str = "a list of words") -> list[Any]:
    """The items of a collection. A str is refused, and so is a table, which would give its headings."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable) or hasattr(items, "columns"):
        raise wrong_type(what, items, wanted)
    return list(items)


def one_word(word: Any, what: str = "A word") -> str:
    check_type(word, str, what, "one word, as a str")
    return word


def word_list(words: Any, what: str) -> list[str]:
    return [one_word(word) for word in listed(words, what)]
