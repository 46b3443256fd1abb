"""Sixteen tokens at once, against NumPy's indexing."""

import numba
import numpy as np
import pytest

from gpuvec.counting.token_groups import GROUP, before_flag, copy_chosen, fields_below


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
        mask, limit = rng.integers(1 << 31, size=2).tolist()
        group = items[GROUP - 1 :: direction]
        matches = group & mask < limit
        chosen, target = matching(items, GROUP - 1, direction, mask, limit)
        assert chosen == matches @ 2 ** np.arange(GROUP)
        np.testing.assert_array_equal(target[: 3 + matches.sum()], [0, 0, 0, *group[matches]])


@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize("bit", [30, 31])
def test_the_items_before_a_flag_are_counted(rng, direction, bit):
    count = numba.njit(lambda items, direction, flag: before_flag(items, GROUP - 1, direction, flag))
    for _ in range(200):
        flagged = rng.random(2 * GROUP - 1) < 0.1
        items = rng.integers(1 << 32, size=len(flagged), dtype=np.uint32) & ~np.uint32(1 << bit)
        items[flagged] |= np.uint32(1 << bit)
        assert count(items, direction, 1 << bit) == [*flagged[GROUP - 1 :: direction], True].index(True)
