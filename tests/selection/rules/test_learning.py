import numpy as np
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import spearmanr

from gpuvec.runtime.resources import Runtime
from gpuvec.selection.rules import final, trees
from gpuvec.selection.rules.agreement import RankAgreement
from gpuvec.selection.rules.features import NZ, WF, WS, Features
from gpuvec.selection.rules.rulebook import Threshold, any_holds


def random_features(rng, count, tags="nnnnvvjjr"):
    values = np.round(1e6 / (10 + np.arange(count))), rng.normal(500, 150, count), rng.binomial(300, 0.14, count)
    return Features(np.column_stack(values), rng.choice(list(tags) or [""], count))


def test_features_follow_their_definitions(rng):
    vectors = rng.normal(0.1, 1, (30, 300))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors[4] = 0
    values = Features.of(np.arange(30, 0, -1), vectors, [""] * 30).values
    for word in set(range(30)) - {4}:
        others = sum(1 - cosine(vectors[word], vectors[other]) for other in set(range(30)) - {4, word})
        assert values[word] == pytest.approx([30 - word, others, sum(abs(value) < 0.01 for value in vectors[word])])
    assert (values[4, WS], values[4, NZ]) == (values[:, WS].min(), 0)


@pytest.mark.parametrize(("count", "a_size", "top"), [(10_000, 5000, 3000), (12_000, 5000, 3000), (200, 100, 60)])
def test_labels_come_from_a_and_triple(rng, count, a_size, top):
    features = random_features(rng, count)
    columns = features.values.T.tolist()
    triple = {word for column in columns for word in sorted(range(count), key=lambda w: (-column[w], w))[:top]}
    labels = {(True, True): 1, (False, True): 2, (True, False): 3, (False, False): 0}
    assert features.labels.tolist() == [labels[word < a_size, word in triple] for word in range(count)]


@pytest.mark.parametrize(("tags", "count"), [("nnnnvvjjr", 5), ("", 1), ("nv", 3)])
def test_initial_rules_come_close_to_the_words_of_label_one(rng, tags, count):
    features = random_features(rng, 10_000, tags)
    fitted = trees.fit_trees(features, 0)
    rules = trees.shared_rules(fitted, features)
    assert len(fitted) == count
    assert sorted([condition.feature for condition in rule] for rule in rules) == [[WF], [WF, WS], [WF, NZ]]
    passed, wanted = any_holds(rules, features.normalized), features.labels == 1
    assert (passed & wanted).sum() / (passed | wanted).sum() > 0.95


def test_shared_rules_are_the_majoritys_with_the_loosest_thresholds(rng, monkeypatch):
    features = random_features(rng, 10_000)
    above = [Threshold(WF, ">", features.normalized[rank, WF]) for rank in (2000, 2500, 2900, 9000)]
    below = [Threshold(WF, "<=", bound) for bound in (0.5, 0.4)]
    branches = {
        "one": [(above[0],), (below[0], above[0])],
        "two": [(above[2],), (below[1], above[1])],
        "noisy": [(above[3],), (above[1], Threshold(NZ, ">", 0.5))],
    }
    monkeypatch.setattr(trees, "_accepting_branches", iter)
    monkeypatch.setattr(trees, "_simplified", lambda rule, features: rule)
    assert set(trees.shared_rules(branches, features)) == {(above[2],), (below[0], above[1])}


def test_final_rule_is_the_smallest_that_is_about_as_good_as_the_best(rng):
    values, seen = random_features(rng, 1000).normalized, []

    def judge(masks):
        seen.append(masks.sum(axis=1))
        return np.minimum(seen[-1], 800) / 20_000  # Half a point is a hundred words.

    search = final.final_rules(values, judge)
    assert any_holds(search.rules, values).sum() == seen[-1][seen[-1] >= 700].min() < 720
    assert search.best_rho == 0.04


def test_final_rule_survives_features_that_never_vary():
    search = final.final_rules(np.ones((5, 3)), lambda masks: np.zeros(len(masks)))
    assert any_holds(search.rules, np.ones((5, 3))).all()


def test_judge_gives_spearmans_rho_of_masked_cosines(rng):
    rows = (rng.random((60, 40)) * (rng.random((60, 40)) < 0.3)).astype(np.float32)
    pairs = np.array([(a, b) for a in range(60) for b in range(a)])
    targets, masks = rng.integers(10, size=len(pairs)), rng.random((3, 40)) < 0.5
    masks[2] = False
    expected = [
        spearmanr(targets, [1 - cosine(a, b) if a @ b else 0 for a, b in rows[:, mask][pairs].astype(float)]).statistic
        for mask in masks[:2]
    ]
    assert RankAgreement(rows, pairs, targets, Runtime())(masks) == pytest.approx([*expected, 0], abs=1e-4)
