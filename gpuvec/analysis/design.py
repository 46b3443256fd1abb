"""The units of a study: which documents go together, in which group, and what they are compared with."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpuvec.analysis.nesting import clusters
from gpuvec.analysis.regression import LEAST_FREEDOM
from gpuvec.analysis.uses import Cells, Uses
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.artifacts.subcorpus import matching
from gpuvec.errors import InputError
from gpuvec.settings.study import NO_CLUSTER, GroupSettings, StudySettings

MOST_GROUPS = 100
#: A test for change sets each run of later eras against the earlier ones.
ERAS = 8

# A band of a number that is held fixed has about this many units.
_BAND_UNITS, _MOST_BANDS = 6, 100
# Beyond this many units, neighbours in one group are joined, which saves time and costs no power to speak of.
_PLENTY, _PLENTY_IN_GROUP = 1000, 100


@dataclass(frozen=True)
class Design:
    """Document d is in `units[d]`, or in none (-1). Unit u has the group `labels[u]`, and is shuffled in `blocks[u]`.

    `mixed` is each document's stratum where a unit has several; otherwise the blocks are the strata. A unit is a value
    of the field `cluster`, or else a document. `sizes` are each group's units, before neighbours are joined.
    """

    units: np.ndarray
    labels: np.ndarray
    blocks: np.ndarray
    mixed: np.ndarray | None
    cluster: str | None
    sizes: list[int]
    notes: list[str]

    def strata(self, uses: Uses, cells: Cells) -> np.ndarray:
        """For a word's units: their strata, or their shares of its uses in each."""
        if self.mixed is None:
            return self.blocks[cells.numbers]
        present, places = np.unique(self.mixed[uses.documents], return_inverse=True)
        counts = np.bincount(cells.places * len(present) + places, minlength=len(cells.counts) * len(present))
        return counts.reshape(len(cells.counts), -1) / cells.counts[:, None]


class Timeline(NamedTuple):
    """A design whose groups are eras, with the time and the cluster of each document that is in it."""

    design: Design
    times: np.ndarray
    is_date: bool
    members: np.ndarray


def group_design(corpus: Corpus, by: str, settings: GroupSettings) -> tuple[Design, list[str]]:
    """The design, and the groups' names. A cluster that is in several groups is a unit in each."""
    among = _with_text(corpus, settings)
    field = Field.of(corpus, by)
    names, groups = _groups(field, settings.groups, among)
    chosen = groups >= 0
    aside = {name.lower() for name in (by, *settings.control)}
    cluster, members = clusters(corpus, settings.cluster, chosen, groups[chosen], False, aside)
    units = crossed(members, groups[chosen])
    labels = of_units(units, groups[chosen])
    notes = [*_left_out(field, among & (field.codes == MISSING)), _unit_note(cluster, settings, "nests in the groups")]
    if split := len(labels) - members.max() - 1:
        notes.append(f"A {cluster} that is in several groups is a unit in each, which adds {split:,}.")
    strata = np.zeros(len(units), np.int64)
    for name in settings.control:
        held, note = _held(Field.of(corpus, name), chosen, units, labels)
        strata = crossed(strata, held)
        notes.append(note)
    design = _design(chosen, units, labels, strata, cluster, notes)
    if not _comparable(design.labels, design.blocks).any():
        raise InputError(
            f"No value of {' and '.join(settings.control)} has units of two groups, so holding it fixed leaves nothing "
            "to compare. Leave out --control. A field that nests in the groups belongs in --cluster."
        )
    return design, names


