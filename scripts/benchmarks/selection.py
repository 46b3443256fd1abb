"""The selectors on the CPU, at the published sizes, beside the literal algorithms on BLAS and pyswarms."""

import argparse
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable

import harness
import numpy as np
from harness import Peer, Row, once, timed
from scipy.linalg.blas import ssyrk

import gpuvec
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.cosine_error import CosineError
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import COSINE_WORDS, DISTANCE_WORDS, SET_A, SwarmSettings, default_size

SWARM = SwarmSettings()


def measure(args: argparse.Namespace) -> Iterable[Row]:
    matrix = gpuvec.load(harness.artefact(args, "matrix"))
    for method in ("loo", "bpso", "swap"):  # Loads their kernels.
        gpuvec.select(matrix, method=method, device="cpu", training_words=100, iterations=0)
    X = matrix.ppmi[:DISTANCE_WORDS, :SET_A]
    yield from _leave_one_out(args, X.toarray())
    yield from _swarm(args, X[:COSINE_WORDS].toarray())
    yield _select(args, "select, rules, 1 epoch", method="rules", epochs=1, threaded=False)
    yield _select(args, "select, frequent", method="frequent", threaded=False)


def _select(
    args: argparse.Namespace,
    work: str,
    peer: Peer | None = None,
    floor: float | None = None,
    threaded: bool = True,
    **options: object,
) -> Row:
    matrix, output, options = harness.artefact(args, "matrix"), args.work / "basis.tsv", options | {"device": "cpu"}
    call = functools.partial(gpuvec.select, matrix, output, **options)
    return harness.feature(work, call, ["select", matrix, *harness.flags(options)], output, peer, floor, threaded)


def _distances(X: np.ndarray) -> np.ndarray:
    distances = X @ X.T
    norms = distances.diagonal().copy()
    distances *= -2
    distances += norms
    distances += norms[:, None]
    return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)


def _literal(X: np.ndarray) -> Peer:
    """Building every column's distance matrix, from the time for one."""
    full = np.ones((len(X), len(X)), np.float32)  # Its values do not change the time.

    def column() -> float:
        change = _distances(np.delete(X, 0, axis=1))
        change -= full
        return float(np.linalg.norm(change))

    return Peer("literal, on BLAS (scaled)", X.shape[1] * timed(column))


def _leave_one_out(args: argparse.Namespace, X: np.ndarray) -> Iterable[Row]:
    counts = np.count_nonzero(X, axis=0).astype(float)
    # A multiply and an add for each nonzero and later row, and 20 operations where both cells of a pair are nonzero.
    floor = (counts.sum() * len(X) + 10 * counts @ counts) / harness.flops()
    yield _select(args, f"select, loo, {_shape(X)}", _literal(X), floor, method="loo")
    small = np.ascontiguousarray(X[::18, ::10])
    yield Row(f"leave_one_out, {_shape(small)}", timed(lambda: gpuvec.leave_one_out(small, "cpu")), _literal(small))


def _swarm(args: argparse.Namespace, X: np.ndarray) -> Iterable[Row]:
    size = default_size(X.shape[1])
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(X.shape[1]) < size, (SWARM.particles, 1)), axis=1)
    gathered, product = [np.asfortranarray(X[:, mask]) for mask in masks], np.zeros((len(X), len(X)), np.float32, "F")
    bare = Peer(
        "bare symmetric products",
        timed(lambda: [ssyrk(1, kept, c=product, overwrite_c=True).size for kept in gathered]),
    )
    floor = len(X) * sum(map(np.count_nonzero, gathered)) / harness.flops()

    def evaluation(threads: int | None) -> Callable[[], float]:
        runtime = Runtime(ResourceSettings("cpu", threads=threads))
        return functools.partial(once, functools.partial(CosineError(X, runtime, runtime.choose_device(0)), masks))

    seconds, one_thread = harness.side_by_side(evaluation(None), evaluation(1))
    yield Row(f"swarm evaluation, {len(masks)} masks of {size:,}, {_shape(X)}", seconds, bare, floor, one_thread)
    yield Row("cosine_error: the same, with its set-up", timed(lambda: gpuvec.cosine_error(X, masks, "cpu")), bare)

    def pyswarms(evaluations: int) -> Peer | None:
        return each and Peer("pyswarms (scaled)", evaluations * each, harness.importing("pyswarms"))

    each = _pyswarms_seconds(args, X, masks) if harness.installed("pyswarms") else None
    moves = SWARM.iterations + 1
    swarm = _select(args, "select, bpso", pyswarms(moves), moves * floor, method="bpso")
    peer = Peer(f"our bpso, F = {_cost(args):,.0f}", swarm.seconds, swarm.command - swarm.seconds)
    yield swarm
    yield _select(
        args, "select, golden, 3 swarms of 5 moves", pyswarms(18), 18 * floor, method="golden", runs=3, iterations=5
    )
    swap = _select(args, "select, swap", peer, method="swap")
    yield dataclasses.replace(swap, work=f"{swap.work}, F = {_cost(args):,.0f}")


def _pyswarms_seconds(args: argparse.Namespace, X: np.ndarray, masks: np.ndarray) -> float:
    """For each move, from `masks`. It cannot hold their number of ones, so later masks keep more and take longer."""

    def cosines(rows: np.ndarray) -> np.ndarray:
        unit = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
        return unit @ unit.T

    def costs(positions: np.ndarray) -> np.ndarray:
        errors = ((cosines(X.take(np.flatnonzero(mask), axis=1)) - target).ravel() for mask in positions)
        return np.array([error @ error for error in errors])

    target = cosines(X)
    with contextlib.chdir(args.work):  # pyswarms writes report.log wherever it is.
        from pyswarms.discrete import BinaryPSO

        options = {"c1": SWARM.cognitive, "c2": SWARM.social, "w": SWARM.inertia, "k": len(masks), "p": 1}
        swarm = BinaryPSO(*masks.shape, options, init_pos=masks.astype(int))
        logging.disable(logging.INFO)  # It turns on every library's log, which would slow the other peers.
        return once(lambda: swarm.optimize(costs, 2, verbose=False)) / 2


def _cost(args: argparse.Namespace) -> float:
    return gpuvec.load(args.work / "basis.tsv").history[-1].settings["convergence"][-1]


def _shape(X: np.ndarray) -> str:
    return f"{X.shape[0]:,} x {X.shape[1]:,}"


if __name__ == "__main__":
    harness.main(measure)
