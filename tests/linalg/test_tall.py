"""Work by blocks of rows against the same work on whole arrays."""

import numpy as np
import pytest

from gpuvec.linalg.tall import Tall
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.device import to_host


@pytest.mark.parametrize("side", [5, 2000])
@pytest.mark.parametrize("count", [1, 512, 4999])
def test_sums_and_fills_cover_each_row_once(rng, device, count, side):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen, tall = runtime.choose_device(0), Tall(runtime, side)
    rows, weights = rng.integers(-9, 9, (count, 5)), rng.integers(1, 9, count)
    there = chosen.upload(rows.copy()), chosen.upload(weights)
    with tall.blas():
        total = tall.sum(lambda block, scales: (block * scales[:, None]).sum(axis=0), *there)
        tall.fill(there[0], lambda block, scales: block * scales[:, None], *there)
    np.testing.assert_array_equal(to_host(total), weights @ rows)
    np.testing.assert_array_equal(to_host(there[0]), rows * weights[:, None])


@pytest.mark.parametrize("count", [1, 2100])
def test_one_triangle_of_tiles_gives_the_whole_square(rng, device, count):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen, rows = runtime.choose_device(0), rng.integers(-9, 9, (count, 5)).astype(float)
    there, out = chosen.upload(rows), chosen.xp.empty((count, count))
    Tall(runtime).symmetric(out, lambda own, others: there[own] @ there[others].T)
    np.testing.assert_array_equal(to_host(out), rows @ rows.T)
