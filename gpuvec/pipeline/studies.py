"""Groups, trends, senses and positions on a scale, from any source of documents."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from gpuvec.analysis.breakdown import Partition
from gpuvec.analysis.contexts import Contexts
from gpuvec.analysis.groups import GroupComparison
from gpuvec.analysis.placement import Placement
from gpuvec.analysis.plans import GroupPlan, Plan, SlopePlan, TimePlan, documents_with_text, is_measure
from gpuvec.analysis.senses import Senses
from gpuvec.analysis.targets import find_targets
from gpuvec.analysis.trends import Trend
from gpuvec.artifacts.checks import check_type, listed, one_word, word_list, wrong_type
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.fields import Field
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.model.scale import Scale
from gpuvec.runtime.resources import Progress, Runtime
from gpuvec.settings.base import refuse_unknown
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.study import (
    NO_CLUSTER,
    BreakdownSettings,
    GroupSettings,
    SenseSettings,
    TrendSettings,
    UnitSettings,
)

if TYPE_CHECKING:
    from gpuvec.ingestion.source import Text

S = TypeVar("S", bound=UnitSettings)


def compare_groups(
    corpus: "Corpus | Text",
    by: str,
    words: Iterable[str] | str | None = None,
    groups: Iterable[object] | str | None = None,
    cluster: str | bool | None = None,
    model: Model | PathLike | None = None,
    where: Iterable[str] | str | None = None,
    *,
    base: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> GroupComparison:
    """How the documents with different values of the field `by` use `words`, or which words they use differently.

    `corpus` is a corpus.h5, or whatever `ingest` reads. `cluster=False` takes documents as independent. Options are
    those of `gpuvec compare`, with _ for -: `control`, `slope`, `permutations`, `min_count`, `fdr`, `top`, `seed`, and
    those for reading text. A model is built where none is given, on the general vectors `base` if there are any.
    """
    given = {"groups": groups, "cluster": cluster, "where": where}
    settings, corpus, runtime = _start(GroupSettings, "compare", by, options | given, corpus, progress)
    plan: GroupPlan | SlopePlan
    if _wants_slope(corpus, by, settings):
        plan = SlopePlan(corpus, by, settings, settings.control)
    else:
        plan = GroupPlan(corpus, by, settings, settings.groups, settings.control)
    named = _named(corpus, words)
    return GroupComparison(_contexts(corpus, model, base, plan, runtime), plan, named, settings, runtime)


def trend(
    corpus: "Corpus | Text",
    by: str,
    words: Iterable[str] | str | None = None,
    step: float | str | None = None,
    cluster: str | bool | None = None,
    model: Model | PathLike | None = None,
    where: Iterable[str] | str | None = None,
    *,
    base: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Trend:
    """How the use of `words` changes with the field `by`, a number or a date, or which words change most.

    `step` is the length of a period. The other arguments are as for `compare_groups`.
    """
    given = {"step": step, "cluster": cluster, "where": where}
    settings, corpus, runtime = _start(TrendSettings, "trend", by, options | given, corpus, progress)
    plan = TimePlan(corpus, by, settings, settings.control)
    named = _named(corpus, words)
    return Trend(_contexts(corpus, model, base, plan, runtime), plan, named, settings, runtime)


def senses(
    corpus: "Corpus | Text",
    word: str,
    model: Model | PathLike | None = None,
    by: str | None = None,
    *,
    base: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Senses:
    """The senses of a word or phrase, and with `by` their shares in that field's groups or periods.

    `senses=N` asks for that many. `groups`, `step`, `cluster` and `where` are as for `compare_groups` and `trend`.
    """
    settings, corpus, runtime = _start(SenseSettings, "senses", by, options, corpus, progress)
    partition = Partition(corpus, by, settings)
    typed = _named(corpus, [one_word(word)]) or []
    contexts = _contexts(corpus, model, base, partition.plan, runtime)
    return Senses(contexts, find_targets(contexts.table, typed)[0], partition, settings.senses)


def place_texts(
    corpus: "Corpus | Text",
    scale: Scale,
    by: str | None = None,
    words: Iterable[str] | str | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Placement:
    """Where the texts lie on a `scale`, or else the uses of `words`: in all, or in the groups or periods of `by`.

    `groups`, `step`, `cluster` and `where` are as for `compare_groups` and `trend`.
    """
    check_type(scale, Scale, "The scale", "what model.scale(low, high) returns")
    settings, corpus, runtime = _start(BreakdownSettings, "scale", by, options, corpus, progress)
    partition = Partition(corpus, by, settings)
    typed = _named(corpus, words) or []
    contexts = _contexts(corpus, scale.model, None, partition.plan, runtime)
    targets = list(dict.fromkeys(find_targets(contexts.table, typed)))
    return Placement(scale, contexts, targets, partition)


def _wants_slope(corpus: Corpus, by: str, settings: GroupSettings) -> bool:
    if settings.slope and settings.groups:
        raise InputError("A slope has no groups. Give --slope or --groups, and choose documents with --where.")
    if settings.slope is not None or settings.groups:
        return bool(settings.slope)
    field, among = Field.of(corpus, by), documents_with_text(corpus, settings.where, [by])
    return is_measure(field, among) and not field.as_numbers(among).is_date


def _start(
    kind: type[S], command: str, by: object, options: dict[str, Any], source: "Corpus | Text", progress: Progress | None
) -> tuple[S, Corpus, Runtime]:
    """Check the options of a `command`, and then open or read its corpus."""
    if not isinstance(by, str) and (by is not None or not issubclass(kind, BreakdownSettings)):
        raise wrong_type("by", by, "the name of one field")
    refuse_unknown(options, [kind, IngestSettings, ResourceSettings], command)
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(groups := given.get("groups", ""), str):
        given["groups"] = list(map(str, listed(groups, "groups")))
    if given.get("cluster") is False:
        given["cluster"] = NO_CLUSTER
    settings, runtime = kind.pick(given), Runtime(ResourceSettings.pick(options), progress)
    return settings, _corpus(source, options, runtime), runtime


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


def _contexts(
    corpus: Corpus, model: Model | PathLike | None, base: Any, plan: Plan | None, runtime: Runtime
) -> Contexts:
    """The corpus as the model reads it. The `plan` then gets its blocks of time, which need both."""
    if model is not None and base is not None:
        raise InputError("--base is for the model that is built when none is given. Give --model or --base.")
    if base is not None:
        from gpuvec.pipeline.study_model import study_model

        model = study_model(corpus, base, runtime)
    elif model is None:
        from gpuvec.pipeline.build import build

        model = build(corpus, progress=runtime.progress, **runtime.settings.as_dict())
    elif isinstance(model, str | os.PathLike):
        model = Model.load(model)
    check_type(model, Model, "model", "a Model, or the path of a model.h5")
    contexts = Contexts(corpus, model, runtime)
    if plan:
        plan.add_time_blocks(contexts)
    return contexts
