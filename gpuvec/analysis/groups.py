"""How groups of documents differ in their use of a word."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.design import Design
from gpuvec.analysis.quotes import Quote, quote
from gpuvec.analysis.regression import Fit, quantile
from gpuvec.analysis.study import Finding, Study
from gpuvec.analysis.uses import Cells, Contexts, Uses
from gpuvec.artifacts.results import Table
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.study import GroupSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEAREST, _SENTENCES = 8, 3
# Repeated sentences are skipped, so more are read than are shown.
_TRIES = 4


@dataclasses.dataclass(frozen=True)
class DimensionDifference:
    """`difference` is the value in `groups[1]` less that in `groups[0]`, and `error` its standard error.

    `low` and `high` bound its 95% interval. `values` has every group's value.
    """

    name: str
    label: tuple[str, ...]
    values: dict[str, float]
    groups: tuple[str, str]
    difference: float
    error: float
    low: float
    high: float


class _Differences:
    """A fit's differences on named dimensions. Of several groups, it takes the pair that is most surely far apart."""

    def __init__(self, fit: Fit, centre: np.ndarray, groups: list[str], model: Model) -> None:
        self.groups, self.meanings = [groups[group] for group in fit.present.tolist()], fit.means + centre
        self._model = model
        self._pairs = first, second = np.triu_indices(len(self.groups), 1)
        self._differences = fit.effects[second] - fit.effects[first]
        self._errors, self._freedom = fit.errors(first, second)
        self._sureness = np.abs(self._differences) - 2 * self._errors

    def largest(self, top: int) -> list[DimensionDifference]:
        """They are picked from all dimensions for their size, so their intervals must hold for all at once."""
        columns = np.argsort(-self._sureness.max(axis=0), kind="stable")[:top]
        return [self._on(column, self._differences.size) for column in columns.tolist()]

    def named(self, dimension: str) -> DimensionDifference:
        return self._on(self._model.column(dimension), len(self._differences))

    def _on(self, column: int, tests: int) -> DimensionDifference:
        pair = self._sureness[:, column].argmax()
        difference, error = float(self._differences[pair, column]), float(self._errors[pair, column])
        margin = error * float(quantile(self._freedom[pair, column], tests))
        return DimensionDifference(
            self._model.dimensions[column],
            self._model.labels[column],
            dict(zip(self.groups, self.meanings[:, column].tolist(), strict=True)),
            (self.groups[self._pairs[0][pair]], self.groups[self._pairs[1][pair]]),
            difference,
            error,
            difference - margin,
            difference + margin,
        )


@dataclasses.dataclass(frozen=True)
class WordDifference(Finding):
    """One word in the groups. `dimensions` differ most, and have intervals that hold for all dimensions at once.

    `nearest` are the words closest to each group's meaning, and `sentences` its most typical uses.
    """

    uses: dict[str, int]
    dimensions: list[DimensionDifference]
    nearest: dict[str, list[str]]
    sentences: dict[str, list[Quote]]
    _differences: _Differences | None = dataclasses.field(default=None, repr=False, compare=False)

    def dimension(self, name: str) -> DimensionDifference:
        """A dimension that was chosen beforehand, with the narrower interval that this allows."""
        if self._differences is None:
            raise InputError(f"Too few units use {self.word!r} to compare its dimensions.")
        return self._differences.named(name)

    def _table(self) -> Table:
        found = self.dimensions
        columns: dict[str, list[Any]] = {
            "dimension": [row.name for row in found],
            "label": [", ".join(row.label) for row in found],
            **{f"in {group}": [row.values[group] for row in found] for group in self.nearest},
            "contrast": [" - ".join(row.groups[::-1]) for row in found],
            **{name: [getattr(row, name) for row in found] for name in ("difference", "error", "low", "high")},
        }
        return Table(columns, f"{self.word}: {self.verdict()}.", bars="difference")

    def _repr_html_(self) -> str:
        parts = [self._table().to_html()]
        for group, words in self.nearest.items():
            caption = f"{group}: {self.uses[group]:,} uses, nearest to {', '.join(words)}"
            rows = [(example.text, example.citation) for example in self.sentences[group]]
            parts.append(Table.of_rows(["typical sentence", "source"], rows, caption).to_html())
        return "".join(parts)