def time_design(corpus: Corpus, by: str, settings: StudySettings) -> Timeline:
    """A cluster lies at its mean time. One that spans most of the time is cut into eras, which are shuffled in it."""
    among = _with_text(corpus, settings)
    field = Field.of(corpus, by)
    all_times, is_date = field.scale(among)
    chosen = among & ~np.isnan(all_times)
    times = all_times[chosen]
    if times.min() == times.max():
        raise InputError(f"All documents have one {by}, so nothing can change. Widen --where, or give another field.")
    cluster, members = clusters(corpus, settings.cluster, chosen, times, True, {by.lower()})
    ranks = np.searchsorted(np.sort(times), times) / len(times)
    first, last = np.ones(members.max() + 1), np.zeros(members.max() + 1)
    np.minimum.at(first, members, ranks)
    np.maximum.at(last, members, ranks)
    lasting = (last - first > 0.5)[members]
    units = crossed(members, np.where(lasting, bands(times, ERAS), 0))
    middles = _means(units, times)
    labels = bands(middles, min(ERAS, max(2, len(middles) // 2)))
    notes = [*_left_out(field, among & ~chosen), _unit_note(cluster, settings, f"follows {by}")]
    if lasting.any():
        notes.append(f"A {cluster} that spans most of the time is tested against itself.")
    strata = np.where(lasting, members + 1, 0)
    return Timeline(_design(chosen, units, labels, strata, cluster, notes), times, is_date, members)


def _with_text(corpus: Corpus, settings: StudySettings) -> np.ndarray:
    return matching(corpus, settings.where) & (np.diff(corpus.document_bounds) > 0)


def _left_out(field: Field, documents: np.ndarray) -> list[str]:
    return [f"Documents with no {field.name}, and so left out: {documents.sum():,}."] if documents.any() else []


def _unit_note(cluster: str | None, settings: StudySettings, reason: str) -> str:
    if cluster is None:
        return "Documents are taken as independent. If several have one author, name that field with --cluster."
    together = f"The documents of one {cluster} count as one unit"
    if settings.cluster:
        return f"{together}."
    return f"{together}, because {cluster} {reason}. Change that with --cluster FIELD or --cluster {NO_CLUSTER}."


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


def _held(field: Field, chosen: np.ndarray, units: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, str]:
    """Each document's stratum. A number with too many values to compare within each is cut into bands."""
    codes = np.unique(field.codes[chosen], return_inverse=True)[1]
    count, own = int(np.clip(len(labels) // _BAND_UNITS, 2, _MOST_BANDS)), of_units(units, codes)
    serves = codes.max() < count or ((own[units] == codes).all() and _comparable(labels, own).mean() > 0.7)
    if serves or not field.is_ordered:
        return codes, f"{field.name} is held fixed."
    values = field.scale(chosen).values[chosen]
    known = ~np.isnan(values)
    strata = np.full(len(units), count)
    places = np.unique(units[known], return_inverse=True)[1]
    strata[known] = bands(_means(places, values[known]), count)[places]
    return strata, f"{field.name} is held fixed, in {strata[known].max() + 1} bands."


def _design(
    chosen: np.ndarray, units: np.ndarray, labels: np.ndarray, strata: np.ndarray, cluster: str | None, notes: list[str]
) -> Design:
    """`units` and `strata` are those of the `chosen` documents."""
    sizes = np.bincount(labels)
    if len(sizes) < 2 or len(labels) - len(sizes) < LEAST_FREEDOM:
        remedy = (
            f"--cluster {NO_CLUSTER} takes documents as independent."
            if cluster
            else "Use more documents, such as one for each speech."
        )
        raise InputError(
            f"There are {len(labels):,} units (one for each {cluster or 'document'}), which is too few to tell a "
            f"difference from chance. {remedy}"
        )
    # A unit's block is the stratum that most of its documents are in.
    cells = crossed(units, strata)
    order = np.argsort(np.bincount(cells)[cells], kind="stable")
    blocks = np.unique(of_units(units[order], strata[order]), return_inverse=True)[1]
    counts = np.bincount(crossed(blocks, labels))
    ways = sum(map(math.lgamma, np.bincount(blocks) + 1)) - sum(map(math.lgamma, counts + 1))
    if ways < math.log(100):
        ways = round(math.exp(ways))
        notes.append(f"So few units can be labelled in only {ways} ways: no p can fall much below {1 / ways:.2f}.")
    if (joined := min(len(labels) // _PLENTY, sizes.min() // _PLENTY_IN_GROUP)) > 1:
        bundles = _bundles(crossed(blocks, labels), joined)
        units, labels, blocks = bundles[units], of_units(bundles, labels), of_units(bundles, blocks)
    of_document = np.full((2, len(chosen)), -1)
    of_document[:, chosen] = units, strata
    mixed = of_document[1] if cells.max() + 1 > sizes.sum() else None
    return Design(of_document[0], labels, blocks, mixed, cluster, sizes.tolist(), notes)


def _bundles(kinds: np.ndarray, size: int) -> np.ndarray:
    """Numbers for runs of about `size` units of one kind."""
    order, counts = np.argsort(kinds, kind="stable"), np.bincount(kinds)
    places = np.empty(len(kinds), np.int64)
    places[order] = np.arange(len(kinds)) - (np.cumsum(counts) - counts)[kinds[order]]
    return crossed(kinds, places * -(-counts // size)[kinds] // counts[kinds])


def _comparable(labels: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Which units share their block with another group."""
    cells = crossed(blocks, labels)
    return np.bincount(cells)[cells] < np.bincount(blocks)[blocks]


def bands(values: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` bands of about equal size, numbered upwards from 0. Equal values share one."""
    ordered = np.sort(values)
    middles = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return np.unique(middles * count // (2 * len(values)), return_inverse=True)[1]


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each pair that occurs, from 0 without gaps."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def of_units(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The last of each unit's values."""
    last = np.zeros(units.max() + 1, np.int64)
    np.maximum.at(last, units, np.arange(len(units)))
    return values[last]


def _means(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(units, values) / np.bincount(units)
