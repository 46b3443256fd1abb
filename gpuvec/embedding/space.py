"""The dense space behind anchored vectors: a truncated SVD of the words' associations with their contexts."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpuvec.artifacts.matrix import Block, Matrix, row_ranges
from gpuvec.counting import ppmi
from gpuvec.linalg import sparse_product as sparse
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.panels import LANES
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Reader, Shelf
from gpuvec.settings.embed import EmbedSettings

# Names of people and places would otherwise take many axes for themselves.
NAME_WEIGHT = 0.5
# Rarer words get a vector, but add only noise to the axes.
TRAINING_WORDS = 30_000
# The power of the singular values, by the count of the vocabulary's words. The finer directions tell similar words
# from merely related ones, but in a small corpus they are mostly noise.
SINGULAR_POWERS = {1_500_000: 0.3, 10_000_000: -0.2}
# Each word moves this far towards the mean of its contexts' own vectors, which steadies rare words and analogies.
CONTEXT_PULL = 0.5
_POWER_ITERATIONS = 2
_OVERSAMPLING = 1.7
_SECONDS_PER_CELL_AND_PANEL = 3e-8
_BLOCK_CELLS, _CELL_BYTES = 1 << 22, 256


def space_device(matrix: Matrix, rank: int, runtime: Runtime) -> Device:
    cells = int(matrix.stored.array("counts/offsets", -1))
    return runtime.choose_device(cells * rank / LANES * _SECONDS_PER_CELL_AND_PANEL)


def unit_space(matrix: Matrix, rank: int, settings: EmbedSettings, device: Device, runtime: Runtime) -> np.ndarray:
    """(words, rank), float32: rows of length 1, and zeros for a word with no context."""
    xp, (height, width) = device.xp, matrix.shape
    size = min(width, -(-int(rank * _OVERSAMPLING) // LANES) * LANES)
    dense_bytes = 4 * size * (4 * width + 2 * height)
    runtime.require(dense_bytes, f"A space of {rank:,} dimensions", "Use fewer --dims, --contexts or --vocabulary.")
    weights = (1 - (1 - NAME_WEIGHT) * matrix.lexicon.capitalised) * (np.arange(height) < TRAINING_WORDS)
    power = float(
        np.interp(np.log(matrix.lexicon.counts.sum()), np.log([*SINGULAR_POWERS]), [*SINGULAR_POWERS.values()])
    )
    advance = runtime.track("Factorising", 2 * _POWER_ITERATIONS + 3)
    tall = Tall(runtime, size)
    with Shelf(max(runtime.memory // 2 - dense_bytes, 0)) as shelf, device.current(), tall.blas():
        associations = _Associations(matrix, settings, weights.astype(np.float32), shelf, tall, device, runtime)
        advance(1)
        basis = xp.asarray(_dealt(width, size))
        for _ in range(_POWER_ITERATIONS):
            basis = associations.gram_times(basis)
            tall.fill(basis, _whitening(basis, xp.ones(width), size, 0, tall, xp), basis)
            advance(2)
        projected = associations.times(basis)
        whiten = _whitening(projected[:TRAINING_WORDS], xp.asarray(weights[:TRAINING_WORDS]), rank, power, tall, xp)
        space = tall.fill(xp.empty((height, rank), np.float32), lambda rows: normalize(whiten(rows), xp), projected)
        del projected
        advance(1)
        pull = associations.times(_centred(space[xp.asarray(matrix.context_rows)], space, tall, xp))
        tall.fill(pull, lambda rows: normalize(rows, xp), pull)
        _centred(pull, pull, tall, xp)
        tall.fill(space, lambda own, towards: normalize(own + np.float32(CONTEXT_PULL) * towards, xp), space, pull)
        advance(1)
        return to_host(space)


def _centred(rows: Array, every: Array, tall: Tall, xp: Any) -> Array:
    """In place: unit rows without the common direction of `every` row, which says only that a word is a word."""
    # Shrunk, so that a few words cannot cancel to nothing.
    mean = tall.sum(lambda block: block.sum(axis=0), every) / (len(every) + 10)
    return tall.fill(rows, lambda block: normalize(block - mean * block.any(axis=1)[:, None], xp), rows)


def _dealt(width: int, size: int) -> np.ndarray:
    """Where the subspace iteration starts: the contexts dealt out to `size` columns by frequency, in alternating signs.

    A random start does no better, and with it four names in ten changed from one seed to the next.
    """
    start, contexts = np.zeros((width, size), np.float32), np.arange(width)
    start[contexts, contexts % size] = 1 - 2 * (contexts // size % 2)
    return start


def _whitening(
    columns: Array, weights: Array, rank: int, power: float, tall: Tall, xp: Any
) -> Callable[[Array], Array]:
    """The map of rows that turns `columns` into their first `rank` left singular vectors, times the values ** `power`.

    `weights` scale the rows first. A direction that the columns do not span gives zeros.
    """

    def gram(rows: Array, scales: Array) -> Array:
        scaled = rows.astype(np.float64)
        scaled *= scales[:, None]
        return scaled.T @ scaled

    squares, directions = np.linalg.eigh(to_host(tall.sum(gram, columns, weights)))
    squares, directions = squares[::-1][:rank], directions[:, ::-1][:, :rank]
    spanned = squares > 1e-11 * squares[0]
    transform = xp.asarray(directions * spanned * np.where(spanned, squares, 1) ** ((power - 1) / 2), np.float32)
    return lambda rows: rows @ transform


class _Associations:
    """A = log(1 + exp(PMI - shift)): PPMI without its kink, which throws away what weak pairs say.

    It waits on a shelf in blocks of rows, each with its transpose times the squared row weights W.
    """

    def __init__(
        self,
        matrix: Matrix,
        settings: EmbedSettings,
        weights: np.ndarray,
        shelf: Shelf,
        tall: Tall,
        device: Device,
        runtime: Runtime,
    ) -> None:
        self._height, self._tall, self._device, self._runtime = matrix.shape[0], tall, device, runtime
        rows, columns = (part.astype(np.float32) for part in ppmi.factors(*matrix.marginals, *settings.association))

        def prepare(bounds: tuple[int, int]) -> tuple[list[tuple[Reader, int]], list[tuple[Reader, int]]]:
            start, stop = bounds
            block = matrix.block("counts", start, stop)
            lengths, values = np.diff(block.offsets), block.values.view(np.int64).astype(np.float32)
            values *= columns.take(block.columns)
            values *= np.repeat(rows[start:stop], lengths)
            values += 1
            np.log(values, out=values)
            stored = [(shelf.put(array), len(array)) for array in (block.offsets, block.columns, values)]
            if not weights[start:stop].any():
                return stored, []
            weighted = Block(block.offsets, block.columns, values * np.repeat(weights[start:stop] ** 2, lengths))
            turned = weighted.to_scipy(len(columns)).tocsc()
            arrays = turned.indptr.astype(np.int64), turned.indices.astype(np.int32, copy=False), turned.data
            return stored, [(shelf.put(array), len(array)) for array in arrays]

        # The blocks decide the rounding, and rounding some of the names, so their size does not depend on the threads.
        cells = max(1, min(min(runtime.memory, device.memory) // _CELL_BYTES, _BLOCK_CELLS))
        threads = max(1, min(runtime.threads, runtime.memory // (_CELL_BYTES * cells)))
        ranges = row_ranges(matrix.stored.array("counts/offsets"), cells)
        self._blocks = list(runtime.map(prepare, ranges, threads))

    def times(self, dense: Array) -> Array:
        """A @ dense"""
        xp = self._device.xp
        panels = sparse.split(dense, xp)
        product, start = xp.empty((self._height, dense.shape[1]), np.float32), 0
        for block in self._streamed([rows for rows, _ in self._blocks]):
            stop = start + len(block[0]) - 1
            sparse.join(self._product(block, panels), product[start:stop], self._tall)
            start = stop
        return product

    def gram_times(self, dense: Array) -> Array:
        """(WA).T @ (WA) @ dense"""
        panels = sparse.split(dense, self._device.xp)
        sums = sparse.zeros(len(panels), len(dense), self._device.xp)
        for arrays in self._streamed([rows + turned for rows, turned in self._blocks if turned]):
            sparse.add_product(arrays[3:], self._product(arrays[:3], panels), sums, self._device, self._runtime)
        return sparse.join(sums, self._device.xp.empty_like(dense), self._tall)

    def _product(self, block: tuple[Array, ...], panels: Array) -> Array:
        sums = sparse.zeros(len(panels), len(block[0]) - 1, self._device.xp)
        sparse.add_product(block, panels, sums, self._device, self._runtime)
        return sums

    def _streamed(self, blocks: list[list[tuple[Reader, int]]]) -> Iterator[tuple[Array, ...]]:
        return self._device.stream(tuple(read(0, length) for read, length in block) for block in blocks)
