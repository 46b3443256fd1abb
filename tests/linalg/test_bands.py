"""Sparse products against SciPy's."""

import numpy as np
import pytest
from scipy import sparse

from gpuvec.linalg.bands import Bands
from gpuvec.linalg.blocks import Block
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.device import to_host
from gpuvec.runtime.shelf import Shelf


def of_any_scale(rng, shape):
    """Far outside float16's range, and with rows that differ ten thousand times in scale."""
    return np.float32(rng.standard_normal(shape) * 10.0 ** (rng.integers(-20, 20) + rng.uniform(-2, 2, (shape[0], 1))))


def of_sixteen_bits(rng, shape):
    """The CPU's rounding leaves these as they are, so only that of the sums remains."""
    return np.float32(np.float16(rng.uniform(-1, 1, shape)))


@pytest.mark.parametrize("drawn", [of_any_scale, of_sixteen_bits])
@pytest.mark.parametrize("room", [0, 20_000, 1 << 30])
@pytest.mark.parametrize(("height", "width", "columns"), [(1, 1, 64), (37, 2300, 320), (9000, 5, 128)])
def test_products_match_scipy_wherever_the_bands_wait(rng, device, room, height, width, columns, drawn):
    runtime = runtime_for({"device": device, "threads": 3})
    chosen = runtime.choose_device(0)
    cells = rng.random((height, width), np.float32) * (rng.random((height, width)) < rng.random((height, 1)) ** 4)
    parts = np.array_split(cells, min(height, 6))
    blocks = [Block(*map(chosen.upload, Block.of_scipy(sparse.csr_array(part)))) for part in parts]
    groups, head = [blocks[start : start + 2] for start in range(0, len(blocks), 2)], np.vstack(parts[:4]).astype(float)
    right, left = (drawn(rng, (rows, columns)) for rows in (width, len(head)))
    buckets, signs = rng.integers(columns, size=width, dtype=np.int32), rng.standard_normal(width, np.float32)
    inner, (sketch, of_head) = slice(width // 3, 2100), chosen.xp.zeros((2, len(head), columns), np.float32)
    with Shelf(room, gpu_memory=room) as shelf:
        bands = Bands(groups, width, shelf, chosen, runtime)
        transposed_times = bands.transposed(len(head), shelf)
        bands.count_sketch(buckets, signs, sketch)
        for found, rows, dense in [
            (bands.times(chosen.upload(right)), cells, right),
            (bands.times(chosen.upload(right), 0, of_head), head, right),
            (bands.times(chosen.upload(right[inner]), inner.start), cells[:, inner], right[inner]),
            (transposed_times(chosen.upload(left), chosen.xp.zeros((width, columns), np.float32)), head.T, left),
            (sketch, head, signs[:, None] * np.eye(columns)[buckets]),
        ]:
            found, expected = to_host(found), rows.astype(float) @ dense
            if drawn is of_sixteen_bits:
                np.testing.assert_allclose(found, expected, atol=2e-4)
            # float16 rounds by half of its last bit, or in the subnormal range by a step that the largest value sets.
            rounding = rows @ (1.01 * 2.0**-11 * np.abs(dense) + 2.0**-28 * np.abs(dense).max(initial=0))
            assert (np.abs(found - expected) <= rounding).all()
