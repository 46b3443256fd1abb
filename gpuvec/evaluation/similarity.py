"""Spearman's rho of cosines against human scores."""

from collections.abc import Mapping

import numpy as np

from gpuvec.evaluation.scores import Score, look_up, scores_of
from gpuvec.interchange.sets import Pairs
from gpuvec.model.model import Model

_FEWEST_PAIRS = 3
# Small enough for the cache.
_BLOCK_CELLS = 1 << 16


def similarity_scores(models: Mapping[str, Model], pairs: Pairs, resamples: int, seed: int) -> list[Score]:
    rho, count, missing = resampled_rho(models, pairs, resamples, seed)
    shared = {"set": pairs.name, "measure": "spearman", "covered": count, "total": len(pairs.items), "dropped": 0}
    return scores_of(models, rho[:, 0], rho[:, 1:], missing, **shared)


def resampled_rho(
    models: Mapping[str, Model], pairs: Pairs, resamples: int, seed: int
) -> tuple[np.ndarray, int, list[list[str]]]:
    """Rho (models x 1 + resamples; column 0 is the real sample), the pairs covered, and each model's absent words."""
    rows, missing = look_up(models, [pair[:2] for pair in pairs.items], 2)
    covered = (rows >= 0).all(axis=(0, 2))
    count = int(covered.sum())
    rho = np.full((len(models), 1 + resamples), np.nan)
    if count >= _FEWEST_PAIRS:
        human = _Ranker(np.array([score for _, _, score in pairs.items])[covered])
        rankers = [_Ranker(_cosines(model, own[covered])) for model, own in zip(models.values(), rows, strict=True)]
        rng, step = np.random.default_rng(seed), max(1, _BLOCK_CELLS // count)
        rho[:, :1] = _spearman(human, rankers, np.ones((count, 1), np.float64))
        for start in range(1, 1 + resamples, step):
            weights = _draw(rng, count, min(step, 1 + resamples - start))
            rho[:, start : start + step] = _spearman(human, rankers, weights)
    return rho, count, missing


def _cosines(model: Model, pairs: np.ndarray) -> np.ndarray:
    blocks = np.array_split(pairs, -(-len(pairs) * len(model.dimensions) // _BLOCK_CELLS))
    cosines = [np.vecdot(*(model.unit_vectors(side, np.float64) for side in block.T)) for block in blocks]
    return np.concatenate(cosines).round(12)  # Equal cosines must tie, whatever the rounding of their sums.


def _draw(rng: np.random.Generator, count: int, resamples: int) -> np.ndarray:
    """How often each of `count` items occurs in each resample: items x resamples."""
    drawn = rng.integers(count, size=(count, resamples)) * resamples + np.arange(resamples)
    return np.bincount(drawn.ravel(), minlength=count * resamples).reshape(count, resamples).astype(np.float32)


class _Ranker:
    """Ranks in a resample follow from the original order and each item's weight, so nothing is sorted again."""

    def __init__(self, values: np.ndarray) -> None:
        self.order = np.argsort(values)
        self.below = np.searchsorted(values[self.order], values, "left")
        self.through = np.searchsorted(values[self.order], values, "right")

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """Twice each item's mid-rank, less its mean."""
        before = np.zeros((len(weights) + 1, weights.shape[1]), weights.dtype)
        np.cumsum(weights[self.order], axis=0, out=before[1:])
        before -= len(weights) / 2
        return before[self.below] + before[self.through]


def _spearman(human: _Ranker, models: list[_Ranker], weights: np.ndarray) -> list[np.ndarray]:
    x = human(weights)
    weighted = x * weights
    spread = np.einsum("ir,ir->r", weighted, x)
    with np.errstate(invalid="ignore"):  # Where one side is constant, rho is undefined.
        return [
            np.einsum("ir,ir->r", weighted, y) / np.sqrt(spread * np.einsum("ir,ir,ir->r", weights, y, y))
            for y in (ranker(weights) for ranker in models)
        ]
