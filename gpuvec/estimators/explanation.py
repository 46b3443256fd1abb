"""Why a linear classifier or regression on a TextVectorizer's features says what it does."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from gpuvec.artifacts.checks import whole_number, wrong_type
from gpuvec.artifacts.results import Result, Table
from gpuvec.errors import InputError
from gpuvec.estimators.vectorizer import TextVectorizer
from gpuvec.model.bags import text_terms
from gpuvec.model.model import Model
from gpuvec.model.query import text_query
from gpuvec.model.ranking import Ranking, largest_ranking, nonzero_ranking

TOP = 5
_WORDS_A_DIMENSION = 3


@dataclasses.dataclass(frozen=True)
class Prediction(Result):
    """`score` is the classifier's decision value for `label`, or a regression's prediction (with no label).

    It is `intercept` + `rest` + the parts in `dimensions`. `behind` has the text's words that add most to each of
    those parts. `words` split the same score by word, and sum to `score` - `intercept`.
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
        sums = f"{self.score:.3f}, of which {self.intercept:.3f} is the intercept and {self.rest:.3f} other dimensions"
        return f"Predicted {sums}" if self.label is None else f"The score for {self.label!r} is {sums}"

    def __str__(self) -> str:
        width = max(map(len, self.behind), default=0)
        lines = (f"{name:{width}}  {part:+.3f}  {', '.join(self.behind[name])}" for name, part in self.dimensions)
        return "\n".join([self._heading(), *lines])


def explain_prediction(pipeline: Any, text: str, top: int = TOP, label: Any = None) -> Prediction:
    """The `top` dimensions that move a text's score most, for `label` or else for the predicted one.

    `pipeline` is fitted: a TextVectorizer, then any linear steps such as a scaler, then a linear model.
    """
    top, linear = whole_number(top, "top", 1), _Linear(pipeline)
    if not isinstance(text, str):
        raise wrong_type("The text", text, "one text, as a str")
    model = linear.model
    vector = text_query(model, text).vector
    label, weights, intercept = linear.of(linear.predicted(vector) if label is None else label)
    rows, signs, terms = text_terms(model, text)
    terms *= weights
    words = [model.words[row] if sign > 0 else f"not {model.words[row]}" for row, sign in zip(rows, signs, strict=True)]
    parts = terms.sum(axis=0)
    largest = largest_ranking(parts, model.dimensions, top)
    behind = {}
    for name, part in largest:
        own = np.maximum(np.sign(part) * terms[:, model.dimensions.index(name)], 0)
        behind[name] = [word for word, _ in nonzero_ranking(own, words, _WORDS_A_DIMENSION)]
    by_word = Ranking(largest_ranking(terms.sum(axis=1), words, len(words)), ("word", "part"))
    total = float(parts.sum())
    rest = total - sum(part for _, part in largest)
    return Prediction(label, intercept + total, intercept, model.labelled(largest, "part"), rest, behind, by_word)


def explain_classifier(pipeline: Any, top: int = 2 * TOP, label: Any = None) -> Ranking:
    """The `top` dimensions with the largest weights for or against `label`: of two labels, by default the second."""
    top, linear = whole_number(top, "top", 1), _Linear(pipeline)
    if label is None and linear.labels:
        if len(linear.labels) > 2:
            raise InputError(f"This classifier has several labels. Give one as `label`: {linear.listed()}.")
        label = linear.labels[1]
    return linear.model.labelled(largest_ranking(linear.of(label)[1], linear.model.dimensions, top), "weight")


class _Linear:
    """What follows the vectorizer, as one affine map. It is measured, so any scaler or projection is allowed for."""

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
        self.model: Model = pipeline[0].model_
        self.labels = np.asarray(getattr(pipeline[-1], "classes_", [])).tolist()
        self._rest = pipeline[1:]
        width, trials = len(self.model.dimensions), self.model.unit_vectors(range(min(20, len(self.model))), np.float64)
        scores = self._scores(np.concatenate([np.zeros((1, width)), np.eye(width), trials]))
        self._intercepts, self._weights = scores[0], scores[1 : width + 1] - scores[0]
        errors = trials @ self._weights + self._intercepts - scores[width + 1 :]
        if np.abs(errors).max() > 1e-4 * np.abs(scores).max():
            raise self._not_linear()

    def _scores(self, features: np.ndarray) -> np.ndarray:
        """A column for each label, or one for a regression."""
        score = getattr(self._rest, "decision_function" if self.labels else "predict", None)
        if score is None:
            raise self._not_linear()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            scores = np.asarray(score(features), np.float64).reshape(len(features), -1)
        if len(self.labels) == 2 and scores.shape[1] == 1:
            return np.hstack([-scores, scores])
        if scores.shape[1] != max(len(self.labels), 1):
            raise self._not_linear()
        return scores

    def _not_linear(self) -> InputError:
        names = ", ".join(type(step).__name__ for _, step in self._rest.steps)
        return InputError(
            f"The steps after the vectorizer ({names}) give no linear score, so it cannot be split among dimensions. "
            "Use a linear model, such as LogisticRegression, LinearSVC or Ridge."
        )

    def listed(self) -> str:
        return ", ".join(map(repr, self.labels[:10])) or "a regression has none"

    def predicted(self, vector: np.ndarray) -> Any:
        return self.labels[np.argmax(vector @ self._weights + self._intercepts)] if self.labels else None

    def of(self, label: Any) -> tuple[Any, np.ndarray, float]:
        """The label, each dimension's weight for it, and its intercept."""
        if label not in (self.labels or [None]):
            raise InputError(f"{label!r} is not one of the model's labels ({self.listed()}).")
        column = self.labels.index(label) if self.labels else 0
        return label, self._weights[:, column], float(self._intercepts[column])
