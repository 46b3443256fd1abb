"""The selectors on the CPU, at the published sizes, beside the literal algorithms on BLAS and pyswarms."""

import argparse
import contextlib
import functools
from collections.abc import Iterable

import harness
import numpy as np
from harness import Row, timed
from scipy.linalg.blas import ssyrk

import gpuvec
from gpuvec.compute.runtime import Runtime
from gpuvec.selection.cosine_error import CosineError
from gpuvec.selection.task import default_size
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import COSINE_WORDS, DISTANCE_WORDS, SET_A, SwarmSettings

SWARM = SwarmSettings()


def measure(args: argparse.Namespace) -> Iterable[Row]:
    matrix = gpuvec.load(harness.artefact(args, "matrix"))
    X = matrix.ppmi[:DISTANCE_WORDS, :SET_A]
    yield from _leave_one_out(args, matrix, X.toarray())
    yield from _swarm(args, matrix, X[:COSINE_WORDS].toarray())


def _command(args: argparse.Namespace, matrix: gpuvec.Matrix, method: str) -> tuple[float, int, gpuvec.Basis]:
    """The seconds, peak memory and result of a whole `gpuvec select`, with its kernels already compiled."""
    gpuvec.select(matrix, method=method, device="cpu", training_words=100, iterations=0)
    output = args.work / f"{method}.tsv"
    options = "--method", method, "--device", "cpu", "--quiet"
    return *harness.process(*harness.GPUVEC, "select", matrix.stored.path, "-o", output, *options), gpuvec.Basis.load(
        output
    )


def _distances(X: np.ndarray) -> np.ndarray:
    distances = X @ X.T
    norms = distances.diagonal().copy()
    distances *= -2
    distances += norms
    distances += norms[:, None]
    return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)


def _literal_seconds(X: np.ndarray) -> float:
    """Building every column's distance matrix, from the time for two columns."""
    full = np.ones((len(X), len(X)), np.float32)  # Its values do not change the time.

    def column() -> float:
        change = _distances(np.delete(X, 0, axis=1))
        change -= full
        return float(np.linalg.norm(change))

    return X.shape[1] * timed(column, 2, warm_up=False)


def _leave_one_out(args: argparse.Namespace, matrix: gpuvec.Matrix, X: np.ndarray) -> Iterable[Row]:
    peer, counts = "literal on BLAS, scaled from two columns", np.count_nonzero(X, axis=0).astype(float)
    # A multiply and an add for each nonzero and later row, and 20 operations where both cells of a pair are nonzero.
    floor = (counts.sum() * len(X) + 10 * counts @ counts) / harness.flops()
    seconds, peak, _ = _command(args, matrix, "loo")
    yield Row(f"select --method loo, {_shape(X)}, whole command", seconds, peer, _literal_seconds(X), peak, floor)
    small = np.ascontiguousarray(X[::18, ::10])
    seconds = timed(lambda: gpuvec.leave_one_out(small, "cpu"))
    yield Row(f"leave_one_out, {_shape(small)}", seconds, peer, _literal_seconds(small))
    part = X[::4]
    one, every = (timed(functools.partial(gpuvec.leave_one_out, part, "cpu", threads=n), 1, False) for n in (1, None))
    yield Row(f"leave_one_out, {_shape(part)}, {Runtime().threads} threads", every, "one thread", one)


def _swarm(args: argparse.Namespace, matrix: gpuvec.Matrix, X: np.ndarray) -> Iterable[Row]:
    size = default_size(X.shape[1])
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(X.shape[1]) < size, (SWARM.particles, 1)), axis=1)
    gathered, product = [np.asfortranarray(X[:, mask]) for mask in masks], np.zeros((len(X), len(X)), np.float32, "F")
    bare = timed(lambda: [ssyrk(1, kept, c=product, overwrite_c=True).size for kept in gathered])
    floor = len(X) * sum(map(np.count_nonzero, gathered)) / harness.flops()

    def evaluation(threads: int | None) -> float:
        runtime = Runtime(ResourceSettings("cpu", threads=threads))
        return timed(functools.partial(CosineError(X, runtime, runtime.choose_device(0)), masks))

    work, seconds = f"{len(masks)} masks of {size:,}, {_shape(X)}", evaluation(None)
    yield Row(f"swarm evaluation, {work}", seconds, "bare symmetric products", bare, floor=floor)
    yield Row(f"swarm evaluation, {Runtime().threads} threads", seconds, "one thread", evaluation(1))
    seconds = timed(lambda: gpuvec.cosine_error(X, masks, "cpu"), 1)
    yield Row(f"cosine_error, {work}, with its set-up", seconds, "bare symmetric products", bare)

    swarm_seconds, peak, basis = _command(args, matrix, "bpso")
    peer = "pyswarms BinaryPSO with NumPy, scaled from two iterations"
    yield Row("select --method bpso, whole command", swarm_seconds, peer, _pyswarms_seconds(args, X, masks), peak)
    swarm_cost = _cost(basis)
    seconds, peak, basis = _command(args, matrix, "swap")
    work = f"select --method swap, whole command, F = {_cost(basis):,.0f}"
    yield Row(work, seconds, f"bpso, F = {swarm_cost:,.0f}", swarm_seconds, peak)


def _pyswarms_seconds(args: argparse.Namespace, X: np.ndarray, masks: np.ndarray) -> float:
    """It starts from `masks`. It cannot hold their number of ones, so its later masks keep more and take longer."""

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
        return (SWARM.iterations + 1) / 2 * timed(lambda: swarm.optimize(costs, 2, verbose=False), 1, warm_up=False)


def _cost(basis: gpuvec.Basis) -> float:
    return basis.history[-1].settings["convergence"][-1]


def _shape(X: np.ndarray) -> str:
    return f"{X.shape[0]:,} x {X.shape[1]:,}"


if __name__ == "__main__":
    harness.main(measure)
