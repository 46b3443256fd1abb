"""Lowering the cosine error F (see cosine_error.py) directly, by exchanging kept columns for dropped ones.

With the mask relaxed to a weight for each column, F has a gradient, and near its minimum it is close to a quadratic.
A round makes hundreds of exchanges on that quadratic, each the best one left, and keeps as many of them as truly lower
F. The gradient alone allows only a few a round: the columns that it favours all correct the same error.
"""

from typing import Any, NamedTuple

import numpy as np

from gpuvec.linalg.lengths import unit_rows
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.cosine_error import CosineError, cosine_device
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.select import COSINE_WORDS

# The quadratic has a number for each pair of columns, so only this many, those of the largest norm, are tried.
POOL = 10_000
_ROUNDS = 12
# A round that lowers F by less than this share is the last.
_SMALLEST_GAIN = 0.01
# An exchange weighs this many of the worst kept columns against every dropped one.
_SHORTLIST = 32


class SwapResult(NamedTuple):
    """The mask, F at the start and after each round, and for each kept column the estimated rise in F without it."""

    mask: np.ndarray
    convergence: np.ndarray
    losses: np.ndarray
    device: Device


def select_swap(task: Task) -> Choice:
    size, rows = task.size(), task.training_rows(COSINE_WORDS)
    swapped = swap(task.ppmi(rows), size, task.runtime)
    first, last = swapped.convergence[[0, -1]]
    task.notes.extend([swapped.device.note, f"F: {first:,.6g} at first, {last:,.6g} after the exchanges."])
    order = arrays.highest(swapped.losses, size)
    columns = task.candidates[swapped.mask][order]
    return Choice(columns, swapped.losses[order], {"convergence": swapped.convergence.tolist()})


