"""Embedding regression (Rodriguez, Spirling and Stewart 2023) on the mean uses of independent units.

Everything works on rows that are scaled by the root of their weight, so that they have about one variance.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtri, ndtr, stdtrit

from gpuvec.analysis.grouping import sums_by
from gpuvec.analysis.uses import Cells
from gpuvec.runtime.intrinsics import vector_kernel

CONFIDENCE = 0.95
#: The fewest residual degrees of freedom from which noise is estimated.
LEAST_FREEDOM = 2

# A group's variances are drawn towards those of all groups, as if it had this many more units.
_PRIOR = 4
# Clusters that lie in several groups may lessen the noise by this share at most.
_MOST_CANCELLED = 0.4
_TINY = 1e-5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Crossing(NamedTuple):
    """Units cut into pieces by the clusters of a field.

    Document d is in `pieces[d]`, and piece p in `units[p]` and `clusters[p]`. The crossing `is_own` if the units are
    these same clusters, split between groups.
    """

    pieces: np.ndarray
    units: np.ndarray
    clusters: np.ndarray
    is_own: bool


def quantile(freedom: Any, tests: int = 1) -> Any:
    """Student's t for an interval, widened so that those of `tests` estimates hold all at once (Bonferroni)."""
    return -stdtrit(freedom, (1 - CONFIDENCE) / 2 / tests)


class Adjustment:
    """Takes out what the strata explain. `strata` are the units' codes, or units x strata of their shares in each."""

    def __init__(self, weights: np.ndarray, strata: np.ndarray | None) -> None:
        self.roots, self._basis = np.sqrt(weights, dtype=np.float32)[:, None], None
        if strata is not None and strata.ndim == 2:
            basis, sizes, _ = np.linalg.svd(strata * self.roots, full_matrices=False)
            self._basis = basis[:, sizes > _TINY * sizes[0]].astype(np.float32)
            self.leverage = np.vecdot(self._basis, self._basis)
        else:
            present, self._strata = _present(np.zeros(len(weights), np.int64) if strata is None else strata)
            self._count, self.leverage = len(present), weights / np.bincount(self._strata, weights)[self._strata]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Of units x anything, scaled by the roots of the weights."""
        if self._basis is not None:
            scaled = values * self.roots
            return scaled - self._basis @ (self._basis.T @ scaled)
        scaled, means = values.astype(np.float32, "C"), np.zeros((self._count, values.shape[1]), np.float32)
        _centre_and_scale(scaled, self._strata, self.leverage, self.roots, means)
        return scaled


@vector_kernel
def _centre_and_scale(
    values: np.ndarray, strata: np.ndarray, shares: np.ndarray, roots: np.ndarray, means: np.ndarray
) -> None:
    """In place. Row i has the weight `shares[i]` in its stratum's mean, and `means` are zeros to add those in."""
    for row in range(len(values)):
        stratum, share = strata[row], np.float32(shares[row])
        for column in range(values.shape[1]):
            means[stratum, column] += share * values[row, column]
    for row in range(len(values)):
        stratum, root = strata[row], roots[row, 0]
        for column in range(values.shape[1]):
            values[row, column] = root * (values[row, column] - means[stratum, column])


