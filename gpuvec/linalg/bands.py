"""A sparse float32 matrix in bands of rows, which wait on a shelf: on the card, in memory or on disk."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.linalg import sparse_product
from gpuvec.linalg.blocks import Block
from gpuvec.linalg.narrow import scale_of
from gpuvec.linalg.sparse_product import Packed
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf


class _Band(NamedTuple):
    rows: slice
    cells: int
    read: Callable[[], Packed]


class Bands:
    """M, of `width` columns. Each of the `groups` of blocks becomes a band, and up to `threads` are packed at once.

    Dense operands are on the device, and their widths are `sparse_product.padded`. Where a method works on the first
    rows of M alone, those must end where a band does.
    """

    def __init__(
        self,
        groups: Iterable[Sequence[Block]],
        width: int,
        shelf: Shelf,
        device: Device,
        runtime: Runtime,
        threads: int = 1,
    ) -> None:
        self.width, self._device, self._runtime, self._threads = width, device, runtime, threads

        def shelve(blocks: Sequence[Block]) -> tuple[int, int, Callable[[], Packed]]:
            band = sparse_product.pack(blocks, width, device)
            return len(band[0]) - 1, len(band[-1]), shelf.keep(band)

        self.height, self._bands = 0, list[_Band]()
        for height, cells, read in runtime.map(shelve, groups, threads):
            self._bands.append(_Band(slice(self.height, self.height + height), cells, read))
            self.height += height

    def cells(self, height: int) -> int:
        """How many the first `height` rows have."""
        return sum(band.cells for band in self._first(height))

    def times(self, dense: Array, first: int = 0, out: Array | None = None) -> Array:
        """M[: len(out), first : first + len(dense)] @ dense, added to any `out`."""
        sums = self._zeros(self.height, dense.shape[1]) if out is None else out
        add = sparse_product.multiplier(dense, first, self._device, self._runtime)
        for rows, packed in self._streamed(self._first(len(sums))):
            add(packed, sums[rows])
        return sums

    def transposed(self, height: int, shelf: Shelf) -> Callable[[Array, Array], Array]:
        """The function that adds M[:height].T @ dense to `sums`. The transposed bands wait on `shelf`."""

        def transpose(band: _Band) -> _Band:
            (packed,) = self._device.stream([band.read()])
            return band._replace(read=shelf.keep(sparse_product.transposed(packed, self.width, self._device)))

        bands = list(self._runtime.map(transpose, self._first(height), self._threads))

        def transposed_times(dense: Array, sums: Array) -> Array:
            scale = None if self._device.is_gpu else scale_of(dense, self._runtime)
            for rows, packed in self._streamed(bands):
                sparse_product.multiplier(dense[rows], 0, self._device, self._runtime, scale)(packed, sums)
            return sums

        return transposed_times

    def count_sketch(self, buckets: np.ndarray, signs: np.ndarray, sums: Array) -> None:
        """Add each column i of M[: len(sums)], times `signs[i]`, to the column `buckets[i]` of `sums`."""
        if self._device.is_gpu:
            xp, dense = self._device.xp, self._zeros(self.width, sums.shape[1])
            dense[xp.arange(self.width), xp.asarray(buckets)] = xp.asarray(signs)
            self.times(dense, 0, sums)
            return

        def add(band: _Band) -> None:
            sparse_product.add_sketch(band.read(), buckets, signs, sums[band.rows])

        list(self._runtime.map(add, self._first(len(sums))))

    def _first(self, height: int) -> list[_Band]:
        return list(itertools.takewhile(lambda band: band.rows.stop <= height, self._bands))

    def _zeros(self, *shape: int) -> Array:
        return self._device.xp.zeros(shape, np.float32)

    def _streamed(self, bands: Sequence[_Band]) -> Iterator[tuple[slice, Packed]]:
        return zip((band.rows for band in bands), self._device.stream(band.read() for band in bands), strict=True)
