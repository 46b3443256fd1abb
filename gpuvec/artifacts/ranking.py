"""The highest few of many scores."""

import html
from typing import NamedTuple

import numpy as np

from gpuvec.errors import InputError

#: For positive and for negative values.
COLOURS = "#2a7f9e", "#c8553d"

_GROUPS = 1024
_SHOWN = 20


class Best(NamedTuple):
    """Cells by row and then from the highest. `places` count from 0 in each row."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    places: np.ndarray


class Ranking(list[tuple[str, float]]):
    """A list of (word, value), highest first, that a notebook draws as bars."""

    def _repr_html_(self) -> str:
        largest = max((abs(value) for _, value in self), default=0) or 1
        rows = []
        for word, value in self[:_SHOWN]:
            style = f"height:.8em;width:{12 * abs(value) / largest:.2f}em;background:{COLOURS[value < 0]}"
            rows.append(
                f'<tr><td>{html.escape(word)}</td><td>{value:.3f}</td><td><div style="{style}"></div></td></tr>'
            )
        more = f'<tr><td colspan="3">and {len(self) - _SHOWN:,} more</td></tr>' * (len(self) > _SHOWN)
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}{more}</table>'


def best(scores: np.ndarray, top: int, above: float = -np.inf) -> Best:
    """Up to `top` cells of each row that exceed `above`. Of equal cells the earlier column comes first."""
    if top < 1:
        raise InputError(f"--top cannot be {top}. Give 1 or more.")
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


def rankings(scores: np.ndarray, names: list[str], top: int, above: float = -np.inf) -> list[Ranking]:
    """`best` of each row, with the columns' names."""
    found = best(scores, top, above)
    pairs = list(zip(map(names.__getitem__, found.columns.tolist()), found.values.tolist(), strict=True))
    bounds = np.searchsorted(found.rows, np.arange(len(scores) + 1)).tolist()
    return [Ranking(pairs[bounds[row] : bounds[row + 1]]) for row in range(len(scores))]


def nonzero_ranking(values: np.ndarray, names: list[str], top: int) -> Ranking:
    """The highest of one vector's values. A zero never ranks."""
    return rankings(np.where(values != 0, values, -np.inf)[None], names, top)[0]
