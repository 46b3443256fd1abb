"""A vector for a word that a model lacks, from the words that are spelt like it."""

import re
from typing import TYPE_CHECKING

import numpy as np

from gpuvec.errors import UnknownWordError
from gpuvec.words import tags
from gpuvec.words.ngrams import END, START, ngram_weights, ngrams_of
from gpuvec.words.normalizer import clean

if TYPE_CHECKING:
    from gpuvec.model.model import Model

# With nothing else to go by, shorter n-grams help too.
NGRAM_LENGTHS = 4, 5, 6, 7
_LONGEST_WORD = 200


class Spellings:
    """A model's words in one text, in which to search for n-grams."""

    def __init__(self, model: "Model") -> None:
        self._model, lexicon = model, model.lexicon
        self._rows = np.flatnonzero(~lexicon.phrase)
        words = (model.words[row] for row in self._rows.tolist())
        marked = [f"{START}{self._folded(tags.split(word)[0] if lexicon.tagged else word)}{END}\n" for word in words]
        self._text, self._ends = "".join(marked), np.cumsum(list(map(len, marked)))

    def _folded(self, word: str) -> str:
        return self._model.lexicon.normalizer.lower(word)

    def vector(self, word: str) -> np.ndarray:
        """Of length 1."""
        total = np.zeros(len(self._model.dimensions), np.float32)
        for ngram in sorted(ngrams_of(self._folded(clean(word.strip()))[:_LONGEST_WORD], NGRAM_LENGTHS)):
            if places := [found.start() for found in re.finditer(re.escape(ngram), self._text)]:
                rows = self._rows[np.unique(np.searchsorted(self._ends, places, "right"))]
                shared = self._model.inverse_norms[rows] @ self._model.vectors[rows]
                total += shared * ngram_weights(shared @ shared, len(rows))
        if not total.any():
            raise UnknownWordError(f"{word!r} is unknown, and no word of the model is spelt like it.")
        return total / np.linalg.norm(total)
