"""Which documents are not independent: the field that clusters them."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.settings.study import NO_CLUSTER

# How far a field must settle the group, or the time, as an intraclass correlation. One speaker may change party.
_NESTED, _FOLLOWS_TIME = 0.7, 0.9
# Less suffices for a field with many values, if it is beyond chance. One with few is a topic or a party, not a speaker.
_LEANS, _MANY, _CHANCE_ERRORS = 0.1, 12, 4
# Fewer runs of documents than this are periods.
_FEWEST_RUNS = 5
_CALENDAR = re.compile(r"(1\d|20)\d\d('?s|[-–/ :.+TZQ\d]*)")


def clusters(
    corpus: Corpus, name: str | None, chosen: np.ndarray, labels: np.ndarray, ordered: bool, aside: Collection[str]
) -> tuple[str | None, np.ndarray]:
    """The cluster field, and the cluster of each document in `chosen`, whose `labels` are groups or `ordered` times.

    With no `name` it is the coarsest field that nests in the labels, apart from those `aside`.
    """
    names = {known.lower(): known for known in ["file", *corpus.field_names]}
    if name is None:
        fields = (Field.of(corpus, known) for key, known in names.items() if key not in aside)
        found = list(_nesting(fields, chosen, labels, ordered))
        if found:
            return min(found, key=lambda candidate: candidate[1].max())
    elif name.lower() != NO_CLUSTER or NO_CLUSTER in names:
        return name, _numbered(Field.of(corpus, name).codes[chosen])
    return None, np.arange(len(labels))


def _numbered(codes: np.ndarray) -> np.ndarray:
    """From 0 without gaps. A document with no value stands alone."""
    return np.unique(np.where(codes == MISSING, codes.max() + 1 + np.arange(len(codes)), codes), return_inverse=True)[1]


def _nesting(
    fields: Iterator[Field], chosen: np.ndarray, labels: np.ndarray, ordered: bool
) -> Iterator[tuple[str, np.ndarray]]:
    for field in fields:
        codes = _numbered(field.codes[chosen])
        sizes = np.bincount(codes)
        if sizes.max() == 1 or (ordered and all(map(_CALENDAR.fullmatch, field.labels))):
            continue  # A decade only restates the time.
        alike = _times_alike(codes, sizes, labels) if ordered else _groups_alike(codes, sizes, labels)
        shared = sizes[sizes > 1]
        error = np.sqrt(2 * (shared / (shared - 1)).sum()) / shared.sum()
        # A field with one value for each group only renames them.
        enough, needed = (_FEWEST_RUNS, _FOLLOWS_TIME) if ordered else (labels.max() + 2, _NESTED)
        leans = len(sizes) >= max(_MANY, enough) and alike >= max(_LEANS, _CHANCE_ERRORS * error)
        if leans or (len(sizes) >= enough and alike >= needed):
            yield field.name, codes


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
