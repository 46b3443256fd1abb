"""The units of a test: which documents go together, in which group, and what they are compared with."""

import math
from dataclasses import dataclass

import numpy as np

from gpuvec.analysis.clusters import Clustering
from gpuvec.analysis.grouping import crossed, for_all_documents, last_by, means_by, numbered, quantile_bins
from gpuvec.analysis.regression import LEAST_FREEDOM, Crossing, Fit
from gpuvec.analysis.uses import Cells, Uses
from gpuvec.errors import InputError
from gpuvec.settings.study import NO_CLUSTER

# Given twice as many units as this, in all and in each group, neighbours within a group are joined into one. That saves
# time and costs almost no power.
_ENOUGH_UNITS, _ENOUGH_IN_GROUP = 1000, 100


@dataclass(frozen=True)
class Design:
    """Document d is in `units[d]`, or in none (-1). Unit u has the group `labels[u]`, and is shuffled in `strata[u]`.

    The units come from the `clustering`, and `crossings` cut them by the other clusterings. If any unit spans several
    strata, `document_strata` has each document's own. For a slope, the units have `values`. `sizes` counts each group's
    units, before neighbours are joined.
    """

    clustering: Clustering
    units: np.ndarray
    labels: np.ndarray
    strata: np.ndarray
    document_strata: np.ndarray | None
    values: np.ndarray | None
    sizes: list[int]
    crossings: list[Crossing]

    @classmethod
    def of(
        cls,
        chosen: np.ndarray,
        clustering: Clustering,
        others: list[Clustering],
        units: np.ndarray,
        labels: np.ndarray,
        strata: np.ndarray,
        values: np.ndarray | None = None,
    ) -> "Design":
        """`units` and `strata` are those of the `chosen` documents, and `labels` and `values` those of the units."""
        sizes = np.bincount(labels)
        if len(sizes) < 2 or len(labels) - len(sizes) < LEAST_FREEDOM:
            remedy = (
                f"--cluster {NO_CLUSTER} takes documents as independent."
                if clustering.field
                else "Use more documents, such as one for each speech."
            )
            raise InputError(
                f"There are {len(labels):,} units (one for each {clustering.field or 'document'}), which is too few to "
                f"tell a difference from chance. {remedy}"
            )
        # A unit is shuffled in the stratum that most of its documents are in.
        cells = crossed(units, strata)
        order = np.argsort(np.bincount(cells)[cells], kind="stable")
        unit_strata = numbered(last_by(units[order], strata[order]))
        if (joined := min(len(labels) // _ENOUGH_UNITS, sizes.min() // _ENOUGH_IN_GROUP)) > 1:
            kinds = labels if values is None else crossed(labels, quantile_bins(values, _ENOUGH_IN_GROUP))
            bundles = _bundles(crossed(unit_strata, kinds), joined)
            units, labels, unit_strata = bundles[units], last_by(bundles, labels), last_by(bundles, unit_strata)
            values = None if values is None else means_by(bundles, values)
        document_strata = for_all_documents(chosen, strata) if cells.max() + 1 > sizes.sum() else None
        crossings = []
        for other in others:
            pieces = crossed(units, other.members)
            owners = last_by(pieces, units), last_by(pieces, other.members)
            crossings.append(Crossing(for_all_documents(chosen, pieces), *owners, other is clustering))
        units = for_all_documents(chosen, units)
        return cls(clustering, units, labels, unit_strata, document_strata, values, sizes.tolist(), crossings)

    @property
    def labellings(self) -> float:
        """In how many ways the units can be labelled, up to a million."""
        kinds = self.labels if self.values is None else numbered(self.values)
        counts = np.bincount(crossed(self.strata, kinds))
        ways = sum(map(math.lgamma, np.bincount(self.strata) + 1)) - sum(map(math.lgamma, counts + 1))
        return round(math.exp(min(ways, math.log(1e6))))

    def strata_of(self, uses: Uses, cells: Cells) -> np.ndarray:
        """For a word's units: their strata, or their shares of its uses in each."""
        if self.document_strata is None:
            return self.strata[cells.numbers]
        present, places = np.unique(self.document_strata[uses.documents], return_inverse=True)
        counts = np.bincount(cells.places * len(present) + places, minlength=len(cells.counts) * len(present))
        return counts.reshape(len(cells.counts), -1) / cells.counts[:, None]

    def fit(self, uses: Uses, cells: Cells, labels: np.ndarray | None = None, eras: bool = False) -> Fit:
        """Fit a word's `cells`, which are units, by their groups or by other `labels`. `eras` are ordered groups."""
        groups = (self.labels if labels is None else labels)[cells.numbers]
        strata = None if eras else self.strata_of(uses, cells)
        fit = Fit(cells, groups, strata, None if self.values is None else self.values[cells.numbers])
        if fit.is_estimable and self.crossings:
            fit.allow_for(((uses.cells(crossing.pieces), crossing) for crossing in self.crossings), eras)
        return fit


def _bundles(kinds: np.ndarray, size: int) -> np.ndarray:
    """Numbers for runs of about `size` units of one kind."""
    order, counts = np.argsort(kinds, kind="stable"), np.bincount(kinds)
    places = np.empty(len(kinds), np.int64)
    places[order] = np.arange(len(kinds)) - (np.cumsum(counts) - counts)[kinds[order]]
    return crossed(kinds, places * -(-counts // size)[kinds] // counts[kinds])


def comparable(labels: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Which units share their stratum with another group."""
    cells = crossed(strata, labels)
    return np.bincount(cells)[cells] < np.bincount(strata)[strata]
