"""The dense space behind anchored vectors: a truncated SVD of the words' associations, and three steps after it."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from gpuvec.artifacts.matrix import Matrix
from gpuvec.counting import NO_PAIRS
from gpuvec.embedding.associations import associations, column_hashes, families
from gpuvec.embedding.spelling import add_spelling
from gpuvec.errors import InputError
from gpuvec.linalg.bands import Bands
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.sparse_product import padded
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.embed import EmbedSettings
from gpuvec.words.lexicon import Lexicon

# Names of people and places would otherwise take many axes for themselves.
NAME_WEIGHT = 0.6
# Rarer words get a vector, but add only noise to the axes.
TRAINING_WORDS = 30_000
# The power of the singular values, by the count of the vocabulary's words. The finer directions tell similar words
# from merely related ones, but in a small corpus they are mostly noise.
SINGULAR_POWERS = {1_500_000: 0.3, 10_000_000: 0.0}
# This share of the directions, the weakest, fade out.
FADING_SHARE = 0.4
# The space is multiplied by the covariance of this many of the commonest words, to this power.
WHITENING_WORDS, WHITENING_POWER = 45_000, -0.25
_POWER_ITERATIONS = 2
_OVERSAMPLING = 1.25
# Of the budget, for the associations and either the text or the dense arrays. The rest is for blocks in flight.
_SHARE = 0.6


def content_words(lexicon: Lexicon) -> int:
    """How many of a matrix's rows come before its function words and phrases. Only those shape the space."""
    return int(np.count_nonzero(~(lexicon.stop | lexicon.phrase)))


