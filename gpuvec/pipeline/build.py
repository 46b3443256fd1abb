"""build(): from text to a model, by a method's recipe."""

import math
from pathlib import Path
from typing import Any, Literal, overload

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import Stored
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.ingestion.source import Source, Text
from gpuvec.model.model import Model
from gpuvec.pipeline.job import Job
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.resources import Progress
from gpuvec.settings.base import flag, refuse_unknown, word_files
from gpuvec.settings.build import BuildSettings
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.recipes import RECIPES, Recipe
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import CandidateSettings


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

    Options are those of `gpuvec build`, with _ for -: `method`, `dims`, `basis`, `like`, `work`, `device`, and those of
    the method's stages. With `mpi=True` every rank must make the call, and only rank 0 gets the model.
    """
    typed = options.pop("basis") if isinstance(options.get("basis"), Basis) else None
    like = options.pop("like") if isinstance(options.get("like"), Model) else None
    settings = BuildSettings.pick(options)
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
    names = _names_of(like or settings.like, settings, bool(bases))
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
    job = Job(recipe, given, runtime, Workspace(settings.work), outputs, text, corpus, bases=bases, like=names)
    job.settle_device()
    return job.run(recipe.stages if corpus else ("ingest", *recipe.stages)).model


def _checked_files(recipe: Recipe, given: dict[str, Any], settings: BuildSettings) -> list[Path]:
    """The files that the options name. Every stage's options and files are checked before the first stage starts."""
    files = [path for owner in recipe.owners for path in owner.pick(recipe.options(given)).files]
    files += [*word_files(settings.basis), *([settings.like] if settings.like else [])]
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
