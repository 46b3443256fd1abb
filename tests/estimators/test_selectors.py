import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

from gpuvec.estimators.selectors import LeaveOneOutSelector, SwapSelector, SwarmSelector
from tests.selection.samples import literal_error, literal_leave_one_out, ppmi_like

each_selector = pytest.mark.parametrize(
    "selector",
    [LeaveOneOutSelector(), SwapSelector(), SwarmSelector(particles=3, iterations=2)],
    ids=lambda selector: type(selector).__name__,
)


@each_selector
def test_scikit_learns_own_checks_pass(selector):
    check_estimator(selector, on_skip=None)


@each_selector
def test_a_grid_search_finds_that_more_pixels_read_digits_better(selector, tmp_path):
    X, y = (part[:240] for part in load_digits(return_X_y=True))
    pipeline = Pipeline([("select", selector), ("classify", KNeighborsClassifier(1))])
    search = GridSearchCV(pipeline, {"select__size": np.array([2, 30])}, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"select__size": 30} and search.best_score_ > 0.75
    joblib.dump(search, tmp_path / "search.joblib")
    assert joblib.load(tmp_path / "search.joblib").predict(X).tolist() == search.predict(X).tolist()


@each_selector
def test_sparse_and_dense_input_keep_the_same_half_of_the_columns(selector, rng):
    X = ppmi_like(rng, 40, 61)
    kept = clone(selector).fit_transform(sparse.coo_array(X))
    assert sparse.issparse(kept) and kept.shape == (40, 31)
    np.testing.assert_array_equal(kept.toarray(), clone(selector).fit_transform(X))


def test_columns_are_judged_on_evenly_spaced_rows(rng):
    X = ppmi_like(rng, 60, 50)
    selector, scores = LeaveOneOutSelector(5, max_rows=20).fit(X), literal_leave_one_out(X[::3])
    assert set(selector.get_feature_names_out()) == {f"x{column}" for column in np.argsort(-scores)[:5]}
    for fitted in (SwapSelector(9, max_rows=20).fit(X), SwarmSelector(9, max_rows=20, iterations=1).fit(X)):
        assert fitted.cost_ == pytest.approx(literal_error(X[::3], fitted.get_support()), rel=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 4}, "only 3 feature"),
        ({"size": 0.5}, "size cannot be"),
        ({"max_rows": 0}, "max_rows cannot be"),
        ({"particles": 0}, "at least 1"),
        ({"objective": "word2vec"}, "needs a corpus"),
        ({"device": "tpu"}, "cannot be 'tpu'"),
    ],
)
def test_a_bad_parameter_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        SwarmSelector(**options).fit(np.eye(3))
