"""build(): from text to a model, by a method's recipe."""

import math
from pathlib import Path
from typing import Any, Literal, overload

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import Stored
from gpuvec.artifacts.subcorpus import picked
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.ingestion.source import Source, Text
from gpuvec.model.model import Model
from gpuvec.pipeline.job import Job
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.resources import Progress
from gpuvec.settings.base import flag, refuse_unknown, word_files
from gpuvec.settings.build import BuildSettings
from gpuvec.settings.count import CountSettings
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.recipes import RECIPES, Recipe
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import CandidateSettings

# With fewer words than this, a build remarks that a base would help.
SMALL_CORPUS = 2_000_000


@overload
def build(
    source: Text | Corpus, output: PathLike | None = None, *, mpi: Literal[False] = False, **options: Any
) -> Model: ...
@overload
def build(source: Text | Corpus, output: PathLike | None = None, *, mpi: bool, **options: Any) -> Model | None: ...
def build(
    source: Text | Corpus,
    output: PathLike | None = None,
    *,
    progress: Progress | None = None,
    mpi: bool = False,
    **options: Any,
) -> Model | None:
    """A model of `source`: files, folders, a corpus.h5, or an iterable of token lists. It is saved to any `output`.

    Options are those of `gpuvec build`, with _ for -: `method`, `dims`, `basis`, `like`, `base`, `work`, `device`, and
    those of the method's stages. `like` and `base` may be Models, and `base` gensim's vectors too. With `mpi=True`
    every rank must make the call, and only rank 0 gets the model.
    """
    typed = options.pop("basis") if isinstance(options.get("basis"), Basis) else None
    like = options.pop("like") if isinstance(options.get("like"), Model) else None
    base = options.pop("base") if _is_vectors(options.get("base")) else None
    settings = BuildSettings.pick(options)
    like, base = settings.like if like is None else like, settings.base if base is None else base
    if base is not None and settings.method != "anchored":
        raise InputError(
            f"--base is for the anchored method. The {settings.method} method's values are the corpus's own."
        )
    recipe, bases = RECIPES[settings.method], []
    if "size" in options:
        raise InputError("--size is an option of `select`. Use --dims.")
    owners = [BuildSettings, IngestSettings, ResourceSettings, *recipe.owners]
    refuse_unknown(options, owners, f"the {settings.method} method")
    given = {name: value for name, value in options.items() if name not in ("method", "work")}
    files = _checked_files(recipe, given, settings)
    if typed is not None:
        bases = [typed]
    elif settings.basis:
        bases = [Basis.load(settings.basis)]
    names = _names_of(like, settings, bool(bases))
    if names:
        bases, given["dims"] = [Basis(names, [math.nan] * len(names))], settings.dims or len(names)
    choosing = [name for name in CandidateSettings.names() if name in given]
    if choosing and bases and not given.get("dims") and "fill_basis" in recipe.stages:
        raise InputError(
            f"{flag(choosing[0])} is for choosing dimensions, and --basis names them all. Add --dims to have more "
            "chosen, or leave it out."
        )
    runtime, reading = runtime_for(options, progress, mpi), IngestSettings.pick(recipe.options(given))
    text = Source(source, reading, output, [*files, *([settings.work] if settings.work else [])], given=given)
    corpus = text.sole_corpus
    if corpus:
        refuse_reading_options(corpus, reading, given)
    outputs = {} if output is None else {"embed": check_output(output, files)}
    listed, dims = [word for basis in bases for word in basis.words], given.get("dims")

    def finish(model: Model) -> Model:
        if base is not None:
            from gpuvec.embedding.base import on_base
            from gpuvec.interchange.foreign import as_model

            assert job.corpus is not None
            alone, counting = runtime.alone(), CountSettings.pick(recipe.options(given))
            part = picked(job.corpus, counting.where, alone)
            model = on_base(model, part, as_model(base), listed, dims, counting.vocabulary, bool(names), alone)
        elif settings.method == "anchored" and model.lexicon.counts.sum() < SMALL_CORPUS:
            remark = "This is little text to learn meanings from. A general model as --base would give better vectors."
            model.history[-1].notes.append(remark)
        if like is not None and settings.method == "anchored":
            from gpuvec.embedding.like import turned_towards

            model = turned_towards(model, like if isinstance(like, Model) else Model.load(like), runtime.alone())
        return model

    if base is None:
        job = Job(recipe, given, runtime, Workspace(settings.work), outputs, text, corpus, bases=bases, like=names)
    else:  # The corpus's own model has the dimensions that its size supports, and is named only after the join.
        own = {name: value for name, value in given.items() if name != "dims"}
        job = Job(recipe, own, runtime, Workspace(settings.work), outputs, text, corpus, keeps_corpus=True)
    job.finish = finish
    job.settle_device()
    return job.run(recipe.stages if corpus else ("ingest", *recipe.stages)).model


def _is_vectors(given: object) -> bool:
    return isinstance(given, Model) or hasattr(getattr(given, "wv", given), "index_to_key")


def _checked_files(recipe: Recipe, given: dict[str, Any], settings: BuildSettings) -> list[Path]:
    """The files that the options name. Every stage's options and files are checked before the first stage starts."""
    files = [path for owner in recipe.owners for path in owner.pick(recipe.options(given)).files]
    files += [*word_files(settings.basis), *filter(None, [settings.like, settings.base])]
    for path in files:
        if not path.is_file():
            raise InputError(f"{path} does not exist.")
    return files


def _names_of(like: Model | Path | None, settings: BuildSettings, has_basis: bool) -> list[str]:
    """The first --dims of a model's names. Of a file, nothing else is read."""
    if like is None:
        return []
    if has_basis:
        raise InputError("--like and --basis both name the first dimensions. Give one of them.")
    if settings.method not in ("anchored", "explicit"):
        raise InputError(f"--like is for the anchored and explicit methods. Give the {settings.method} method --basis.")
    names = like.dimensions if isinstance(like, Model) else Stored(like, "model").strings("dimensions").tolist()
    return names[: settings.dims]


def refuse_reading_options(corpus: Corpus, settings: IngestSettings, given: dict[str, Any]) -> None:
    for name in IngestSettings.names():
        if name in given and corpus.history[0].settings.get(name) != getattr(settings, name):
            raise InputError(f"{flag(name)} applies to text, and this corpus is already read. Build from the text.")
