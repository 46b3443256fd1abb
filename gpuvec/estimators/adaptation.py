"""Moving each word towards the texts that it occurs in.

A space is built from strong associations between near words. What tells texts apart is often weak and far: a reviewer
who writes "waste" anywhere is a little more likely to write "awful" anywhere else. Means over whole texts keep that.
"""

import numpy as np

from gpuvec.artifacts.storage import Step
from gpuvec.linalg.lengths import unit_rows
from gpuvec.model.bags import text_weights
from gpuvec.model.model import Model

#: How far a word moves, as a multiple of its texts' centred mean.
PULL = 10.0
#: A word's mean counts as if this many more of its texts were average, so that a rare word hardly moves.
PRIOR_TEXTS = 20
#: Fewer texts than this teach little.
LEAST_TEXTS = 1000


def is_worth_adapting(model: Model, texts: list[str]) -> bool:
    """Only an anchored model, and only once. The values of the other kinds have definitions to keep."""
    steps = [step for step in model.history if step.stage not in ("base", "compact")]
    is_anchored = bool(steps) and steps[-1].stage == "embed" and steps[-1].settings.get("method") == "anchored"
    return is_anchored and len(texts) >= LEAST_TEXTS


def adapted(model: Model, texts: list[str]) -> Model:
    """A copy with the same dimensions and lengths. A word moves by its texts' mean vector less that of all texts."""
    weights = text_weights(model, texts)
    used = np.unique(weights.indices)
    if not len(used):
        return model
    weights, units = weights[np.diff(weights.indptr) > 0][:, used], model.unit_vectors(used)
    text_vectors = unit_rows(weights @ units)
    text_vectors -= text_vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    occurs = (weights > 0).astype(np.float32)
    units += occurs.T @ text_vectors * (PULL / (occurs.sum(axis=0) + PRIOR_TEXTS))[:, None]
    vectors = model.vectors.copy()
    vectors[used] = unit_rows(units) / model.inverse_norms[used, None]
    step = Step("adapt", {}, [f"Each word moved towards those of {len(text_vectors):,} texts that hold it."])
    return model.with_vectors(vectors, (*model.history, step))
