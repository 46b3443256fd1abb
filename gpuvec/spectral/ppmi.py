"""PPMI of magnitudes whose rows are divided among the ranks."""

import numpy as np

from gpuvec.counting.association import column_factors, reciprocal
from gpuvec.runtime.resources import Runtime

# Column sums are taken in these units. Integer sums do not depend on how the rows are divided.
_UNIT = 2.0**-20
_BLOCK_CELLS = 1 << 16
# A smaller PMI is 0 but for the rounding of the sums.
_LEAST = 1e-6


def take_ppmi(values: np.ndarray, smoothing: float, shift: float, runtime: Runtime) -> None:
    """In place: max(0, log(P(w, c) / (P(w) P(c))) − shift), with P(c) ∝ the column's sum ** smoothing.

    All ranks call it.
    """
    blocks = np.array_split(values, min(len(values), -(-values.size // _BLOCK_CELLS)))
    own = sum(runtime.map(lambda block: np.rint(block / _UNIT).sum(axis=0, dtype=np.int64), blocks))
    columns = column_factors(np.sum(runtime.ranks.all_gather(own), axis=0) * _UNIT, smoothing, shift)

    def convert(block: np.ndarray) -> None:
        ratios = block * columns
        ratios *= reciprocal(block.sum(axis=1, dtype=np.float64))[:, None]
        block[:] = np.log(np.maximum(ratios, 1, out=ratios), out=ratios)
        block[(block > 0) & (block < _LEAST)] = 0

    list(runtime.map(convert, blocks))
