"""Naming a space: choose words by greedy cover, and turn the space towards them. A rotation changes no cosine."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpuvec.embedding.cover import LEVELS, greedy_cover
from gpuvec.embedding.merit import merits
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.tall import Tall
from gpuvec.model.model import LABEL_WORDS
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.words.lexicon import Lexicon

# Names come from this many of the commonest words, and are chosen to explain this many.
CANDIDATES, COVERED_WORDS = 6000, 8000
# A candidate covers a word by its prior times their cosine. Below this, that counts as no cover.
_FLOOR = 0.1
# How much more an axis that the user named pulls on the rotation. Where most are named, the rest would get too little.
_PINNED_PULL = 4
# How far an axis leans from its name towards the name's neighbours.
_NEIGHBOURS_PULL = 2
# What is added to the variance of every direction when names are chosen, in mean variances. With less, names hold
# better from one build to the next, but are vaguer.
_SHRINKAGE = 2
_LABEL_CHOICES = 16
# A word that begins as another does, up to this many letters, is taken for its variant: compose and composition.
_STEM_LETTERS = 5


class Axes(NamedTuple):
    """For each dimension, the row that names it, the rows that label it, and the name's cosine with its axis.

    The axes are the columns of `rotation`, which alone is on the device.
    """

    rows: np.ndarray
    labels: list[list[int]]
    scores: np.ndarray
    rotation: Array


def name_space(
    space: np.ndarray, lexicon: Lexicon, count: int, pinned: np.ndarray, tall: Tall
) -> tuple[Axes, np.ndarray]:
    """`choose_axes` for a space on the host, and its words' vectors on them. Those may overwrite `space`."""
    axes = choose_axes(space.__getitem__, lexicon, count, pinned, Device(None, "", 0), tall)
    vectors = space if count == space.shape[1] else np.empty((len(space), count), np.float32)
    tall.fill(vectors, lambda block, lengths: block @ axes.rotation * lengths[:, None], space, familiarity(lexicon))
    return axes, vectors


def choose_axes(
    take: Callable[[np.ndarray], Array],
    lexicon: Lexicon,
    count: int,
    pinned: np.ndarray,
    device: Device,
    tall: Tall,
    candidates: np.ndarray | None = None,
) -> Axes:
    """`count` named axes in a space. `take` gives some of its rows on the device: float32, of length 1 or 0.

    The distinct rows `pinned` name the first axes. The other names are most frequent first, and are taken from the
    ascending rows `candidates`, if given. With as many axes as the space has columns, every cosine is kept. Call it
    within `device.current()` and `tall.blas()`.
    """
    xp, pinned = device.xp, np.asarray(pinned, np.int64)
    common = _commonest(lexicon, max(COVERED_WORDS, 2 * count))
    others = np.arange(len(lexicon)) if candidates is None else candidates
    others = others[np.argsort(lexicon.stop[others], kind="stable")]  # A stop word is the last resort.
    others = others[~np.isin(others, pinned)][: max(CANDIDATES, 2 * count)]
    judged, (priors, weights) = np.union1d(common, others), np.zeros((2, len(lexicon)), np.float32)
    priors[judged], weights[judged] = merits(lexicon, judged)

    words, word_weights = take(common), xp.asarray(weights[common, None])
    stretch = _stretching(words, word_weights, tall, xp)
    stretched, names = stretch(words), pinned
    if count > len(pinned):
        offered = np.concatenate([pinned, others])
        scales = LEVELS * np.concatenate([np.ones(len(pinned), np.float32), priors[others]])
        levels = _levels(stretched, stretch(take(offered)) * xp.asarray(scales[:, None]), tall, xp)
        # A name does not explain itself.
        _, word_places, name_places = np.intersect1d(common, offered, assume_unique=True, return_indices=True)
        levels[xp.asarray(word_places), xp.asarray(name_places)] = 0
        whole_weights = xp.asarray(np.rint(LEVELS * weights[common]).astype(np.int32))
        picks = greedy_cover(levels, whole_weights, round(LEVELS * _FLOOR), len(pinned), count, device)
        del levels
        names = np.concatenate([names, np.sort(offered[to_host(picks)[len(pinned) :]])])

    named = take(names)
    neighbours = _neighbours(stretch(named), stretched, (words - words.mean(axis=0)) * word_weights, tall, xp)
    targets = named + np.float32(_NEIGHBOURS_PULL) * neighbours
    targets[: len(pinned)] *= 1 + _PINNED_PULL * (1 - len(pinned) / count)
    axes = _nearest_orthonormal(targets.T, xp)
    leaders = _leaders(words[:CANDIDATES] * xp.asarray(priors[common[:CANDIDATES], None]), axes, tall, xp)
    labels = [_label(name, common[row[row >= 0]], lexicon) for name, row in zip(names, to_host(leaders), strict=True)]
    return Axes(names, labels, to_host((named * axes.T).sum(axis=1)), axes)


