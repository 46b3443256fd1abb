import numpy as np
import pandas as pd
import pytest

from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model.query import resolve
from tests.models import cosine, model_of

WORDS = ["king", "man", "woman", "mother-in-law", "mother", "in", "law", "new york", "c++", "c", "well", "known", "-"]


@pytest.fixture
def model(rng):
    return model_of(rng.normal(size=(60, 7)) * rng.uniform(0.1, 10, (60, 1)), WORDS)


@pytest.mark.parametrize(
    ("typed", "added", "subtracted"),
    [
        ("King - man + woman", ["king", "woman"], ["man"]),
        (" king  -man +woman ", ["king", "woman"], ["man"]),
        ("king-man+woman", ["king", "woman"], ["man"]),
        ("king – man − woman", ["king"], ["man", "woman"]),
        ("-man + woman", ["woman"], ["man"]),
        ("- man", [], ["man"]),
        ("king+woman - man", ["king", "woman"], ["man"]),
        ("mother-in-law - woman + man", ["mother-in-law", "man"], ["woman"]),
        ("mother-in-law+man", ["mother-in-law", "man"], []),
        ("new york - c++ + c", ["new york", "c"], ["c++"]),
        ("king + king - man", ["king", "king"], ["man"]),
    ],
)
def test_arithmetic_is_on_unit_vectors_as_in_gensim(model, typed, added, subtracted):
    found, expected = model.similar(typed), model.to_gensim().most_similar(added, subtracted)
    assert [word for word, _ in found] == [word for word, _ in expected]
    np.testing.assert_allclose([value for _, value in found], [value for _, value in expected], atol=1e-6)


def test_every_word_is_itself_and_an_absent_compound_is_no_subtraction(model):
    assert [resolve(model, word).rows for word in WORDS] == [[row] for row in range(len(WORDS))]
    for typed in ("well-known", "well-known + man", "king - zebra", "king -", ""):
        with pytest.raises(UnknownWordError):
            model.similar(typed)
    with pytest.raises(InputError, match="is zero"):
        model.similar("king - King")


def test_a_dash_in_a_text_is_no_minus(model):
    assert resolve(model, "the king - a man", texts=True).kind == "text"
    assert resolve(model, "king - man", texts=True).kind == "arithmetic"
    with pytest.raises(UnknownWordError, match="'mann'"):
        resolve(model, "king - mann", texts=True)


def test_a_vector_is_asked_about_as_a_word_is(model):
    vector = model["king"] - 2 * model["man"]
    nearest = sorted(model, key=lambda word: -cosine(model[word], vector))[:10]
    series = pd.Series(vector, model.dimensions).sort_values()
    for given in (vector, vector.tolist(), vector[None], series, 1e30 * vector.astype(float)):
        assert [word for word, _ in model.similar(given)] == nearest
    assert model.similar(model["king"], 1) == [("king", pytest.approx(1))]
    assert model.explain(model["king"]) == model.explain("king")
    parts = model.explain(vector, "woman")
    assert sum(part for _, part in parts) == pytest.approx(cosine(vector, model["woman"]))
    assert [found[0][0] for found in model.similar_batch(model[["man", "law"]])] == ["man", "law"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros(7), "zero"),
        (np.full(7, np.nan), "not finite"),
        (np.ones(6), "7 numbers"),
        (np.ones((2, 7)), "shape"),
        (["king", "man"], "similar_batch"),
        ([[1], [1, 2]], "type list"),
        (None, "type NoneType"),
        (3, "type int"),
        (b"king", "type bytes"),
    ],
)
def test_what_is_no_query_is_refused(model, given, message):
    with pytest.raises(InputError, match=message):
        model.similar(given)
