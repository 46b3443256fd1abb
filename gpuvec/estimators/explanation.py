"""Why a linear classifier or regression on a TextVectorizer's features says what it does."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from gpuvec.artifacts.checks import check_type, whole_number
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError
from gpuvec.estimators.vectorizer import TextVectorizer
from gpuvec.model.bags import text_terms
from gpuvec.model.query import text_query
from gpuvec.model.ranking import Ranking, largest_ranking, nonzero_ranking

TOP = 5
_WORDS_A_DIMENSION = 3
# Random pairs of inputs, on which a pipeline must add up as an affine map does.
_TRIALS = 8


@dataclasses.dataclass(frozen=True)
class Prediction(Result):
    """`score` is the classifier's decision value for `label`, or a regression's prediction (with no label).

    It is `intercept` + `rest` + the parts in `dimensions`, where a name in quotes is a word's or a pair's own column.
    `behind` has the text's words that add most to each of those parts. `words` split the same score by word, and sum to
    `score` - `intercept`.
    """

    label: Any
    score: float
    intercept: float
    dimensions: Ranking
    rest: float
    behind: dict[str, list[str]]
    words: Ranking

    def _table(self) -> Table:
        columns = {**self.dimensions._table().columns, "words": [", ".join(words) for words in self.behind.values()]}
        return Table(columns, self._heading(), "part")

    def _heading(self) -> str:
        sums = f"{self.score:.3f}, of which {self.intercept:.3f} is the intercept and {self.rest:.3f} other features"
        return f"Predicted {sums}" if self.label is None else f"The score for {self.label!r} is {sums}"

    def __str__(self) -> str:
        width = max(map(len, self.behind), default=0)
        lines = (f"{name:{width}}  {part:+.3f}  {', '.join(self.behind[name])}" for name, part in self.dimensions)
        return "\n".join([self._heading(), *lines])


def explain_prediction(pipeline: Any, text: str, top: int = TOP, label: Any = None) -> Prediction:
    """The `top` features that move a text's score most, for `label` or else for the predicted one.

    `pipeline` is fitted: a TextVectorizer, then any linear steps such as a scaler, then a linear model.
    """
    top, linear = whole_number(top, "top", 1), _AffineMap(pipeline)
    check_type(text, str, "The text", "one text, as a str")
    vectorizer, model = linear.vectorizer, linear.vectorizer.model_
    features, count = sparse.csr_matrix(vectorizer.transform([text])), len(model.dimensions)
    if not features.nnz:
        text_query(model, text)  # Its error says why.
    columns = np.union1d(np.arange(count), features.indices)
    values, every_weight = features[:, columns].toarray()[0], linear.weights(columns)
    if label is None and linear.labels:
        label = linear.labels[np.argmax(values @ every_weight + linear.intercepts)]
    place = linear.label_column(label)
    weights, intercept = every_weight[:, place], float(linear.intercepts[place])

    words, additions = _additions(vectorizer, text, columns, values)
    word_parts = additions * weights
    names, parts = linear.names(columns), word_parts.sum(axis=0)
    largest = largest_ranking(parts, names, top)
    behind = {}
    for name, part in largest:
        own = np.maximum(np.sign(part) * word_parts[:, names.index(name)], 0)
        behind[name] = [word for word, _ in nonzero_ranking(own, words, _WORDS_A_DIMENSION)]
    by_word = Ranking(largest_ranking(word_parts.sum(axis=1), words, len(words)), ("word", "part"))
    total = float(parts.sum())
    rest = total - sum(part for _, part in largest)
    return Prediction(label, intercept + total, intercept, model.labelled(largest, "part"), rest, behind, by_word)


def _additions(
    vectorizer: TextVectorizer, text: str, columns: np.ndarray, values: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The text's words, and what each adds to its `values` in `columns`. A pair's value is split between its words."""
    model, count = vectorizer.model_, len(vectorizer.model_.dimensions)
    rows, signs, terms = text_terms(model, text)
    negated = {model.words[row] for row in rows[signs < 0]}
    added = {model.words[row]: np.pad(term, (0, len(columns) - count)) for row, term in zip(rows, terms, strict=True)}
    for place in range(count, len(columns)):
        members = vectorizer.columns_.words_of(columns[place] - count)
        for word in members:
            added.setdefault(word, np.zeros(len(columns)))[place] += values[place] / len(members)
    return [f"not {word}" if word in negated else word for word in added], np.array(list(added.values()))


