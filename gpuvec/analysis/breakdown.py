"""The mean of a figure in each group or period, with an interval that allows for clustered documents."""

import math
from typing import Any, NamedTuple

import numpy as np

from gpuvec.analysis.grouping import crossed, for_all_documents, last_by, sums_by
from gpuvec.analysis.periods import cut
from gpuvec.analysis.plans import (
    GroupPlan,
    Plan,
    TimePlan,
    describe_groups,
    documents_with_text,
    is_measure,
    units_json,
)
from gpuvec.analysis.regression import Estimate, quantile
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import Field
from gpuvec.errors import InputError
from gpuvec.settings.study import BreakdownSettings

# A part's variance is drawn towards that of all parts, as if it had this many more values.
_PRIOR = 4
# Neighbouring periods are joined, for the sake of the intervals' width alone, until they hold several units each.
_PERIOD_FREEDOM = 10


class Means(NamedTuple):
    """`counts` are by part, and the rest is parts x figures. What cannot be known is NaN."""

    counts: np.ndarray
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def difference(self, first: int, second: int, column: int) -> Estimate:
        """The second part's mean less the first's, and its interval (Newcombe 1998)."""
        values, below, above = (a[:, column] for a in (self.values, self.values - self.low, self.high - self.values))
        change = float(values[second] - values[first])
        down, up = math.hypot(below[second], above[first]), math.hypot(above[second], below[first])
        return Estimate(change, change - down, change + up)


class Breakdown:
    """Document d is in the part `parts[d]`, or in none (-1), and in a cluster of each of the `clusterings`.

    Parts that are `ordered` are periods.
    """

    def __init__(self, parts: np.ndarray, clusterings: list[np.ndarray], ordered: bool = False) -> None:
        self.parts, self._clusters, self._ordered, self._count = parts, clusterings, ordered, parts.max() + 1

    @classmethod
    def of(cls, plan: Plan, parts: np.ndarray, ordered: bool = False) -> "Breakdown":
        """`parts` are those of the plan's documents."""
        clusters = [for_all_documents(plan.chosen, clustering.members) for clustering in plan.clusterings]
        return cls(for_all_documents(plan.chosen, parts), clusters, ordered)

    def means(self, documents: np.ndarray, values: np.ndarray, are_shares: bool = False, tests: int = 1) -> Means:
        """Row i of `values` is from `documents[i]`. The intervals hold for any `tests` of them at once.

        Clusters shrink a part's number of values to an effective one (Kish 1965). A share gets Wilson's interval.
        """
        counts = np.bincount(self.parts[documents], minlength=self._count)
        found = np.full((3, self._count, values.shape[1]), np.nan)
        if not len(documents):
            return Means(counts, *found)
        present, parts = np.unique(self.parts[documents], return_inverse=True)
        sizes = counts[present, None]
        means = sums_by(parts, values.astype(np.float64)) / sizes
        effects, freedoms = zip(
            *(self._design_effect(parts, own[documents], values) for own in self._clusters), strict=True
        )
        effective = sizes / (1 + np.sum(effects, axis=0))
        t = quantile(min(freedoms), tests) if min(freedoms) else np.nan
        if are_shares:
            pull = t * t / effective
            middles = (means + pull / 2) / (1 + pull)
            margins = np.sqrt(pull * means * (1 - means) + pull**2 / 4) / (1 + pull)
        else:
            squares = sums_by(parts, (values - means[parts]) ** 2)
            overall = squares.sum(axis=0) / max(len(parts) - len(present), 1)
            variances = (squares + _PRIOR * overall) / (sizes - 1 + _PRIOR)
            middles, margins = means, t * np.sqrt(variances / effective)
        found[:, present] = means, np.minimum(middles - margins, means), np.maximum(middles + margins, means)
        return Means(counts, *found)

    def _design_effect(self, parts: np.ndarray, clusters: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, int]:
        """Parts x figures: the design effect less 1, by an analysis of variance. Also its degrees of freedom."""
        cells = crossed(parts, clusters)
        sizes, own = np.bincount(cells), last_by(cells, parts)
        pools = own // (pool_span(len(sizes), parts.max() + 1) if self._ordered else 1)
        totals, freedom = np.bincount(pools, sizes), len(sizes) - pools.max() - 1
        sums = sums_by(cells, values.astype(np.float64))
        means, pool_means = sums / sizes[:, None], sums_by(pools, sums) / totals[:, None]
        between = sizes @ (means - pool_means[pools]) ** 2 / max(freedom, 1)
        within = ((values - means[cells]) ** 2).sum(axis=0) / max(len(cells) - len(sizes), 1)
        usual_size = max((len(cells) - (np.bincount(pools, sizes**2) / totals).sum()) / max(freedom, 1), 1)
        shared = np.maximum(between - within, 0) / usual_size
        correlation = np.divide(shared, shared + within, out=np.zeros(len(shared)), where=shared > 0)
        return np.outer(np.bincount(own, sizes**2) / np.bincount(own, sizes) - 1, correlation), int(freedom)


def pool_span(cells: int, periods: int) -> int:
    """How many neighbouring periods must be pooled to tell the spread between the cells within them."""
    span = 1
    while cells - math.ceil(periods / span) < min(_PERIOD_FREEDOM, cells // 2):
        span += 1
    return span


class Partition:
    """The documents in the mask `chosen`. With a field `by`, a `plan` puts them into groups or periods."""

    def __init__(self, corpus: Corpus, by: str | None, settings: BreakdownSettings) -> None:
        self.settings, self.chosen = settings, documents_with_text(corpus, settings.where, [by] if by else [])
        self.plan: GroupPlan | TimePlan | None = None
        self.by = None
        if by is None:
            if given := [name for name in ("groups", "step", "cluster") if getattr(settings, name)]:
                raise InputError(f"--{given[0]} needs a field. Give --by too.")
            return
        if settings.groups and settings.step:
            raise InputError("--groups names groups and --step cuts periods. Give one of them.")
        if settings.step or (not settings.groups and is_measure(Field.of(corpus, by), self.chosen)):
            self.plan = TimePlan(corpus, by, settings)
        else:
            self.plan = GroupPlan(corpus, by, settings, settings.groups)
        self.by, self.chosen = self.plan.field.name, self.plan.chosen

    @property
    def notes(self) -> list[str]:
        return self.plan.notes if self.plan else []

    def as_json(self) -> dict[str, Any]:
        return units_json(self.plan, self.settings.where)

    def breakdown(self) -> tuple[Breakdown, list[dict[str, Any]]]:
        """With it, each part's `name`, `title` and number of `documents`, and a period's `middle`."""
        plan = self.plan
        if plan is None:
            whole = {"name": "all", "title": "all", "documents": int(self.chosen.sum())}
            return Breakdown(np.where(self.chosen, 0, -1), [np.arange(len(self.chosen))]), [whole]
        if isinstance(plan, GroupPlan):
            return Breakdown.of(plan, plan.groups), describe_groups(plan)
        periods, numbers = cut(plan.times, plan.is_date, self.settings.step, plan.unblocked_units)
        described = [
            {"name": one.label, "title": one.title, "documents": one.documents, "middle": one.middle} for one in periods
        ]
        return Breakdown.of(plan, numbers, ordered=True), described
