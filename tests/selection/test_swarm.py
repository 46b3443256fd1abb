import numpy as np
import pytest
from scipy import stats

from gpuvec.runtime.device import to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.swarm import Swarms, _largest
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SwarmSettings
from tests.selection.samples import literal_cosines, literal_error, ppmi_like

WORD = 2**64 - 1


def swarms(X, size, device="cpu", seed=0, vectors=None, **settings):
    return Swarms.of(X, size, SwarmSettings(**settings), seed, Runtime(ResourceSettings(device)), vectors=vectors)


def search(swarms, *runs):
    return swarms.search(runs or [0])


def splitmix(state):
    """The published generator, in Python's integers."""
    while True:
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & WORD
        z = (z ^ z >> 27) * 0x94D049BB133111EB & WORD
        yield z ^ z >> 31
        state = state + 0x9E3779B97F4A7C15 & WORD


def literal_swarm(cost, width, size, seed, particles, iterations, inertia, cognitive, social):
    velocities, positions = np.zeros((2, particles, width))
    own, own_costs, best, history = positions.copy(), np.full(particles, np.inf), np.zeros(width), []
    for move in range(iterations + 1):
        words = splitmix(int(np.random.SeedSequence(seed, spawn_key=(0, move)).generate_state(1, np.uint64)[0]))
        for v, x, number in zip(velocities, positions, range(particles), strict=True):
            drawn = [next(words) for _ in range(width)]
            r, r1, r2 = (np.array([word >> shift & 2**21 - 1 for word in drawn]) + 0.5 for shift in (0, 21, 42))
            v[:] = inertia * v + (cognitive * r1 * (own[number] - x) + social * r2 * (best - x)) / 2**21
            x[:] = np.isin(range(width), np.argsort(r / 2**21 - 1 / (1 + np.exp(-v)), kind="stable")[:size])
            if cost(x == 1) < own_costs[number]:
                own[number], own_costs[number] = x, cost(x == 1)
        best = own[own_costs.argmin()].copy()
        history.append(own_costs.min())
    return best == 1, history


def test_the_swarm_follows_the_published_update(rng, device):
    X = ppmi_like(rng, 20, 40, 0.5)
    settings = {"particles": 4, "iterations": 5, "inertia": 0.9, "cognitive": 1.5, "social": 3.0}
    mask, history = literal_swarm(lambda mask: literal_error(X, mask), 40, 12, 7, **settings)
    (result,) = search(swarms(X, 12, device, 7, **settings))
    assert result.mask.tolist() == mask.tolist()
    np.testing.assert_allclose(result.convergence, history, rtol=1e-4)
    assert history[-1] < history[0]


def test_a_swarm_is_the_same_alone_and_in_a_batch_that_stops_unevenly(rng, device):
    made = swarms(rng.random((10, 12)), 4, device, particles=3, iterations=40, patience=2, objective="difference")
    together, alone = search(made, 0, 1, 2, 3, 4), [search(made, run)[0] for run in range(5)]
    for first, second in zip(together, alone, strict=True):
        assert all(np.array_equal(*parts) for parts in zip(first, second, strict=True))
    lengths = [len(result.convergence) for result in together]
    assert len(set(lengths)) > 1 and max(lengths) < 41


def test_progress_adds_up_when_swarms_stop_early(rng):
    amounts = []
    swarms(rng.random((10, 6)), 3, particles=2, iterations=50, patience=1).search([0, 1], amounts.append)
    assert sum(amounts) == pytest.approx(2) and len(amounts) < 51


def test_with_no_pull_every_mask_is_uniform(rng):
    seen = []
    made = swarms(rng.random((5, 20)), 5, particles=50, iterations=40, inertia=0, cognitive=0, social=0)
    search(Swarms(lambda masks: seen.append(masks) or made.cost(masks), 20, 5, made.settings, 0, made.device))
    masks = np.concatenate(seen)
    assert (masks.sum(axis=1) == 5).all() and len(masks) == 50 * 41
    assert stats.chisquare(masks.sum(axis=0)).pvalue > 0.001


def test_ties_keep_the_number_of_ones():
    assert _largest(np.array([[1, 2, 2, 2, 3], [0, 0, 0, 0, 0]]), 3, np).tolist() == [[0, 1, 1, 0, 1], [1, 1, 1, 0, 0]]


def literal_disagreement(X, mask):
    pairs = np.triu_indices(len(X), 1)
    return 1 - stats.spearmanr(*(literal_cosines(rows)[pairs].round(12) for rows in (X, X[:, mask]))).statistic


@pytest.mark.parametrize("objective", ["cosine", "spearman", "difference", "word2vec"])
def test_the_reported_cost_is_that_of_the_returned_mask(objective, rng, device):
    X, vectors = ppmi_like(rng, 25, 40, 0.4).astype(float), rng.normal(size=(25, 7)).astype(np.float32)
    given = vectors if objective == "word2vec" else None
    (result,) = search(swarms(X, 16, device, vectors=given, particles=3, iterations=1, objective=objective))
    expected = {
        "cosine": literal_error(X, result.mask),
        "spearman": literal_disagreement(X, result.mask),
        "difference": ((X - X * result.mask) ** 2).sum(),
        "word2vec": literal_error(X, result.mask, vectors),
    }
    assert result.mask.sum() == 16
    assert result.convergence[-1] == pytest.approx(expected[objective], rel=1e-4)


@pytest.mark.parametrize("rows", [1, 3])
def test_cosines_with_nothing_to_rank_have_no_correlation(rows, device):
    made = swarms(np.eye(rows, 3), 1, device, objective="spearman")
    assert to_host(made.cost(made.device.upload(np.eye(3, dtype=bool)))).tolist() == [1, 1, 1]
