"""What a study says about one word, whatever it compares."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.analysis.quotes import Quote
from gpuvec.analysis.regression import Fit, quantile
from gpuvec.artifacts.results import Result
from gpuvec.report.wording import in_prose

# Nearer words are chosen among this many nearest to the two meanings' midpoint, which does not tell how they differ.
_CANDIDATES = 200
_NAMED = 4


@dataclasses.dataclass(frozen=True)
class Finding(Result):
    """`distance` is the squared distance between the word's meanings, less what chance adds, so it can be negative.

    `low` and `high` bound its 95% interval. `p` suits a word that was chosen beforehand; `q` allows for all the words
    that were tested, and `significant` says that it is within the false discovery rate. The figures are NaN for a word
    that too few units use, or that is used `only_in` one group. `copies` are the uses that were not counted.
    """

    word: str
    distance: float
    low: float
    high: float
    p: float
    q: float
    significant: bool
    copies: int
    only_in: str | None

    def verdict(self) -> str:
        if self.only_in:
            return f"used only in {self.only_in}, so there is nothing to compare its meaning with"
        if math.isnan(self.p):
            return "used in too few units for a test"
        rate = "" if self.q == self.p else f", q = {self.q:.2g}"
        return f"distance {self.distance:.3f} [{self.low:.3f}, {self.high:.3f}], p = {self.p:.2g}{rate}"


@dataclasses.dataclass(frozen=True)
class Exclusive:
    """A word with `uses` in so many `units` of one `group` or time, and too few `elsewhere` to compare its meaning."""

    word: str
    group: str
    uses: int
    units: int
    elsewhere: int


@dataclasses.dataclass(frozen=True)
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


def json_ready(value: Any) -> Any:
    """As JSON's types. Fields of a dataclass that are left out of its repr are left out here."""
    if isinstance(value, Quote):
        return value.as_json()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, dict):
        return {name: json_ready(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_ready, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def copies_note(copies: int, counted: int) -> list[str]:
    """One sentence, or none if nothing was copied."""
    if not copies:
        return []
    share = copies / (copies + counted)
    return [
        f"{copies:,} of the {copies + counted:,} uses ({share:.{0 if share >= 0.01 else 2}%}) repeat another passage, "
        "exactly or nearly. Each passage counts once."
    ]
