"""What a swarm minimises. A cost takes boolean masks, one a row, and gives a float64 for each, on the same device."""

from collections.abc import Callable

import numpy as np

from gpuvec.linalg.lengths import cosines
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.cosine_error import CosineError
from gpuvec.settings.select import Objective

Cost = Callable[[Array], Array]

COST_NAMES: dict[Objective, str] = {
    "cosine": "F",
    "spearman": "1 − ρ",
    "difference": "squared difference",
    "word2vec": "F against word2vec",
}


def cost_of(
    objective: Objective, values: Array, runtime: Runtime, device: Device, vectors: Array | None = None
) -> Cost:
    """`vectors` are word2vec's, one for each row of `values`, and only that objective has them."""
    if objective == "spearman":
        return _rank_disagreement(arrays.dense(values, device), runtime, device)
    if objective == "difference":
        # Σ ‖row − masked row‖² is the squares in the dropped columns.
        squares = device.xp.square(arrays.dense(values, device).astype(np.float64)).sum(axis=0)
        return lambda masks: (squares * ~masks).sum(axis=1)
    return CosineError(values, runtime, device, vectors)


def _rank_disagreement(rows: Array, runtime: Runtime, device: Device) -> Cost:
    """1 − Spearman's ρ between the masked and the unmasked cosines of the distinct pairs."""
    xp, count = device.xp, len(rows)
    pairs = xp.flatnonzero(xp.arange(count)[:, None] < xp.arange(count))
    threads = 1 if device.is_gpu else max(1, min(runtime.threads, device.memory // (48 * count * count)))

    def ranks(kept: Array) -> Array:
        return arrays.unit_ranks(cosines(kept, xp).take(pairs), xp)

    def cost(masks: Array) -> Array:
        def disagreement(mask: Array) -> Array:
            return 1 - (ranks(rows.take(xp.flatnonzero(mask), axis=1)) * unmasked).sum()

        with runtime.blas(1):
            return xp.stack(list(runtime.map(disagreement, masks, threads)))

    with runtime.blas(1):
        unmasked = ranks(rows)
    return cost
