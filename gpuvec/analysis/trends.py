"""How the use of a word changes over time."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.breakdown import pool_span
from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.design import Design
from gpuvec.analysis.findings import Finding, NearerWord, json_ready, nearer_words, sure_in_prose
from gpuvec.analysis.grouping import crossed, for_all_documents, last_by, means_by, quantile_bins
from gpuvec.analysis.periods import cut, on_axis, time_label
from gpuvec.analysis.plans import TimePlan
from gpuvec.analysis.regression import Fit, null_adjustment, quantile
from gpuvec.analysis.senses import SenseShift, sense_shifts
from gpuvec.analysis.study import Study
from gpuvec.analysis.targets import Target
from gpuvec.analysis.uses import Uses
from gpuvec.artifacts.checks import word_list
from gpuvec.artifacts.results import Table
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.conditions import range_title
from gpuvec.settings.study import TrendSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Time is cut into up to this many moments, and a turn lies at the start of one.
_MOMENTS = 250
# A period's variances are drawn towards those of all periods, as if it had this many more units. The number is large
# because a period that happens to lack a sense shows too little spread on that sense's dimensions.
_BAND_PRIOR = 20


@dataclasses.dataclass(frozen=True)
class DimensionTrend:
    """A value for each period, NaN where the word is not used, and a 95% band that holds for each period alone.

    `change` is the value from the turn on, less that before it.
    """

    name: str
    label: tuple[str, ...]
    change: float
    values: list[float]
    low: list[float]
    high: list[float]


@dataclasses.dataclass(frozen=True)
class _Curves:
    """`values` and `margins` are periods x dimensions."""

    model: Model
    changes: np.ndarray
    values: np.ndarray
    margins: np.ndarray

    def on(self, column: int) -> DimensionTrend:
        values, margins = self.values[:, column], self.margins[:, column]
        lines = (line.tolist() for line in (values, values - margins, values + margins))
        name, label = self.model.dimensions[column], self.model.labels[column]
        return DimensionTrend(name, label, float(self.changes[column]), *lines)


@dataclasses.dataclass(frozen=True)
class WordTrend(Finding):
    """One word over the `periods`. `turn` is the time from which its uses differ most from the earlier ones.

    `turn_at` is that time on the axis of the periods' middles. From then on the word is nearer to the words `towards`,
    and further from those `away`. `senses` rose or fell there, if that is what changed, and `dimensions` change
    most. `summary` says it in prose.
    """

    periods: list[str]
    uses: list[int]
    summary: str = ""
    turn: str | None = None
    turn_at: float | None = None
    towards: list[NearerWord] = dataclasses.field(default_factory=list)
    away: list[NearerWord] = dataclasses.field(default_factory=list)
    senses: list[SenseShift] = dataclasses.field(default_factory=list)
    dimensions: list[DimensionTrend] = dataclasses.field(default_factory=list)
    _curves: _Curves | None = dataclasses.field(default=None, repr=False, compare=False)

    def dimension(self, name: str) -> DimensionTrend:
        if self._curves is None:
            raise InputError(f"Too few units use {self.word!r} to follow its dimensions.")
        return self._curves.on(self._curves.model.column(name))

    def _table(self) -> Table:
        rows = [
            (line.name, ", ".join(line.label), *cells)
            for line in self.dimensions
            for cells in zip(self.periods, self.uses, line.values, line.low, line.high, strict=True)
        ]
        names = ["dimension", "label", "period", "uses", "value", "low", "high"]
        return Table.of_rows(names, rows, f"{self.word}: {self.verdict()}. {self.summary}", bars="value")


class Trend(Study[WordTrend]):
    """Words followed over the `periods` of the field `by`."""

    _KIND, _VERBS, _NO_EFFECT, _ORDERED = "trend", ("changes", "change"), "nothing changed", True

    def __init__(
        self, contexts: Contexts, plan: TimePlan, words: Sequence[str] | None, settings: TrendSettings, runtime: Runtime
    ) -> None:
        self._times, self._is_date = plan.times, plan.is_date
        self.periods, periods = cut(plan.times, plan.is_date, settings.step, plan.unblocked_units)
        moments = quantile_bins(plan.times, _MOMENTS)
        self._moment_starts = np.full(moments.max() + 1, np.inf)
        np.minimum.at(self._moment_starts, moments, plan.times)
        self._periods, self._moments = for_all_documents(plan.chosen, periods), for_all_documents(plan.chosen, moments)
        super().__init__(contexts, plan, words, settings, runtime)

    def plot(self, dimensions: Sequence[str] | None = None) -> "Figure":
        """For each word that is shown, the dimensions that rose and fell most, or those named, with their bands."""
        from gpuvec.report.studies import plot_trend

        data = self.as_json()
        if dimensions is not None:
            for word in data["words"]:
                lines = map(self[word["word"]].dimension, word_list(dimensions, "dimensions"))
                word["dimensions"] = json_ready(list(lines)) if word["dimensions"] else []
        return plot_trend(data, every_line=dimensions is not None)

    def _parts_json(self) -> dict[str, Any]:
        return {"periods": self.periods}

    def _subject(self) -> str:
        units = f" in {sum(self._plan.designs[0].sizes):,} units" if self.cluster or self.blocks else ""
        first, last = self.periods[0].label.split("..")[0], self.periods[-1].label.split("..")[-1]
        return f"{len(self._times):,} documents{units}, in {len(self.periods)} periods from {first} to {last}."

    def _title(self, group: int) -> str:
        design = self._plan.designs[0]
        times = self._times[design.labels[design.units[self._plan.chosen]] == group]
        ends = (time_label(time, self._is_date) for time in (times.min(), times.max()))
        return range_title("..".join(dict.fromkeys(ends)))

    def _turn(self, uses: Uses) -> tuple[float, np.ndarray]:
        """The time that best cuts the uses in two, and each dimension's change there."""
        cells = uses.cells(self._moments)
        if len(cells.numbers) == 1:
            return self._moment_starts[cells.numbers[0]], np.zeros(cells.means.shape[1])
        adjustment = null_adjustment(cells)
        sums = np.cumsum(adjustment.residuals(cells.means) * adjustment.roots, axis=0)[:-1]
        weights = np.cumsum(adjustment.roots**2, dtype=np.float64)
        balance = weights[:-1] * (1 - weights[:-1] / weights[-1])
        best = int(np.argmax(np.vecdot(sums, sums) / balance))
        return self._moment_starts[cells.numbers[best + 1]], -sums[best] / balance[best]

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        time, changes = self._turn(uses) if fit else (None, np.zeros(0))
        turn = None if time is None else time_label(time, self._is_date)
        return {
            "uses": len(uses.starts),
            "turn": turn,
            "rose": self._highest_dimensions(changes),
            "fell": self._highest_dimensions(-changes),
        }

    def _finding(self, figures: Finding, target: Target, design: Design, uses: Uses) -> WordTrend:
        counts = np.bincount(self._periods[uses.documents], minlength=len(self.periods)).tolist()
        found = WordTrend(**vars(figures), periods=[period.label for period in self.periods], uses=counts)
        if math.isnan(figures.p):
            return found
        time, changes = self._turn(uses)
        curves = _Curves(self.model, changes, *self._bands(design, uses))
        columns = np.argsort(-np.abs(changes), kind="stable")[: self.settings.top].tolist()
        is_late = means_by(design.units[self._plan.chosen], self._times) >= time
        fit = design.fit(uses, uses.cells(design.units), is_late.astype(np.int64), eras=True)
        sides: list[list[NearerWord]] = [[], []]
        if fit.is_estimable:
            # The turn was chosen for its contrast, so the intervals hold for a cut between any two eras.
            neighbours, cuts = self._contexts.neighbours(target), len(design.sizes) - 1
            sides = nearer_words(fit, self._contexts.centre, neighbours, self.settings.top, cuts)
        turn = time_label(time, self._is_date)
        senses, names = [], [f"before {turn}", f"{turn} on"]
        if figures.significant and not self.settings.control and time > self._times.min():
            senses = sense_shifts(self._contexts, target, self._plan, (self._times >= time).astype(int), names, [0, 1])
        return dataclasses.replace(
            found,
            summary=" ".join([_summary(figures, turn, *sides), *map(_shift_in_prose, senses)]),
            senses=senses,
            turn=turn,
            turn_at=float(on_axis(time, self._is_date)),
            away=sides[0],
            towards=sides[1],
            dimensions=list(map(curves.on, columns)),
            _curves=curves,
        )

    def _bands(self, design: Design, uses: Uses) -> tuple[np.ndarray, np.ndarray]:
        """Periods x dimensions: the meanings, and the bands' half widths, from the clusters within each period."""
        chosen = self._plan.chosen
        pieces = crossed(self._periods[chosen], design.clustering.members)
        cells = uses.cells(for_all_documents(chosen, pieces))
        present, periods = np.unique(last_by(pieces, self._periods[chosen])[cells.numbers], return_inverse=True)
        span = pool_span(len(periods), len(present))
        fit = Fit(cells, periods // span)
        variances, freedom = fit.variances(_BAND_PRIOR)
        weights, joined = np.bincount(periods, fit.weights)[:, None], np.arange(len(present)) // span
        values, margins = np.full((2, len(self.periods), cells.means.shape[1]), np.nan)
        starts = np.searchsorted(periods, np.arange(len(present)))
        values[present] = np.add.reduceat(cells.means * fit.weights[:, None], starts) / weights + self._contexts.centre
        margins[present] = quantile(freedom[joined])[:, None] * np.sqrt(variances[joined] / weights)
        return values, margins


def _summary(figures: Finding, turn: str, away: list[NearerWord], towards: list[NearerWord]) -> str:
    if not figures.significant:
        return f"There is no evidence that “{figures.word}” changes."
    ways = {"towards": sure_in_prose(towards), "away from": sure_in_prose(away)}
    moves = [f"{way} {words}" for way, words in ways.items() if words]
    if not moves:
        return f"“{figures.word}” changed most around {turn}, but not surely towards any one word."
    return f"Around {turn}, “{figures.word}” moved {', and '.join(moves)}."


def _shift_in_prose(shift: SenseShift) -> str:
    verb, (before, after) = "rose" if shift.difference > 0 else "fell", shift.shares
    return f"The sense “{shift.label}” {verb} from {before:.0%} of the uses to {after:.0%}."
