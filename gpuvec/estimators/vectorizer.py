"""Texts to features that are named by words, for scikit-learn."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuvec.artifacts.checks import check_type, wrong_type
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError
from gpuvec.estimators.adaptation import adapted, is_worth_adapting
from gpuvec.estimators.word_columns import WordColumns, WordCounts
from gpuvec.model.bags import checked, text_vectors
from gpuvec.model.model import Model

# A small corpus's model has few dimensions, since more would be noise in a word's neighbours. A classifier gains from
# them, so it gets at least this many, or half of its words.
FEATURE_DIMS = 300


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Each text as `model_.transform` gives it, and then the TF-IDF of its words and pairs of words: a sparse matrix.

    With `word_columns=False`, or if fitted on no text, it gives the dimensions alone, as an array.

    `model` is a Model or its file. Without one, `fit` builds it from the texts: `base`, the parameters after it and the
    entries of `options` are those of `gpuvec.build`, and None leaves its default.

    With `adapt`, `model_` is a copy in which each word has moved towards the training texts that hold it. That is the
    default for an anchored model that is not yet adapted, given 1,000 texts or more.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        adapt: bool | None = None,
        word_columns: bool = True,
        base: Model | PathLike | None = None,
        method: str | None = None,
        dims: int | None = None,
        language: str | None = None,
        normalize: str | None = None,
        min_count: int | None = None,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.adapt = adapt
        self.word_columns = word_columns
        self.base = base
        self.method = method
        self.dims = dims
        self.language = language
        self.normalize = normalize
        self.min_count = min_count
        self.seed = seed
        self.options = options

    def fit(self, X: Iterable[str] | None, y: object = None) -> Self:
        self._fit([] if X is None else checked(X))
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray | sparse.csr_matrix:
        check_is_fitted(self)
        texts = checked(X)
        return self._features(texts, WordCounts.of(self.model_.lexicon, texts if self.columns_ else []))

    def fit_transform(self, X: Iterable[str], y: object = None) -> np.ndarray | sparse.csr_matrix:
        texts = checked(X)
        return self._features(texts, self._fit(texts))

    def _fit(self, texts: list[str]) -> WordCounts:
        settings = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        model, adapt, word_columns = (settings.pop(name, None) for name in ("model", "adapt", "word_columns"))
        for name, value in ("adapt", adapt), ("word_columns", word_columns):
            check_type(value, bool | np.bool_ | None, f"`{name}`", "True or False")
        options = settings.pop("options", {})
        if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
            raise wrong_type("`options`", options, "a dict of gpuvec.build's options, by name")
        settings.update(options)
        if model is not None and settings:
            raise InputError(f"A built model cannot change its {', '.join(settings)}. Give `model` or settings.")
        if model is None:
            model = _build(texts, settings)
        elif not isinstance(model, Model):
            model = Model.load(model)
        if adapt is None:
            adapt = is_worth_adapting(model, texts)
        self.model_ = adapted(model, texts) if adapt else model
        counts = WordCounts.of(model.lexicon, texts if word_columns else [])
        self.columns_ = WordColumns.of(model.lexicon, counts, settings.get("min_count", 1))
        return counts

    def _features(self, texts: list[str], counts: WordCounts) -> np.ndarray | sparse.csr_matrix:
        vectors = text_vectors(self.model_, texts)
        if not self.columns_:
            return vectors
        return sparse.hstack([sparse.csr_matrix(vectors), self.columns_.transform(counts)], "csr")

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The dimensions' names, and then the words and pairs, each in double quotes."""
        check_is_fitted(self)
        return np.array([*self.model_.dimensions, *map(self.columns_.name, range(len(self.columns_)))], object)

    def __getstate__(self) -> dict[str, Any]:
        """Once fitted, `model_` stands in for the `model` or `base` that it came from: no second copy, and no path."""
        state = dict(super().__getstate__())
        if "model_" in state:
            state.update({name: self.model_ for name in ("model", "base") if state[name] is not None})
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _build(texts: list[str], settings: dict[str, Any]) -> Model:
    from gpuvec.pipeline.build import plan_build

    if not any(texts):
        raise InputError("There is no text to build a model from. Give texts to fit(), or a built `model`.")
    job = plan_build([{"text": text} for text in texts], **settings)
    job.least_dims = FEATURE_DIMS
    return cast(Model, job.run().model)
