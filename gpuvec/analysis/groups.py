"""How groups of documents differ in their use of a word."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.design import Design
from gpuvec.analysis.findings import Finding, NearerWord, nearer_words, sure_in_prose, sureness
from gpuvec.analysis.grouping import for_all_documents
from gpuvec.analysis.plans import GroupPlan, SlopePlan, describe_groups
from gpuvec.analysis.quotes import Quote, typical
from gpuvec.analysis.regression import Fit, quantile
from gpuvec.analysis.senses import SenseShift, sense_shifts
from gpuvec.analysis.study import LEAST_UNITS, Study
from gpuvec.analysis.targets import Target
from gpuvec.analysis.uses import Cells, Uses
from gpuvec.artifacts.results import Table
from gpuvec.errors import InputError
from gpuvec.linalg.lengths import normalize
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.study import GroupSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEAREST = 8
# Fewer uses than this show no meaning. Where two groups have --min-count, each group needs that many.
_LEAST_USES = 5
# A sentence names this many groups.
_SUMMARISED = 3


@dataclasses.dataclass(frozen=True)
class DimensionDifference:
    """`difference` is the value in `groups[1]` less that in `groups[0]`, and `error` its standard error.

    `low` and `high` bound its 95% interval. `values` has every group's value. Along a number, `slope` is the
    difference for each step of 1.
    """

    name: str
    label: tuple[str, ...]
    values: dict[str, float]
    groups: tuple[str, str]
    difference: float
    error: float
    low: float
    high: float
    slope: float | None


class _Differences:
    """A fit's differences on named dimensions. Of several groups, it takes the pair that is most surely far apart.

    The fit's groups are `names`, and `compared` are the places of those with enough uses.
    """

    def __init__(
        self, contexts: Contexts, fit: Fit, names: list[str], compared: np.ndarray, ends: tuple[float, float] | None
    ) -> None:
        self._groups, self._meanings = [names[place] for place in compared], fit.means[compared] + contexts.centre
        self._model, self._ends = contexts.model, ends
        self._pairs = np.triu_indices(len(compared), 1)
        first, second = (compared[side] for side in self._pairs)
        self._differences = fit.effects[second] - fit.effects[first]
        self._errors, self._freedom = fit.errors(first, second)
        # A pair's degrees of freedom hardly vary with the dimension, and Student's t is slow to compute.
        widths = quantile(np.median(self._freedom, axis=1, keepdims=True), self._differences.size)
        self._sureness = sureness(np.abs(self._differences), self._errors * widths)

    def largest(self, top: int) -> list[DimensionDifference]:
        """The dimensions that differ most. Being picked for their size, they get intervals that hold for all."""
        columns = np.argsort(-self._sureness.max(axis=0), kind="stable")[:top]
        found = [self._on(column, self._differences.size) for column in columns.tolist()]
        return sorted(found, key=lambda row: row.low * row.high <= 0)

    def named(self, dimension: str) -> DimensionDifference:
        return self._on(self._model.column(dimension), len(self._differences))

    def _on(self, column: int, tests: int) -> DimensionDifference:
        pair = self._sureness[:, column].argmax()
        difference, error = float(self._differences[pair, column]), float(self._errors[pair, column])
        margin = error * float(quantile(self._freedom[pair, column], tests))
        return DimensionDifference(
            self._model.dimensions[column],
            self._model.labels[column],
            dict(zip(self._groups, self._meanings[:, column].tolist(), strict=True)),
            (self._groups[self._pairs[0][pair]], self._groups[self._pairs[1][pair]]),
            difference,
            error,
            difference - margin,
            difference + margin,
            difference / (self._ends[1] - self._ends[0]) if self._ends else None,
        )


@dataclasses.dataclass(frozen=True)
class WordDifference(Finding):
    """One word in the groups. `summary` says what differs, in a few sentences.

    `nearer` are the words that each group's meaning is nearer to than the others'. `senses` have different shares, if
    that is what differs. `dimensions` differ most. `nearest` are the words closest to each group's meaning, and
    `sentences` its most typical uses. A group with too few `uses` is in none of these.
    """

    uses: dict[str, int]
    summary: str = ""
    nearer: dict[str, list[NearerWord]] = dataclasses.field(default_factory=dict)
    senses: list[SenseShift] = dataclasses.field(default_factory=list)
    dimensions: list[DimensionDifference] = dataclasses.field(default_factory=list)
    nearest: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    sentences: dict[str, list[Quote]] = dataclasses.field(default_factory=dict)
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
        if found and found[0].slope is not None:
            columns["slope"] = [row.slope for row in found]
        return Table(columns, f"{self.word}: {self.verdict()}.", bars="difference")

    def _repr_html_(self) -> str:
        rows = [(group, *vars(one).values()) for group, words in self.nearer.items() for one in words]
        names = ["group", "nearer to", "cosine", "difference", "low", "high"]
        nearer = Table.of_rows(names, rows, self.summary, "difference").to_html(len(rows))
        parts = [nearer if rows else "", self._table().to_html()]
        for group, words in self.nearest.items():
            caption = f"{group}: {self.uses[group]:,} uses, nearest to {', '.join(words)}"
            quotes = [(example.text, example.citation) for example in self.sentences[group]]
            parts.append(Table.of_rows(["typical sentence", "source"], quotes, caption).to_html())
        return "".join(parts)


class GroupComparison(Study[WordDifference]):
    """Words compared between the `groups`, which are values of the field `by`.

    For a slope the groups are the two `ends` of a line. Otherwise `ends` is None.
    """

    _KIND, _VERBS, _NO_EFFECT, _ORDERED = "groups", ("differs", "differ"), "the groups agree", False

    def __init__(
        self,
        contexts: Contexts,
        plan: GroupPlan | SlopePlan,
        words: Sequence[str] | None,
        settings: GroupSettings,
        runtime: Runtime,
    ) -> None:
        self.groups, self.titles, self.ends = plan.names, plan.titles, plan.ends
        self._of_document = for_all_documents(plan.chosen, plan.groups)
        sizes = zip(describe_groups(plan), plan.designs[0].sizes, strict=True)
        self._descriptions = [group | {"units": units} for group, units in sizes]
        super().__init__(contexts, plan, words, settings, runtime)

    def plot(self) -> "Figure":
        """For each word that is shown, the words and the dimensions that differ most, with their intervals."""
        from gpuvec.report.studies import plot_differences

        return plot_differences(self.as_json())

    def _parts_json(self) -> dict[str, Any]:
        return {"groups": self._descriptions, "ends": self.ends}

    def _subject(self) -> str:
        groups, are_joined = self._descriptions, bool(self.cluster or self.blocks)

        def in_units(units: int) -> str:
            return f" in {units:,} unit{'s' if units > 1 else ''}" if are_joined else ""

        if self.ends:
            documents, units = (sum(group[name] for group in groups) for name in ("documents", "units"))
            ends = f"Low is {self.ends[0]:g} and high is {self.ends[1]:g}."
            return f"A slope along {self.by}, over {documents:,} documents{in_units(units)}. {ends}"
        sizes = (f"{group['title']} ({group['documents']:,}{in_units(group['units'])})" for group in groups)
        return f"Documents by {self.by}: {', '.join(sizes)}."

    def _title(self, group: int) -> str:
        return self.titles[group]

    def _counts(self, uses: Uses) -> np.ndarray:
        return np.bincount(self._of_document[uses.documents], minlength=len(self.groups))

    def _has_meaning(self, uses: Uses) -> np.ndarray:
        """The mask of the groups with enough uses, in enough units, to have a meaning of their own."""
        counts, design = self._counts(uses), self._plan.designs[0]
        units = np.bincount(design.labels[np.unique(design.units[uses.documents])], minlength=len(counts))
        least = min(max(np.sort(counts)[-2], _LEAST_USES), self.settings.min_count)
        return (counts >= least) & (units >= np.minimum(design.sizes, LEAST_UNITS))

    def _columns(self, uses: Uses, fit: Fit | None) -> dict[str, Any]:
        higher = dict.fromkeys(self.groups, "")
        if fit:
            described, effects = self._has_meaning(uses), zip(fit.present, fit.effects, strict=True)
            higher |= {
                self.groups[group]: self._highest_dimensions(values) for group, values in effects if described[group]
            }
        counts = dict(zip((f"uses in {group}" for group in self.groups), self._counts(uses).tolist(), strict=True))
        return counts | {f"higher in {group}": names for group, names in higher.items()}

    def _finding(self, figures: Finding, target: Target, design: Design, uses: Uses) -> WordDifference:
        found = WordDifference(**vars(figures), uses=dict(zip(self.groups, self._counts(uses).tolist(), strict=True)))
        if math.isnan(figures.p):
            return found
        cells = uses.cells(design.units)
        fit = design.fit(uses, cells)
        names, meanings = [self.groups[group] for group in fit.present], fit.means + self._contexts.centre
        described = np.flatnonzero(self._has_meaning(uses)[fit.present])
        compared = described if len(described) > 1 else np.arange(len(names))
        differences = _Differences(self._contexts, fit, names, compared, self.ends)
        nearest = self._contexts.nearest(meanings[described], target, _NEAREST) if len(described) else []
        found = dataclasses.replace(
            found,
            nearest={names[place]: words for place, words in zip(described, nearest, strict=True)},
            sentences=self._typical(target, design, uses, fit, described),
            _differences=differences,
        )
        if len(described) < 2:
            return dataclasses.replace(found, summary="It has too few uses in two groups to say what might differ.")
        nearer = self._nearer(target, design, uses, cells, fit, described)
        senses, sides = [], self._of_document[self._plan.chosen]
        if figures.significant and not self.settings.control:  # Shares hold nothing fixed.
            senses = sense_shifts(self._contexts, target, self._plan, sides, self.groups, fit.present[described])
        return dataclasses.replace(
            found,
            summary=" ".join([self._summary(figures, nearer), *map(self._shift_in_prose, senses)]),
            senses=senses,
            nearer=nearer,
            dimensions=differences.largest(self.settings.top),
        )

    def _nearer(
        self, target: Target, design: Design, uses: Uses, cells: Cells, fit: Fit, described: np.ndarray
    ) -> dict[str, list[NearerWord]]:
        """Of several groups, each is set against all the others."""
        options = self._contexts.centre, self._contexts.neighbours(target), self.settings.top
        groups = fit.present[described].tolist()
        if len(fit.present) == 2:
            sides = nearer_words(fit, *options)
        else:
            fits = (design.fit(uses, cells, (design.labels == group).astype(np.int64)) for group in groups)
            sides = [nearer_words(one, *options, len(groups))[1] for one in fits]
        return {self.groups[group]: words for group, words in zip(groups, sides, strict=True)}

    def _summary(self, figures: Finding, nearer: dict[str, list[NearerWord]]) -> str:
        if not figures.significant:
            return f"There is no evidence that “{figures.word}” differs."
        sure = [group for group in nearer if sure_in_prose(nearer[group])]
        if not sure:
            return f"“{figures.word}” differs, but no one word is surely nearer to it in one group."
        first, *rest = sorted(sure, key=lambda group: -nearer[group][0].low)[:_SUMMARISED]
        text = f"{self._where(first)}, “{figures.word}” is nearer to {sure_in_prose(nearer[first])}"
        text += "".join(f"; {self._where(group)}, to {sure_in_prose(nearer[group])}" for group in rest)
        return f"{text[0].upper()}{text[1:]}."

    def _shift_in_prose(self, shift: SenseShift) -> str:
        first, second = (self._where(side) for side in shift.sides)
        one, other = shift.shares
        return f"The sense “{shift.label}” makes up {one:.0%} of the uses {first}, and {other:.0%} {second}."

    def _where(self, group: str) -> str:
        """Such as "where party is Green", "in 1880–1929" or "at low income"."""
        title = self.titles[self.groups.index(group)]
        if self.ends:
            return f"at {title}"
        if title == group:
            return f"where {self.by} is {title}"
        return title if title.startswith("up to ") else f"{'from' if title.endswith(' on') else 'in'} {title}"

    def _typical(
        self, target: Target, design: Design, uses: Uses, fit: Fit, places: np.ndarray
    ) -> dict[str, list[Quote]]:
        """For the fit's groups at `places`: the uses nearest to the group's meaning plus its lead over the others."""
        directions = (fit.means + fit.effects / (1 - fit.shares[:, None]).clip(1e-3))[places].astype(np.float32)
        cosines = np.concatenate([normalize(vectors) @ directions.T for vectors in uses.vectors()])
        groups, units, found = self._of_document[uses.documents], design.units[uses.documents], {}
        for group, scores in zip(fit.present[places], cosines.T, strict=True):
            own = groups == group
            found[self.groups[group]] = typical(
                self._contexts.corpus, target, uses.starts[own], scores[own], units[own]
            )
        return found
