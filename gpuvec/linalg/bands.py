"""A sparse float32 matrix in bands of rows, which wait on a shelf: on the card, in memory or on disk."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gpuvec.linalg import sparse_product
from gpuvec.linalg.blocks import Block, stacked, transposed
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf


class Bands:
    """M, of `width` columns. Dense operands are on the device, and their widths are `sparse_product.padded`.

    Each of `bands` is a few blocks, and up to `threads` are packed at once. `turned` keeps the transpose too.
    """

    def __init__(
        self,
        bands: Iterable[Sequence[Block]],
        width: int,
        turned: bool,
        shelf: Shelf,
        device: Device,
        runtime: Runtime,
        threads: int = 1,
    ) -> None:
        self.width, self._device, self._runtime = width, device, runtime

        def shelve(blocks: Sequence[Block]) -> tuple:
            band = stacked(blocks, device.xp)
            sides = [(band, width), (transposed(band, width, device.xp), band.height)] if turned else [(band, width)]
            return band.height, len(band.values), [shelf.keep(sparse_product.pack(*side, device)) for side in sides]

        shelved = list(runtime.map(shelve, bands, threads))
        bounds = list(itertools.accumulate((height for height, _, _ in shelved), initial=0))
        self.height, self.cells = bounds[-1], sum(cells for _, cells, _ in shelved)
        self._rows = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        self._bands = [sides for _, _, sides in shelved]

    def times(self, dense: Array, first: int = 0, out: Array | None = None) -> Array:
        """M[:, first : first + len(dense)] @ dense, added to any `out`."""
        sums = self._zeros(self.height, dense.shape[1]) if out is None else out
        for rows, band in self._streamed(0):
            sparse_product.add_product(band, dense, first, sums[rows], self._device, self._runtime)
        return sums

    def turned_times(self, dense: Array, out: Array | None = None) -> Array:
        """M.T @ dense, added to any `out`."""
        sums = self._zeros(self.width, dense.shape[1]) if out is None else out
        for rows, band in self._streamed(1):
            sparse_product.add_product(band, dense[rows], 0, sums, self._device, self._runtime)
        return sums

    def drop_transpose(self) -> None:
        """Free its memory. `turned_times` can then no longer be called."""
        self._bands = [sides[:1] for sides in self._bands]

    def dealt(self, lanes: np.ndarray, signs: np.ndarray, size: int) -> Array:
        """M's columns dealt out to `size` sums: column i, times `signs[i]`, goes to the sum `lanes[i]`."""
        if self._device.is_gpu:
            xp, dense = self._device.xp, self._zeros(self.width, size)
            dense[xp.arange(self.width), xp.asarray(lanes)] = xp.asarray(signs)
            return self.times(dense)
        sums = self._zeros(self.height, size)

        def add(number: int) -> None:
            sparse_product.add_dealt(self._bands[number][0](), lanes, signs, sums[self._rows[number]])

        list(self._runtime.map(add, range(len(self._bands))))
        return sums

    def _zeros(self, *shape: int) -> Array:
        return self._device.xp.zeros(shape, np.float32)

    def _streamed(self, side: int) -> Iterator[tuple[slice, sparse_product.Packed]]:
        return zip(self._rows, self._device.stream(sides[side]() for sides in self._bands), strict=True)
