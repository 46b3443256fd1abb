"""Which documents are not independent: the fields that cluster them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.settings.study import NO_CLUSTER

# How far a field must settle the group, or the time, as an intraclass correlation. One speaker may change party.
_NESTED, _FOLLOWS_TIME = 0.7, 0.9
# Less suffices for a field with many values, if it is beyond chance. One with few is a topic or a party, not a speaker.
_LEANS, MANY, _CHANCE_ERRORS = 0.1, 12, 3
# A field that leans less, or has fewer values, is still allowed for if it has as many as this in effect.
_SEVERAL = 6
# Fewer runs of documents than this are periods.
_FEWEST_RUNS = 5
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
        return len(np.unique(self.members * len(other.members) + other.members)) == self.members.max() + 1


def clusterings(
    corpus: Corpus, name: str | None, chosen: np.ndarray, labels: np.ndarray, ordered: bool, aside: Collection[str]
) -> list[Clustering]:
    """How the documents in `chosen`, whose `labels` are groups or `ordered` times, hang together.

    With no `name` it is by every field that goes with the labels, apart from those `aside`. The first is shuffled.
    """
    names = {known.lower(): known for known in ["file", *corpus.field_names]}
    alone = Clustering(None, np.arange(len(labels)))
    if name is not None:
        if name.lower() == NO_CLUSTER and NO_CLUSTER not in names:
            return [alone]
        field = Field.of(corpus, name)
        return [Clustering(field.name, _numbered(field.codes[chosen]))]
    fields = (Field.of(corpus, known) for key, known in names.items() if key not in aside)
    candidates = [*filter(None, (_candidate(field, chosen, labels, ordered) for field in fields)), alone]
    candidates.sort(key=lambda one: (not one.is_shuffled, one is alone, not one.nests, one.members.max()))
    found: list[Clustering] = []
    for candidate in candidates:
        if not any(map(candidate.refines, found)):
            found.append(candidate)
    return found


def is_time(field: Field, chosen: np.ndarray) -> bool:
    """Whether it holds dates or years."""
    return field.is_ordered and (field.scale(chosen).is_date or all(map(_CALENDAR.fullmatch, field.labels)))


def _numbered(codes: np.ndarray) -> np.ndarray:
    """From 0 without gaps. A document with no value stands alone."""
    return np.unique(np.where(codes == MISSING, codes.max() + 1 + np.arange(len(codes)), codes), return_inverse=True)[1]


def _candidate(field: Field, chosen: np.ndarray, labels: np.ndarray, ordered: bool) -> Clustering | None:
    codes = _numbered(field.codes[chosen])
    sizes = np.bincount(codes)
    if sizes.max() == 1 or (ordered and all(map(_CALENDAR.fullmatch, field.labels))):
        return None  # A decade only restates the time.
    shared = sizes[sizes > 1]
    alike = _times_alike(codes, sizes, labels) if ordered else _groups_alike(codes, sizes, labels)
    is_beyond_chance = alike >= _CHANCE_ERRORS * np.sqrt(2 * (shared / (shared - 1)).sum()) / shared.sum()
    # A field with one value for each group only renames them.
    enough, needed = (_FEWEST_RUNS, _FOLLOWS_TIME) if ordered else (labels.max() + 2, _NESTED)
    nests = alike >= needed
    leans = is_beyond_chance and len(codes) ** 2 / (sizes @ sizes) >= _SEVERAL
    if len(sizes) < enough or not (nests or leans):
        return None
    if 2 * shared.sum() < len(codes) and field.is_ordered:
        return None  # A measure, such as an income, in which some documents happen to agree.
    return Clustering(field.name, codes, nests, nests or (len(sizes) >= MANY and alike >= _LEANS))


def _groups_alike(codes: np.ndarray, sizes: np.ndarray, groups: np.ndarray) -> float:
    """How often two documents with one value are in one group: 0 as by chance, and 1 always."""
    _, cells, counts = np.unique(codes * (groups.max() + 1) + groups, return_inverse=True, return_counts=True)
    paired = sizes[codes] > 1
    same = np.mean((counts[cells[paired]] - 1) / (sizes[codes[paired]] - 1))
    chance = np.mean((np.bincount(groups)[groups[paired]] - 1) / (len(groups) - 1))
    return float((same - chance) / (1 - chance))


def _times_alike(codes: np.ndarray, sizes: np.ndarray, times: np.ndarray) -> float:
    """One less the variance of times' ranks within a value, as a share of their whole variance."""
    ranks = np.searchsorted(np.sort(times), times)
    within = np.sum((ranks - (np.bincount(codes, ranks) / sizes)[codes]) ** 2) / (len(codes) - len(sizes))
    return float(1 - within / ranks.var(ddof=1))
