"""Which documents are not independent: the fields that cluster them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gpuvec.analysis.grouping import crossed, numbered
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.settings.study import NO_CLUSTER

# A field nests in the groups, or follows time, from this intraclass correlation on. It is below 1 because a speaker may
# change party.
_NESTED, _FOLLOWS_TIME = 0.7, 0.9
# A field leans to the groups if its correlation is this many standard errors above 0, and it has in effect this many
# values. Tests then allow for it.
_STANDARD_ERRORS, _EFFECTIVE_VALUES = 3, 6
#: A field that leans this far is shuffled too, if it has MANY_VALUES. One with fewer is a topic, and not a speaker.
_SHUFFLED, MANY_VALUES = 0.1, 12
# A field that follows time in fewer values than this only names periods.
_FEWEST_VALUES = 5
_CALENDAR = re.compile(r"(1\d|20)\d\d('?s|[-–/ :.+TZQ\d]*)")


class Clustering(NamedTuple):
    """Each chosen document's cluster: its value of `field`, or a `block` of time such as "1 week", or itself alone.

    The clusters of a field that `nests` each lie in one group or time. Those of one that `is_shuffled` are the units of
    a test. Any other field only adds to the noise that a test allows for.
    """

    field: str | None
    members: np.ndarray
    nests: bool = True
    is_shuffled: bool = True
    block: str | None = None

    def refines(self, other: "Clustering") -> bool:
        """Whether each of its clusters lies within one of the other's."""
        return bool(crossed(self.members, other.members).max() == self.members.max())


def clusterings(
    corpus: Corpus, name: str | None, chosen: np.ndarray, labels: np.ndarray, ordered: bool, ignored: Collection[str]
) -> list[Clustering]:
    """The ways to cluster the documents in `chosen`, whose `labels` are groups or `ordered` times.

    With no field's `name`, every field that goes with the labels gives one, unless it is `ignored` or only subdivides
    another. The first is always shuffled.
    """
    names = {known.lower(): known for known in ["file", *corpus.field_names]}
    alone = Clustering(None, np.arange(len(labels)))
    if name is not None:
        if name.lower() == NO_CLUSTER and NO_CLUSTER not in names:
            return [alone]
        field = Field.of(corpus, name)
        return [Clustering(field.name, _clusters(field.codes[chosen]))]
    fields = (Field.of(corpus, known) for key, known in names.items() if key not in ignored)
    candidates = [*filter(None, (_candidate(field, chosen, labels, ordered) for field in fields)), alone]
    candidates.sort(key=lambda one: (not one.is_shuffled, one is alone, not one.nests, one.members.max()))
    found: list[Clustering] = []
    for candidate in candidates:
        if not any(map(candidate.refines, found)):
            found.append(candidate)
    return found


def is_time(field: Field, chosen: np.ndarray) -> bool:
    """Whether it holds dates or years."""
    return field.is_ordered and (field.as_numbers(chosen).is_date or all(map(_CALENDAR.fullmatch, field.labels)))


def _clusters(codes: np.ndarray) -> np.ndarray:
    """A cluster for each value, and one for each document that has none."""
    return numbered(np.where(codes == MISSING, codes.max() + 1 + np.arange(len(codes)), codes))


def _candidate(field: Field, chosen: np.ndarray, labels: np.ndarray, ordered: bool) -> Clustering | None:
    """The field's clustering, if it nests in the labels or leans to them."""
    codes = _clusters(field.codes[chosen])
    sizes = np.bincount(codes)
    if sizes.max() == 1 or (ordered and all(map(_CALENDAR.fullmatch, field.labels))):
        return None  # A decade only restates the time.
    shared = sizes[sizes > 1]
    correlation = _time_correlation(codes, sizes, labels) if ordered else _group_correlation(codes, sizes, labels)
    is_beyond_chance = correlation >= _STANDARD_ERRORS * np.sqrt(2 * (shared / (shared - 1)).sum()) / shared.sum()
    # A field with one value for each group only renames them.
    enough, needed = (_FEWEST_VALUES, _FOLLOWS_TIME) if ordered else (labels.max() + 2, _NESTED)
    nests = correlation >= needed
    leans = is_beyond_chance and len(codes) ** 2 / (sizes @ sizes) >= _EFFECTIVE_VALUES
    if len(sizes) < enough or not (nests or leans):
        return None
    if 2 * shared.sum() < len(codes) and field.is_ordered:
        return None  # A measure, such as an income, in which some documents happen to agree.
    return Clustering(field.name, codes, nests, nests or (len(sizes) >= MANY_VALUES and correlation >= _SHUFFLED))


def _group_correlation(codes: np.ndarray, sizes: np.ndarray, groups: np.ndarray) -> float:
    """How often two documents with one value are in one group: 0 as by chance, and 1 always."""
    cells, paired = crossed(codes, groups), sizes[codes] > 1
    same = np.mean((np.bincount(cells)[cells[paired]] - 1) / (sizes[codes[paired]] - 1))
    chance = np.mean((np.bincount(groups)[groups[paired]] - 1) / (len(groups) - 1))
    return float((same - chance) / (1 - chance))


def _time_correlation(codes: np.ndarray, sizes: np.ndarray, times: np.ndarray) -> float:
    """One less the variance of times' ranks within a value, as a share of their whole variance."""
    ranks = np.searchsorted(np.sort(times), times)
    within = np.sum((ranks - (np.bincount(codes, ranks) / sizes)[codes]) ** 2) / (len(codes) - len(sizes))
    return float(1 - within / ranks.var(ddof=1))
