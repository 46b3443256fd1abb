import numpy as np
import pytest

from gpuvec.linalg.lengths import unit_rows
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import swap as module
from gpuvec.selection.swap import swap
from gpuvec.selection.swarm import Swarms
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SwarmSettings
from tests.selection.samples import MATRICES, literal_cosines, literal_error, ppmi_like

CPU = Runtime(ResourceSettings("cpu"))


def relaxed_cosines(X, weights):
    return literal_cosines(X * np.sqrt(weights))


def test_the_slopes_and_the_curvature_are_those_of_finite_differences(rng):
    X, mask, steps = rng.normal(size=(9, 8)), np.arange(8) % 2 == 0, 1e-7 * np.eye(8)
    columns, target = unit_rows(X, np).T, literal_cosines(X)
    errors = [((relaxed_cosines(X, mask + step) - target) ** 2).sum() for step in steps]
    slopes = (np.array(errors) - literal_error(X, mask)) / 1e-7
    np.testing.assert_allclose(module._gradient(columns, mask, target, Tall(CPU), np)[0], slopes, rtol=1e-4)
    rates = np.array([(relaxed_cosines(X, 1 + step) - target).ravel() for step in steps]) / 1e-7
    np.testing.assert_allclose(module._curvature(columns, target, Tall(CPU), np), rates @ rates.T, atol=1e-5)


def test_the_result_is_the_same_to_the_bit_for_any_thread_count(rng):
    X = np.maximum(rng.standard_normal((600, 1100), np.float32), 0)
    alone, shared = (swap(X, 200, Runtime(ResourceSettings("cpu", threads=threads))) for threads in (1, 3))
    np.testing.assert_array_equal(alone.mask, shared.mask)
    np.testing.assert_array_equal(alone.losses, shared.losses)


def test_it_ends_a_tenth_below_the_published_swarm(rng):
    topics = rng.gamma(0.3, size=(200, 12)) @ rng.gamma(0.3, size=(12, 400))
    X = np.log1p(rng.poisson(topics / 2)).astype(np.float32)
    (result,) = Swarms.of(X, 80, SwarmSettings(), 0, CPU).search([0])
    assert literal_error(X, swap(X, 80, CPU).mask) < 0.9 * literal_error(X, result.mask)


def test_it_finds_one_of_each_repeated_column(rng, device):
    X = np.repeat(rng.normal(size=(60, 8)), 3, axis=1)[:, rng.permutation(24)]
    swapped = swap(X, 8, Runtime(ResourceSettings(device)))
    assert len(np.unique(X[0, swapped.mask])) == 8 and swapped.convergence[-1] < 1e-20


@pytest.mark.parametrize("name", MATRICES)
def test_the_error_never_rises_and_is_that_of_the_mask(name, rng):
    X = MATRICES[name](rng)[:, :90].astype(np.float32 if name != "huge" else float)
    for size in {1, (X.shape[1] + 2) // 3, X.shape[1]}:
        swapped = swap(X, size, CPU)
        assert swapped.mask.sum() == size == np.isfinite(swapped.losses).sum()
        assert (np.diff(swapped.convergence) <= 0).all()
        assert swapped.convergence[-1] == pytest.approx(literal_error(X, swapped.mask), rel=1e-4, abs=1e-20)


def test_a_wide_matrix_is_searched_among_its_weightiest_columns(rng, monkeypatch):
    monkeypatch.setattr(module, "POOL", 50)
    X = ppmi_like(rng, 40, 120)[:, rng.permutation(120)]
    swapped = swap(X, 20, CPU)
    weights = (X**2 / (X**2).sum(axis=1, keepdims=True)).sum(axis=0)
    assert set(np.flatnonzero(swapped.mask)) <= set(np.argsort(-weights)[:50])
    assert swapped.convergence[0] > swapped.convergence[-1] == pytest.approx(literal_error(X, swapped.mask), rel=1e-4)
