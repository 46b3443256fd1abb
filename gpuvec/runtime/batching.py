"""Gathering small items into pieces of work that are worth a call."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def grouped(items: Iterable[T], weight: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Runs of items whose weights come to `enough` at least, and then the rest."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += weight(item)
        if total >= enough:
            yield group
            group, total = [], 0
    if group:
        yield group
