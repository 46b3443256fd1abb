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
from gpuvec.estimators.adaptation import adapted
from gpuvec.settings.embed import ANCHORED_DIMS
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings

# Texts with this many words of this count get the most dimensions that `build` ever chooses.
_COMMON_WORDS, _COMMON_COUNT = 4000, 25


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Each text as `Model.transform` gives it.

    Without `model`, `fit` builds one from the texts: the other parameters and the entries of `options` are those of
    `gpuvec.build`, and None leaves its default. With `model` (a Model or its file), `fit` learns nothing.

    `adapt` moves each word towards the training texts that hold it. By default only an anchored model that `fit`
    builds is adapted. `model_` is the result.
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

    def fit(self, X: Iterable[str], y: object = None) -> Self:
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
        if adapt is None:
            adapt = model is None and settings.get("method", "anchored") == "anchored"
        texts = checked(X) if model is None or adapt else []
        if model is None:
            model = _build(texts, settings)
        elif not isinstance(model, Model):
            model = Model.load(model)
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
    from gpuvec.pipeline.stages import ingest

    if not any(texts):
        raise InputError("There is no text to build a model from. Give texts to fit(), or a built `model`.")
    records = [{"text": text} for text in texts]
    reading = {
        name: settings[name] for name in (*IngestSettings.names(), *ResourceSettings.names()) if name in settings
    }
    if settings.keys() - {*reading, "seed", "method"} or settings.get("method", "anchored") != "anchored":
        return build(records, **settings)
    corpus = ingest(records, **reading)
    # A classifier gains from finer dimensions than those that tell words apart in a corpus of this size.
    if np.count_nonzero(corpus.table.word_counts() >= _COMMON_COUNT) >= _COMMON_WORDS:
        settings = settings | {"dims": ANCHORED_DIMS}
    return build(corpus, **settings)
