"""Words in a message."""

from collections.abc import Sequence


def first_few(words: Sequence[str], shown: int, end: str = "") -> str:
    """The first words, with commas between them. Dots follow if there are more, and otherwise `end`."""
    return ", ".join(words[:shown]) + (", ..." if len(words) > shown else end)
