import pickle

import joblib
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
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
    pipeline = make_pipeline(
        TextVectorizer(method="explicit", normalize="lower", word_columns=False), LogisticRegression()
    )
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
    np.testing.assert_array_equal(*fitted[0].transform([marked, plain]).toarray())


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
    built = TextVectorizer(normalize="lower", dims=len(model.dimensions)).fit(texts).model_
    np.testing.assert_allclose(built.vectors, moved.vectors, atol=1e-5)
    for kept, given, adapt in (
        (model, texts[1:], None),
        (model, texts, False),
        (moved, texts, None),
        (explicit, texts, None),
    ):
        assert TextVectorizer(kept, adapt=adapt).fit(given).model_ is kept


def test_word_columns_are_scikit_learns_tf_idf_beside_the_dimensions(rng):
    model = model_of(rng.normal(size=(12, 3)))
    texts = [" ".join(rng.choice(model.words, 9)) for _ in range(60)]
    vectorizer, new = TextVectorizer(model).fit(texts), [*texts[:5], "w1 zebra w2", ""]
    features, names = vectorizer.transform(new).toarray(), vectorizer.get_feature_names_out().tolist()
    assert names[:3] == model.dimensions
    np.testing.assert_array_equal(features[:, :3], TextVectorizer(model, word_columns=False).fit_transform(new))
    count = 3
    for size, least, length in (1, 1, 0.55), (2, 3, 0.45):
        peer = TfidfVectorizer(sublinear_tf=True, ngram_range=(size, size), min_df=least).fit(texts)
        columns = [names.index(f'"{name}"') for name in peer.get_feature_names_out()]
        np.testing.assert_allclose(features[:, columns], length * peer.transform(new).toarray(), atol=1e-6)
        count += len(columns)
    assert count == len(names)


def test_a_pickle_holds_one_model_and_no_rare_token_or_path(rng, tmp_path):
    model = model_of(rng.normal(size=(3000, 100)))
    model.save(tmp_path / "secret-folder.h5")
    texts = [*(f"w{row} w{row + 1} jargon" for row in range(40)), *["w1 hunter2 w2"] * 4]
    for source in model, tmp_path / "secret-folder.h5":
        vectorizer = TextVectorizer(source, adapt=True).fit(texts)
        features, pickled = vectorizer.transform(texts).toarray(), pickle.dumps(vectorizer)
        assert len(pickled) < 1.15 * model.vectors.nbytes and vectorizer.model is source
        assert b"jargon" in pickled and b"hunter2" not in pickled and b"secret-folder" not in pickled
        np.testing.assert_array_equal(pickle.loads(pickled).transform(texts).toarray(), features)


def test_a_base_gives_features_to_words_that_the_training_texts_lack():
    options = {"normalize": "lower", "language": "en"}
    base = gpuvec.build(topics.sentences(0, 1500), dims=12, **options)
    seen = set(topics.WORDS[:200])
    texts = [" ".join(filter(seen.__contains__, words)) for words in topics.sentences(1, 200)]
    labels = [np.bincount(list(map(topics.topic, text.split()))).argmax() for text in texts]
    pipeline = make_pipeline(TextVectorizer(base=base, **options), LogisticRegression()).fit(texts, labels)
    unseen = [" ".join(topics.WORDS[200 + topic :: topics.TOPICS]) for topic in range(topics.TOPICS)]
    assert pipeline.predict(unseen).tolist() == list(range(topics.TOPICS))
