"""build(): from text to a model, by a method's recipe."""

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
from gpuvec.pipeline.job import Base, Job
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

    Options are those of `gpuvec build`, with _ for -: `method`, `dims`, `basis`, `like`, `base`, `work`, `device`, and
    those of the method's stages. `like` and `base` may be Models, and `base` gensim's vectors too. With `mpi=True`
    every rank must make the call, and only rank 0 gets the model.
    """
    return plan_build(source, output, progress=progress, mpi=mpi, **options).run().model


def plan_build(
    source: Text | Corpus,
    output: PathLike | None = None,
    *,
    progress: Progress | None = None,
    mpi: bool = False,
    **options: Any,
) -> Job:
    """The job that `build` runs. Every stage's options and files are checked here, before the first stage starts."""
    # Settings hold only what the command line can give, so objects in memory are set aside.
    basis = options.pop("basis") if isinstance(options.get("basis"), Basis) else None
    like = options.pop("like") if isinstance(options.get("like"), Model) else None
    base = options.pop("base") if _is_vectors(options.get("base")) else None
    settings = BuildSettings.pick(options)
    like, base = settings.like if like is None else like, settings.base if base is None else base
    recipe = RECIPES[settings.method]
    if base is not None and "join_base" not in recipe.stages:
        raise InputError(
            f"--base is for the anchored method. The {settings.method} method's values are the corpus's own."
        )
    if "size" in options:
        raise InputError("--size is an option of `select`. Use --dims.")
    owners = [BuildSettings, IngestSettings, ResourceSettings, *recipe.owners]
    refuse_unknown(options, owners, f"the {settings.method} method")
    given = {name: value for name, value in options.items() if name not in ("method", "work")}
    files = _checked_files(recipe, given, settings)

    if basis is None and settings.basis:
        basis = Basis.load(settings.basis)
    if like is not None:
        basis = _basis_of(like, settings, basis is not None)
        given["dims"] = settings.dims or len(basis)
    choosing = [name for name in CandidateSettings.names() if name in given]
    if choosing and basis is not None and not given.get("dims") and "fill_basis" in recipe.stages:
        raise InputError(
            f"{flag(choosing[0])} is for choosing dimensions, and --basis names them all. Add --dims to have more "
            "chosen, or leave it out."
        )

    runtime, reading = runtime_for(options, progress, mpi), IngestSettings.pick(recipe.options(given))
    text = Source(source, reading, output, [*files, *([settings.work] if settings.work else [])], given=given)
    stages = recipe.stages_for([name for name, value in {"base": base, "like": like}.items() if value is not None])
    if corpus := text.sole_corpus:
        refuse_reading_options(corpus, reading, given)
    else:
        stages.insert(0, "ingest")
    outputs = {} if output is None else {"embed": check_output(output, files)}
    bases = [] if basis is None else [basis]
    if base is not None:
        stages.insert(0, "read_base")
        base, bases = Base(base, [] if basis is None else basis.words, given.pop("dims", None)), []
    workspace = Workspace(settings.work)
    job = Job(recipe, stages, given, runtime, workspace, outputs, text, corpus, bases=bases, like=like, base=base)
    job.settle_device()
    return job


def _is_vectors(given: object) -> bool:
    return isinstance(given, Model) or hasattr(getattr(given, "wv", given), "index_to_key")


def _checked_files(recipe: Recipe, given: dict[str, Any], settings: BuildSettings) -> list[Path]:
    """The files that the options name. Making each stage's settings checks its options too."""
    files = [path for owner in recipe.owners for path in owner.pick(recipe.options(given)).files]
    files += [*word_files(settings.basis), *filter(None, [settings.like, settings.base])]
    for path in files:
        if not path.is_file():
            raise InputError(f"{path} does not exist.")
    return files


def _basis_of(like: Model | Path, settings: BuildSettings, has_basis: bool) -> Basis:
    """The first --dims of a model's names. Of a file, nothing else is read."""
    if has_basis:
        raise InputError("--like and --basis both name the first dimensions. Give one of them.")
    if settings.method not in ("anchored", "explicit"):
        raise InputError(f"--like is for the anchored and explicit methods. Give the {settings.method} method --basis.")
    names = like.dimensions if isinstance(like, Model) else Stored(like, "model").strings("dimensions").tolist()
    return Basis.of_words(names[: settings.dims])


def refuse_reading_options(corpus: Corpus, settings: IngestSettings, given: dict[str, Any]) -> None:
    for name in IngestSettings.names():
        if name in given and corpus.history[0].settings.get(name) != getattr(settings, name):
            raise InputError(f"{flag(name)} applies to text, and this corpus is already read. Build from the text.")
