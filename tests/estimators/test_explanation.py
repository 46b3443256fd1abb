import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from gpuvec import InputError, TextVectorizer
from gpuvec.estimators.explanation import explain_classifier, explain_prediction
from tests.models import model_of

WORDS = ["piano", "violin", "goal", "coach", "bread", "soup", "today"]
TEXTS = ["piano today", "a violin", "goal today", "the coach", "bread today", "some soup"]
LABELS = ["arts", "arts", "games", "games", "<meals>", "<meals>"]


@pytest.fixture
def vectorizer(rng):
    vectors = np.eye(4)[[0, 0, 1, 1, 2, 2, 3]] + rng.normal(size=(7, 4)) / 20
    return TextVectorizer(model_of(vectors, WORDS, ["music", "sport", "food", "time"]), word_columns=False)


def test_a_part_is_a_weight_times_a_feature(vectorizer):
    pipeline = make_pipeline(vectorizer, LogisticRegression()).fit(TEXTS, LABELS)
    text = "Bread and soup today, but no piano"
    found = explain_prediction(pipeline, text, top=2)
    parts = pipeline[1].coef_[0] * vectorizer.transform([text])[0]
    assert found.label == "<meals>" and found.dimensions[0] == ("food", pytest.approx(parts[2], abs=1e-6))
    assert found.rest == pytest.approx(parts.sum() - sum(part for _, part in found.dimensions), abs=1e-6)
    assert set(found.behind["food"][:2]) == {"bread", "soup"} and dict(found.words)["not piano"] < 0
    assert list(found.to_frame()) == ["dimension", "part", "label", "words"] and "food" in str(found)
    assert "<meals>" not in found._repr_html_()
    assert explain_classifier(pipeline, 1, "games") == [("sport", pytest.approx(pipeline[1].coef_[2, 1]))]


@pytest.mark.parametrize("steps", [[LinearSVC()], [StandardScaler(), PCA(3), LogisticRegression()]])
@pytest.mark.parametrize("count", [4, 6])
def test_the_parts_sum_to_the_score_through_any_linear_steps(vectorizer, steps, count):
    search = GridSearchCV(make_pipeline(vectorizer, *steps), {}, cv=2).fit(TEXTS[:count] * 2, LABELS[:count] * 2)
    found, scores = (
        explain_prediction(search, "goal, coach and piano"),
        search.decision_function(["goal, coach, piano"]),
    )
    assert (found.label, found.score) == ("games", pytest.approx(scores.max(), abs=1e-5))
    for parts in (found.dimensions, found.words):
        assert found.intercept + sum(part for _, part in parts) == pytest.approx(found.score)
    if count == 4:
        assert explain_prediction(search, "goal, coach and piano", label="arts").score == pytest.approx(-found.score)


def test_the_parts_of_word_columns_are_named_and_shared_among_their_words(vectorizer):
    vectorizer.set_params(word_columns=True)
    pipeline = make_pipeline(vectorizer, MaxAbsScaler(), LinearSVC()).fit(TEXTS * 5, LABELS * 5)
    text, names = "some soup", vectorizer.get_feature_names_out().tolist()
    found = explain_prediction(pipeline, text, top=20)
    weights = pipeline[2].coef_[0] / pipeline[1].scale_
    parts = dict(zip(names, weights * vectorizer.transform([text]).toarray()[0], strict=True))
    assert dict(found.dimensions) == pytest.approx({name: part for name, part in parts.items() if part}, abs=1e-6)
    assert found.score == pytest.approx(pipeline.decision_function([text]).max(), abs=1e-6)
    assert dict(found.words)["some"] == pytest.approx(parts['"some"'] + parts['"some soup"'] / 2, abs=1e-6)
    assert found.intercept + sum(part for _, part in found.words) == pytest.approx(found.score)
    assert sorted(found.behind['"some soup"']) == ["some", "soup"]
    assert dict(explain_classifier(pipeline, 99, "<meals>")) == pytest.approx(dict(zip(names, weights, strict=True)))


def test_a_regression_is_explained_too(vectorizer):
    pipeline = make_pipeline(vectorizer, Ridge()).fit(TEXTS, [9, 9, 0, 0, 0, 0])
    assert explain_prediction(pipeline, "violin").score == pytest.approx(pipeline.predict(["violin"])[0], abs=1e-5)
    assert explain_classifier(pipeline)[0][0] == "music"


def test_what_cannot_be_explained_is_refused(vectorizer):
    linear = make_pipeline(vectorizer, LogisticRegression())
    with pytest.raises(InputError, match="not fitted"):
        explain_classifier(linear)
    linear.fit(TEXTS, LABELS)
    for call, message in (
        (lambda: explain_prediction(make_pipeline(vectorizer, SVC()).fit(TEXTS, LABELS), "goal"), "no linear"),
        (lambda: explain_classifier(make_pipeline(vectorizer, DecisionTreeClassifier()).fit(TEXTS, LABELS)), "linear"),
        (lambda: explain_prediction(linear[1], "goal"), "make_pipeline"),
        (lambda: explain_prediction(linear, ["goal"]), "one text"),
        (lambda: explain_prediction(linear, "goal", label="sport"), "'arts', 'games'"),
        (lambda: explain_classifier(linear), "several labels"),
    ):
        with pytest.raises(InputError, match=message):
            call()
