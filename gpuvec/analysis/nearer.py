"""The words that one meaning is nearer to than another: the readable side of a difference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpuvec.analysis.regression import Fit, quantile
from gpuvec.report.wording import in_prose

# Words are taken from those nearest to the two meanings' midpoint, which says nothing about how they differ.
_CANDIDATES = 200
_NAMED = 4


@dataclass(frozen=True)
class NearerWord:
    """`cosine` is with one meaning, and `difference` is that less the cosine with the other.

    `low` and `high` bound its 95% interval, which holds for all the words that were tried at once.
    """

    word: str
    cosine: float
    difference: float
    low: float
    high: float


def nearer_words(
    fit: Fit, centre: np.ndarray, neighbours: tuple[list[str], np.ndarray], top: int, fits: int = 1
) -> list[list[NearerWord]]:
    """The words that each of a fit's two groups is nearer to, the surest first.

    `neighbours` are the words to choose from, with their unit vectors. The intervals hold for so many `fits` at once.
    """
    names, vectors = neighbours
    meanings = (fit.means + centre).astype(np.float32)
    midpoint = (meanings / np.linalg.norm(meanings, axis=1, keepdims=True).clip(1e-9)).sum(axis=0)
    rows = np.argsort(-(vectors @ midpoint), kind="stable")[:_CANDIDATES]
    cosines, errors, freedom = fit.cosines(meanings, vectors[rows])
    margins, found = errors * quantile(freedom, len(rows) * fits), []
    for own, differences in zip(cosines, cosines - cosines[::-1], strict=True):
        order = np.argsort(-sureness(differences, margins), kind="stable")[: min(top, (differences > 0).sum())]
        figures = np.column_stack([own, differences, differences - margins, differences + margins])[order].tolist()
        found.append([NearerWord(names[row], *values) for row, values in zip(rows[order], figures, strict=True)])
    return found


def sureness(sizes: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A sorting key. Sizes beyond their margin rank highest, by their interval's low end. The rest follow by t."""
    return np.where(sizes > margins, 1 + sizes - margins, sizes / margins.clip(1e-12))


def sure_in_prose(words: Sequence[NearerWord]) -> str:
    """The first few that are beyond chance, as prose."""
    return in_prose([one.word for one in words if one.low > 0][:_NAMED])
