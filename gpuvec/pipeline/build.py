"""build(): from text to a model, each method as a list of stages."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, overload

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.model import Model
from gpuvec.artifacts.output import PathLike, check_output, scratch_folder
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.errors import InputError
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.resources import Progress, Runtime
from gpuvec.settings.base import Settings, flag, refuse_unknown
from gpuvec.settings.build import BuildSettings
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import SHIFT, SMOOTHING, EmbedSettings
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import BASIS_SIZE, CandidateSettings, SelectSettings
from gpuvec.settings.spectral import SpectralSettings
from gpuvec.text.source import Source, Text


@dataclasses.dataclass(frozen=True)
class _Job:
    """`options` are those that the user gave; they override a recipe's own."""

    source: Source | Corpus
    settings: BuildSettings
    options: dict[str, Any]
    bases: list[Basis]
    runtime: Runtime
    workspace: Workspace

    def stage(self, name: str, key: Callable[[], object], make: Callable[[Path], object]) -> Path:
        """Run a stage on every rank, unless --work holds its result. Without --work no input has to be hashed."""

        def look() -> tuple[Path, bool]:
            path = self.workspace.path(name, ".h5", key() if self.settings.work else None)
            return path, path.exists()

        path, finished = self.runtime.ranks.on_root(look)
        if not finished:
            make(path)
        return path

    def corpus(self) -> Corpus:
        from gpuvec import text

        source = self.source
        if isinstance(source, Corpus):
            return source
        return Corpus(self.stage("corpus", source.identity, lambda path: text.ingest(source, path, self.runtime)))

    def matrix(self, corpus: Corpus, with_ppmi: bool = True, **recipe: Any) -> Matrix:
        from gpuvec import counting

        settings = CountSettings.pick(recipe | self.options)
        named = [word for basis in self.bases for word in basis.words]

        def key() -> object:
            return [settings.as_dict(), named, *map(fingerprint, [corpus.stored.path, *settings.files])]

        def make(path: Path) -> None:
            counting.count(corpus, path, settings, self.runtime, named, with_ppmi)

        return Matrix(self.stage("matrix", key, make))

    def model(self, matrix: Matrix, bases: list[Basis], **settings: Any) -> Model | None:
        """On rank 0 alone."""
        from gpuvec import embedding

        if not self.runtime.ranks.is_root:
            return None
        return embedding.embed(matrix, bases, EmbedSettings.pick(settings), self.runtime.alone())


def _anchored(job: _Job) -> Model | None:
    corpus = job.corpus()
    matrix = job.matrix(
        corpus,
        with_ppmi=job.settings.work is not None,
        decay=0.7,
        window=10,
        distance="vocabulary",
        contexts=25_000,
        smoothing=SMOOTHING,
        shift=SHIFT,
        min_count=_least_count(corpus),
    )
    return job.model(matrix, job.bases, method="anchored", dims=job.settings.dims, **job.options)


def _explicit(job: _Job) -> Model | None:
    from gpuvec.selection.filling import filled

    choosing = {name: job.options[name] for name in CandidateSettings.names() if name in job.options}
    if choosing and job.bases and not job.settings.dims:
        raise InputError(
            f"{flag(next(iter(choosing)))} is for choosing dimensions, and --basis names them all. Add --dims to have "
            "more chosen, or leave it out."
        )
    corpus = job.corpus()
    # The shift drops weak associations. With little text or few dimensions, many words would have none left.
    dims = job.settings.dims or sum(map(len, job.bases)) or BASIS_SIZE
    shift = round(0.8 * min(corpus.token_count / 2_000_000, dims / BASIS_SIZE, 1), 2)
    matrix = job.matrix(corpus, decay=0.05, smoothing=0.75, shift=shift, min_count=_least_count(corpus))
    kept = job.workspace if job.settings.work else None
    bases = filled(matrix, job.bases, job.settings.dims, job.runtime, choosing, kept)
    return job.model(matrix, bases, seed=EmbedSettings.pick(job.options).seed)


