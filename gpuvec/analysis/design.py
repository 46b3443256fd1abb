"""The units of a test: which documents go together, in which group, and what they are compared with."""

import math
from dataclasses import dataclass

import numpy as np

from gpuvec.analysis.nesting import Clustering
from gpuvec.analysis.periods import bands
from gpuvec.analysis.regression import LEAST_FREEDOM, Crossing, Fit
from gpuvec.analysis.uses import Cells, Uses
from gpuvec.errors import InputError
from gpuvec.settings.study import NO_CLUSTER

# Beyond this many units, neighbours in one group are joined, which saves time and costs no power to speak of.
_PLENTY, _PLENTY_IN_GROUP = 1000, 100


@dataclass(frozen=True)
class Design:
    """Document d is in `units[d]`, or in none (-1). Unit u has the group `labels[u]`, and is shuffled in `strata[u]`.

    The units come from the `clustering`. `mixed` is each document's stratum where a unit has several. For a slope, the
    units have `values`. `sizes` are each group's units, before neighbours are joined. The `crossings` are with
    other clusterings.
    """

    clustering: Clustering
    units: np.ndarray
    labels: np.ndarray
    strata: np.ndarray
    mixed: np.ndarray | None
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
        own = np.unique(of_units(units[order], strata[order]), return_inverse=True)[1]
        if (joined := min(len(labels) // _PLENTY, sizes.min() // _PLENTY_IN_GROUP)) > 1:
            kinds = labels if values is None else crossed(labels, bands(values, _PLENTY_IN_GROUP))
            bundles = _bundles(crossed(own, kinds), joined)
            units, labels, own = bundles[units], of_units(bundles, labels), of_units(bundles, own)
            values = None if values is None else means_of_units(bundles, values)
        mixed = spread(chosen, strata) if cells.max() + 1 > sizes.sum() else None
        crossings = []
        for other in others:
            cut = crossed(units, other.members)
            owners = of_units(cut, units), of_units(cut, other.members)
            crossings.append(Crossing(spread(chosen, cut), *owners, other is clustering))
        return cls(clustering, spread(chosen, units), labels, own, mixed, values, sizes.tolist(), crossings)

    @property
    def labellings(self) -> float:
        """In how many ways the units can be labelled, up to a million."""
        kinds = self.labels if self.values is None else np.unique(self.values, return_inverse=True)[1]
        counts = np.bincount(crossed(self.strata, kinds))
        ways = sum(map(math.lgamma, np.bincount(self.strata) + 1)) - sum(map(math.lgamma, counts + 1))
        return round(math.exp(min(ways, math.log(1e6))))

    def strata_of(self, uses: Uses, cells: Cells) -> np.ndarray:
        """For a word's units: their strata, or their shares of its uses in each."""
        if self.mixed is None:
            return self.strata[cells.numbers]
        present, places = np.unique(self.mixed[uses.documents], return_inverse=True)
        counts = np.bincount(cells.places * len(present) + places, minlength=len(cells.counts) * len(present))
        return counts.reshape(len(cells.counts), -1) / cells.counts[:, None]

    def fit(self, uses: Uses, cells: Cells, labels: np.ndarray | None = None, eras: bool = False) -> Fit:
        """Of the word's `cells`, by their own groups or by the units' other `labels`. `eras` are groups in order."""
        groups = (self.labels if labels is None else labels)[cells.numbers]
        strata = np.zeros(len(groups), np.int64) if eras else self.strata_of(uses, cells)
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


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each pair that occurs, from 0 without gaps."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def of_units(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The last of each unit's values."""
    last = np.zeros(units.max() + 1, np.int64)
    np.maximum.at(last, units, np.arange(len(units)))
    return values[last]


def means_of_units(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of each unit's values. Where they are all one, rounding does not change it."""
    last = of_units(units, values)
    return last + np.bincount(units, values - last[units]) / np.bincount(units)


def spread(chosen: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The `numbers` of the `chosen` documents, among -1 for the others."""
    found = np.full(len(chosen), -1)
    found[chosen] = numbers
    return found
