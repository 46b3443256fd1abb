"""PPMI = max(0, log(P(w, c) / (P(w) P(c))) - shift), with P(c) proportional to the context's count ** smoothing."""

import numpy as np

from gpuvec.counting.association import PPMI_FLOOR, column_factors, reciprocal
from gpuvec.runtime.resources import Runtime


def dense_ppmi(counts: np.ndarray, smoothing: float, shift: float, runtime: Runtime) -> np.ndarray:
    """The PPMI of a whole array, as float32."""
    rows, columns = reciprocal(counts.sum(1, np.float64)), column_factors(counts.sum(0, np.float64), smoothing, shift)
    values = np.empty(counts.shape, np.float32)
    step = max(1, (1 << 17) // counts.shape[1])  # The temporaries stay in the cache.

    def fill(start: int) -> None:
        part = slice(start, start + step)
        ratios = counts[part] * columns
        ratios *= rows[part, None]
        # log1p has no vector form in NumPy. This is the logarithm of the rounded ratio, plus what rounding lost.
        excess = np.maximum(ratios - PPMI_FLOOR, 0).astype(np.float32)
        rounded = excess + 1
        np.add(np.log(rounded), (excess - (rounded - 1)) / rounded, out=values[part])

    list(runtime.map(fill, range(0, len(counts), step)))
    return values
