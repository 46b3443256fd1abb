"""Arrays whose rows fall into groups, each group a whole number from 0."""

import numpy as np
from scipy.sparse import csr_array


def numbered(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones, in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each pair that occurs, from 0 without gaps."""
    return numbered(first * (second.max() + 1) + second)


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Twice each value's rank. Equal values share the middle of theirs, and the doubling keeps that whole."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")


def quantile_bins(values: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` bins of about equal size, numbered upwards from 0. Equal values share one."""
    return numbered(mid_ranks(values) * count // (2 * len(values)))


def is_repeat(groups: np.ndarray) -> np.ndarray:
    """The mask of the rows that are not the first of their group."""
    repeats = np.ones(len(groups), bool)
    repeats[np.unique(groups, return_index=True)[1]] = False
    return repeats


def last_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The last of each group's values."""
    last = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(last, groups, np.arange(len(groups)))
    return values[last]


def means_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of each group's values. It is exact where they are all equal."""
    last = last_by(groups, values)
    return last + np.bincount(groups, values - last[groups]) / np.bincount(groups)


def sums_by(groups: np.ndarray, rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The weighted sum of each group's `rows`."""
    weights = np.ones(len(rows), rows.dtype) if weights is None else weights.astype(rows.dtype)
    return csr_array((weights, groups, np.arange(len(rows) + 1))).T @ rows


def weighted_sums(weights: np.ndarray, rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`weights[i] @ table[rows[i]]` for each i."""
    edges = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    return csr_array((weights.ravel(), rows.ravel(), edges), (len(rows), len(table))) @ table


def for_all_documents(chosen: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The `groups` of the documents in the mask `chosen`, and -1 for the others."""
    found = np.full(len(chosen), -1)
    found[chosen] = groups
    return found
