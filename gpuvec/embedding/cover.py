"""Greedy cover: take, again and again, the candidate that most raises the weighted sum of each word's best cover."""

import numpy as np

from gpuvec.runtime.cuda import Kernel
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.intrinsics import helper, kernel

# Covers and weights are whole numbers up to this, so that a gain is exact whatever the order of its terms.
LEVELS = 255
_TAKEN = -(1 << 62)

_greedy_cover = Kernel(
    "greedy_cover", [np.uint8], [np.int32], *[np.int32] * 4, [np.int32], [np.int32], [np.int64], [np.int32]
)


def greedy_cover(levels: Array, weights: Array, floor: int, pinned: int, count: int, device: Device) -> Array:
    """`count` distinct candidates, in the order taken: the first `pinned`, then by gain, and the earlier of equals.

    Candidate c covers word w by `levels[w, c]` (uint8). `weights` (int32) are the words', and each word starts with a
    cover of `floor`.
    """
    xp, (words, candidates) = device.xp, levels.shape
    best, gains = xp.full(words, floor, np.int32), xp.zeros(candidates, np.int64)
    picks = xp.empty(count, np.int32)
    if device.is_gpu:
        threads = min(1024, 1 << max(5, (candidates // 4).bit_length()))
        raised = xp.empty((words, 4), np.int32)
        _greedy_cover((1,), (threads,), levels, weights, words, candidates, pinned, count, best, raised, gains, picks)
    else:
        _cover(levels, weights, pinned, best, gains, picks)
    return picks


@kernel
def _cover(
    levels: np.ndarray, weights: np.ndarray, pinned: int, best: np.ndarray, gains: np.ndarray, picks: np.ndarray
) -> None:
    for word in range(len(levels)):
        _add_gains(gains, levels[word], weights[word], best[word], LEVELS)
    for step in range(len(picks)):
        pick = step if step < pinned else _first_highest(gains)
        picks[step], gains[pick] = pick, _TAKEN
        for word in range(len(levels)):
            cover = levels[word, pick]
            if cover > best[word]:
                _add_gains(gains, levels[word], -weights[word], best[word], cover)
                best[word] = cover


@helper
def _first_highest(gains: np.ndarray) -> int:
    found, highest = 0, gains[0]
    for candidate in range(len(gains)):
        if gains[candidate] > highest:
            found, highest = candidate, gains[candidate]
    return found


@helper
def _add_gains(gains: np.ndarray, levels: np.ndarray, weight: int, low: int, high: int) -> None:
    """Add to each candidate's gain the part of its cover of one word that lies between `low` and `high`."""
    # Numba widens every integer result to 64 bits, which would halve the lanes of each vector instruction.
    scale, bottom, top = np.int32(weight), np.int32(low), np.int32(high)
    for candidate in range(len(gains)):
        cover = max(min(np.int32(levels[candidate]), top), bottom)
        gains[candidate] += np.int32(scale * np.int32(cover - bottom))
