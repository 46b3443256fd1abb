"""Similarity, analogy and interpretability scores. Models that are scored together are scored on the same items."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gpuvec.artifacts.checks import listed, whole_number, wrong_type
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError
from gpuvec.evaluation.analogy import analogy_scores
from gpuvec.evaluation.interpretability import interpretability_scores
from gpuvec.evaluation.scores import RESAMPLES, Score, Scores
from gpuvec.evaluation.similarity import similarity_scores
from gpuvec.interchange.foreign import as_model
from gpuvec.interchange.sets import SHIPPED, BenchmarkSet, Categories, Pairs, Questions, Split, read_set

__all__ = ["Categories", "Pairs", "Questions", "Score", "as_model", "evaluate", "read_set"]


def evaluate(
    models: Any,
    sets: BenchmarkSet | PathLike | Iterable[BenchmarkSet | PathLike] | None = None,
    split: Split = "all",
    resamples: int = RESAMPLES,
    seed: int = 0,
    progress: Callable[[str, float, float], None] | None = None,
) -> Scores:
    """A Score for each set, measure and model, in that order.

    `models` is anything that `as_model` takes, a list of those, or a dict of them by name. The first is the one that
    the others are compared with. `sets` default to those that gensim ships. `resamples=0` skips the intervals.
    """
    resamples, seed = whole_number(resamples, "--resamples", 0), whole_number(seed, "--seed", 0)
    if progress and not callable(progress):
        raise wrong_type("`progress`", progress, "a function that takes (label, done, total)")
    if isinstance(sets, str | os.PathLike | BenchmarkSet):
        sets = [sets]
    sets = listed(sets or SHIPPED, "`sets`", "files or names of sets")
    read = [(one if isinstance(one, BenchmarkSet) else read_set(one)).half(split) for one in sets]
    named = {name: as_model(source) for name, source in _by_name(models).items()}
    scores = Scores()
    for done, one in enumerate(read):
        if progress:
            progress("Evaluating", done, len(read))
        if isinstance(one, Pairs):
            scores += similarity_scores(named, one, resamples, seed)
        elif isinstance(one, Questions):
            scores += analogy_scores(named, one, resamples, seed)
        else:
            scores += interpretability_scores(named, one)
    return scores


def _by_name(models: Any) -> Mapping[str, Any]:
    if not isinstance(models, Mapping):
        sources = models if isinstance(models, list | tuple) else [models]
        models = {
            str(source) if isinstance(source, str | os.PathLike) else f"model {number}": source
            for number, source in enumerate(sources, 1)
        }
    if not models:
        raise InputError("There is no model to evaluate. Name a gpuvec, word2vec or GloVe file.")
    return models
