"""Permutation tests on units' labels, and false discovery rates for many words at once."""

import numpy as np

from gpuvec.analysis.regression import pooled
from gpuvec.analysis.uses import Cells

# Labellings that differ only by rounding are ties.
_TIE = 1e-4
# The share of a word's statistics that counts as its tail.
_TAIL = 0.1
_CELLS = 1 << 22


class Shuffles:
    """`labels` is units x labellings: the true one, then permutations of it within each of the units' `blocks`.

    Each group is set against the others or, if they are `ordered`, each run of later groups against the earlier.
    """

    def __init__(self, labels: np.ndarray, blocks: np.ndarray, ordered: bool, count: int, seed: int) -> None:
        rng, groups = np.random.default_rng(seed), int(labels.max()) + 1
        self.labels = np.repeat(labels.astype(np.int8)[:, None], count + 1, axis=1)
        for members in np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1]):
            self.labels[members, 1:] = rng.permuted(self.labels[members, 1:], axis=0)
        self._side = np.greater_equal if ordered else np.equal
        self._contrasts = range(1, groups) if ordered or groups == 2 else range(groups)

    def statistics(self, cells: Cells, strata: np.ndarray) -> np.ndarray:
        """For each labelling, the sum over contrasts of ‖difference‖² / its noise − 1, or −inf if it has no contrast.

        Dividing by each labelling's own noise keeps the test right where the groups differ in size and spread, or
        in how often they use the word. The weights do not depend on the labels.
        """
        adjustment = pooled(cells, strata)
        values = adjustment.residuals(cells.means)
        noises = (np.vecdot(values, values) / np.maximum(1 - adjustment.leverage, _TIE)).astype(np.float32)
        gram = values @ values.T if len(values) < values.shape[1] else None
        floor = _TIE * adjustment.roots.min() ** 2 * noises.mean()
        found = np.full((len(self._contrasts), self.labels.shape[1]), np.nan, np.float32)
        step = max(1, _CELLS // len(values))
        for start in range(0, found.shape[1], step):
            labels = self.labels[cells.numbers, start : start + step]
            for contrast, ratios in zip(self._contrasts, found[:, start : start + step], strict=True):
                sides = adjustment.residuals(self._side(labels, contrast))
                left, right = (values.T @ sides,) * 2 if gram is None else (gram @ sides, sides)
                squares = np.einsum("ij,ij->j", left, right)
                noise = noises @ np.square(sides, out=sides)
                np.divide(squares, noise, out=ratios, where=noise > floor)
        return np.where(np.isnan(found).all(axis=0), -np.inf, np.nansum(found - 1, axis=0))


def p_value(statistics: np.ndarray) -> float:
    """The share of the labellings with a statistic that reach the true one's, which is the first."""
    reach = statistics[0] - _TIE * (1 + abs(statistics[0]))
    return np.count_nonzero(statistics >= reach) / np.count_nonzero(statistics > -np.inf)


def tail_scores(statistics: np.ndarray) -> np.ndarray:
    """A word's statistics on a scale that all words share: the excess over its tail's start, in mean excesses.

    A word's own p-value is never below 1 / labellings, which is too coarse to survive a search of thousands.
    """
    tail = max(1, round(_TAIL * len(statistics)))
    start = np.partition(statistics, -tail - 1)[-tail - 1]
    if start == -np.inf:
        return np.zeros(len(statistics), np.float32)
    excess = np.maximum(statistics - start - _TIE * (1 + abs(start)), 0)
    return (excess / (excess.sum() / tail or 1)).astype(np.float32)


def false_discovery_rates(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q for each p-value."""
    order = np.argsort(p)[::-1]
    rates = np.empty(len(p))
    rates[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return rates


def search_rates(scores: np.ndarray) -> np.ndarray:
    """Each word's q, from words x labellings of `tail_scores`.

    The scores of all words and labellings form one null distribution. Words rise and fall together, so the whole
    search is also run on each shuffle, and no q is below the share of shuffles that find something as strong.
    """
    pool = np.sort(scores[scores > 0])

    def rates(column: np.ndarray) -> np.ndarray:
        p = (len(pool) - np.searchsorted(pool, column * np.float32(1 - 10 * _TIE))) / scores.size
        return false_discovery_rates(np.where(column > 0, p, 1))

    def least(column: np.ndarray) -> float:
        tail = np.sort(column[column > 0])[::-1]
        p = (len(pool) - np.searchsorted(pool, tail * np.float32(1 - 10 * _TIE))) / scores.size
        return float(np.min(p * len(column) / np.arange(1, len(tail) + 1), initial=1))

    strongest = np.array([least(column) for column in scores.T])
    return np.maximum(rates(scores[:, 0]), np.mean(strongest <= strongest[0] * (1 + _TIE)))
