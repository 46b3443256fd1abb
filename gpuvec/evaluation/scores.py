"""What an evaluation returns."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gpuvec.artifacts.results import Result, Table
from gpuvec.model.model import Model
from gpuvec.words.lexicon import NO_ROW

RESAMPLES = 1000

Interval = tuple[float, float]
_NO_INTERVAL = (math.nan, math.nan)


@dataclasses.dataclass(frozen=True)
class Score(Result):
    """Figures are x100, and NaN where they are undefined. Intervals are 95% bootstrap percentiles."""

    model: str
    set: str
    #: spearman, 3cosadd, 3cosmul or interpretability.
    measure: str
    value: float
    interval: Interval
    #: `value` less the first model's. Its interval is paired: both models see the same resamples.
    difference: float
    difference_interval: Interval
    #: The pairs, questions or category words that were scored, and how many the set has.
    covered: int
    total: int
    #: Questions left out because two of their words are one word to some model.
    dropped: int
    #: The set's words that this model lacks.
    missing: list[str] = dataclasses.field(repr=False)

    def as_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items()}

    def describe(self) -> tuple[str, str]:
        """The value and the difference, each with its interval, for people."""
        return _figure(self.value, self.interval, ""), _figure(self.difference, self.difference_interval, "+")

    def _table(self) -> Table:
        return Scores([self])._table()


class Scores(list[Score], Result):
    """A list of scores, with a row of its table for each."""

    def _table(self) -> Table:
        names = ["model", "set", "measure", "value", "low", "high", "difference", "difference_low", "difference_high"]
        rows = [
            (score.model, score.set, score.measure, score.value, *score.interval, score.difference,
             *score.difference_interval, score.covered, score.total, score.dropped)
            for score in self
        ]  # fmt: skip
        return Table.of_rows([*names, "covered", "total", "dropped"], rows)

    def _repr_html_(self) -> str:
        names = ["set", "measure", "model", "score", "less the first model's", "covered"]
        rows = [(one.set, one.measure, one.model, *one.describe(), f"{one.covered:,}/{one.total:,}") for one in self]
        return Table.of_rows(names, rows, "Scores x100, with 95% intervals").to_html(len(self))


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return None if math.isnan(value[0]) else list(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def _figure(value: float, interval: Interval, sign: str) -> str:
    if math.isnan(value):
        return "-"
    bounds = "" if math.isnan(interval[0]) else f" [{interval[0]:{sign}.1f}, {interval[1]:{sign}.1f}]"
    return f"{value:{sign}.1f}{bounds}"


def look_up(
    models: Mapping[str, Model], items: Sequence[Sequence[str]], width: int
) -> tuple[np.ndarray, list[list[str]]]:
    """Rows (models x items x width; -1 for an absent word), and the words that each model lacks."""
    numbers: dict[str, int] = {}
    flat = np.array([numbers.setdefault(word, len(numbers)) for item in items for word in item], np.intp)
    found = np.array([model.lexicon.find_many(list(numbers)) for model in models.values()], np.intp)
    missing = [list(itertools.compress(numbers, rows == NO_ROW)) for rows in found]
    return found[:, flat].reshape(len(models), -1, width), missing


def scores_of(
    names: Iterable[str], values: np.ndarray, resampled: np.ndarray, missing: list[list[str]], **shared: Any
) -> list[Score]:
    """From fractions: `values` has one for each model, and `resampled` a row of them."""
    return [
        Score(
            model=name,
            value=100 * float(values[index]),
            interval=_interval(resampled[index]),
            difference=100 * float(values[index] - values[0]) if index else math.nan,
            difference_interval=_interval(resampled[index] - resampled[0]) if index else _NO_INTERVAL,
            missing=missing[index],
            **shared,
        )
        for index, name in enumerate(names)
    ]


def _interval(resampled: np.ndarray) -> Interval:
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return _NO_INTERVAL
    low, high = 100 * np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)