def _six_step(job: _Job) -> Model | None:
    from gpuvec.pipeline.six_step import choose_basis

    matrix = job.matrix(job.corpus())
    settings = SelectSettings.pick(job.options | {"size": job.settings.dims})
    return job.model(matrix, [*job.bases, choose_basis(matrix, settings, job.runtime, job.workspace)])


def _spectral(job: _Job) -> Model | None:
    from gpuvec import spectral

    settings = SpectralSettings.pick(job.options | {"dims": job.settings.dims, "basis": job.settings.basis})
    return spectral.embed(job.corpus(), settings, job.runtime)


def _least_count(corpus: Corpus) -> int:
    """A word seen once or twice has a vector of noise, but a tiny corpus has little else."""
    return min(5, 1 + corpus.token_count // 40_000)


# Each method's stages, the settings that they read, and its own defaults for reading text.
_RECIPES: dict[str, tuple[Callable[[_Job], Model | None], list[type[Settings]], dict[str, Any]]] = {
    "anchored": (_anchored, [CountSettings, EmbedSettings], {}),
    "explicit": (_explicit, [CountSettings, CandidateSettings, EmbedSettings], {}),
    "six-step": (_six_step, [CountSettings, SelectSettings], {}),
    "spectral": (_spectral, [SpectralSettings], {"normalize": "stem"}),
}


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

    Options are those of `gpuvec build`, with _ for -: `method`, `dims`, `basis`, `work`, `device`, and those of the
    method's stages. With `mpi=True` every rank must make the call, and only rank 0 gets the model.
    """
    typed = options.pop("basis") if isinstance(options.get("basis"), list | tuple | Basis) else None
    settings = BuildSettings.pick(options)
    stages, owners, reading = _RECIPES[settings.method]
    if "size" in options:
        raise InputError("--size is an option of `select`. Use --dims.")
    refuse_unknown(options, [BuildSettings, IngestSettings, ResourceSettings, *owners], f"the {settings.method} method")
    options = {name: value for name, value in options.items() if name not in BuildSettings.names()}
    # Every stage's options and files are checked before the first stage starts.
    files = [path for owner in owners for path in owner.pick(options).files]
    files += [settings.basis] if settings.basis else []
    for path in files:
        if not path.is_file():
            raise InputError(f"{path} does not exist.")
    runtime = runtime_for(options, progress, mpi)
    aside = [*files, *([settings.work] if settings.work else [])]
    opened = _open(source, IngestSettings.pick(reading | options), options, output, aside)
    if output is not None:
        check_output(output, [*files, *([opened.stored.path] if isinstance(opened, Corpus) else [])])

    with _workspace(settings.work, output, runtime) as workspace:
        if typed is not None:
            basis = typed if isinstance(typed, Basis) else Basis(list(typed), [float("nan")] * len(typed))
            names = workspace.path("names", ".tsv", basis.words)
            runtime.ranks.on_root(lambda: basis.save(names))
            settings = dataclasses.replace(settings, basis=names)
        bases = [Basis.load(settings.basis)] if settings.basis else []
        model = stages(_Job(opened, settings, options, bases, runtime, workspace))
        if output is not None and model is not None:
            model.save(output)
    return model


def _open(
    source: Text | Corpus, settings: IngestSettings, options: dict[str, Any], output: PathLike | None, aside: list[Path]
) -> Source | Corpus:
    opened = Source(source, settings, output, aside, given=options)
    if (corpus := opened.sole_corpus) is None:
        return opened
    for name in IngestSettings.names():
        if name in options and corpus.history[0].settings[name] != getattr(settings, name):
            raise InputError(f"{flag(name)} applies to text, and this corpus is already read. Build from the text.")
    return corpus


@contextlib.contextmanager
def _workspace(work: Path | None, output: PathLike | None, runtime: Runtime) -> Iterator[Workspace]:
    with contextlib.ExitStack() as stack:
        yield Workspace(work or runtime.ranks.on_root(lambda: stack.enter_context(scratch_folder(output))))
        runtime.ranks.all_gather(None)  # No rank still reads from the folder when rank 0 removes it.
