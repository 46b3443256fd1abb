"""What a word's spelling says about its meaning: the character n-grams that other words have too.

An n-gram stands for the sum of the unit vectors of the other words that have it, over their number plus two. It counts
by that vector's own squared length, so that n-grams which mean something count most.
"""

from typing import Any

START, END = "<", ">"


def ngrams_of(word: str, lengths: tuple[int, ...]) -> set[str]:
    marked = f"{START}{word}{END}"
    return {marked[start : start + length] for length in lengths for start in range(len(marked) - length + 1)}


def ngram_weights(squares: Any, others: Any) -> Any:
    """The factor for the sum of an n-gram's `others` words, where `squares` is the sum's squared length."""
    return squares / (others + 2) ** 3