def _present(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct codes, and each one's place among them. On a few small codes, np.unique takes five times as long."""
    present = np.bincount(codes).nonzero()[0]
    return present, present.searchsorted(codes)


def unit_weights(cells: Cells, residuals: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """Random-effects weights n / (1 + n τ²/σ²), by DerSimonian and Laird, from a fit that was weighted by the counts n.

    σ² is the variance of uses within a unit, and τ² that between units. The more a unit's uses resemble each other,
    the less each further one tells.
    """
    counts = cells.counts
    freedom_within, weight_between = counts.sum() - len(counts), counts @ (1 - leverage)
    if not freedom_within or weight_between < _TINY * counts.sum() or cells.scatter < _TINY:
        return np.ones(len(counts))
    excess = np.vecdot(residuals, residuals).sum() * freedom_within / cells.scatter - (1 - leverage).sum()
    return counts / (1 + max(excess / weight_between, 0) * counts)


def null_adjustment(cells: Cells, strata: np.ndarray | None = None) -> Adjustment:
    """With the weights of a fit that has no groups, so that they stay the same under every shuffle."""
    by_count = Adjustment(cells.counts, strata)
    return Adjustment(unit_weights(cells, by_count.residuals(cells.means), by_count.leverage), strata)


class Fit:
    """One word's meaning in each group. `groups` are the cells' groups, and `present` those that have any, ascending.

    If not `is_estimable`, there is one group, or the strata leave groups with nothing to be compared in, or there are
    too few units to tell the noise. Given the cells' `values` of a number, the fit is a line, and the two groups are
    its points at 0 and at 1.
    """

    def __init__(
        self, cells: Cells, groups: np.ndarray, strata: np.ndarray | None = None, values: np.ndarray | None = None
    ) -> None:
        self.present, self._places = _present(groups)
        self._cells, self._strata = cells, strata
        self._members = np.eye(len(self.present), dtype=np.float32)[self._places]
        self._regressors = self._members
        if values is not None and len(self.present) == 2:
            self._regressors = np.column_stack([1 - values, values]).astype(np.float32)
        #: How many times as large the noise is as independent units would make it.
        self.design_effect = 1.0
        self._solve(cells.counts)
        self._solve(unit_weights(cells, self._residuals, self._leverage))
        # Each unit's part of the residual degrees of freedom.
        self._freedoms = np.where(self._leverage < 1 - 100 * _TINY, 1 - self._leverage, 0)
        self.freedom = round(float(self._freedoms.sum()))
        self._squares = np.vecdot(self._residuals, self._residuals).astype(np.float64)
        self.is_estimable = self._rank == len(self.present) - 1 > 0 and self.freedom >= LEAST_FREEDOM

    def _solve(self, weights: np.ndarray) -> None:
        """Weighted least squares. `_solver` is groups x units, and takes the adjusted `_values` to the effects."""
        self.weights, adjustment = weights, Adjustment(weights, self._strata)
        design, values = adjustment.residuals(self._regressors), adjustment.residuals(self._cells.means)
        sizes, axes = np.linalg.eigh((design.T @ design).astype(np.float64))
        kept = sizes > _TINY * weights.min()
        kept[0] = False  # Adding the same to every group changes nothing, whatever rounding makes of it.
        solver = ((axes[:, kept] / sizes[kept]) @ axes[:, kept].T).astype(np.float32) @ design.T
        self._rank, self.shares = kept.sum(), (weights @ self._regressors / weights.sum()).astype(np.float32)
        self._residuals = values - design @ (solver @ values)
        self._strata_leverage = adjustment.leverage
        self._leverage = adjustment.leverage + np.vecdot(design, solver.T)
        self._solver, self._values = solver - self.shares @ solver, values

    def allow_for(self, crossings: Iterable[tuple[Cells, Crossing]], ordered: bool) -> None:
        """Widen the noise by what units share through other fields (Cameron, Gelbach and Miller 2011).

        Each crossing comes with the word's uses summed by its pieces. The contrasts are those of `Shuffles`.
        """
        solver = np.cumsum(self._solver * self.shares[:, None], axis=0)[:-1] if ordered else self._solver
        roots, noises = np.sqrt(self.weights), solver**2 @ self._squares + _TINY**2
        fitted = self._cells.means - self._residuals / roots[:, None].astype(np.float32)
        for pieces, crossing in crossings:
            cells = np.searchsorted(self._cells.numbers, crossing.units[pieces.numbers])
            clusters = crossing.clusters[pieces.numbers]
            residuals = pieces.means - fitted[cells]
            factors = (solver * roots / self._cells.counts)[:, cells] * pieces.counts
            together = [np.square(sums_by(clusters, residuals, row)).sum() for row in factors]
            apart = factors**2 @ np.vecdot(residuals, residuals)
            added = float(np.mean((together - apart) / noises))
            # A cluster that is a unit in several groups cancels out of their difference, and so lessens the noise.
            self.design_effect += max(added, -_MOST_CANCELLED if crossing.is_own else 0)
        self._residuals = self._residuals * math.sqrt(self.design_effect)
        self._squares *= self.design_effect

    @functools.cached_property
    def effects(self) -> np.ndarray:
        """Groups x dimensions: each group's meaning less that of all, with the strata held fixed."""
        return self._solver @ self._values

    @property
    def means(self) -> np.ndarray:
        return self.effects + np.average(self._cells.means, axis=0, weights=self.weights)

    def distance(self) -> Estimate:
        """The mean squared distance between two groups, less what noise adds to it (Green et al. 2025).

        The interval holds the distances D from which the estimate is no further than its standard error at D allows.
        """
        if len(self.present) == 2:
            solver, effects = np.diff(self._solver, axis=0), np.diff(self.effects, axis=0)
        else:
            scales = np.sqrt(2 * self.shares / (1 - self.shares @ self.shares))[:, None]
            solver, effects = scales * self._solver, scales * self.effects
        total, size = self._squares.sum(), float(np.vecdot(effects, effects).sum())
        if total < _TINY**2:
            return Estimate(size, size, size)
        inflation = np.divide(1, self._freedoms, out=np.zeros(len(self._freedoms)), where=self._freedoms > 0)
        noises = np.where(self._freedoms > 0, self._squares * inflation, total / self.freedom)
        covariance = (solver * noises) @ solver.T
        noise = float(np.trace(covariance))
        value = size - noise

        # With no difference, size / noise is about an F variable (Box 1954), whose tails are unequal.
        parts = (np.vecdot(solver.T, solver.T) * noises) @ self._members
        freedom = min(parts.sum() ** 2 / (parts**2 / np.maximum(self._freedoms @ self._members, 1)).sum(), self.freedom)
        dims = noise**2 / (covariance**2).sum() / self._concentration()
        t = float(quantile(self.freedom))
        below, above = noise * np.abs(fdtri(dims, dims * freedom, ndtr([-t, t])) - 1)
        # A distance D adds 4 D `along` to the variance, where `along` is the noise in the effects' own direction.
        projected = self._residuals @ effects.T
        typical = (covariance * (projected.T @ projected)).sum() / total
        along = max(typical, np.vecdot(projected, solver.T) ** 2 @ inflation) / max(size, _TINY**2)
        shift = 2 * t * t * along

        def end(margin: float) -> float:
            if value + margin <= 0:
                return value + margin
            return value + shift + math.copysign(math.sqrt(shift**2 + 2 * shift * value + margin**2), margin)

        return Estimate(value, float(end(-above)), float(end(below)))

    def _concentration(self) -> float:
        """The noise's concentration in a few directions.

        Groups that happen to line up with the chief direction take it out of the residuals, just when it matters. So it
        is measured with the groups ignored, but a real difference may not raise it without bound.
        """
        ignored = _concentration(self._values, 1 - self._strata_leverage)
        return min(ignored, 2 * _concentration(self._residuals, self._freedoms))

    def variances(self, prior: int = _PRIOR, residuals: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Groups x dimensions: the variance of a unit of weight 1. Also each group's degrees of freedom for it."""
        residuals = self._residuals if residuals is None else residuals
        squares, freedom = self._members.T @ residuals**2, self._freedoms @ self._members + prior
        variances = (squares + prior * squares.sum(axis=0) / self.freedom) / freedom[:, None]
        return variances, np.minimum(freedom, self.freedom)

    def cosines(self, meanings: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cosines of two groups' `meanings` with the unit vectors `words`, and `errors` of their differences.

        Noise lengthens a meaning, and would put the smaller group further from every word, so it is subtracted.
        """
        solver = self._solver + np.sqrt(self.weights) / self.weights.sum()
        squares = np.vecdot(meanings, meanings)
        lengths = np.sqrt(np.maximum(squares - solver**2 @ (self._squares / self._freedoms.clip(0.1)), squares / 4))
        directions = meanings / lengths.clip(_TINY)[:, None]
        cosines = directions @ words.T
        # The delta method: how far each unit's residual moves the cosines of its own group.
        along = np.vecdot(self._residuals, directions[self._places])[:, None] * cosines[self._places]
        moves = (self._residuals @ words.T - along) / lengths.clip(_TINY)[self._places, None]
        errors, freedom = self.errors([0], [1], moves)
        return cosines, errors[0], freedom[0]

    def errors(self, first: Any, second: Any, residuals: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Pairs x dimensions: the standard errors of the differences between groups, and their degrees of freedom."""
        variances, freedom = self.variances(residuals=residuals)
        parts = (self._solver[second] - self._solver[first]) ** 2 @ self._members
        total = parts @ variances
        spread = np.maximum(parts**2 @ (variances**2 / freedom[:, None]), np.finfo(float).tiny)
        return np.sqrt(total), np.clip(total**2 / spread, 1, self.freedom)


def _concentration(residuals: np.ndarray, freedoms: np.ndarray) -> float:
    """tr Σ² / (tr Σ)² for the covariance Σ, from the residuals' directions (after Bai and Saranadasa 1996)."""
    lengths = np.sqrt(np.vecdot(residuals, residuals) / np.maximum(freedoms, _TINY), dtype=np.float32)[:, None]
    directions = np.divide(residuals, lengths, out=np.zeros_like(residuals), where=lengths > 0)
    (count, dims), freedom = directions.shape, freedoms.sum()
    gram = directions @ directions.T if count < dims else directions.T @ directions
    return max(float(np.vecdot(gram, gram).sum() - freedom) / freedom / (freedom - 1), 1 / dims)
