"""Groups and trends, from any source of documents. A model is built where none is given."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gpuvec.analysis.design import group_design, time_design
from gpuvec.analysis.groups import GroupComparison
from gpuvec.analysis.targets import find_targets
from gpuvec.analysis.trends import Trend
from gpuvec.analysis.uses import Contexts
from gpuvec.artifacts.checks import listed, word_list, wrong_type
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Progress, Runtime
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.study import NO_CLUSTER, GroupSettings, StudySettings, TrendSettings

if TYPE_CHECKING:
    from gpuvec.ingestion.source import Text


def compare_groups(
    corpus: "Corpus | Text",
    by: str,
    words: Iterable[str] | str | None = None,
    groups: Iterable[object] | str | None = None,
    cluster: str | bool | None = None,
    model: Model | PathLike | None = None,
    where: Iterable[str] | str | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> GroupComparison:
    """How the documents with different values of the field `by` use `words`, or which words they use differently.

    `corpus` is a corpus.h5, or whatever `ingest` reads. `cluster=False` takes documents as independent. Options are
    those of `gpuvec compare`, with _ for -: `control`, `permutations`, `min_count`, `fdr`, `top`, `seed`, and those for
    reading text.
    """
    if groups is not None:
        options["groups"] = groups if isinstance(groups, str) else list(map(str, listed(groups, "groups")))
    settings = GroupSettings.pick(_given(GroupSettings, "compare", by, cluster, where, options))
    runtime = Runtime(ResourceSettings.pick(options), progress)
    corpus = _corpus(corpus, options, runtime)
    design, names = group_design(corpus, by, settings)
    named = _named(corpus, words)
    return GroupComparison(_contexts(corpus, model, runtime), by, design, names, named, settings, runtime)


def trend(
    corpus: "Corpus | Text",
    by: str,
    words: Iterable[str] | str | None = None,
    step: float | str | None = None,
    cluster: str | bool | None = None,
    model: Model | PathLike | None = None,
    where: Iterable[str] | str | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Trend:
    """How the use of `words` changes with the field `by`, a number or a date, or which words change most.

    `step` is the length of a period. The other arguments are as for `compare_groups`.
    """
    settings = TrendSettings.pick(_given(TrendSettings, "trend", by, cluster, where, options | {"step": step}))
    runtime = Runtime(ResourceSettings.pick(options), progress)
    corpus = _corpus(corpus, options, runtime)
    timeline = time_design(corpus, by, settings)
    named = _named(corpus, words)
    return Trend(_contexts(corpus, model, runtime), by, timeline, named, settings, runtime)


def _given(
    kind: type[StudySettings], command: str, by: object, cluster: object, where: Any, options: dict[str, Any]
) -> dict[str, Any]:
    if not isinstance(by, str):
        raise wrong_type("by", by, "the name of one field")
    refuse_unknown(options, [kind, IngestSettings, ResourceSettings], command)
    return options | {"cluster": NO_CLUSTER if cluster is False else cluster, "where": () if where is None else where}


def _corpus(source: "Corpus | Text", options: dict[str, Any], runtime: Runtime) -> Corpus:
    if isinstance(source, str | os.PathLike) and is_hdf5(source):
        source = Corpus(source)
    if isinstance(source, Corpus) and options.keys().isdisjoint(IngestSettings.names()):
        return source  # The readers take a second to import.
    from gpuvec import ingestion
    from gpuvec.pipeline.build import refuse_reading_options

    opened = ingestion.Source(source, IngestSettings.pick(options), None, given=options)
    if opened.sole_corpus:
        refuse_reading_options(opened.sole_corpus, opened.settings, options)
    return opened.sole_corpus or ingestion.ingest(opened, None, runtime)


def _named(corpus: Corpus, words: Iterable[str] | str | None) -> list[str] | None:
    if words is None:
        return None
    typed = [words] if isinstance(words, str) else word_list(words, "words")
    if not typed:
        raise InputError("The list of words is empty. Name some, or give words=None to search the vocabulary.")
    find_targets(corpus.table, typed)  # A misspelling is refused before a model is built.
    return typed


def _contexts(corpus: Corpus, model: Model | PathLike | None, runtime: Runtime) -> Contexts:
    if model is None:
        from gpuvec.pipeline.build import build

        model = build(corpus, progress=runtime.progress, **runtime.settings.as_dict())
    elif isinstance(model, str | os.PathLike):
        model = Model.load(model)
    elif not isinstance(model, Model):
        raise wrong_type("model", model, "a Model, or the path of a model.h5")
    return Contexts(corpus, model, runtime)
