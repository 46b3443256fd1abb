"""Permutation tests on units' labels, and false discovery rates for many words at once."""

import functools

import numpy as np

from gpuvec.analysis.regression import null_adjustment
from gpuvec.analysis.uses import Cells

# Labellings that differ only by rounding are ties.
_TIE = 1e-4
# The share of a word's statistics that counts as its tail.
_TAIL = 0.1
# Units x labellings that are tested at once.
_BATCH = 1 << 22


class Contrasts:
    """One word's units, less what their `strata` explain, with weights that do not depend on any labels."""

    def __init__(self, cells: Cells, strata: np.ndarray | None = None) -> None:
        self._adjustment = adjustment = null_adjustment(cells, strata)
        self._values = values = adjustment.residuals(cells.means)
        self._noises = (np.vecdot(values, values) / np.maximum(1 - adjustment.leverage, _TIE)).astype(np.float32)
        self._floor = _TIE * adjustment.roots.min() ** 2 * self._noises.mean()

    @functools.cached_property
    def _gram(self) -> np.ndarray:
        return self._values @ self._values.T

    def ratios(self, regressors: np.ndarray) -> np.ndarray:
        """For each column of units x regressors: ‖its coefficient‖² over the noise in it, or NaN if it does not vary.

        Dividing by each column's own noise keeps a test right where groups differ in size and spread, or in how often
        they use the word.
        """
        centred = self._adjustment.residuals(regressors)
        has_few_units = len(centred) < min(self._values.shape[1], centred.shape[1])
        left, right = (self._gram @ centred, centred) if has_few_units else (self._values.T @ centred,) * 2
        squares = np.einsum("ij,ij->j", left, right)
        noise = self._noises @ np.square(centred, out=centred)
        return np.divide(squares, noise, out=np.full(len(noise), np.nan, np.float32), where=noise > self._floor)


class Shuffles:
    """`labels` is units x labellings: the true one, then permutations of it within each of the units' `strata`.

    Whole numbers are groups. Each is set against the others or, if they are `ordered`, each run of later groups against
    the earlier. Other numbers are the values of a regressor.
    """

    def __init__(self, labels: np.ndarray, strata: np.ndarray, ordered: bool, count: int, seed: int) -> None:
        rng, groups, are_groups = np.random.default_rng(seed), int(labels.max()) + 1, labels.dtype.kind == "i"
        self.labels = np.repeat(labels.astype(np.int8 if are_groups else np.float32)[:, None], count + 1, axis=1)
        for members in np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1]):
            self.labels[members, 1:] = rng.permuted(self.labels[members, 1:], axis=0)
        if are_groups:
            self._side: np.ufunc = np.greater_equal if ordered else np.equal
            self._contrasts = range(1, groups) if ordered or groups == 2 else range(groups)
        else:
            self._side, self._contrasts = np.subtract, range(1)

    def statistics(self, cells: Cells, strata: np.ndarray, design_effect: float = 1.0) -> np.ndarray:
        """For each labelling, the sum over contrasts of their ratio less 1, or −inf if it has no contrast.

        Other fields multiply the true labelling's noise by the `design_effect`. Shuffles break their tie to the labels.
        """
        contrasts = Contrasts(cells, strata)
        found = np.empty((len(self._contrasts), self.labels.shape[1]), np.float32)
        step = max(1, _BATCH // len(cells.numbers))
        for start in range(0, found.shape[1], step):
            labels = self.labels[cells.numbers, start : start + step]
            found[:, start : start + step] = [contrasts.ratios(self._side(labels, side)) for side in self._contrasts]
        found[:, 0] /= design_effect
        return np.where(np.isnan(found).all(axis=0), -np.inf, np.nansum(found - 1, axis=0))


def p_value(statistics: np.ndarray) -> float:
    """The share of the labellings with a statistic that reaches the true one's, which is the first."""
    bar = statistics[0] - _TIE * (1 + abs(statistics[0]))
    return np.count_nonzero(statistics >= bar) / np.count_nonzero(statistics > -np.inf)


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
    """Benjamini and Hochberg's q for each p-value. SciPy's takes longer to import than a word to study."""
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

    def p_values(column: np.ndarray) -> np.ndarray:
        return (len(pool) - np.searchsorted(pool, column * np.float32(1 - 10 * _TIE))) / scores.size

    def least_rate(column: np.ndarray) -> float:
        tail = np.sort(column[column > 0])[::-1]
        return float(np.min(p_values(tail) * len(column) / np.arange(1, len(tail) + 1), initial=1))

    strongest = np.array([least_rate(column) for column in scores.T])
    rates = false_discovery_rates(np.where(scores[:, 0] > 0, p_values(scores[:, 0]), 1))
    return np.maximum(rates, np.mean(strongest <= strongest[0] * (1 + _TIE)))
