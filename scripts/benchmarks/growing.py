"""A large corpus for timing, not for quality: copies of a smaller one, in which like-frequent words trade places."""

import dataclasses

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START

# The commonest forms stay as they are. The others trade within bands of this many, so new pairs keep coming.
FIXED_FORMS, BAND = 300, 50


class Grown(Corpus):
    """`save` writes it. Each copy is cut into the same documents, which have no names or fields."""

    def __init__(self, corpus: Corpus, copies: int) -> None:
        table, self._tokens = corpus.table, corpus.tokens(0, corpus.token_count)
        movable = np.argsort(-table.form_counts, kind="stable")[FIXED_FORMS:]
        movable = movable[table.form_words[movable] >= 0]
        self._trades = np.tile(np.arange(len(table.forms), dtype=np.uint32), (copies, 1))
        counts = table.form_counts.copy()
        for copy, trade in enumerate(self._trades[1:]):
            shuffled = np.arange(len(movable)) // BAND + np.random.default_rng(copy).random(len(movable))
            trade[movable] = movable[np.argsort(shuffled)]
            counts[trade] += table.form_counts
        self.table, self.token_count = dataclasses.replace(table, form_counts=counts), copies * corpus.token_count
        self.path, self.history, self.files = None, corpus.history, corpus.files
        self._field_names = []
        starts = np.arange(copies)[:, None] * corpus.token_count + corpus.document_bounds[:-1]
        self._bounds = np.append(starts, self.token_count)

    def array(self, name: str) -> np.ndarray:
        if name == "documents/bounds":
            return self._bounds
        return np.zeros(len(self._bounds) - 1, np.int32 if name == "documents/files" else np.uint8)

    def _read(self, start: int, out: np.ndarray) -> None:
        while len(out):
            copy, first = divmod(start, len(self._tokens))
            tokens = self._tokens[first : first + len(out)]
            out[: len(tokens)] = self._trades[copy][tokens & FORM_MASK] | tokens & SENTENCE_START
            start, out = start + len(tokens), out[len(tokens) :]
