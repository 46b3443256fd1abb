"""Texts to features that are named by words, for scikit-learn."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuvec.artifacts.checks import wrong_type
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError
from gpuvec.estimators.adaptation import adapted, is_worth_adapting
from gpuvec.model.bags import checked, text_vectors
from gpuvec.model.model import Model


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Each text as `model_.transform` gives it.

    `model` is a Model or its file. Without one, `fit` builds it from the texts: the other parameters and the entries of
    `options` are those of `gpuvec.build`, and None leaves its default.

    With `adapt`, `model_` is a copy in which each word has moved towards the training texts that hold it. That is the
    default for an anchored model that is not yet adapted, given 1,000 texts or more.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        adapt: bool | None = None,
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
        self.method = method
        self.dims = dims
        self.language = language
        self.normalize = normalize
        self.min_count = min_count
        self.seed = seed
        self.options = options

    def fit(self, X: Iterable[str] | None, y: object = None) -> Self:
        settings = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        model, adapt = settings.pop("model", None), settings.pop("adapt", None)
        if not isinstance(adapt, bool | np.bool_ | None):
            raise wrong_type("`adapt`", adapt, "True or False")
        options = settings.pop("options", {})
        if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
            raise wrong_type("`options`", options, "a dict of gpuvec.build's options, by name")
        settings.update(options)
        if model is not None and settings:
            raise InputError(f"A built model cannot change its {', '.join(settings)}. Give `model` or settings.")
        texts = [] if X is None else checked(X)
        if model is None:
            model = _build(texts, settings)
        elif not isinstance(model, Model):
            model = Model.load(model)
        if adapt is None:
            adapt = is_worth_adapting(model, texts)
        self.model_ = adapted(model, texts) if adapt else model
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return text_vectors(self.model_, X)

    def fit_transform(self, X: Iterable[str], y: object = None) -> np.ndarray:
        texts = checked(X)  # A generator can be read only once.
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The dimension words."""
        check_is_fitted(self)
        return np.array(self.model_.dimensions, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _build(texts: list[str], settings: dict[str, Any]) -> Model:
    from gpuvec.pipeline.build import build

    if not any(texts):
        raise InputError("There is no text to build a model from. Give texts to fit(), or a built `model`.")
    return build([{"text": text} for text in texts], **settings)
