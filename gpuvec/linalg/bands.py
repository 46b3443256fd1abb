"""A sparse float32 matrix in bands of rows, which wait on a shelf: on the card, in memory or on disk."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from gpuvec.linalg import sparse_product
from gpuvec.linalg.blocks import Block
from gpuvec.linalg.sparse_product import Packed
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf


class Bands:
    """M, of `width` columns. Dense operands are on the device, and their widths are `sparse_product.padded`.

    Its first rows are its head H, whose transpose is kept too. Each band of the `head` and the `tail` is a few blocks,
    and up to `threads` are packed at once.
    """

    def __init__(
        self,
        head: Iterable[Sequence[Block]],
        tail: Iterable[Sequence[Block]],
        width: int,
        shelf: Shelf,
        device: Device,
        runtime: Runtime,
        threads: int = 1,
    ) -> None:
        self.width, self._device, self._runtime = width, device, runtime

        def shelve(blocks: Sequence[Block], in_head: bool) -> tuple:
            band = sparse_product.pack(blocks, width, device)
            turned = shelf.keep(sparse_product.turned(band, width, device)) if in_head else None
            return len(band[0]) - 1, len(band[-1]), shelf.keep(band), turned

        bands = itertools.chain(zip(head, itertools.repeat(True)), zip(tail, itertools.repeat(False)))
        heights, cells, self._bands, turned = zip(*runtime.map(lambda band: shelve(*band), bands, threads), strict=True)
        self._turned = list(filter(None, turned))
        self._rows = list(itertools.starmap(slice, itertools.pairwise(itertools.accumulate(heights, initial=0))))
        self.height, self.head_height = sum(heights), sum(heights[: len(self._turned)])
        self.head_cells = sum(cells[: len(self._turned)])

    def times(self, dense: Array, first: int = 0, out: Array | None = None) -> Array:
        """M[:, first : first + len(dense)] @ dense, added to any `out`. An `out` as high as the head takes H for M."""
        sums = self._zeros(self.height, dense.shape[1]) if out is None else out
        add = sparse_product.multiplier(dense, first, self._device, self._runtime)
        for rows, band in self._streamed(self._bands[: sum(rows.stop <= len(sums) for rows in self._rows)]):
            add(band, sums[rows])
        return sums

    def turned_times(self, dense: Array, out: Array | None = None) -> Array:
        """H.T @ dense, added to any `out`."""
        sums = self._zeros(self.width, dense.shape[1]) if out is None else out
        for rows, band in self._streamed(self._turned):
            sparse_product.multiplier(dense[rows], 0, self._device, self._runtime)(band, sums)
        return sums

    def drop_transpose(self) -> None:
        """Free its memory. `turned_times` can then no longer be called."""
        del self._turned

    def dealt(self, lanes: np.ndarray, signs: np.ndarray, sums: Array) -> None:
        """Deal H's columns out: column i, times `signs[i]`, is added to the column `lanes[i]` of `sums`."""
        if self._device.is_gpu:
            xp, dense = self._device.xp, self._zeros(self.width, sums.shape[1])
            dense[xp.arange(self.width), xp.asarray(lanes)] = xp.asarray(signs)
            self.times(dense, 0, sums)
            return

        def add(number: int) -> None:
            sparse_product.add_dealt(self._bands[number](), lanes, signs, sums[self._rows[number]])

        list(self._runtime.map(add, range(len(self._turned))))

    def _zeros(self, *shape: int) -> Array:
        return self._device.xp.zeros(shape, np.float32)

    def _streamed(self, bands: Sequence[Callable[[], Packed]]) -> Iterator[tuple[slice, Packed]]:
        return zip(self._rows[: len(bands)], self._device.stream(read() for read in bands), strict=True)
