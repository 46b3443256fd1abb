"""Each candidate's three features, and the labels that the trees learn from them.

WF is its frequency, WS the sum of its word2vec cosines with the other candidates, and NZ how many of its word2vec
components are near zero. In the paper's names, C is the candidates, A the most frequent of them, and Triple those that
are high in any feature.
"""

import dataclasses
import functools

import numpy as np

from gpuvec.settings.select import SET_A, SET_C

NAMES = ("WF", "WS", "NZ")
WF, WS, NZ = range(3)
NEAR_ZERO = 0.01
TRIPLE_TOP = 3000
NEITHER, BOTH, ONLY_TRIPLE, ONLY_A = range(4)

# The published table comes without its features' ranges, so these are guesses at two points on its scales.
PUBLISHED_LAST_WF, PUBLISHED_LARGEST_WS = 6600, 1000


@dataclasses.dataclass(frozen=True)
class Features:
    """`values` (words, 3) are raw, most frequent word first. `tags` are parts of speech, or empty strings."""

    values: np.ndarray
    tags: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, vectors: np.ndarray, tags: list[str]) -> "Features":
        """From unit `vectors`. A word with a vector of zeros has none, and comes last in WS and NZ."""
        vectors = vectors.astype(np.float64)
        known = vectors.any(axis=1)
        similarity = vectors @ vectors.sum(axis=0) - 1
        near_zero = (np.abs(vectors) < NEAR_ZERO).sum(axis=1)
        values = counts, np.where(known, similarity, similarity[known].min()), near_zero * known
        return cls(np.column_stack(values), np.array(tags))

    def __len__(self) -> int:
        return len(self.values)

    def _scaled(self, published_size: int) -> int:
        """With fewer candidates than C has, the sets keep their published shares of it."""
        return published_size * min(len(self), SET_C) // SET_C

    @property
    def a_size(self) -> int:
        return self._scaled(SET_A)

    @functools.cached_property
    def in_triple(self) -> np.ndarray:
        """Among the highest by any feature. The more frequent word wins a tie."""
        highest = np.argsort(-self.values, axis=0, kind="stable")[: self._scaled(TRIPLE_TOP)]
        return np.isin(np.arange(len(self)), highest)

    @functools.cached_property
    def labels(self) -> np.ndarray:
        in_a = np.arange(len(self)) < self.a_size
        return np.select([in_a & self.in_triple, self.in_triple, in_a], [BOTH, ONLY_TRIPLE, ONLY_A], NEITHER)

    @functools.cached_property
    def largest(self) -> np.ndarray:
        largest = np.abs(self.values).max(axis=0)
        return np.where(largest > 0, largest, 1)

    @functools.cached_property
    def normalized(self) -> np.ndarray:
        return self.values / self.largest

    @functools.cached_property
    def as_published(self) -> np.ndarray:
        """In the units of the published table."""
        last = self.values[self.a_size - 1, WF]
        return self.values * [PUBLISHED_LAST_WF, PUBLISHED_LARGEST_WS, 1] / [last, self.largest[WS], 1]
