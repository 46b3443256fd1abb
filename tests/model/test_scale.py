import numpy as np
import pytest
from scipy import stats

from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model.association import tails
from tests.models import cosine, model_of

LOW, HIGH = ["man", "he"], ["woman", "she", "<her>"]


@pytest.fixture
def model(rng):
    return model_of(rng.normal(size=(400, 9)) * rng.uniform(0.1, 10, (400, 1)), [*LOW, *HIGH, "nurse", "pilot"])


def words(first, last):
    return [f"w{row}" for row in range(first, last)]


def association(model, word, low=LOW, high=HIGH):
    """Caliskan's s(w, A, B)."""
    return np.subtract(*(np.mean([cosine(model[word], model[other]) for other in pole]) for pole in (high, low)))


def test_a_position_is_the_cosine_with_the_poles_difference(model):
    scale = model.scale(LOW, HIGH)
    low, high = (np.mean([model[word] / np.linalg.norm(model[word]) for word in pole], axis=0) for pole in (LOW, HIGH))
    others = [word for word in model if word not in LOW + HIGH]
    expected = sorted(((word, cosine(model[word], high - low)) for word in others), key=lambda pair: -pair[1])
    for found, wanted in (
        (scale.place(others), expected),
        (scale.highest(4), expected[:4]),
        (scale.lowest(4), expected[:-5:-1]),
        (scale.ends(2), expected[:2] + expected[-2:]),
    ):
        assert found == [(word, pytest.approx(value, abs=1e-6)) for word, value in wanted]
    assert sum(part for _, part in scale.explain("nurse")) == pytest.approx(scale["Nurse"])
    strongest = np.argsort(-np.abs(high - low))[:3]
    assert {name for name, _ in scale.explain(top=3)} == {f"d{column}" for column in strongest}
    assert len(scale.to_frame()) == 9 and "&lt;her&gt;" in scale._repr_html_() and "<her>" not in scale._repr_html_()


def test_an_average_text_lies_at_zero_however_its_words_lean(rng):
    vectors = rng.normal(size=(400, 9)) + 2 * np.eye(9)[0]
    vectors[:2] = [[-1, 1, *[0] * 7], [3, -1, *[0] * 7]]
    model = model_of(vectors, ["bad", "good"])
    model.lexicon.counts[:] = 100
    scale, texts = model.scale("bad", "good"), [" ".join(rng.choice(words(2, 400), 60)) for _ in range(200)]
    assert (model.transform(texts) @ scale.vector > 0).all() and 0.35 < np.mean(scale.transform(texts) > 0) < 0.65
    with pytest.warns(UserWarning, match="no known word"):
        positions = scale.transform([f"{texts[0]} {'good ' * 30}", f"{texts[0]} {'bad ' * 30}", texts[0], "zebra"])
    assert positions[0] > positions[2] > positions[1] and np.isnan(positions[3])
    parts = [part for _, part in scale.explain(texts[0])]
    assert positions[2] == pytest.approx(scale[texts[0]], abs=1e-6) == sum(parts)


def test_a_pole_is_a_list_a_line_or_a_file(model, tmp_path):
    (tmp_path / "low.txt").write_text("Man\nhe\n")
    for low in ("man, he,", ("man", "MAN", "he"), iter(LOW), tmp_path / "low.txt", str(tmp_path / "low.txt")):
        np.testing.assert_array_equal(model.scale(low, HIGH).vector, model.scale(LOW, HIGH).vector)


def test_the_test_is_caliskans_and_exact_for_short_lists(model):
    first, second = words(10, 15), words(20, 27)
    found = model.scale(LOW, HIGH).test(first, second)
    x, y = ([association(model, word) for word in listed] for listed in (first, second))
    assert found.effect == pytest.approx((np.mean(x) - np.mean(y)) / np.std(x + y, ddof=1))

    def p(samples, alternative="two-sided"):
        return stats.permutation_test(samples, lambda a, b: a.mean() - b.mean(), alternative=alternative).pvalue

    assert (found.p, found.p_higher) == pytest.approx((p([x, y]), p([x, y], "greater")))
    assert found.p_poles == pytest.approx(p([[association(model, w, second, first) for w in ws] for ws in (HIGH, LOW)]))
    assert found.to_frame()["list"].tolist() == ["first"] * 5 + ["second"] * 7


@pytest.mark.parametrize("sizes", [(5, 6), (4, 40), (25, 25)])
def test_random_lists_are_significant_one_time_in_twenty(rng, sizes):
    p = np.array([tails(rng.exponential(size=sum(sizes)), sizes[0], 499, rng) for _ in range(1000)])
    # The binomial's standard deviation is 0.007.
    np.testing.assert_allclose((p <= 0.05).mean(axis=0), 0.05, atol=0.021)
    assert p.min() > 0 and p[:, 0].mean() == pytest.approx(0.5, abs=0.03)


def test_two_topics_mislead_the_lists_test_and_not_the_poles(rng):
    vectors = rng.normal(size=(400, 9))
    vectors[:5, 0] += 6
    vectors[5:10, 1] += 6
    model = model_of(vectors)
    poles = (rng.choice(words(10, 400), (2, 5), replace=False) for _ in range(300))
    found = [model.scale(*pair).test(words(0, 5), words(5, 10)) for pair in poles]
    assert np.mean([test.p <= 0.05 for test in found]) > 0.3
    assert np.mean([test.p_poles <= 0.05 for test in found]) == pytest.approx(0.05, abs=0.035)


def test_a_planted_bias_is_found_and_named(rng):
    vectors = rng.normal(size=(60, 9))
    vectors[[*range(8), *range(16, 36)], 4] += 4
    scale = model_of(vectors).scale(words(8, 16), words(0, 8))
    found = scale.test(words(16, 36), words(36, 60))
    assert found.effect > 1 and found.p < 0.001 and found.p_poles < 0.01 and scale.explain()[0][0] == "d4"
    assert scale.test(words(16, 36), words(36, 60)) == found


def test_absent_and_shared_words_are_named(model):
    scale = model.scale(LOW, HIGH)
    with pytest.warns(UserWarning, match="zebra"):
        found = scale.test("nurse,Nurse,zebra", "pilot")
    assert (len(found.first), found.missing, found.p) == (1, ["zebra"], 1)
    with pytest.raises(UnknownWordError, match="zebra"):
        model.scale("man,zebra", HIGH)
    for call, message in (
        (lambda: model.scale("man", "Man,woman"), "'man' is in both poles"),
        (lambda: model.scale([], HIGH), "low pole has no word"),
        (lambda: model.scale(3, HIGH), "type int"),
        (lambda: scale.test("nurse", "nurse,pilot"), "both lists"),
        (lambda: scale.test("nurse,she", "pilot"), "'she' is in a pole"),
        (lambda: scale.test("zebra", "pilot"), "No word of the first"),
        (lambda: scale.place("nurse"), "list of words"),
    ):
        with pytest.raises(InputError, match=message):
            call()
