"""Turning a space so that each axis points at a word. A rotation leaves every cosine as it was."""

import functools

import numpy as np
from scipy import linalg, optimize

from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.words import tags

# Axes are fitted to this many of the commonest words, and named from among them.
COMMON_WORDS = 10_000
_SKEW_ITERATIONS = 15
_RENAMINGS = 2
# How much more an axis that the user named pulls on the rotation.
_PINNED_PULL = 5
# A proper name, or a token such as x or h2o, must fit an axis this much better than an ordinary word to name it.
_HANDICAP = 0.2


def familiarity(lexicon: Lexicon) -> np.ndarray:
    """The length of each word's vector: near 1 for a common word, and less for a rare one.

    It changes no cosine. It lets the well-attested words head each axis: music, and not clarinet.
    """
    half = lexicon.counts[len(lexicon) // 15]
    return np.sqrt(lexicon.counts / (lexicon.counts + half)).astype(np.float32)


def choose_names(
    space: np.ndarray, lexicon: Lexicon, pinned: np.ndarray, candidates: np.ndarray, tall: Tall, device: Device
) -> tuple[np.ndarray, np.ndarray]:
    """A distinct row for each axis, `pinned` first and the others most frequent first, and its value on that axis."""
    others = np.setdiff1d(candidates, pinned)
    others = others[: max(COMMON_WORDS, 2 * space.shape[1])]
    spellings = (tags.split(lexicon.words[row])[0] for row in others)
    cryptic = [word.isascii() and not (len(word) > 2 and word.isalpha()) for word in spellings]
    handicap = _HANDICAP * (lexicon.capitalised[others] + cryptic)
    merit = (familiarity(lexicon)[others] * (1 - handicap)).astype(np.float32)
    axes, names = _skewed_axes(space[:COMMON_WORDS], tall, device), pinned
    for _ in range(_RENAMINGS):
        _, taken = optimize.linear_sum_assignment(space[pinned] @ axes, maximize=True)
        free = np.delete(axes, taken, axis=1)
        chosen, _ = optimize.linear_sum_assignment(project(space[others], free, merit, tall), maximize=True)
        names = np.concatenate([pinned, others[chosen]])
        axes = axes_towards(space, names, len(pinned), tall)
    return names, np.einsum("ij,ji->i", space[names], axes)


def project(rows: np.ndarray, axes: np.ndarray, lengths: np.ndarray, tall: Tall) -> np.ndarray:
    """Each row's values on the axes, times its length."""
    values = np.empty((len(rows), axes.shape[1]), np.float32)
    return tall.fill(values, lambda block, scales: block @ axes * scales[:, None], rows, lengths)


def axes_towards(space: np.ndarray, names: np.ndarray, pinned: int, tall: Tall) -> np.ndarray:
    """(rank, names): the orthonormal axes nearest to the rows `names`, of which the first `pinned` count most.

    Each target is halfway between the word and its neighbours, so that an axis stands for more than one word's quirks.
    """
    named = space[names]

    def neighbours(rows: np.ndarray) -> np.ndarray:
        return np.square(np.square(np.maximum(named @ rows.T, 0))) @ rows

    targets = named + normalize(tall.sum(neighbours, space[: 2 * COMMON_WORDS]))
    targets[:pinned] *= _PINNED_PULL
    return _nearest_orthonormal(targets.T)


def _skewed_axes(rows: np.ndarray, tall: Tall, device: Device) -> np.ndarray:
    """The rotation that maximises the cubes of the positive values: few words stand out on an axis, all at one end."""
    # Pivoting starts from common words that are as unlike one another as can be.
    _, pivots = linalg.qr(rows[: 10 * rows.shape[1]].T, mode="r", pivoting=True)
    axes = _nearest_orthonormal(rows[pivots[: rows.shape[1]]].T)

    def gradient(turn: Array, block: Array) -> Array:
        values = block @ turn
        return block.T @ device.xp.square(device.xp.maximum(values, 0, out=values), out=values)

    with device.current():
        rows = device.upload(rows)
        for _ in range(_SKEW_ITERATIONS):
            axes = _nearest_orthonormal(to_host(tall.sum(functools.partial(gradient, device.upload(axes)), rows)))
    return axes


def _nearest_orthonormal(columns: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(columns, full_matrices=False)
    return (left @ right).astype(np.float32)
