"""The stages one by one, as Python calls. Options are those of the command line, with _ for -.

`progress(label, done, total)` is called during long work. With `mpi=True` every rank of the job must make the call.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.checks import as_path
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import Stored
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.pipeline.job import Job
from gpuvec.settings.base import Settings, WordList, refuse_unknown
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.recipes import RECIPES, CountRecipeSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SelectSettings

if TYPE_CHECKING:
    from gpuvec.ingestion.source import Text
    from gpuvec.runtime.resources import Progress, Runtime

_FILE_NAME = re.compile(r".*\.(tsv|csv|txt)|([~.]*|[A-Za-z]:)[/\\].*", re.IGNORECASE)
_KINDS: dict[str, Any] = {"corpus": Corpus, "matrix": Matrix.load, "model": Model.load}


def load(path: PathLike) -> Any:
    """The Corpus, Matrix or Model in an .h5 file, or the Basis in a .tsv."""
    return Basis.load(path) if str(path).lower().endswith(".tsv") else _KINDS[Stored(path).kind](path)


def runtime_for(options: Mapping[str, Any], progress: "Progress | None" = None, mpi: bool = False) -> "Runtime":
    """The runtime that the resource settings among `options` ask for. A GPU asked for by name must work."""
    from gpuvec.runtime.ranks import world
    from gpuvec.runtime.resources import Runtime

    runtime = Runtime(ResourceSettings.pick(options), progress, world() if mpi else None)
    if runtime.settings.device.startswith("cuda"):
        runtime.choose_device(0)
    return runtime


def _prepare(
    stage: str, kind: type[Settings], options: Mapping[str, Any], progress: "Progress | None", mpi: bool
) -> tuple[Any, "Runtime"]:
    refuse_unknown(options, [kind, ResourceSettings], stage)
    return kind.pick(options), runtime_for(options, progress, mpi)


def ingest(
    source: "Text",
    output: PathLike | None = None,
    *,
    work: PathLike | None = None,
    progress: "Progress | None" = None,
    mpi: bool = False,
    **options: Any,
) -> Corpus:
    """Read files, folders, tables or lists of tokens into corpus.h5, or with no `output` into memory.

    The folder `work` keeps what has been read, so that a run that is stopped resumes.
    """
    from gpuvec.ingestion import Source

    settings, runtime = _prepare("ingest", IngestSettings, options, progress, mpi)
    text = Source(source, settings, output, [as_path(work)] if work else [], given=options)
    outputs = _outputs("ingest", output, mpi)
    job = Job(RECIPES["anchored"], ["ingest"], options, runtime, _workspace(work), outputs, text)
    return cast(Corpus, job.run().corpus)


def count(
    corpus: Corpus | PathLike,
    output: PathLike | None = None,
    *,
    work: PathLike | None = None,
    progress: "Progress | None" = None,
    mpi: bool = False,
    **options: Any,
) -> Matrix:
    """Count co-occurrences into matrix.h5, or with no `output` into memory. `method` gives that method's defaults.

    The folder `work` keeps the blocks of a long count, so that a run that is stopped resumes.
    """
    refuse_unknown(options, [CountRecipeSettings, CountSettings, ResourceSettings], "count")
    recipe = RECIPES[CountRecipeSettings.pick(options).method]
    files, runtime = CountSettings.pick(recipe.options(options)).files, runtime_for(options, progress, mpi)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    outputs = _outputs("count", output, mpi, [corpus.path, *files])
    return cast(Matrix, Job(recipe, ["count"], options, runtime, _workspace(work), outputs, corpus=corpus).run().matrix)


def select(
    matrix: Matrix | PathLike,
    output: PathLike | None = None,
    *,
    work: PathLike | None = None,
    progress: "Progress | None" = None,
    mpi: bool = False,
    **options: Any,
) -> Basis:
    """Choose the dimension words. `from_` is a Basis, a file or a list. The folder `work` keeps finished swarms."""
    from gpuvec.selection import stage

    candidates = options.pop("from_") if isinstance(options.get("from_"), Basis) else None
    settings, runtime = _prepare("select", SelectSettings, options, progress, mpi)
    matrix = matrix if isinstance(matrix, Matrix) else Matrix.load(matrix)
    if output is not None:
        check_output(output, [matrix.path, *settings.files])
    basis = runtime.with_fallback(lambda: stage.select(matrix, settings, runtime, candidates, _workspace(work)))
    if output is not None:
        runtime.ranks.on_root(lambda: basis.save(output))
    return basis


def embed(
    matrix: Matrix | PathLike,
    basis: Basis | PathLike | Collection[Basis | PathLike] = (),
    output: PathLike | None = None,
    *,
    progress: "Progress | None" = None,
    **options: Any,
) -> Model:
    """Compute the vectors on one basis, which may be a list of words, or on the union of several."""
    settings, runtime = _prepare("embed", EmbedSettings, options, progress, mpi=False)
    if settings.method == "explicit" and (settings.smoothing, settings.shift) != (None, None):
        raise InputError("Explicit values are the matrix's own PPMI. Give --smoothing and --shift to `count`.")
    matrix = matrix if isinstance(matrix, Matrix) else Matrix.load(matrix)
    given = _bases(basis)
    outputs = _outputs("embed", output, False, [matrix.path, *(item for item in given if not isinstance(item, Basis))])
    bases = [item if isinstance(item, Basis) else Basis.load(item) for item in given]
    if not bases and settings.dims is None and settings.method == "explicit":
        raise InputError("Give the dimension words with --basis, or their number with --dims.")
    stages = ["fill_basis", "explicit"] if settings.method == "explicit" else ["anchored"]
    job = Job(RECIPES[settings.method], stages, options, runtime, outputs=outputs, matrix=matrix, bases=bases)
    return cast(Model, job.run().model)


def _bases(basis: Any) -> list[Any]:
    """The Basis objects and files in `basis`. Strings are words, unless one looks like a path or all are files."""
    words = None if isinstance(basis, Basis) else WordList.of(basis)
    if words and not any(map(_FILE_NAME.fullmatch, words)) and not all(map(os.path.isfile, words)):
        return [Basis.load(words)]
    return list(basis) if isinstance(basis, list | tuple) else [basis]


def _workspace(work: PathLike | None) -> Workspace:
    return Workspace(None if work is None else as_path(work))


def _outputs(stage: str, output: PathLike | None, mpi: bool, inputs: Iterable[PathLike | None] = ()) -> dict[str, Path]:
    if output is None and mpi:
        raise InputError("Ranks share their result through a file. Give an output.")
    return {} if output is None else {stage: check_output(output, inputs)}
