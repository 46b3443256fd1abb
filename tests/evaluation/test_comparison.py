import numpy as np
import pytest

from gpuvec.errors import InputError, UnknownWordError
from gpuvec.evaluation.comparison import compare
from gpuvec.model.model import Model
from tests.models import model_of


def test_words_and_dimensions_are_matched_by_name():
    a = model_of([[3, 4, 0], [1, 0, 0], [1, 1, 1]], ["tax", "war", "own"], ["money", "health", "only a"], [30, 20, 5])
    b = model_of([[0, 1], [0, 2]], ["war", "tax"], ["health", "money"], [50, 40])
    comparison = compare(a, b)
    change = comparison.word("Tax")
    assert (change.counts, change.dimensions) == ((30, 40), [("health", 4, 0), ("money", 3, 2)])
    assert change.distance == pytest.approx(np.hypot(0.6 - 1, 0.8))
    # Both vectors of war have length 1, which is below the medians.
    assert comparison.word("war").distance == pytest.approx(1 / 1.5 - 1 / 3**0.5)
    assert [change.word for change in comparison.most_different()] == ["tax", "war"]
    with pytest.raises(UnknownWordError, match="second model, 'own'"):
        comparison.word("own")
    with pytest.raises(InputError, match="Lower --min-count"):
        comparison.most_different(min_count=31)
    with pytest.raises(InputError, match="same --basis"):
        compare(a, model_of([[1]], ["tax"]))


def test_a_word_that_one_group_ties_to_no_dimension_is_compared_as_zeros():
    a = model_of([[2, 0], [1, 1]], ["tax", "war"], counts=[30, 20])
    b = Model.of_rows(a.lexicon, a.dimensions, np.array([[0, 0], [1, 1]], np.float32), ())
    change = compare(a, b).word("Tax")
    assert (change.counts, change.distance, change.dimensions) == ((30, 30), 1, [("d0", 2, 0)])


def test_a_real_change_outranks_the_larger_noise_of_rare_words(rng):
    counts = 10_000 // np.arange(1, 1001)
    truth = rng.normal(size=(1000, 200))
    a, b = (truth + 4 * rng.normal(size=truth.shape) / np.sqrt(counts)[:, None] for _ in range(2))
    b[15] += rng.normal(size=200)
    comparison = compare(model_of(a, counts=counts), model_of(b, counts=counts))
    assert comparison.word("w15").distance < comparison.word("w999").distance
    assert comparison.most_different(1)[0].word == "w15"


@pytest.mark.parametrize("dims", [20, 25])
def test_models_whose_names_differ_are_aligned(rng, dims):
    vectors, turn = rng.normal(size=(500, 20)), np.linalg.qr(rng.normal(size=(dims, dims)))[0][:20]
    moved = vectors.copy()
    moved[7, 3] += 4
    names = ["d0", "d1", *(f"other{n}" for n in range(2, dims))]
    counts = np.full(500, 50)
    comparison = compare(model_of(vectors, counts=counts), model_of(moved @ turn, None, names, counts))
    (change,) = comparison.most_different(1)
    name, a, b = change.dimensions[0]
    assert comparison.aligned and len(comparison.dimensions) == 20 and (change.word, name) == ("w7", "d3")
    assert b - a == pytest.approx(4, abs=0.1) and change.typical < 0.02
    assert comparison.to_frame()["word"][0] == "w7" and change.to_frame()["dimension"][0] == "d3"