def unit_space(
    matrix: Matrix,
    rank: int,
    order: np.ndarray,
    settings: EmbedSettings,
    tall: Tall,
    device: Device,
    runtime: Runtime,
    scratch: Path | None = None,
) -> Array:
    """The matrix's rows `order` in `rank` dimensions, on the device: float32 of length 1, or 0 for want of contexts."""
    xp, lexicon, height = device.xp, matrix.lexicon, matrix.shape[0]
    words, size = content_words(lexicon), padded(math.ceil(rank * _OVERSAMPLING))
    training = min(words, max(TRAINING_WORDS, 2 * size))
    # The products take the most while iterating or, with many rows, in the pull. Their narrow copy adds half a side.
    dense_bytes = 4 * size * (height + max(3 * matrix.columns.width // 2 + training, height + matrix.shape[1]))
    if not device.is_gpu:
        runtime.require(dense_bytes, f"A space of {rank:,} dimensions", "Use fewer --dims, --contexts or --vocabulary.")
    room = max(int(_SHARE * device.memory) - max(matrix.parts["counts"].held, dense_bytes), 0)
    with Shelf(int(_SHARE * runtime.memory), scratch, room) if device.is_gpu else Shelf(room, scratch) as shelf:
        runtime.tidy()
        bands, lengths = associations(matrix, training, settings, shelf, device, runtime)
        runtime.tidy()
        if not bands.head_cells:
            raise InputError(NO_PAIRS)
        advance = runtime.track("Factorising", 4)
        space = _factorised(matrix, bands, lengths, rank, size, tall, xp)
        advance(2)
        _pull(space, matrix, bands, tall, xp)
        del bands
    advance(1)
    runtime.tidy()
    add_spelling(space[:words], lexicon, tall, device, runtime)
    gram = _gram(space[: min(words, WHITENING_WORDS)], None, tall)
    whitening = _eigenmap(gram, rank, WHITENING_POWER, xp)
    out = xp.empty((height, rank), np.float32)
    tall.fill(out, lambda rows: normalize(space[rows] @ whitening, xp), xp.asarray(order))
    advance(1)
    return out


def _factorised(matrix: Matrix, bands: Bands, lengths: Array, rank: int, size: int, tall: Tall, xp: Any) -> Array:
    """Subspace iteration on the weighted training rows, and every row's place in its result, padded with zeros."""
    lexicon, training = matrix.lexicon, bands.head_height
    row_weights = xp.asarray(1 - (1 - NAME_WEIGHT) * lexicon.capitalised[:training, None], np.float32)
    row_weights *= xp.sqrt(lengths / lengths.max())[:, None]  # A word with strong associations says most of the axes.
    hashes = column_hashes(matrix)
    rows = xp.zeros((bands.height, size), np.float32)
    head = rows[:training]
    # The start deals the contexts out by their spelling. With a random one, names would not survive a rebuild.
    bands.dealt((hashes // 2 % size).astype(np.int32), np.where(hashes % 2, 1, -1).astype(np.float32), head)
    left, right = xp.empty_like(head), xp.empty((bands.width, size), np.float32)
    for remaining in reversed(range(_POWER_ITERATIONS)):
        orthonormal = _eigenmap(_gram(head, row_weights, tall), size, -0.5, xp)
        tall.fill(left, lambda block, scales, turn=orthonormal: block @ turn * scales**2, head, row_weights)
        bands.turned_times(left, _cleared(right, tall))
        _cleared(head, tall)
        if not remaining:
            bands.drop_transpose()
        bands.times(right, 0, head if remaining else rows)
    del right
    occurrences = lexicon.counts[: content_words(lexicon)].sum()
    power = float(np.interp(np.log(occurrences), np.log([*SINGULAR_POWERS]), [*SINGULAR_POWERS.values()]))
    products = tall.sum(lambda first, second: (first.T @ second).astype(np.float64), left, head)
    del left
    turn = xp.zeros((size, padded(rank)), np.float32)
    turn[:, :rank] = _eigenmap((products + products.T) / 2, rank, power / 2 - 1, xp) * xp.asarray(_fading(rank))
    return tall.fill(xp.empty((len(rows), padded(rank)), np.float32), lambda block: normalize(block @ turn, xp), rows)


def _fading(rank: int) -> np.ndarray:
    """Each direction's weight. With a sharp cut, a little more text would swap the last directions for others."""
    return np.sqrt(np.minimum(1, np.arange(rank, 0, -1) / (FADING_SHARE * rank)), dtype=np.float32)


def _pull(space: Array, matrix: Matrix, bands: Bands, tall: Tall, xp: Any) -> None:
    """In place: move each word towards the mean of its contexts' vectors, which steadies rare words and analogies."""
    words = content_words(matrix.lexicon)

    def centre(every: Array) -> Array:
        """Their common direction says only that a word is a word. It is shrunk, so that a few words cannot cancel."""
        return tall.sum(lambda block: block.sum(axis=0), every[:words]) / (words + 10)

    def centred(block: Array, mean: Array) -> Array:
        return normalize(block - mean * block.any(axis=1)[:, None], xp)

    contexts, means = space[xp.asarray(matrix.context_rows)], xp.empty_like(space)
    tall.fill(contexts, functools.partial(centred, mean=centre(space)), contexts)
    for family, first, width in families(matrix):
        if family.pull:
            bands.times(contexts[:width], first, _cleared(means, tall))
            mean = centre(tall.fill(means, lambda block: normalize(block, xp), means))
            step = np.float32(family.pull)
            tall.fill(space, lambda own, block, mean=mean, step=step: own + step * centred(block, mean), space, means)
    tall.fill(space, lambda block: normalize(block, xp), space)


def _cleared(array: Array, tall: Tall) -> Array:
    """Zeros in an array that is already paged in, which a new one would not be."""
    return tall.fill(array, lambda block: np.float32(0), array)


def _gram(rows: Array, scales: Array | None, tall: Tall) -> Array:
    """In float64, of the rows times any `scales`."""

    def product(block: Array, *factors: Array) -> Array:
        scaled = block.astype(np.float64)
        for factor in factors:
            scaled *= factor
        return scaled.T @ scaled

    return tall.sum(product, rows, *([] if scales is None else [scales]))


def _eigenmap(symmetric: Array, rank: int, power: float, xp: Any) -> Array:
    """The first `rank` eigenvectors, each times its value ** `power`. One whose value is only rounding gives zeros."""
    values, vectors = xp.linalg.eigh(symmetric)
    values, vectors = values[::-1][:rank], vectors[:, ::-1][:, :rank]
    spanned = values > 1e-11 * values[0]
    return xp.ascontiguousarray(vectors * xp.where(spanned, xp.where(spanned, values, 1) ** power, 0), np.float32)
