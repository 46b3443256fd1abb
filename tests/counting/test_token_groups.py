"""Sixteen tokens at once, against NumPy's indexing."""

import numba
import numpy as np
import pytest

from gpuvec.counting.token_groups import GROUP, copy_chosen, fields_below


@numba.njit
def matching(items, at, direction, mask, limit):
    target = np.zeros(3 + GROUP, np.uint32)
    chosen = fields_below(items, at, direction, mask, limit)
    copy_chosen(items, at, direction, chosen, target, 3)
    return chosen, target


@pytest.mark.parametrize("direction", [-1, 1])
def test_matches_are_marked_and_copied_in_the_order_of_reading(rng, direction):
    for _ in range(500):
        items = rng.integers(1 << 32, size=2 * GROUP - 1, dtype=np.uint32)
        mask, limit = rng.integers(1 << 32, size=2).tolist()
        group = items[GROUP - 1 :: direction]
        matches = group & mask < limit
        chosen, target = matching(items, GROUP - 1, direction, mask, limit)
        assert chosen == matches @ 2 ** np.arange(GROUP)
        np.testing.assert_array_equal(target[: 3 + matches.sum()], [0, 0, 0, *group[matches]])
