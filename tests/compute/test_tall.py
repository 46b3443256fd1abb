"""Work by blocks of rows against the same work on whole arrays."""

import numpy as np
import pytest

from gpuvec.compute.device import to_host
from gpuvec.compute.tall import Tall
from gpuvec.stages import runtime_for


@pytest.mark.parametrize("width", [5, 2000])
@pytest.mark.parametrize("count", [1, 512, 4999])
def test_sums_and_fills_cover_each_row_once(rng, device, count, width):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen, tall = runtime.choose_device(0), Tall(width, runtime)
    rows, weights = rng.integers(-9, 9, (count, 5)), rng.integers(1, 9, count)
    there = chosen.upload(rows.copy()), chosen.upload(weights)
    with tall.blas():
        total = tall.sum(lambda block, scales: (block * scales[:, None]).sum(axis=0), *there)
        tall.fill(there[0], lambda block, scales: block * scales[:, None], *there)
    np.testing.assert_array_equal(to_host(total), weights @ rows)
    np.testing.assert_array_equal(to_host(there[0]), rows * weights[:, None])
