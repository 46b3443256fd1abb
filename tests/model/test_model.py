import copy
import functools
import pickle
import tracemalloc

import numpy as np
import pytest

import gpuvec
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.model import model as model_module
from gpuvec.model.model import Model
from tests.models import ODD_WORDS, cosine, model_of


@pytest.fixture
def model(rng):
    return model_of(rng.normal(size=(1500, 13)) * rng.uniform(0.1, 10, (1500, 1)), ODD_WORDS)


@pytest.fixture
def small():
    vectors = [[3, 0, 4], [0, 2, 0], [1, 1, -1]]
    return model_of(vectors, ["dog", "cat", "music"], ["music", "bark", "<b>"], normalize="stem")


def assert_same_ranking(found, expected):
    assert [word for word, _ in found] == [word for word, _ in expected]
    np.testing.assert_allclose([value for _, value in found], [value for _, value in expected], rtol=1e-4)


def test_a_model_reads_back_as_it_was_saved(model, tmp_path):
    model.save(tmp_path / "model.h5")
    loaded = Model.load(tmp_path / "model.h5")
    assert (list(loaded), loaded.dimensions, len(loaded)) == (model.words, model.dimensions, 1500)
    np.testing.assert_array_equal(loaded.vectors, model.vectors)


def test_neighbours_are_gensims_for_any_block_size(model, monkeypatch):
    monkeypatch.setattr(model_module, "_BLOCK_CELLS", 7 * len(model))
    keyed, words = model.to_gensim(), model.words[:30]
    for word, found in zip(words, model.similar_batch(words, 5), strict=True):
        assert_same_ranking(found, keyed.most_similar(word, topn=5))
    assert_same_ranking(model.similar("W99"), keyed.most_similar("w99"))
    assert keyed.get_vecattr("nan", "count") == 1499


def test_a_small_model_gives_every_other_word(small):
    assert small.similar("Dogs", 50) == [("cat", 0), ("music", pytest.approx(-1 / (5 * 3**0.5)))]
    assert small.similar_batch([]) == []


def test_analogies_follow_their_definitions(model):
    assert_same_ranking(model.analogy("w20", "w21", "w22"), model.to_gensim().most_similar(["w21", "w22"], ["w20"]))
    scores = {}
    for word in set(model) - {"w20", "w21", "w22"}:
        a, b, c = ((1 + cosine(model[word], model[given])) / 2 for given in ("w20", "w21", "w22"))
        scores[word] = b * c / (a + 0.001)
    expected = sorted(scores.items(), key=lambda item: -item[1])[:10]
    assert_same_ranking(model.analogy("w20", "w21", "w22", method="mul"), expected)


def test_the_parts_of_a_pair_sum_to_its_cosine(model):
    parts, expected = model.explain("w20", "w21"), cosine(model["w20"], model["w21"])
    assert len(parts) == 13 and parts == sorted(parts, key=lambda part: -part[1])
    assert sum(value for _, value in parts) == pytest.approx(expected, abs=1e-12)
    assert model.similarity("w20", "w21") == pytest.approx(expected, abs=1e-12)


def test_explanations_and_top_words_hold_the_models_own_values(small):
    assert small.explain("dogs") == [("<b>", 4), ("music", 3)]
    assert small.explain("dog", "cat") == []
    assert small.top_words("Musical") == [("dog", 3), ("music", 1)]
    assert "<b>" not in small._repr_html_() and "cat, music" in small._repr_html_()


def test_mistakes_say_what_to_do(small):
    with pytest.raises(KeyError, match="Did you mean music"):
        small.similar("musix")
    with pytest.raises(UnknownWordError, match=r"not a dimension.*bark"):
        small.top_words("cat")
    with pytest.raises(InputError, match="list of words"):
        small.similar_batch("dog")
    with pytest.raises(InputError, match="add or mul"):
        small.analogy("dog", "cat", "music", method="sum")


def test_a_query_makes_no_copy_of_the_vectors(rng):
    model = model_of(rng.random((3000, 1000)))
    tracemalloc.start()
    model.similar("w1"), model.analogy("w1", "w2", "w3"), model.explain("w1", "w2"), model.top_words("d5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.vectors.nbytes / 10


def test_a_text_is_the_weighted_sum_of_its_known_words(small):
    texts = ["Dogs, dogs and a CAT!", "music"]
    total = 2**0.5 * np.array([0.6, 0, 0.8]) + [0, 1, 0]
    expected = np.array([total / 3**0.5, np.array([1, 1, -1]) / 3**0.5])
    np.testing.assert_allclose(small.transform(iter(texts)), expected, rtol=1e-6)
    assert small.coverage(texts).tolist() == [3 / 5, 1]
    assert [name for name, _ in small.explain_text(texts[0])] == ["<b>", "bark", "music"]
    assert sum(value for _, value in small.explain_text(*texts)) == pytest.approx(expected[0] @ expected[1], abs=1e-6)


def test_labels_are_the_embedders_or_else_the_top_words(small, tmp_path):
    assert small.labels == [("dog",), ("cat", "music"), ("dog",)]
    assert small.label("Bark") == "bark: cat, music"
    given = Model.of_rows(small.lexicon, small.dimensions, np.eye(3, dtype=np.float32), (), [["a", "b c"], [], ["d"]])
    for model in (small, given):
        model.save(tmp_path / "model.h5")
        assert Model.load(tmp_path / "model.h5").labels == model.labels
    assert [given.label(name) for name in given.dimensions] == ["music: a, b c", "bark", "<b>: d"]
    assert given.explain("dog").to_frame().to_dict("records") == [{"dimension": "music", "value": 1, "label": "a, b c"}]


@pytest.mark.parametrize(
    "copied", [lambda model: model, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_nothing_that_a_model_hands_out_changes_it(small, copied):
    before = small.similar("dog"), small.explain("dog"), small.vectors.tolist()
    model = copied(small)
    for vector in (model["dog"], model[["dog", "cat"]], model.to_gensim().vectors):
        vector -= model["cat"]
    frame = model.to_frame()
    frame.loc["dog", "music"] = 9
    names = model.dimensions
    names += ["label"]
    for array in (model.vectors, model.vectors[0], model.inverse_norms):
        with pytest.raises(ValueError, match="read-only"):
            array /= 2
    for names in (model.words, model.dimensions, model.labels):
        for change in (names.sort, names.pop, functools.partial(names.__setitem__, 0, "x")):
            with pytest.raises(InputError, match="read-only"):
                change()
    assert (model.similar("dog"), model.explain("dog"), model.vectors.tolist()) == before


def test_assigned_vectors_get_their_own_norms(model):
    before = model.similar("w20")
    unit = model.vectors / np.linalg.norm(model.vectors, axis=1, keepdims=True)
    model.vectors = unit
    unit[:] = 0
    assert_same_ranking(model.similar("w20"), before)
    for wrong, message in ((unit, "zero"), (unit + np.nan, "not finite"), (unit[1:], "shape")):
        with pytest.raises(InputError, match=message):
            model.vectors = wrong


def test_a_list_of_words_gives_their_rows(small):
    assert small[["Cats", "dog"]].tolist() == [[0, 2, 0], [3, 0, 4]]
    assert small[[]].shape == (0, 3)


def test_a_model_of_an_array_does_not_follow_later_changes_to_it(rng):
    vectors = rng.standard_normal((5, 3), np.float32)
    model = gpuvec.as_model(vectors, list("abcde"))
    before = model.similar("a")
    vectors *= np.arange(1, 6)[:, None]
    assert model.similar("a") == before
