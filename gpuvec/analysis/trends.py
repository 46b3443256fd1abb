"""How the use of a word changes over time."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.design import Timeline, bands, crossed, of_units
from gpuvec.analysis.periods import cut, time_label
from gpuvec.analysis.regression import Fit, pooled, quantile
from gpuvec.analysis.study import Finding, Study, plain
from gpuvec.analysis.uses import Cells, Contexts, Uses
from gpuvec.artifacts.checks import word_list
from gpuvec.artifacts.results import Table
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.study import TrendSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The times at which a turn can lie.
_MOMENTS = 250
# Periods are joined, for the sake of the bands' width alone, until the noise has this many degrees of freedom.
_BAND_FREEDOM = 10
# A period that happens to miss a sense shows too little spread on its dimension, so it leans much on the others.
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

    `dimensions` are those that change most at the turn.
    """

    periods: list[str]
    uses: list[int]
    turn: str | None
    dimensions: list[DimensionTrend]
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
        return Table.of_rows(names, rows, f"{self.word}: {self.verdict()}.", bars="value")


class Trend(Study[WordTrend]):
    """Words followed over the `periods` of the field `by`."""

    _KIND, _VERBS, _ORDERED = "trend", ("changes", "change"), True

    def __init__(
        self,
        contexts: Contexts,
        by: str,
        timeline: Timeline,
        words: Sequence[str] | None,
        settings: TrendSettings,
        runtime: Runtime,
    ) -> None:
        design, times, self._is_date, members = timeline
        self.periods, periods = cut(times, self._is_date, settings.step, sum(design.sizes))
        moments, cells = bands(times, _MOMENTS), crossed(periods, members)
        self._cell_periods = of_units(cells, periods)
        self._moment_starts = np.full(moments.max() + 1, np.inf)
        np.minimum.at(self._moment_starts, moments, times)
        self._periods, self._moments, self._cells = of_document = np.full((3, len(design.units)), -1)
        of_document[:, design.units >= 0] = periods, moments, cells
        super().__init__(contexts, by, design, words, settings, runtime)

    def plot(self, dimensions: Sequence[str] | None = None) -> "Figure":
        """For each word that is shown, the dimensions that rose and fell most, or those named, with their bands."""
        from gpuvec.report.studies import plot_trend

        data = self.as_json()
        if dimensions is not None:
            for word in data["words"]:
                lines = map(self[word["word"]].dimension, word_list(dimensions, "dimensions"))
                word["dimensions"] = plain(list(lines)) if word["dimensions"] else []
        return plot_trend(data, every_line=dimensions is not None)

    def _layout(self) -> dict[str, Any]:
        return {"dates": self._is_date, "periods": self.periods}

    def _subject(self) -> str:
        units = f" in {sum(self._design.sizes):,} units" if self.cluster else ""
        first, last = self.periods[0].label.split("..")[0], self.periods[-1].label.split("..")[-1]
        documents = sum(period.documents for period in self.periods)
        return f"{documents:,} documents{units}, in {len(self.periods)} periods of {self.by} from {first} to {last}."

    def _fit(self, uses: Uses, cells: Cells) -> Fit:
        return Fit(cells, self._design.labels[cells.numbers], np.zeros(len(cells.numbers), np.int64))

    def _turn(self, uses: Uses) -> tuple[str, np.ndarray]:
        """The time that best cuts the uses in two, and each dimension's change there."""
        cells = uses.cells(self._moments)
        adjustment = pooled(cells, np.zeros(len(cells.numbers), np.int64))
        sums = np.cumsum(adjustment.residuals(cells.means) * adjustment.roots, axis=0)[:-1]
        weights = np.cumsum(adjustment.roots**2, dtype=np.float64)
        balance = weights[:-1] * (1 - weights[:-1] / weights[-1])
        if not len(sums):
            return time_label(self._moment_starts[cells.numbers[0]], self._is_date), np.zeros(sums.shape[1])
        best = int(np.argmax(np.vecdot(sums, sums) / balance))
        return time_label(self._moment_starts[cells.numbers[best + 1]], self._is_date), -sums[best] / balance[best]

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        turn, changes = self._turn(uses) if fit else (None, np.zeros(0))
        return {"uses": len(uses.starts), "turn": turn, "rose": self._highest(changes), "fell": self._highest(-changes)}

    def _finding(self, spelling: str, uses: Uses) -> WordTrend:
        figures: dict[str, Any] = vars(self._figures(spelling)) | {
            "periods": [period.label for period in self.periods],
            "uses": np.bincount(self._periods[uses.documents], minlength=len(self.periods)).tolist(),
        }
        if math.isnan(figures["p"]):
            return WordTrend(**figures, turn=None, dimensions=[])
        turn, changes = self._turn(uses)
        curves = _Curves(self.model, changes, *self._bands(uses.cells(self._cells)))
        columns = np.argsort(-np.abs(changes), kind="stable")[: self.settings.top].tolist()
        return WordTrend(**figures, turn=turn, dimensions=list(map(curves.on, columns)), _curves=curves)

    def _bands(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Periods x dimensions: the meanings, and the bands' half widths. `cells` are clusters within periods."""
        present, periods = np.unique(self._cell_periods[cells.numbers], return_inverse=True)
        span = 1
        while len(periods) - math.ceil(len(present) / span) < min(_BAND_FREEDOM, len(periods) // 2):
            span += 1
        fit = Fit(cells, periods // span, np.zeros(len(periods), np.int64))
        variances, freedom = fit.variances(_BAND_PRIOR)
        weights, joined = np.bincount(periods, fit.weights)[:, None], np.arange(len(present)) // span
        values, margins = np.full((2, len(self.periods), cells.means.shape[1]), np.nan)
        starts = np.searchsorted(periods, np.arange(len(present)))
        values[present] = np.add.reduceat(cells.means * fit.weights[:, None], starts) / weights + self._contexts.centre
        margins[present] = quantile(freedom[joined])[:, None] * np.sqrt(variances[joined] / weights)
        return values, margins
