"""What every embedder gives back."""

from typing import NamedTuple

import numpy as np

from gpuvec.words.lexicon import Lexicon


class Embedded(NamedTuple):
    """A row of `vectors` for each word of `lexicon`. `names`, and any `labels`, are rows for each dimension."""

    lexicon: Lexicon
    vectors: np.ndarray
    names: np.ndarray
    labels: list[list[int]] | None
    notes: list[str]