def explain_classifier(pipeline: Any, top: int = 2 * TOP, label: Any = None) -> Ranking:
    """The `top` features with the largest weights for or against `label`: of two labels, by default the second."""
    top, linear = whole_number(top, "top", 1), _AffineMap(pipeline)
    if label is None and linear.labels:
        if len(linear.labels) > 2:
            raise InputError(f"This classifier has several labels. Give one as `label`: {linear.some_labels()}.")
        label = linear.labels[1]
    place, columns = linear.label_column(label), np.arange(linear.width)
    largest = largest_ranking(linear.weights(columns)[:, place], linear.names(columns), top)
    return linear.vectorizer.model_.labelled(largest, "weight")


class _AffineMap:
    """The steps after the vectorizer. Weights are read off their outputs, so that any scaler or projection works."""

    def __init__(self, pipeline: Any) -> None:
        pipeline = getattr(pipeline, "best_estimator_", pipeline)
        if not isinstance(pipeline, Pipeline) or len(pipeline) < 2 or not isinstance(pipeline[0], TextVectorizer):
            raise InputError(
                f"This {type(pipeline).__name__} cannot be explained. Give a pipeline that starts with a "
                "TextVectorizer and ends with a linear model: make_pipeline(vectorizer, classifier)."
            )
        try:
            check_is_fitted(pipeline[0])
            check_is_fitted(pipeline[-1])
        except NotFittedError as error:
            raise InputError("The pipeline is not fitted. Call its fit() first.") from error
        self.vectorizer: TextVectorizer = pipeline[0]
        self.width = len(self.vectorizer.model_.dimensions) + len(self.vectorizer.columns_)
        self.labels = np.asarray(getattr(pipeline[-1], "classes_", [])).tolist()
        self._rest = pipeline[1:]
        self.intercepts = self._scores(sparse.csr_matrix((1, self.width)))[0]
        # An affine map f has f(a + b) - f(0) = f(a) - f(0) + f(b) - f(0).
        first, second = np.random.default_rng(0).uniform(-1, 1, (2, _TRIALS, self.width))
        of_first, of_second, of_sum = (
            self._scores(sparse.csr_matrix(trials)) - self.intercepts for trials in (first, second, first + second)
        )
        if np.abs(of_first + of_second - of_sum).max() > 1e-4 * (np.abs(of_sum).max() + np.abs(self.intercepts).max()):
            raise self._not_linear()

    def weights(self, columns: np.ndarray) -> np.ndarray:
        """These features x the labels."""
        return self._scores(sparse.identity(self.width, format="csr")[columns]) - self.intercepts

    def names(self, columns: np.ndarray) -> list[str]:
        """Of ascending features that begin with all the dimensions."""
        dimensions = self.vectorizer.model_.dimensions
        others = (columns[len(dimensions) :] - len(dimensions)).tolist()
        return [*dimensions, *map(self.vectorizer.columns_.name, others)]

    def _scores(self, features: sparse.csr_matrix) -> np.ndarray:
        """A column for each label, or one for a regression."""
        score = getattr(self._rest, "decision_function" if self.labels else "predict", None)
        if score is None:
            raise self._not_linear()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            scores = score(features if self.vectorizer.columns_ else features.toarray())
        scores = np.asarray(scores, np.float64).reshape(features.shape[0], -1)
        if len(self.labels) == 2 and scores.shape[1] == 1:
            return np.hstack([-scores, scores])
        if scores.shape[1] != max(len(self.labels), 1):
            raise self._not_linear()
        return scores

    def _not_linear(self) -> InputError:
        names = ", ".join(type(step).__name__ for _, step in self._rest.steps)
        return InputError(
            f"The steps after the vectorizer ({names}) give no linear score, so it cannot be split among features. "
            "Use a linear model, such as LogisticRegression, LinearSVC or Ridge."
        )

    def some_labels(self) -> str:
        return ", ".join(map(repr, self.labels[:10])) or "a regression has none"

    def label_column(self, label: Any) -> int:
        """A label's column among the scores."""
        if label not in (self.labels or [None]):
            raise InputError(f"{label!r} is not one of the model's labels ({self.some_labels()}).")
        return self.labels.index(label) if self.labels else 0
