import joblib
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import gpuvec
from gpuvec import InputError, TextVectorizer
from tests import topics
from tests.models import model_of

TOPICS = [["piano", "violin", "concert", "melody", "song"], ["goal", "match", "league", "player", "coach"]]


@pytest.fixture
def model():
    return model_of([[3, 4], [0, 2]], ["piano", "goal"], ["music", "sport"], normalize="stem")


def test_a_built_model_gives_named_features_and_survives_joblib(model, tmp_path):
    model.save(tmp_path / "model.h5")
    for source in (model, tmp_path / "model.h5"):
        joblib.dump(TextVectorizer(source).fit([]), tmp_path / "vectorizer")
        vectorizer = joblib.load(tmp_path / "vectorizer")
        assert vectorizer.get_feature_names_out().tolist() == ["music", "sport"]
        np.testing.assert_allclose(vectorizer.transform(["Pianos!", "goals", "zebra"]), [[0.6, 0.8], [0, 1], [0, 0]])


def test_a_grid_search_builds_models_from_the_training_texts(rng):
    labels = [0, 1] * 20
    texts = [f"The {' '.join(rng.choice(TOPICS[label], 8))}." for label in labels]
    pipeline = make_pipeline(TextVectorizer(method="explicit", normalize="lower"), LogisticRegression())
    search = GridSearchCV(pipeline, {"textvectorizer__dims": [6, 8]}, cv=2, error_score="raise").fit(texts, labels)
    names = search.best_estimator_[0].get_feature_names_out()
    assert len(names) == search.best_params_["textvectorizer__dims"] and set(names) <= {*TOPICS[0], *TOPICS[1]}
    assert search.predict(["a violin concert", "the league match"]).tolist() == [0, 1]
    assert search.best_estimator_[0].fit_transform(iter(texts)).shape == (40, len(names))


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_cloneable",
        "check_valid_tag_types",
        "check_mixin_order",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("TextVectorizer", TextVectorizer())


def test_misuse_is_refused(model):
    with pytest.raises(NotFittedError):
        TextVectorizer().transform(["piano"])
    with pytest.raises(InputError, match="cannot change its dims"):
        TextVectorizer(model, dims=5).fit([])


def test_fit_and_transform_read_text_alike():
    marked = "A <b>ﬁne</b> piano &amp; vio-\nlin.<br />The violin’s concert 🎻"
    plain = "A fine piano & violin. The violin's concert 🎻"
    fitted = [TextVectorizer(method="explicit", min_count=1).fit([text, "goal league"] * 5) for text in (marked, plain)]
    words = {"fine", "piano", "violin", "concert", "🎻"}
    assert set(fitted[0].model_.words) == set(fitted[1].model_.words) >= words
    np.testing.assert_array_equal(*fitted[0].transform([marked, plain]))


def test_adapting_moves_a_word_by_the_mean_of_its_texts(rng):
    model = model_of(rng.normal(size=(30, 6)))
    before = model.vectors.copy()
    texts = [" ".join(rng.choice(model.words[:29], 5)) for _ in range(50)]
    moved = TextVectorizer(model, adapt=True).fit(iter([*texts, "zebra", None])).model_
    vectors = model.transform(texts)
    for word in model:
        own = (vectors - vectors.mean(axis=0))[[word in text.split() for text in texts]]
        length = np.linalg.norm(model[word])
        expected = model[word] / length + 10 * own.sum(axis=0) / (len(own) + 20)
        np.testing.assert_allclose(moved[word], length * expected / np.linalg.norm(expected), atol=1e-5)
    assert np.array_equal(model.vectors, before) and (moved.dimensions, moved.labels) == (
        model.dimensions,
        model.labels,
    )


def test_by_default_an_anchored_model_is_adapted_once_and_to_many_texts():
    texts = [" ".join(words) for words in topics.sentences(0, 1000)]
    model, explicit = (gpuvec.build(texts, method=method, normalize="lower") for method in ("anchored", "explicit"))
    moved = TextVectorizer(model).fit(texts).model_
    assert not np.allclose(moved.vectors, model.vectors)
    np.testing.assert_allclose(TextVectorizer(normalize="lower").fit(texts).model_.vectors, moved.vectors, atol=1e-5)
    for kept, given, adapt in (
        (model, texts[1:], None),
        (model, texts, False),
        (moved, texts, None),
        (explicit, texts, None),
    ):
        assert TextVectorizer(kept, adapt=adapt).fit(given).model_ is kept