def axis_labels(vectors: np.ndarray, lexicon: Lexicon, names: Sequence[int], tall: Tall) -> list[list[int]]:
    """The labels of vectors whose columns are already the axes that the rows `names` name."""
    common = _commonest(lexicon, CANDIDATES)
    words = normalize(vectors[common]) * merits(lexicon, common).priors[:, None]
    leaders = _leaders(words, np.eye(len(names), dtype=np.float32), tall, np)
    return [_label(name, common[row[row >= 0]], lexicon) for name, row in zip(names, leaders, strict=True)]


def _commonest(lexicon: Lexicon, count: int) -> np.ndarray:
    """The first rows that are not stop words, unless there are no others."""
    return np.flatnonzero(~lexicon.stop | lexicon.stop.all())[:count]


def familiarity(lexicon: Lexicon) -> np.ndarray:
    """The length of each word's vector: near 1 for a common word, and less for a rare one.

    It changes no cosine. It lets the well-attested words head each axis: music, and not clarinet.
    """
    counts = np.maximum(lexicon.counts, 1)  # A word that only a base has is counted 0 times.
    half = counts[min(len(lexicon) // 15, 10_000)]
    return np.sqrt(counts / (counts + half)).astype(np.float32)


def _stretching(words: Array, weights: Array, tall: Tall, xp: Any) -> Callable[[Array], Array]:
    """The map to the unit rows by which names are chosen: less the mean of `words`, times a root of their covariance.

    It plays down the directions in which words vary least, because those change most between builds.
    """
    mean = words.mean(axis=0)

    def centred(block: Array) -> Array:
        return block - mean * block.any(axis=1)[:, None]

    def spread(block: Array, scales: Array) -> Array:
        scaled = centred(block) * scales
        return scaled.T @ scaled

    covariance = tall.sum(spread, words, weights).astype(np.float64)
    ridge = (_SHRINKAGE * covariance.trace() / len(covariance) + 1e-12) * xp.eye(len(covariance))
    root = xp.linalg.cholesky(covariance + ridge).astype(np.float32)
    return lambda rows: tall.fill(xp.empty_like(rows), lambda block: normalize(centred(block) @ root, xp), rows)


def _levels(words: Array, offered: Array, tall: Tall, xp: Any) -> Array:
    """(words, offered), uint8: their products, rounded."""

    def rounded(block: Array) -> Array:
        products = block @ offered.T
        products += np.float32(0.5)
        return xp.maximum(products, 0, out=products)

    return tall.fill(xp.empty((len(words), len(offered)), np.uint8), rounded, words)


def _neighbours(named: Array, words: Array, summed: Array, tall: Tall, xp: Any) -> Array:
    """For each name, the direction of the rows `summed`, weighted by its squared cosines with `words`.

    An axis that leans this way stands for more than one word's quirks.
    """

    def share(block: Array, rows: Array) -> Array:
        return xp.square(xp.maximum(named @ block.T, 0)) @ rows

    return normalize(tall.sum(share, words, summed), xp)


def _nearest_orthonormal(columns: Array, xp: Any) -> Array:
    """The polar factor, by `eigh`, which a GPU does far sooner than an SVD. QR completes it if the rank is short."""
    columns = columns.astype(np.float64)
    right = xp.ascontiguousarray(xp.linalg.eigh(columns.T @ columns)[1][:, ::-1])
    left, triangle = xp.linalg.qr(columns @ right)
    return ((left * xp.where(xp.diagonal(triangle) < 0, -1, 1)) @ right.T).astype(np.float32)


def _leaders(words: Array, axes: Array, tall: Tall, xp: Any) -> Array:
    """For each axis, the places of the few words with the highest values, highest first; -1 for one not above 0."""
    values = tall.fill(xp.empty((len(words), axes.shape[1]), np.float32), lambda block: block @ axes, words)
    lowered, kept = xp.ascontiguousarray(-values.T), min(_LABEL_CHOICES, len(words))
    places = xp.argpartition(lowered, kept - 1, axis=1)[:, :kept]
    places = xp.take_along_axis(places, xp.argsort(xp.take_along_axis(lowered, places, axis=1), axis=1), axis=1)
    return xp.where(xp.take_along_axis(lowered, places, axis=1) < 0, places, -1)


def _label(name: int, leaders: np.ndarray, lexicon: Lexicon) -> list[int]:
    """The first few leaders that are no variant of the name, or of one another."""
    kept = [name]
    for row in leaders.tolist():
        if len(kept) <= LABEL_WORDS and not any(
            _are_variants(lexicon.words[row], lexicon.words[other]) for other in kept
        ):
            kept.append(row)
    return kept[1:]


def _are_variants(word: str, other: str) -> bool:
    shorter, longer = sorted([word.lower(), other.lower()], key=len)
    return longer.startswith(shorter[:_STEM_LETTERS]) or longer.endswith(f" {shorter}")
