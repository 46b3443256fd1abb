"""The documents that `--where` picks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gpuvec.artifacts.corpus import CHUNK, FORM_MASK, Corpus
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime


class Subcorpus:
    """The documents that meet every field's condition. Several values for one field are alternatives."""

    def __init__(self, corpus: Corpus, where: Sequence[str]) -> None:
        self.corpus = corpus
        self.documents = np.ones(corpus.document_count, bool)
        conditions: dict[str, list[str]] = {}
        for name, _, value in (condition.partition("=") for condition in where):
            conditions.setdefault(name.strip().lower(), []).append(value.strip())
        for name, wanted in conditions.items():
            self.documents &= _matching(corpus.field(name), name, wanted)
        if not self.documents.any():
            raise InputError(f"No document has {' and '.join(where)}. Drop one of the conditions.")
        self._is_whole = bool(self.documents.all())

    def tokens(self, start: int, stop: int) -> np.ndarray:
        """Those of the corpus's tokens `start` to `stop` that lie in the chosen documents."""
        tokens = self.corpus.tokens(start, stop)
        if self._is_whole:
            return tokens
        bounds = self.corpus.document_bounds
        first, last = np.searchsorted(bounds, [start, start + len(tokens) - 1], "right") - 1
        lengths = np.diff(bounds[first : last + 2].clip(start, start + len(tokens)))
        return tokens[np.repeat(self.documents[first : last + 1], lengths)]

    def form_counts(self, runtime: Runtime) -> np.ndarray:
        counts = self.corpus.table.form_counts
        if self._is_whole:
            return counts
        counts = np.zeros_like(counts)
        starts = range(0, self.corpus.token_count, CHUNK)
        for forms in runtime.map(lambda start: self.tokens(start, start + CHUNK) & FORM_MASK, starts):
            np.add.at(counts, forms, 1)
        return counts


def _matching(values: list[str | None], name: str, wanted: list[str]) -> np.ndarray:
    """Letter case is ignored, because one column often holds both Green and green."""
    folded = [value and value.casefold() for value in values]
    for value in wanted:
        if value.casefold() not in folded:
            common = ", ".join(repr(known) for known, _ in Counter(filter(None, values)).most_common(10))
            raise InputError(f"No document has {name}={value}. The commonest values are {common}.")
    accepted = {value.casefold() for value in wanted}
    return np.fromiter(map(accepted.__contains__, folded), bool, len(folded))
