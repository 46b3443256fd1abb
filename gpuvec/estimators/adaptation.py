"""Moving each word towards the texts that it occurs in.

A space is built from strong associations between near words. What tells texts apart is often weak and far: a reviewer
who writes "waste" anywhere is a little more likely to write "awful" anywhere else. Means over whole texts keep that.
"""

import numpy as np

from gpuvec.artifacts.storage import Step
from gpuvec.linalg.lengths import unit_rows
from gpuvec.model.bags import text_weights
from gpuvec.model.model import Model

PULL = 10.0
#: A word's mean counts as if this many more of its texts were average, so that a rare word hardly moves.
PRIOR_TEXTS = 20
#: Fewer texts than this teach little.
LEAST_TEXTS = 1000


def is_worth_adapting(model: Model, texts: list[str]) -> bool:
    """Only an anchored model as it was built: the values of the others have definitions to keep."""
    last = [(step.stage, step.settings.get("method")) for step in model.history[-1:]]
    return last == [("embed", "anchored")] and len(texts) >= LEAST_TEXTS


def adapted(model: Model, texts: list[str]) -> Model:
    """A copy with the same dimensions and lengths. A word moves by its texts' mean vector less that of all texts."""
    weights, units = text_weights(model, texts), model.vectors * model.inverse_norms[:, None]
    weights = weights[np.diff(weights.indptr) > 0]
    if weights.shape[0] == 0:
        return model
    vectors = unit_rows(weights @ units)
    vectors -= vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    occurs = (weights > 0).astype(np.float32)
    moved = occurs.T @ vectors
    moved *= (PULL / (occurs.sum(axis=0) + PRIOR_TEXTS))[:, None]
    moved += units
    moved = unit_rows(moved) / model.inverse_norms[:, None]
    step = Step("adapt", {}, [f"Each word moved towards those of {len(vectors):,} texts that hold it."])
    return Model(model.lexicon, model.dimensions, moved, (*model.history, step), model.labels)