class GroupComparison(Study[WordDifference]):
    """Words compared between the `groups`, which are values of the field `by`."""

    _KIND, _VERBS, _ORDERED = "groups", ("differs", "differ"), False

    def __init__(
        self,
        contexts: Contexts,
        by: str,
        design: Design,
        groups: list[str],
        words: Sequence[str] | None,
        settings: GroupSettings,
        runtime: Runtime,
    ) -> None:
        self.groups = groups
        super().__init__(contexts, by, design, words, settings, runtime)

    def plot(self) -> "Figure":
        """For each word that is shown, the dimensions that differ most, with their intervals."""
        from gpuvec.report.studies import plot_differences

        return plot_differences(self.as_json())

    def _layout(self) -> dict[str, Any]:
        design = self._design
        documents = np.bincount(design.labels[design.units[design.units >= 0]]).tolist()
        sizes = zip(self.groups, documents, design.sizes, strict=True)
        return {"groups": [{"name": name, "documents": count, "units": units} for name, count, units in sizes]}

    def _subject(self) -> str:
        def described(name: str, documents: int, units: int) -> str:
            return (
                f"{name} ({documents:,} in {units:,} unit{'s' if units > 1 else ''})"
                if self.cluster
                else f"{name} ({documents:,})"
            )

        return f"Documents by {self.by}: {', '.join(described(**group) for group in self._layout()['groups'])}."

    def _fit(self, uses: Uses, cells: Cells) -> Fit:
        return Fit(cells, self._design.labels[cells.numbers], self._design.strata(uses, cells))

    def _groups_of(self, uses: Uses) -> np.ndarray:
        return self._design.labels[self._design.units[uses.documents]]

    def _counts(self, uses: Uses) -> dict[str, int]:
        return dict(
            zip(self.groups, np.bincount(self._groups_of(uses), minlength=len(self.groups)).tolist(), strict=True)
        )

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        higher = dict.fromkeys(self.groups, "")
        if fit:
            higher |= zip((self.groups[group] for group in fit.present), map(self._highest, fit.effects), strict=True)
        counts = {f"uses in {group}": count for group, count in self._counts(uses).items()}
        return counts | {f"higher in {group}": names for group, names in higher.items()}

    def _finding(self, spelling: str, uses: Uses) -> WordDifference:
        figures, target = vars(self._figures(spelling)), self._tested[spelling][0].target
        if math.isnan(figures["p"]):
            return WordDifference(**figures, uses=self._counts(uses), dimensions=[], nearest={}, sentences={})
        fit = self._fit(uses, uses.cells(self._design.units))
        differences = _Differences(fit, self._contexts.centre, self.groups, self.model)
        nearest = self._contexts.nearest(differences.meanings, target, _NEAREST)
        return WordDifference(
            **figures,
            uses=self._counts(uses),
            dimensions=differences.largest(self.settings.top),
            nearest=dict(zip(differences.groups, nearest, strict=True)),
            sentences=dict(zip(differences.groups, self._typical(uses, fit, len(target.name.split())), strict=True)),
            _differences=differences,
        )

    def _typical(self, uses: Uses, fit: Fit, length: int) -> list[list[Quote]]:
        """Each group's uses that are nearest to its meaning, with what sets it apart counted twice.

        They come from different units, as far as there are any.
        """
        directions = (fit.means + fit.effects / (1 - fit.shares[:, None])).astype(np.float32)
        cosines = np.concatenate(
            [part @ directions.T / np.linalg.norm(part, axis=1)[:, None].clip(1e-9) for part in uses.vectors()]
        )
        groups, found = self._groups_of(uses), []
        for place, group in enumerate(fit.present.tolist()):
            own = np.flatnonzero(groups == group)
            own = own[np.argsort(-cosines[own, place], kind="stable")]
            repeats = np.ones(len(own), bool)
            repeats[np.unique(self._design.units[uses.documents[own]], return_index=True)[1]] = False
            quotes: dict[str, Quote] = {}
            for start in uses.starts[own[np.argsort(repeats, kind="stable")[: _TRIES * _SENTENCES]]].tolist():
                if len(quotes) < _SENTENCES:
                    example = quote(self._contexts.corpus, [(start, start + length)])
                    quotes.setdefault(example.text, example)
            found.append(list(quotes.values()))
        return found
