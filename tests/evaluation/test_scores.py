import json
import math

import numpy as np
import pytest
from scipy import stats

from gpuvec.evaluation import Categories, Pairs, Questions, analogy, evaluate
from gpuvec.model import model as model_module
from tests.models import cosine, model_of


def spearman(x, y):
    return 100 * stats.spearmanr(x, y).statistic


@pytest.fixture
def study(rng):
    """Two noisy views of the vectors behind 150 tied human scores. The second lacks the last ten words."""
    truth = rng.normal(size=(60, 8))
    models = [model_of((truth + noise * rng.normal(size=truth.shape))[:size]) for noise, size in ((0.5, 60), (0.7, 50))]
    pairs = [(f"W{a}", f"w{b}-n", round(5 * cosine(truth[a], truth[b]))) for a, b in rng.integers(60, size=(150, 2))]
    return models, Pairs("pairs", pairs)


def test_models_get_scipys_rho_and_paired_intervals_on_their_common_pairs(study, rng):
    models, pairs = study
    common = [pair for pair in pairs.items if pair[0] in models[1] and pair[1] in models[1]]
    human = np.array([score for _, _, score in common])
    x, y = (np.round([cosine(model[a], model[b]) for a, b, _ in common], 12) for model in models)
    first, second = evaluate(models, pairs, resamples=4000)
    assert (first.value, second.value) == pytest.approx((spearman(human, x), spearman(human, y)))
    assert (first.covered, first.total, first.missing) == (len(common), 150, [])
    assert second.missing and not any(word in models[1] for word in second.missing)
    drawn = rng.integers(len(common), size=(4000, len(common)))
    h, a, b = (stats.rankdata(values[drawn], axis=1) for values in (human, x, y))
    a, b = (100 * stats.pearsonr(h, ranks, axis=1).statistic for ranks in (a, b))
    assert first.interval == pytest.approx(np.quantile(a, [0.025, 0.975]), abs=1)
    assert second.difference_interval == pytest.approx(np.quantile(b - a, [0.025, 0.975]), abs=1.5)


def test_a_model_differs_from_itself_by_exactly_nothing(study):
    model = study[0][0]
    score = evaluate({"ours": model, "gensim": model.to_gensim()}, study[1], "dev")[1]
    assert (score.model, score.total, score.difference, score.difference_interval) == ("gensim", 75, 0, (0, 0))


@pytest.mark.parametrize(
    "uncovered",
    [
        Pairs("s", [("w1", "x", 1), ("w1", "w2", 2)]),
        Pairs("s", [("w1", "w2", 1), ("w1", "w3", 1), ("w2", "w3", 1)]),
        Pairs("s", []),
        Questions("s", [("w1", "w2", "w3", "x")]),
        Categories("s", [("c", ["x"])]),
    ],
)
def test_what_cannot_be_scored_is_undefined_and_not_zero(study, uncovered):
    for score in evaluate(study[0][0], uncovered):
        assert math.isnan(score.value) and score.describe() == ("-", "-")
        assert json.loads(json.dumps(score.as_json(), allow_nan=False))["value"] is None


@pytest.mark.parametrize("capacity", [3, 11, 1000])
def test_analogy_accuracy_counts_the_definitions_answers(rng, monkeypatch, capacity):
    model = model_of(rng.normal(size=(40, 6)))
    monkeypatch.setattr(analogy, "_TABLE_CELLS", capacity * len(model))
    table = np.array([[cosine(a, b) for b in model.vectors] for a in model.vectors])
    questions, right = [], np.zeros(2)
    for index in range(120):
        a, b, c = given = rng.choice(12, 3, replace=False)
        scores = np.array([table[b] - table[a] + table[c], (1 + table[b]) * (1 + table[c]) / (1.002 + table[a])])
        scores[:, given] = -np.inf
        answer = scores[int(index % 3 == 0)].argmax()
        right += scores.argmax(axis=1) == answer
        questions.append(tuple(f"w{row}" for row in (*given, answer)))
    add, mul = evaluate(model, Questions("q", questions), resamples=5000)
    assert (add.measure, mul.measure) == ("3cosadd", "3cosmul") and right[0] != right[1]
    assert (add.value, mul.value) == pytest.approx(100 * right / 120)
    assert add.interval == pytest.approx(np.array(stats.binom.interval(0.95, 120, right[0] / 120)) / 1.2, abs=1)


def test_questions_that_collapse_for_one_model_are_dropped_for_all(rng):
    stems = model_of(rng.normal(size=(6, 3)), ["walk", "jump"], normalize="stem")
    forms = model_of(rng.normal(size=(6, 3)), ["walk", "jump", "w2", "w3", "walking", "jumping"])
    items = [("walk", "walking", "jump", "jumping"), ("walk", "jump", "w2", "w3"), ("x", "y", "w2", "w3")]
    scores = evaluate([forms, stems], Questions("q", items))
    assert {(score.covered, score.dropped, score.total) for score in scores} == {(1, 1, 3)}


def literal_interpretability(words, vectors, categories):
    best = []
    for column in vectors.T:
        shares = [0]
        for sign in (1, -1):
            ranked = [words[row] for row in np.argsort(-sign * column, kind="stable") if sign * column[row] > 0]
            known = [set(members) & set(words) for _, members in categories]
            shares += [len(some & set(ranked[: 5 * len(some)])) / len(some) for some in known if some]
        best.append(max(shares))
    return 100 * np.mean(best)


@pytest.mark.parametrize("sparse", [False, True])
def test_interpretability_is_the_definitions_on_the_shared_vocabulary(rng, monkeypatch, sparse):
    monkeypatch.setattr(model_module, "_BLOCK_CELLS", 4 * 300 * 4)
    vectors = rng.integers(1, 4, (300, 9)) * (rng.random((300, 9)) < 0.1) if sparse else rng.normal(size=(300, 9))
    vectors[:, 0] = 1
    large, small = model_of(vectors), model_of(rng.normal(size=(200, 3)))
    categories = [(f"c{size}", [f"w{row}" for row in rng.choice(320, size, replace=False)]) for size in (4, 9, 20, 31)]
    categories.append(("absent", ["x"]))
    (alone,), (together, _) = (evaluate(models, Categories("c", categories)) for models in (large, [large, small]))
    assert alone.value == pytest.approx(literal_interpretability(large.words, large.vectors, categories))
    assert together.value == pytest.approx(literal_interpretability(small.words, large.vectors[:200], categories))


def test_scores_are_a_list_and_a_table(tmp_path):
    model = model_of([[1, 0], [3, 1], [1, 1], [0, 1]])
    (tmp_path / "pairs.txt").write_text("w0 w1 9\nw0 w2 5\nw0 w3 1\nw0 zebra 3\n")
    scores = evaluate({"<a>": model, "b": model}, tmp_path / "pairs.txt", resamples=0)
    frame = scores.to_frame()[["model", "value", "covered", "total"]]
    assert frame.to_numpy().tolist() == [[name, pytest.approx(100), 3, 4] for name in ("<a>", "b")]
    assert isinstance(scores, list) and scores[1].to_frame()["difference"].tolist() == [0]
    assert all("&lt;a&gt;" in result._repr_html_() for result in (scores, scores[0]))
