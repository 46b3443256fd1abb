"""Sparse products against SciPy's."""

import numpy as np
import pytest
from scipy import sparse

from gpuvec.linalg.bands import Bands
from gpuvec.linalg.blocks import Block
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.device import to_host
from gpuvec.runtime.shelf import Shelf


@pytest.mark.parametrize("room", [0, 20_000, 1 << 30])
@pytest.mark.parametrize(("height", "width", "columns"), [(1, 1, 64), (37, 2300, 128)])
def test_products_match_scipy_wherever_the_bands_wait(rng, device, room, height, width, columns):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen = runtime.choose_device(0)
    cells = rng.random((height, width), np.float32) * (rng.random((height, width)) < rng.random((height, 1)) ** 4)
    blocks = [Block.of_scipy(sparse.csr_array(part)) for part in np.array_split(cells, min(height, 6))]
    blocks = [Block(*map(chosen.upload, block)) for block in blocks]
    right, left = (rng.standard_normal((rows, columns), np.float32) for rows in (width, height))
    lanes, signs = rng.integers(columns, size=width, dtype=np.int32), rng.standard_normal(width, np.float32)
    with Shelf(room, gpu_memory=room) as shelf:
        groups = [blocks[start : start + 2] for start in range(0, len(blocks), 2)]
        bands, cells, inner = (
            Bands(groups, width, True, shelf, chosen, runtime),
            cells.astype(float),
            slice(width // 3, 2100),
        )
        for found, expected in [
            (bands.times(chosen.upload(right)), cells @ right),
            (bands.times(chosen.upload(right[inner]), inner.start), cells[:, inner] @ right[inner]),
            (bands.turned_times(chosen.upload(left)), cells.T @ left),
            (bands.dealt(lanes, signs, columns), (cells * signs) @ np.eye(columns)[lanes]),
        ]:
            np.testing.assert_allclose(to_host(found), expected, atol=2e-4)
