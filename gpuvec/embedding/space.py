"""The dense space behind anchored vectors: a truncated SVD of the words' associations, and three steps after it.

Each rank works on its own rows. A sum over rows, such as a Gram matrix or a product with the transposed associations,
ends in an all-reduce.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from gpuvec.embedding.associations import Associations, column_hashes, content_words, families, shelf_of, sketch_size
from gpuvec.embedding.spelling import add_spelling
from gpuvec.linalg.distributed import OwnRows
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.sparse_product import padded
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array
from gpuvec.runtime.resources import Runtime

# Names of people and places would otherwise take many axes for themselves.
NAME_WEIGHT = 0.6
# The power of the singular values, by the count of the vocabulary's words. The finer directions tell similar words
# from merely related ones, but in a small corpus they are mostly noise.
SINGULAR_POWERS = {1_500_000: 0.3, 10_000_000: 0.0}
# This share of the directions, the weakest, fade out.
FADING_SHARE = 0.4
# The space is multiplied by the covariance of this many of the commonest words, to this power.
WHITENING_WORDS, WHITENING_POWER = 45_000, -0.25
_POWER_ITERATIONS = 2


class Space(NamedTuple):
    """This rank's `rows`, on its device. A word's vector is its row times `whitening`, at length 1 or 0.

    That product is left to the caller, who can join it with the rotation.
    """

    rows: Array
    whitening: Array


def dense_space(associations: Associations, seed: int, tall: Tall, runtime: Runtime) -> Space:
    own, lexicon, dimensions = associations.own, associations.lexicon, associations.dimensions
    words = content_words(lexicon)
    runtime.tidy()
    advance = runtime.track("Factorising", 4)
    space = _factorised(associations, seed, tall, runtime)
    advance(2)
    _pull(space, associations, tall)
    advance(1)
    runtime.tidy()
    _centre_function_words(space, associations, tall)
    add_spelling(space, lexicon, words, own, tall, runtime)
    gram = _gram(space[: own.below(min(words, WHITENING_WORDS))], None, own, tall)
    advance(1)
    return Space(space, _eigenmap(gram, dimensions, WHITENING_POWER, own))


def _factorised(associations: Associations, seed: int, tall: Tall, runtime: Runtime) -> Array:
    """Subspace iteration on the weighted training rows, and every row's place in its result, padded with zeros."""
    own, bands, dimensions = associations.own, associations.bands, associations.dimensions
    xp, size, row_weights = own.device.xp, sketch_size(dimensions), _row_weights(associations)
    training = len(row_weights)
    rows = xp.zeros((bands.height, size), np.float32)
    head = rows[:training]
    # Start from a CountSketch of the columns, hashed by spelling so that a rebuild starts alike and keeps its names.
    hashes = column_hashes(associations.lexicon, associations.columns, seed)
    bands.count_sketch((hashes // 2 % size).astype(np.int32), np.where(hashes % 2, 1, -1).astype(np.float32), head)
    left, right = xp.empty_like(head), xp.empty((bands.width, size), np.float32)
    with shelf_of(associations.spare, own.device, runtime, associations.scratch) as shelf:
        transposed_times = bands.transposed(training, shelf)
        for iteration in range(_POWER_ITERATIONS):
            if iteration:
                bands.times(right, 0, _cleared(head, tall))
            basis = _eigenmap(_gram(head, row_weights, own, tall), size, -0.5, own)
            tall.fill(left, lambda block, scales, basis=basis: block @ basis * scales**2, head, row_weights)
            own.all_reduce(transposed_times(left, _cleared(right, tall)))
        del transposed_times
    _cleared(head, tall)
    bands.times(right, 0, rows)
    del right
    products = own.all_reduce(tall.sum(lambda first, second: (first.T @ second).astype(np.float64), left, head))
    del left
    projection = xp.zeros((size, padded(dimensions)), np.float32)
    directions = _eigenmap((products + products.T) / 2, dimensions, _singular_power(associations) / 2 - 1, own)
    projection[:, :dimensions] = directions * xp.asarray(_fading(dimensions))
    space = xp.empty((len(rows), padded(dimensions)), np.float32)
    return tall.fill(space, lambda block: normalize(block @ projection, xp), rows)


def _row_weights(associations: Associations) -> Array:
    """A column with the weight of each of this rank's training rows."""
    own, lengths, xp = associations.own, associations.lengths, associations.own.device.xp
    longest = max(own.ranks.all_gather(float(lengths.max()) if len(lengths) else 0))
    capitalised = associations.lexicon.capitalised[own.numbers[: len(lengths)]]
    # A word with strong associations says most of the axes.
    return (xp.asarray(1 - (1 - NAME_WEIGHT) * capitalised, np.float32) * xp.sqrt(lengths / longest))[:, None]


def _singular_power(associations: Associations) -> float:
    occurrences = associations.lexicon.counts[: content_words(associations.lexicon)].sum()
    return float(np.interp(np.log(occurrences), np.log([*SINGULAR_POWERS]), [*SINGULAR_POWERS.values()]))


def _fading(rank: int) -> np.ndarray:
    """Each direction's weight. With a sharp cut, a little more text would swap the last directions for others."""
    return np.sqrt(np.minimum(1, np.arange(rank, 0, -1) / (FADING_SHARE * rank)), dtype=np.float32)


def _pull(space: Array, associations: Associations, tall: Tall) -> None:
    """In place: move each word towards the mean of its contexts' vectors, which steadies rare words and analogies."""
    own, bands, columns = associations.own, associations.bands, associations.columns
    xp, words = own.device.xp, content_words(associations.lexicon)

    def centre(every: Array) -> Array:
        """Their common direction says only that a word is a word."""
        return _shrunk_mean(every[: own.below(words)], words, own, tall)

    contexts, means = own.gathered(space, columns.context_rows), xp.empty_like(space)
    tall.fill(contexts, functools.partial(_centred, mean=centre(space), xp=xp), contexts)
    for family, first, width in families(columns):
        if family.pull:
            bands.times(contexts[:width], first, _cleared(means, tall))
            mean = centre(tall.fill(means, lambda block: normalize(block, xp), means))
            step = np.float32(family.pull)
            tall.fill(
                space, lambda rows, block, mean=mean, step=step: rows + step * _centred(block, mean, xp), space, means
            )
    tall.fill(space, lambda block: normalize(block, xp), space)


def _centre_function_words(space: Array, associations: Associations, tall: Tall) -> None:
    """In place. What they share says only that they are common, and makes them the neighbours of every common word."""
    own, stop, xp = associations.own, associations.lexicon.stop, associations.own.device.xp
    rows = xp.asarray(np.flatnonzero(stop[own.numbers]))
    vectors = space[rows]
    space[rows] = _centred(vectors, _shrunk_mean(vectors, int(stop.sum()), own, tall), xp)


def _shrunk_mean(rows: Array, count: int, own: OwnRows, tall: Tall) -> Array:
    """Of all ranks' rows, `count` in all. It is shrunk, so that taking it away cannot cancel a few words."""
    return own.all_reduce(tall.sum(lambda block: block.sum(axis=0), rows)) / (count + 10)


def _centred(rows: Array, mean: Array, xp: Any) -> Array:
    """Unit rows, less `mean`. A row of zeros stays so."""
    return normalize(rows - mean * rows.any(axis=1)[:, None], xp)


def _cleared(array: Array, tall: Tall) -> Array:
    """Zeros in an array that is already paged in, which a new one would not be."""
    return tall.fill(array, lambda block: np.float32(0), array)


def _gram(rows: Array, scales: Array | None, own: OwnRows, tall: Tall) -> Array:
    """In float64, of all ranks' rows times any `scales`."""

    def product(block: Array, *factors: Array) -> Array:
        scaled = block.astype(np.float64)
        for factor in factors:
            scaled *= factor
        return scaled.T @ scaled

    return own.all_reduce(tall.sum(product, rows, *([] if scales is None else [scales])))


def _eigenmap(symmetric: Array, count: int, power: float, own: OwnRows) -> Array:
    """The first `count` eigenvectors, each times its value ** `power`. One whose value is only rounding gives zeros."""
    xp = own.device.xp

    def scaled_vectors() -> Array:
        values, vectors = xp.linalg.eigh(symmetric)
        values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
        spanned = values > 1e-11 * values[0]
        return xp.ascontiguousarray(vectors * xp.where(spanned, xp.where(spanned, values, 1) ** power, 0), np.float32)

    return own.from_root(scaled_vectors)
