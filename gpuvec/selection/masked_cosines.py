"""The swarm's inner loop, for the CPU and for CUDA: for each mask, Σ (masked cosine − target)² over all pairs of rows.

Both work to float32's precision and visit one triangle of the pairs. `unit` and `reference` have the same rows, each
of length 1 or 0. The targets are the cosines of `reference`, and `target_size` is the sum of their squares. A call
takes boolean masks of `unit`'s columns, on the same device.
"""

import numpy as np

from gpuvec.linalg import panels
from gpuvec.linalg.panels import LANES
from gpuvec.runtime import cuda
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import vector_kernel
from gpuvec.runtime.resources import Runtime

# Bytes that one mask in flight on the CPU needs for each of its cells: the panels, and their nonzeros.
_MASK_CELL_BYTES = 9


class CpuMaskedCosines:
    """A thread for each mask, so a mask's result does not depend on the threads or on the other masks."""

    def __init__(self, unit: np.ndarray, reference: np.ndarray, runtime: Runtime, memory: int) -> None:
        self._runtime, self._memory = runtime, memory
        self._panels = panels.to_panels(unit)
        self._counts = panels.count_nonzeros(self._panels)
        wanted = self._panels if reference is unit else panels.to_panels(reference)
        nonzeros = panels.nonzeros(wanted, panels.count_nonzeros(wanted))
        # For each panel, its cosines with the rows up to its own last.
        self._target = np.zeros((len(wanted), len(unit), LANES), np.float32)

        def fill(number: int) -> float:
            stop = min((number + 1) * LANES, len(unit))
            self._target[number, :stop] = cosines = panels.multiply(wanted[number], *nonzeros, stop)
            return float(np.square(cosines).sum() + np.square(cosines[: number * LANES]).sum())

        self.target_size = sum(runtime.map(fill, range(len(wanted))))

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        need = _MASK_CELL_BYTES * self._target.shape[1] * max(1, int(masks.sum(axis=1).max()))
        threads = max(1, min(self._runtime.threads, self._memory // need))
        return np.fromiter(self._runtime.map(self._error, masks, threads), np.float64)

    def _error(self, mask: np.ndarray) -> float:
        kept = self._panels.take(np.flatnonzero(mask), axis=1)
        return _squared_error(kept, *panels.nonzeros(kept, self._counts[mask]), self._target)


@vector_kernel
def _squared_error(
    kept: np.ndarray, offsets: np.ndarray, places: np.ndarray, values: np.ndarray, target: np.ndarray
) -> float:
    count, total = target.shape[1], 0.0
    scales = np.zeros(len(kept) * LANES, np.float32)
    for number in range(len(kept)):
        first = number * LANES
        stop = min(first + LANES, count)
        products = panels.multiply(kept[number], offsets, places, values, stop)
        for row in range(first, stop):
            squared_norm = products[row, row - first]
            scales[row] = 1 / np.sqrt(np.float64(squared_norm)) if squared_norm > 0 else 0.0
        own = scales[first : first + LANES]
        for row in range(stop):
            error, scale = np.float32(0), scales[row]
            for lane in range(products.shape[1]):
                difference = products[row, lane] * scale * own[lane] - target[number, row, lane]
                error += difference * difference
            total += np.float64(error) * (2 if row < first else 1)
    return total


class CudaMaskedCosines:
    """Two launches for a batch of masks: one gathers and normalises, the other multiplies on the tensor cores."""

    # Fixed in the kernels: threads in a block, the side of a fragment, and the side of a tile of pairs.
    THREADS, FRAGMENT, TILE = 256, 16, 128
    # More than this in flight gains nothing; and a grid's second dimension ends at 65,535.
    BATCH_BYTES, BATCH_MASKS = 1 << 29, 1 << 15

    def __init__(self, unit: Array, reference: Array, device: Device, memory: int) -> None:
        xp = self._xp = device.xp
        self._memory, count = min(memory, self.BATCH_BYTES), len(unit)
        self._rows = -(-count // self.TILE) * self.TILE
        self._columns = xp.zeros((unit.shape[1], self._rows), np.float32)
        self._columns[:, :count] = unit.T
        self._target = xp.zeros((self._rows, self._rows), np.float32)
        exact = reference.astype(np.float64)  # cuBLAS adds a long row in one run, which costs float32 digits.
        self._target[:count, :count] = exact @ exact.T
        self.target_size = float(xp.square(self._target).sum(dtype=np.float64))

    def __call__(self, masks: Array) -> Array:
        xp, sides = self._xp, self._rows // self.TILE
        counts = masks.sum(axis=1, dtype=np.int64)
        offsets = xp.concatenate([xp.zeros(1, np.int64), xp.cumsum(counts)])
        kept = (xp.flatnonzero(masks) % masks.shape[1]).astype(np.int32)
        steps = max(1, -(-int(counts.max()) // self.FRAGMENT))
        words = self._rows * steps * self.FRAGMENT  # A cell is two halves, which make one 32-bit word.
        batch = max(1, min(len(masks), self._memory // (4 * words), self.BATCH_MASKS))
        packed = xp.empty(batch * words, np.uint32)
        parts = xp.empty((len(masks), sides * (sides + 1) // 2), np.float64)
        for first in range(0, len(masks), batch):
            count, block = min(batch, len(masks) - first), (self.THREADS,)
            grid = self._rows // self.FRAGMENT, count
            _PACK_MASKED(grid, block, self._columns, kept, offsets[first:], packed, self._rows, steps)
            _MASKED_ERROR((parts.shape[1], count), block, packed, self._target, parts[first:], self._rows, steps)
        # CuPy's order of addition depends on the number of masks. Rounding keeps that out of the result.
        return parts.sum(axis=1).astype(np.float32).astype(np.float64)


_PACK_MASKED = cuda.Kernel("pack_masked", [np.float32], [np.int32], [np.int64], [np.uint32], np.int32, np.int32)
_MASKED_ERROR = cuda.Kernel("masked_error", [np.uint32], [np.float32], [np.float64], np.int32, np.int32)
