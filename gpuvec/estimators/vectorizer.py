"""Texts to features that are named by words, for scikit-learn."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuvec.artifacts.bags import checked, text_vectors
from gpuvec.artifacts.checks import wrong_type
from gpuvec.artifacts.model import Model
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Each text as `Model.transform` gives it.

    With `model` (a Model or its file), `fit` learns nothing. Without, it builds one from the texts: the other
    parameters and the entries of `options` are those of `gpuvec.build`, and None leaves its default.
    """

    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        method: str | None = None,
        dims: int | None = None,
        language: str | None = None,
        normalize: str | None = None,
        min_count: int | None = None,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.dims = dims
        self.language = language
        self.normalize = normalize
        self.min_count = min_count
        self.seed = seed
        self.options = options

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        settings = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        model = settings.pop("model", None)
        options = settings.pop("options", {})
        if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
            raise wrong_type("`options`", options, "a dict of gpuvec.build's options, by name")
        settings.update(options)
        if model is None:
            self.model_ = _build(X, settings)
        elif settings:
            raise InputError(f"A built model cannot change its {', '.join(settings)}. Give `model` or settings.")
        else:
            self.model_ = model if isinstance(model, Model) else Model.load(model)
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


def _build(texts: Iterable[str], settings: dict[str, Any]) -> Model:
    from gpuvec.pipeline.build import build

    return build([{"text": text} for text in checked(texts)], **settings)
