"""The estimates and tests against their definitions."""

import itertools

import numpy as np
import pytest
from scipy import stats

from gpuvec.analysis import permutation
from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.regression import Fit
from gpuvec.analysis.targets import find_targets
from gpuvec.analysis.uses import Cells
from gpuvec.runtime.resources import Runtime
from tests.analysis.speeches import corpus_of, speech, tastes


def cells_of(means, counts=None, scatter=0.0):
    counts = np.ones(len(means), int) if counts is None else counts
    return Cells(np.arange(len(means)), counts, means.astype(np.float32), scatter, None)


def test_a_use_is_the_mapped_mean_of_the_words_around_it(model, rng, monkeypatch):
    monkeypatch.setattr("gpuvec.analysis.contexts._BLOCK", 97)
    monkeypatch.setattr("gpuvec.analysis.uses._SLICE", 3)
    texts = [speech(rng, tastes(rng), 30).replace("war", "unknown") for _ in range(6)]
    texts[3] += " word1 word1 law0 law1"
    corpus = corpus_of(texts)
    contexts = Contexts(corpus, model, Runtime())
    documents = [[word for word in text.lower().replace(".", "").split() if word in model.words] for text in texts]
    everything = list(itertools.chain(*documents))
    weights = {word: 1e-3 / (1e-3 + everything.count(word) / len(everything)) for word in set(everything)}

    def mean(words):
        units = [model[word] / np.linalg.norm(model[word]) for word in words]
        return np.average(units, axis=0, weights=[weights[word] for word in words])

    expected = [
        (number, mean([w for w in words[max(at - 5, 0) : at + 6] if w != "word1"]) - mean(everything))
        for number, words in enumerate(documents)
        for at in np.flatnonzero(np.array(words) == "word1")
        if number != 2
    ]
    (found,) = contexts.collect(find_targets(corpus.table, ["word1"]), np.arange(6) != 2)
    vectors = np.array([vector for _, vector in expected]) @ contexts._map
    assert found.documents.tolist() == [number for number, _ in expected]
    np.testing.assert_allclose(np.concatenate(list(found.vectors())), vectors, atol=1e-4)
    cells = found.cells(np.arange(6) // 2)
    means = np.array([vectors[found.documents // 2 == cell].mean(axis=0) for cell in range(3)])
    np.testing.assert_allclose(cells.means, means, atol=1e-4)
    assert cells.scatter == pytest.approx(((vectors - means[found.documents // 2]) ** 2).sum(), rel=1e-3)


def test_the_distance_is_the_unbiased_one_of_two_samples(rng):
    a, b = rng.normal(size=(7, 20)), rng.normal(0.5, 2, (18, 20))
    fit = Fit(cells_of(np.vstack([a, b])), np.repeat([0, 1], [7, 18]), np.zeros(25, int))
    within = [np.mean([x @ y for x, y in itertools.permutations(side, 2)]) for side in (a, b)]
    assert fit.distance().value == pytest.approx(sum(within) - 2 * a.mean(axis=0) @ b.mean(axis=0), rel=1e-4)


@pytest.mark.parametrize("strata", [3, 40])
def test_effects_are_those_of_weighted_least_squares(rng, strata):
    counts, groups, held = rng.integers(1, 30, 200), rng.integers(3, size=200), rng.integers(strata, size=200)
    means = rng.normal(size=(200, 5)) + held[:, None]
    for given in (held, np.eye(strata)[held]):
        fit = Fit(cells_of(means, counts, 5000.0), groups, given)
        roots = np.sqrt(fit.weights)[:, None]
        design = np.hstack([np.eye(3)[groups][:, 1:], np.eye(strata)[held]])
        expected = np.linalg.lstsq(design * roots, means * roots)[0][:2]
        np.testing.assert_allclose(fit.effects[1:] - fit.effects[0], expected, atol=1e-3)


def test_weights_follow_the_variances_within_and_between_units(rng):
    counts = rng.integers(1, 50, 300)
    means = rng.normal(size=(300, 50)) * np.sqrt(0.2 + 1 / counts)[:, None]
    fit = Fit(cells_of(means, counts, 50.0 * (counts.sum() - 300)), np.arange(300) % 2, np.zeros(300, int))
    np.testing.assert_allclose(fit.weights, 1 / (0.2 + 1 / counts), rtol=0.05)


@pytest.mark.parametrize("distance", [0.3, 3.0])
def test_intervals_cover_a_real_distance(rng, distance):
    groups, scales, covered = np.repeat([0, 1], [10, 30]), 1 / np.sqrt(np.arange(2, 42)), []
    for _ in range(300):
        counts, effect = rng.integers(1, 20, 40), rng.normal(size=40) * scales
        means = rng.normal(size=(40, 40)) * scales * np.sqrt(0.1 + 1 / counts)[:, None]
        means[groups == 1] += effect * np.sqrt(distance / (effect @ effect))
        cells = cells_of(means, counts, scales @ scales * (counts.sum() - 40))
        _, low, high = Fit(cells, groups, np.zeros(40, int)).distance()
        covered.append(low <= distance <= high)
    assert 0.92 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("dims", [3, 30])
def test_the_p_value_is_that_of_all_labellings(rng, dims):
    means, labels = rng.normal(size=(9, dims)), np.repeat([0, 1], [4, 5])
    centred = means - means.mean(axis=0)

    def ratio(side):
        side = side - side.mean()
        return np.sum((side @ centred) ** 2) / (side**2 @ np.sum(centred**2, axis=1) / (1 - 1 / 9))

    ratios = np.array([ratio(np.isin(range(9), five) * 1.0) for five in itertools.combinations(range(9), 5)])
    found = permutation.Shuffles(labels, np.zeros(9, int), False, 20_000, 0).statistics(cells_of(means), None)
    assert found[0] == pytest.approx(ratio(labels) - 1, abs=1e-4)
    assert permutation.p_value(found) == pytest.approx(np.mean(ratios >= ratio(labels)), abs=0.015)


def test_labels_are_shuffled_within_their_blocks(rng):
    labels, blocks = rng.integers(3, size=30), rng.integers(4, size=30)
    shuffled = permutation.Shuffles(labels, blocks, False, 50, 0).labels
    assert (shuffled[:, 0] == labels).all() and len(np.unique(shuffled, axis=1).T) == 51
    assert all(np.equal(np.sort(shuffled[blocks == b].T), np.sort(labels[blocks == b])).all() for b in range(4))


def test_rates_are_benjamini_and_hochbergs(rng):
    p = rng.random(50) ** 3
    np.testing.assert_allclose(permutation.false_discovery_rates(p), stats.false_discovery_control(p))


def test_a_search_holds_its_rate_when_words_move_together_and_finds_one_word_in_thousands(rng):
    def rates(words, shared, lifted=0.0):
        statistics = rng.chisquare(30, (words, 200)) + shared * rng.chisquare(3, 200)
        statistics[0, 0] += lifted
        return permutation.search_rates(np.array([permutation.tail_scores(row) for row in statistics]))

    assert np.mean([rates(30, 3).min() <= 0.05 for _ in range(150)]) <= 0.08
    assert np.flatnonzero(rates(2000, 0, 200) <= 0.05).tolist() == [0]
