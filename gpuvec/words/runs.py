"""What a word's spelling says about its meaning: the runs of letters (character n-grams) that others have too.

A run stands for the sum of the unit vectors of the other words that have it, over their number plus two. It counts by
that vector's own squared length, so that runs which mean something count most.
"""

from typing import Any

START, END = "<", ">"


def runs_of(word: str, lengths: tuple[int, ...]) -> set[str]:
    marked = f"{START}{word}{END}"
    return {marked[start : start + length] for length in lengths for start in range(len(marked) - length + 1)}


def run_weights(squares: Any, others: Any) -> Any:
    """What the sum of a run's `others` words is multiplied by, where `squares` is its squared length."""
    return squares / (others + 2) ** 3
