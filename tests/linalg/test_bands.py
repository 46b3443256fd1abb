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
@pytest.mark.parametrize(("height", "width", "columns"), [(1, 1, 64), (37, 2300, 320), (9000, 5, 128)])
def test_products_match_scipy_wherever_the_bands_wait(rng, device, room, height, width, columns):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen = runtime.choose_device(0)
    cells = rng.random((height, width), np.float32) * (rng.random((height, width)) < rng.random((height, 1)) ** 4)
    parts = np.array_split(cells, min(height, 6))
    blocks = [Block(*map(chosen.upload, Block.of_scipy(sparse.csr_array(part)))) for part in parts]
    groups, head = [blocks[start : start + 2] for start in range(0, len(blocks), 2)], np.vstack(parts[:4]).astype(float)
    # Each row must keep its precision, however small it is beside the others.
    right, left = (
        np.float32(rng.standard_normal((rows, columns)) * 10.0 ** rng.integers(-20, 20, (rows, 1)))
        for rows in (width, len(head))
    )
    lanes, signs = rng.integers(columns, size=width, dtype=np.int32), rng.standard_normal(width, np.float32)
    inner, (dealt, of_head) = slice(width // 3, 2100), chosen.xp.zeros((2, len(head), columns), np.float32)
    with Shelf(room, gpu_memory=room) as shelf:
        bands = Bands(groups[:2], groups[2:], width, shelf, chosen, runtime)
        bands.dealt(lanes, signs, dealt)
        for found, rows, dense in [
            (bands.times(chosen.upload(right)), cells, right),
            (bands.times(chosen.upload(right), 0, of_head), head, right),
            (bands.times(chosen.upload(right[inner]), inner.start), cells[:, inner], right[inner]),
            (bands.turned_times(chosen.upload(left)), head.T, left),
            (dealt, head, signs[:, None] * np.eye(columns)[lanes]),
        ]:
            rounding = 2e-5 * rows @ np.abs(dense).max(axis=1, keepdims=True)
            assert (np.abs(to_host(found) - rows.astype(float) @ dense) <= rounding).all()
