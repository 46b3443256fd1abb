"""The highest few of many scores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.checks import whole_number
from gpuvec.artifacts.results import Result, Table

TOP = 10

_GROUPS = 1024


class Best(NamedTuple):
    """The cells that `best` found: by row, and highest first in each. `places` are their ranks in the row, from 0."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    places: np.ndarray


class Ranking(list[tuple[str, float]], Result):
    """A list of (word, value), highest first, that a notebook draws as bars. `labels` are given for dimensions."""

    def __init__(
        self,
        pairs: Iterable[tuple[str, float]] = (),
        headings: tuple[str, str] = ("word", "value"),
        labels: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(pairs)
        self.headings, self.labels = headings, labels

    def _table(self) -> Table:
        name, value = self.headings
        columns: dict[str, list[Any]] = {name: [word for word, _ in self], value: [figure for _, figure in self]}
        if self.labels is not None:
            columns["label"] = [", ".join(self.labels.get(word, ())) for word, _ in self]
        return Table(columns, bars=value)


def best(scores: np.ndarray, top: int, above: float = -np.inf) -> Best:
    """Up to `top` cells of each row that exceed `above`. Of equal cells the earlier column comes first."""
    top = whole_number(top, "--top", 1)
    count, width = scores.shape
    floor = np.full(count, np.nextafter(scores.dtype.type(above), scores.dtype.type(np.inf)))
    if top < width:
        # The top-th highest of some groups' maxima is a floor for the winners, and costs one vectorised pass.
        groups = min(width, max(_GROUPS, 8 * top))
        maxima = scores[:, : width - width % groups].reshape(count, -1, groups).max(axis=1)
        floor = np.maximum(floor, np.partition(maxima, -top, axis=1)[:, -top])
    rows, columns = np.divmod(np.flatnonzero(scores >= floor[:, None]), width)
    values = scores[rows, columns]
    order = np.lexsort((-values, rows))
    places = np.arange(len(rows)) - np.searchsorted(rows, np.arange(count))[rows]
    kept = order[places < top]
    return Best(rows[kept], columns[kept], values[kept], places[places < top])


def rankings(
    scores: np.ndarray, names: list[str], top: int, above: float = -np.inf, heading: str = "value"
) -> list[Ranking]:
    """`best` of each row, with the columns' names."""
    found = best(scores, top, above)
    pairs = list(zip(map(names.__getitem__, found.columns.tolist()), found.values.tolist(), strict=True))
    bounds = np.searchsorted(found.rows, np.arange(len(scores) + 1)).tolist()
    return [Ranking(pairs[bounds[row] : bounds[row + 1]], ("word", heading)) for row in range(len(scores))]


def nonzero_ranking(values: np.ndarray, names: list[str], top: int) -> Ranking:
    """The highest of one vector's values. A zero never ranks."""
    return rankings(np.where(values != 0, values, -np.inf)[None], names, top)[0]


def largest_ranking(values: np.ndarray, names: list[str], top: int) -> Ranking:
    """The `top` values of the largest size, whatever their sign, highest first."""
    columns = best(np.abs(values)[None], top, above=0).columns
    columns = columns[np.argsort(-values[columns], kind="stable")]
    return Ranking((names[column], float(values[column])) for column in columns.tolist())
