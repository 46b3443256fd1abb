"""PPMI = max(0, log(P(w, c) / (P(w) P(c))) - shift), with P(c) proportional to the context's count ** smoothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from gpuvec.artifacts.matrix import Block
from gpuvec.counting import pmi
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime


def factors(
    row_sums: np.ndarray, column_sums: np.ndarray, smoothing: float, shift: float
) -> tuple[np.ndarray, np.ndarray]:
    """Numbers for each row and column such that the shifted PMI is log(count * row's * column's)."""
    smoothed = np.where(column_sums > 0, column_sums.astype(np.float64) ** smoothing, 0)
    return _reciprocal(row_sums), _reciprocal(smoothed) * (smoothed.sum() * np.exp(-shift))


def _reciprocal(sums: np.ndarray) -> np.ndarray:
    return np.divide(1.0, sums, out=np.zeros(len(sums)), where=sums > 0)


def dense_ppmi(counts: np.ndarray, smoothing: float, shift: float, runtime: Runtime) -> np.ndarray:
    """The PPMI of a whole array, as float32."""
    rows, columns = factors(counts.sum(1, np.float64), counts.sum(0, np.float64), smoothing, shift)
    values = np.empty(counts.shape, np.float32)
    step = max(1, (1 << 17) // counts.shape[1])  # The temporaries stay in the cache.

    def fill(start: int) -> None:
        part = slice(start, start + step)
        ratios = counts[part] * columns
        ratios *= rows[part, None]
        # log1p has no vector form in NumPy. This is the logarithm of the rounded ratio, plus what rounding lost.
        excess = np.maximum(ratios - pmi.THRESHOLD, 0).astype(np.float32)
        rounded = excess + 1
        np.add(np.log(rounded), (excess - (rounded - 1)) / rounded, out=values[part])

    list(runtime.map(fill, range(0, len(counts), step)))
    return values


def ppmi_blocks(
    counts: Iterable[tuple[int, Block]], rows: np.ndarray, columns: np.ndarray, device: Device, runtime: Runtime
) -> Iterator[Block]:
    """The PPMI of each block of counts, which comes with its first row. `rows` and `columns` are the `factors`."""
    blocks = ((*block, rows[start : start + len(block.offsets) - 1], columns) for start, block in counts)
    with device.current():
        threads = 1 if device.is_gpu else None
        yield from runtime.map(lambda block: Block(*pmi.positive_pmi(block, device)), device.stream(blocks), threads)
