"""Which documents a study takes, in which groups or at which times, and in which units it must be tested."""

import csv
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.analysis.blocks import FEWEST_BLOCKS, time_blocks
from gpuvec.analysis.clusters import MANY_VALUES, Clustering, clusterings, is_time
from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.design import Design, comparable
from gpuvec.analysis.grouping import crossed, for_all_documents, last_by, means_by, numbered, quantile_bins
from gpuvec.analysis.periods import ONE_VALUE
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.artifacts.subcorpus import matching
from gpuvec.errors import InputError
from gpuvec.settings.conditions import range_title
from gpuvec.settings.study import NO_CLUSTER, UnitSettings

MOST_GROUPS = 100
#: A test for change sets each run of later eras against the earlier ones.
ERAS = 8
#: A whole number with no more values than this names groups, such as the stars of a review.
FEW_VALUES = 10

# A band of a number that is held fixed has about this many units.
_BAND_UNITS, _MOST_BANDS = 6, 100
# It needs no bands if this share of the units has its value in common with another group.
_COMPARABLE = 0.7
# A slope is described by the meanings at these percentiles of the number.
_ENDS = 10, 90


class Plan:
    """The documents in the mask `chosen`, by a `field`. A finding must hold in every one of the `designs`.

    It is made before any model, so that what cannot be studied is refused at once. `add_time_blocks` completes it.
    """

    #: Each document's stratum, if the controls are held fixed by centring the uses within those.
    control_strata: np.ndarray | None = None

    def __init__(self, corpus: Corpus, by: str, settings: UnitSettings, control: Sequence[str]) -> None:
        self.field, self._corpus, self._settings = Field.of(corpus, by), corpus, settings
        self._controls = [Field.of(corpus, name) for name in control]
        self._among = documents_with_text(corpus, settings.where, [by, *control])
        # Notes on how the units were made, by subject, so that a new design replaces those of the last.
        self._remarks: dict[str, str] = {}

    def _choose(self, chosen: np.ndarray, missing: np.ndarray, labels: np.ndarray, ordered: bool) -> None:
        self.chosen, self._missing = chosen, int((self._among & missing).sum())
        ignored = {field.name.lower() for field in (self.field, *self._controls)}
        self.clusterings = clusterings(self._corpus, self._settings.cluster, chosen, labels, ordered, ignored)
        self.designs = self._designs()
        #: The units that there would be without blocks of time.
        self.unblocked_units = sum(self.designs[0].sizes)

    def add_time_blocks(self, contexts: Contexts) -> None:
        """Join units into blocks of time, where the text shows that neighbours in time depend on each other."""
        if self._settings.cluster and self.clusterings[0].field is None:
            return
        probes = functools.cache(
            lambda: [uses.centred_within(self.control_strata) for uses in contexts.probes(self.chosen)]
        )
        for field, clustering, fewest in self._timelines():
            times, is_date = field.as_numbers(self.chosen)
            times = np.nan_to_num(times[self.chosen], nan=np.nanmax(times))
            middles = means_by(clustering.members, times)
            if len(np.unique(middles)) >= fewest:
                units = for_all_documents(self.chosen, clustering.members)
                if found := time_blocks(probes(), units, middles, is_date, fewest):
                    self._add_blocks(field, clustering, *found)

    def _add_blocks(self, field: Field, within: Clustering, blocks: np.ndarray, length: str, is_enough: bool) -> None:
        """Join the clusters of `within` into `blocks` along `field`."""
        if length == ONE_VALUE:
            within, length = within._replace(field=field.name), ""
        elif "/" in length:
            length += " of the documents"
        elif length.isdigit() and is_time(field, self.chosen):
            length += " year" if length == "1" else " years"
        elif not is_time(field, self.chosen):
            length += f" of {field.name}"
        joined = within._replace(members=blocks[within.members], block=length or None)
        # Blocks replace the clusterings that lie within them, but a shuffled one only if they are shuffled too.
        kept = [one for one in self.clusterings if one.is_shuffled > joined.is_shuffled or not one.refines(joined)]
        self.clusterings = sorted([joined, *kept], key=lambda one: not one.is_shuffled)
        self.designs = self._designs()
        if not (joined.is_shuffled and length):
            return
        doubt = "" if is_enough else " Even these resemble their neighbours, so part of a change may be passing topics."
        self._remarks["blocks"] = (
            f"Documents that are close in {field.name} share their topics, so each block of {length} counts as one "
            f"unit of evidence.{doubt}"
        )

    @property
    def fields(self) -> list[str]:
        """The fields whose documents count as one unit."""
        return list(dict.fromkeys(design.clustering.field for design in self.designs if design.clustering.field))

    @property
    def fewest_units(self) -> int:
        """In any design."""
        return min(sum(design.sizes) for design in self.designs)

    @property
    def blocks(self) -> str | None:
        """The length of a block of time, in prose."""
        return self.clusterings[0].block

    @property
    def notes(self) -> list[str]:
        """Which documents were taken, and as how much evidence."""
        notes = [f"Only documents with {' and '.join(self._settings.where)}."] if self._settings.where else []
        if self._missing:
            notes.append(f"Documents with no {self.field.name}, and so left out: {self._missing:,}.")
        if self.fields:
            notes.append(f"Documents with the same {self.fields[0]} count together, as one unit of evidence.")
        elif not self.blocks:
            notes.append("Each document counts as a separate unit of evidence.")
        notes += [f"A finding must also hold when those with the same {name} count as one." for name in self.fields[1:]]
        unshuffled = (clustering.field for clustering in self.clusterings if not clustering.is_shuffled)
        notes += [f"What documents with the same {name} have in common is allowed for." for name in unshuffled]
        notes += self._remarks.values()
        if (ways := min(design.labellings for design in self.designs)) < 100:
            notes.append(f"So few units can be labelled in only {ways} ways: no p can fall much below {1 / ways:.2f}.")
        return notes

    @property
    def advice(self) -> list[str]:
        """What whoever runs the study can change."""
        if self._settings.cluster:
            return []
        if self.fields or self.blocks:
            return [f"Choose other units with --cluster FIELD, or documents with --cluster {NO_CLUSTER}."]
        return ["If several documents have one author, name that field with --cluster."]

    def _designs(self) -> list[Design]:
        shuffled = [clustering for clustering in self.clusterings if clustering.is_shuffled]
        # The first design comes last, so that its remarks stay.
        found = [self._design(one, [other for other in self.clusterings if other is not one]) for one in shuffled[::-1]]
        return found[::-1]

    def _strata(self, units: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Each chosen document's stratum. A number with too many values to compare within each is cut into bands."""
        strata, count = np.zeros(len(units), np.int64), int(np.clip(len(labels) // _BAND_UNITS, 2, _MOST_BANDS))
        for field in self._controls:
            codes = numbered(field.codes[self.chosen])
            own, how = last_by(units, codes), ""
            are_comparable = (own[units] == codes).all() and comparable(labels, own).mean() > _COMPARABLE
            if field.is_ordered and codes.max() >= count and not are_comparable:
                values = field.as_numbers(self.chosen).values[self.chosen]
                known, codes = ~np.isnan(values), np.full(len(units), count)
                places = numbered(units[known])
                codes[known] = quantile_bins(means_by(places, values[known]), count)[places]
                how = f", in {codes[known].max() + 1} bands"
            strata = crossed(strata, codes)
            self._remarks[f"control {field.name}"] = f"{field.name} is held fixed{how}."
        return strata

    def _checked(self, design: Design) -> Design:
        if not comparable(design.labels, design.strata).any():
            raise InputError(
                f"No value of {' and '.join(field.name for field in self._controls)} has units that differ in "
                f"{self.field.name}, so holding it fixed leaves nothing to compare. Leave out --control. A field such "
                "as the author belongs in --cluster."
            )
        return design

    def _design(self, clustering: Clustering, others: list[Clustering]) -> Design:
        raise NotImplementedError

    def _timelines(self) -> list[tuple[Field, Clustering, int]]:
        """Fields of time, each with the clusters that may be joined along it, and into how few blocks."""
        raise NotImplementedError


class GroupPlan(Plan):
    """Chosen document i is in the group `names[groups[i]]`. A cluster that is in several groups is a unit in each."""

    ends = None

    def __init__(
        self, corpus: Corpus, by: str, settings: UnitSettings, wanted: Sequence[str], control: Sequence[str] = ()
    ) -> None:
        super().__init__(corpus, by, settings, control)
        self.names, groups = _groups(self.field, wanted, self._among)
        self.titles = list(map(range_title, self.names))
        self.groups = groups[groups >= 0]
        self._choose(groups >= 0, self.field.codes == MISSING, self.groups, ordered=False)

    def _design(self, clustering: Clustering, others: list[Clustering]) -> Design:
        units = crossed(clustering.members, self.groups)
        labels = last_by(units, self.groups)
        self._remarks.pop("split", None)
        if len(labels) > clustering.members.max() + 1 and not clustering.block:
            self._remarks["split"] = f"A {clustering.field} that is in several groups is a unit in each."
            others = [*others, clustering] if clustering.members.max() + 1 >= MANY_VALUES else others
        return self._checked(Design.of(self.chosen, clustering, others, units, labels, self._strata(units, labels)))

    def _timelines(self) -> list[tuple[Field, Clustering, int]]:
        fewest = max(FEWEST_BLOCKS, 4 * len(self.names))
        if self.field.is_ordered:
            return [(self.field, self.clusterings[0], fewest)]
        fields = [(Field.of(self._corpus, one.field), one) for one in self.clusterings if one.field]
        return [(field, one, fewest) for field, one in fields if is_time(field, self.chosen)]


class TimePlan(Plan):
    """The chosen documents lie at `times`, and a design's groups are eras.

    A cluster lies at its mean time. One that spans most of the time is cut into eras, which are shuffled within it.
    """

    def __init__(self, corpus: Corpus, by: str, settings: UnitSettings, control: Sequence[str] = ()) -> None:
        super().__init__(corpus, by, settings, control)
        times, self.is_date = self.field.as_numbers(self._among)
        chosen = self._among & ~np.isnan(times)
        self.times = times[chosen]
        if self.times.min() == self.times.max():
            raise InputError(
                f"All documents have one {self.field.name}, so nothing can change. Widen --where, or change --by."
            )
        self._choose(chosen, np.isnan(times), self.times, ordered=True)

    def _lasting(self, members: np.ndarray) -> np.ndarray:
        """The mask of the documents whose cluster spans most of the time."""
        ranks = np.searchsorted(np.sort(self.times), self.times) / len(self.times)
        first, last = np.ones(members.max() + 1), np.zeros(members.max() + 1)
        np.minimum.at(first, members, ranks)
        np.maximum.at(last, members, ranks)
        return (last - first > 0.5)[members]

    def _design(self, clustering: Clustering, others: list[Clustering]) -> Design:
        members = clustering.members
        lasting = self._lasting(members) & (clustering.block is None)
        if lasting.any():
            self._remarks["lasting"] = (
                f"A {clustering.field} that spans most of the range of {self.field.name} is compared with itself."
            )
        units = crossed(members, np.where(lasting, quantile_bins(self.times, ERAS), 0))
        labels, values = self._labels(means_by(units, self.times))
        strata = self._strata(units, labels)
        if self._controls and self.control_strata is None:
            self.control_strata = for_all_documents(self.chosen, strata)
        if (last_by(units, strata)[units] != strata).any():
            strata = np.zeros_like(strata)  # A unit spans several, so only the centring holds them fixed.
        strata = crossed(strata, np.where(lasting, members + 1, 0))
        return self._checked(Design.of(self.chosen, clustering, others, units, labels, strata, values))

    def _labels(self, middles: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The groups of units that lie at these times, and their values for a slope."""
        return quantile_bins(middles, min(ERAS, max(2, len(middles) // 2))), None

    def _timelines(self) -> list[tuple[Field, Clustering, int]]:
        first = self.clusterings[0]
        if (lasting := self._lasting(first.members)).any():
            alone = np.where(lasting, np.arange(len(lasting)) + 1, 0)
            first = Clustering(None, crossed(first.members, alone))
        return [(self.field, first, FEWEST_BLOCKS)]


class SlopePlan(TimePlan):
    """The `times` are any number. Its two groups are the lower and the upper half, which are read at its `ends`."""

    def __init__(self, corpus: Corpus, by: str, settings: UnitSettings, control: Sequence[str] = ()) -> None:
        super().__init__(corpus, by, settings, control)
        if self.is_date:
            raise InputError(f"{self.field.name} holds dates. For change over time, use `trend`.")
        self.names = self.titles = [f"{side} {self.field.name}" for side in ("low", "high")]
        self.groups = self.designs[0].labels[self.designs[0].units[self.chosen]]

    @functools.cached_property
    def ends(self) -> tuple[float, float]:
        low, high = np.percentile(self.times, _ENDS, method="nearest").tolist()
        return (low, high) if low < high else (float(self.times.min()), float(self.times.max()))

    def _labels(self, middles: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        low, high = self.ends
        return quantile_bins(middles, 2), (middles - low) / (high - low)


def describe_groups(plan: GroupPlan | SlopePlan) -> list[dict[str, Any]]:
    rows = zip(plan.names, plan.titles, np.bincount(plan.groups).tolist(), strict=True)
    return [{"name": name, "title": title, "documents": documents} for name, title, documents in rows]


def units_json(plan: Plan | None, where: Sequence[str]) -> dict[str, Any]:
    """What a result's JSON says about its field and its units."""
    fields = plan.fields if plan else []
    return {
        "by": plan and plan.field.name,
        "where": list(where),
        "units": plan and plan.fewest_units,
        "cluster": fields[0] if fields else None,
        "clusters": fields,
        "blocks": plan and plan.blocks,
        "dates": isinstance(plan, TimePlan) and plan.is_date,
        "advice": plan.advice if plan else [],
    }


def documents_with_text(corpus: Corpus, where: Sequence[str], fields: Sequence[str]) -> np.ndarray:
    """The mask of those that meet the conditions. `fields` may give the conditions' fields a format."""
    return matching(corpus, where, fields) & (np.diff(corpus.document_bounds) > 0)


def is_measure(field: Field, among: np.ndarray) -> bool:
    """Whether it holds amounts or times, and not the names of a few groups."""
    try:
        values, is_date = field.as_numbers(among)
    except InputError:
        labels = field.distinct(among)
        if len(labels) > MOST_GROUPS and all(label[:1] in "+-.0123456789" for label in labels):
            raise  # It says why these numbers cannot be read.
        return False
    values = np.unique(values[among & ~np.isnan(values)])
    return len(values) > (FEW_VALUES if is_date or (values % 1 == 0).all() else 2)


def _groups(field: Field, wanted: Sequence[str], among: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The groups' names, and each document's group or -1."""
    if len(wanted) == 1:
        wanted = [name for name in next(csv.reader(wanted, skipinitialspace=True), []) if name]
    wanted = wanted or field.distinct(among)
    if len(wanted) > MOST_GROUPS:
        raise InputError(
            f"{field.name} has {len(wanted):,} values, and the limit is {MOST_GROUPS} groups. Name some with --groups, "
            "as values or as ranges such as 1880..1929. For change over time, use `trend`."
        )
    if len(wanted) < 2:
        raise InputError(
            f"A comparison needs two groups. The commonest values of {field.name} are {field.commonest()}."
        )
    groups = np.full(len(among), -1)
    for number, name in enumerate(wanted):
        members = field.equal_to(name, among) & among
        if not members.any():
            raise InputError(f"No document with {field.name}={name} meets --where. Widen it, or drop that group.")
        if (other := groups[members].max()) >= 0:
            raise InputError(f"The groups {wanted[other]} and {name} share documents. Give groups that do not overlap.")
        groups[members] = number
    return [field.spelt(name) for name in wanted], groups