def swap(values: Array, size: int, runtime: Runtime) -> SwapResult:
    """`size` columns of a checked matrix with a low F. Nothing in it is random."""
    width = values.shape[1]
    pool_size = min(width, max(POOL, 2 * size))
    # The gradients and the curvature take about as long as evaluating 30 masks that keep every column.
    device = cosine_device(values, 30 * width, runtime, extra_bytes=2 * values.dtype.itemsize * pool_size**2)
    xp, tall, advance = device.xp, Tall(runtime), runtime.track("Swap", _ROUNDS + 1)
    with device.current(), tall.blas():
        error = CosineError(values, runtime, device)
        target, pool, columns = _largest_columns(unit_rows(arrays.dense(values, device), xp), pool_size, tall, xp)

        def lowest(masks: np.ndarray) -> tuple[np.ndarray, float]:
            whole = np.zeros((len(masks), width), bool)
            whole[:, pool] = masks
            errors = to_host(error(device.upload(whole)))
            return masks[errors.argmin()], float(errors.min())

        # Two starts: the columns of the largest norm suit very sparse rows, and an even spread suits fuller ones.
        places = np.arange(size)
        mask, cost = lowest(np.array([np.isin(range(pool_size), at) for at in (places, places * pool_size // size)]))
        curvature, convergence = to_host(_curvature(columns, target, tall, xp)), [cost]
        advance(1)
        for number in range(_ROUNDS + 1):
            slopes, curvature_scale = _gradient(columns, mask, target, tall, xp)
            if number == _ROUNDS or (number and cost > (1 - _SMALLEST_GAIN) * convergence[-2]):
                break
            mask, cost = lowest(_exchanges(mask, slopes / curvature_scale, curvature))
            convergence.append(cost)
            advance(1)
        advance(_ROUNDS - number)
    losses = (curvature_scale * curvature.diagonal() - slopes)[mask]
    return SwapResult(np.isin(range(width), pool[mask]), np.array(convergence), losses[np.argsort(pool[mask])], device)


def _largest_columns(unit: Array, size: int, tall: Tall, xp: Any) -> tuple[Array, np.ndarray, Array]:
    """The cosines of the unit rows, the numbers of the `size` columns of the largest norm, and those as rows."""
    pool = arrays.highest(to_host(tall.sum(lambda rows: xp.square(rows).sum(axis=0), unit)), size)
    columns = xp.empty((size, len(unit)), unit.dtype)
    tall.fill(columns, lambda numbers: unit.take(numbers, axis=1).T, xp.asarray(pool))
    return _gram(unit, tall, xp), pool, columns


def _gradient(columns: Array, mask: np.ndarray, target: Array, tall: Tall, xp: Any) -> tuple[np.ndarray, float]:
    """F's gradient at `mask`, and how much more curved F is there than where every column is kept.

    With z the rows divided by their masked lengths, a column's weight moves the cosine of rows a and b at the rate
    z[a]·z[b] − cosine·(z[a]² + z[b]²)/2.
    """
    kept = columns.take(xp.asarray(np.flatnonzero(mask)), axis=0).T
    shares = xp.square(kept).sum(axis=1)
    scales = (shares > 1e-12) / xp.sqrt(xp.maximum(shares, 1e-12))
    masked = _gram(kept * scales[:, None], tall, xp)
    errors = masked - target
    through_lengths = xp.einsum("ij,ij->i", errors, masked)

    def slope(block: Array) -> Array:
        z = block * scales
        return 2 * (z * (z @ errors - z * through_lengths)).sum(axis=1)

    mean_share = float(shares.sum()) / max(1, int((shares > 0).sum()))
    return to_host(tall.fill(xp.empty(len(columns)), slope, columns)), max(mean_share, 1e-6) ** -2


def _curvature(columns: Array, target: Array, tall: Tall, xp: Any) -> Array:
    """For each two columns, the dot product of their rates over all pairs of rows, where every column is kept."""
    squared_target, squares = xp.square(target), tall.fill(xp.empty_like(columns), xp.square, columns)
    totals = squared_target.sum(axis=1)

    def cross_term(block: Array, squared: Array) -> Array:
        return (totals * squared + squared @ squared_target) / 4 - block * (block @ target)

    cross_terms = tall.fill(xp.empty_like(columns), cross_term, columns, squares)

    def cells(rows: slice, others: slice) -> Array:
        found = xp.square(columns[rows] @ columns[others].T)
        found += squares[rows] @ cross_terms[others].T
        found += cross_terms[rows] @ squares[others].T
        return found

    return tall.symmetric(xp.empty((len(columns),) * 2, columns.dtype), cells)


def _gram(rows: Array, tall: Tall, xp: Any) -> Array:
    return tall.symmetric(xp.empty((len(rows),) * 2, rows.dtype), lambda some, others: rows[some] @ rows[others].T)


def _exchanges(start: np.ndarray, slopes: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Exchange columns while that lowers slopes·d + d·curvature·d, for d the change of the mask.

    Gives the masks after 0, 1, 2, 4, 8, ... exchanges and after the last, since the quadratic fails at some distance.
    """
    mask, slopes, diagonal = start.copy(), slopes.astype(curvature.dtype), curvature.diagonal().copy()
    masks, shortlist = [start], min(_SHORTLIST, int(mask.sum()))
    for count in range(1, len(mask)):
        drops, additions = np.where(mask, diagonal - slopes, np.inf), np.where(mask, np.inf, diagonal + slopes)
        worst = np.argpartition(drops, shortlist - 1)[:shortlist]
        changes = drops[worst, None] + additions - 2 * curvature[worst]
        place, added = divmod(int(changes.argmin()), len(mask))
        rounding = 1e-5 * (diagonal[worst[place]] + diagonal[added])  # Identical columns must not swap for ever.
        if not changes[place, added] < -rounding:
            break
        mask[worst[place]], mask[added] = False, True
        slopes += 2 * (curvature[added] - curvature[worst[place]])
        if count.bit_count() == 1:
            masks.append(mask.copy())
    return np.array([*masks, mask])
