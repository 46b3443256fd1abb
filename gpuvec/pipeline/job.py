"""The one place where stages are chained. `build` runs a recipe's list of them, and each other command one or two."""

import contextlib
import dataclasses
import functools
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import scratch_folder
from gpuvec.artifacts.subcorpus import picked
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.model.model import Model
from gpuvec.runtime.device import Workload
from gpuvec.runtime.first_run import compiling_ahead
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.recipes import Recipe
from gpuvec.settings.select import BASIS_SIZE, CandidateSettings, SelectSettings
from gpuvec.settings.spectral import SpectralSettings

if TYPE_CHECKING:
    from gpuvec.counting.counts import Counts
    from gpuvec.ingestion.source import Source
    from gpuvec.runtime.resources import Runtime

# With fewer words than this, a build remarks that a base would help.
SMALL_CORPUS = 2_000_000
# Under --work, the count of a corpus of more tokens than this keeps its blocks as it goes.
LONG_COUNT = 1 << 27
# Bytes in a token of plain text, how much a compressed file unpacks to, and a core's seconds to read a token.
_TOKEN_BYTES, _INFLATION, _TOKEN_SECONDS = 5, 3.5, 7e-8
# What the launches and decompositions of even the smallest build cost on a GPU.
_GPU_BUILD_SECONDS = 0.2


class Base(NamedTuple):
    """What --base gave, and the names and number of dimensions of the joined model.

    The corpus's own model takes neither: it has the dimensions that its size supports.
    """

    source: Any
    names: list[str]
    dims: int | None


@dataclasses.dataclass
class Job:
    """Each stage is a method: it reads the values that are here, and leaves its own. Every rank runs every stage.

    `given` are the user's options. A value is also written to a file if `outputs` has one for its stage, if the
    workspace keeps it, or if other ranks must read it.
    """

    recipe: Recipe
    stages: Sequence[str]
    given: Mapping[str, Any]
    runtime: "Runtime"
    workspace: Workspace = dataclasses.field(default_factory=Workspace)
    outputs: Mapping[str, Path] = dataclasses.field(default_factory=dict)
    source: "Source | None" = None
    corpus: Corpus | None = None
    matrix: Matrix | None = None
    #: Each basis that names dimensions. They have nothing to do with `base`.
    bases: list[Basis] = dataclasses.field(default_factory=list)
    like: Model | Path | None = None
    base: Base | None = None
    #: Raises the anchored method's default number of dimensions, to half of the words at most.
    least_dims: int = 0
    model: Model | None = None
    _base_model: Model | None = None
    _shared: Path | None = None

    @property
    def scratch(self) -> Path | None:
        """The folder for what outgrows memory. It is --work, or else the output's; None stands for TMPDIR."""
        return self.workspace.folder or next((path.resolve().parent for path in self.outputs.values()), None)

    def run(self) -> "Job":
        with self._sharing(), compiling_ahead(self.stages, self.runtime):
            for stage in self.stages:
                self.runtime.with_fallback(getattr(self, stage))
        if self.model is not None and "embed" in self.outputs:
            self.model.save(self.outputs["embed"])
        return self

    def settle_device(self) -> None:
        """One device for the whole recipe. If there are files to read first, CUDA starts meanwhile."""
        tokens, lead = float(self.corpus.token_count if self.corpus else 0), 0.0
        if self.source and not self.corpus:
            sizes = (file.size * (_INFLATION if file.is_compressed else 1) for file in self.source.files)
            tokens = sum(sizes) / _TOKEN_BYTES + sum(corpus.token_count for corpus in self.source.corpora)
            lead = tokens * _TOKEN_SECONDS / self.runtime.threads / self.runtime.ranks.size
        if tokens and self.recipe.effort:
            # Cells grow more slowly than the text does. The card should hold the tokens, and the dense arrays.
            seconds = self.recipe.effort * (tokens / 30e6) ** 0.8
            memory = int(7 * tokens / self.runtime.ranks.size) + (1 << 30)
            self.runtime.settle_device(Workload(seconds, memory, lead, _GPU_BUILD_SECONDS, libraries=True))

    def read_base(self) -> None:
        """On rank 0 alone. It comes first, so that a file that cannot be read is refused before the long work."""
        from gpuvec.embedding.base import read_base

        if self.base and self.runtime.ranks.is_root:
            self._base_model = read_base(self.base.source, self.base.dims)

    def ingest(self) -> None:
        from gpuvec import ingestion

        source, runtime = self.source, self.runtime
        assert source is not None
        key = functools.cache(lambda: source.identity(runtime.alone().map))

        def read(kept: Path | None) -> Corpus:
            resume = runtime.ranks.on_root(lambda: self.workspace.path("reading", key))
            return ingestion.ingest(source, kept or self._file("ingest"), runtime, self.scratch, resume)

        self.corpus = self._workspace_for("ingest").kept("corpus.h5", key, read, Corpus, runtime.ranks)

    def count(self) -> None:
        from gpuvec.counting.tabulation import tabulate

        corpus, ranks, settings = self.corpus, self.runtime.ranks, CountSettings.pick(self._options())
        assert corpus is not None

        def key() -> object:
            return [settings.as_dict(), self._named_words(), *map(fingerprint, [corpus.path, *settings.files])]

        def make(kept: Path | None) -> Matrix | None:
            blocks = ranks.on_root(
                lambda: self.workspace.path("counting", key) if corpus.token_count > LONG_COUNT else None
            )
            matrix = tabulate(self._counts(blocks), settings, kept or self._file("count"), self.runtime, self.scratch)
            if blocks and ranks.is_root:
                shutil.rmtree(blocks, ignore_errors=True)
            return matrix

        self.matrix = self._workspace_for("count").kept("matrix.h5", key, make, Matrix.load, ranks)

    def fill_basis(self) -> None:
        from gpuvec.selection.filling import fill_basis

        assert self.matrix is not None
        choosing = CandidateSettings.pick(self._options())
        self.bases = fill_basis(self.matrix, self.bases, self.given.get("dims"), choosing, self.runtime, self.workspace)

    def six_step_basis(self) -> None:
        from gpuvec.selection.six_step import choose_basis

        assert self.matrix is not None
        settings = SelectSettings.pick(self._options() | {"method": "golden", "size": self.given.get("dims")})
        self.bases = [*self.bases, choose_basis(self.matrix, settings, self.runtime, self.workspace)]

    def explicit(self) -> None:
        """On rank 0 alone."""
        from gpuvec.embedding import to_model
        from gpuvec.embedding.explicit import explicit_vectors

        if self.matrix is not None and self.runtime.ranks.is_root:
            # Its smoothing and shift are the matrix's.
            settings = EmbedSettings.pick(self._options() | {"method": "explicit", "smoothing": None, "shift": None})
            found = explicit_vectors(self.matrix, self._named_words(), self.runtime.alone())
            self.model = to_model(found, self.matrix.history, self.bases, settings, self._like_names())

    def anchored(self) -> None:
        """It reads each count once, and so needs no matrix. Under --work one is made all the same, to resume from."""
        from gpuvec.counting.counts import Counts
        from gpuvec.embedding import to_model
        from gpuvec.embedding.anchored import anchored_vectors, space_dims
        from gpuvec.embedding.associations import associate, content_words

        runtime, words = self.runtime, self._named_words()
        settings = EmbedSettings.pick(self._options() | {"method": "anchored"})
        if self.matrix is None and self.workspace.folder:
            self.count()
        self.settle_device()  # Of some sources, the size is known only once they are read.
        counts = self._counts() if self.matrix is None else Counts.of(self.matrix, runtime)
        dims = space_dims(counts, words, settings.dims)
        if not (words or settings.dims or self.base):
            most = min(content_words(counts.lexicon) // 2, len(counts.columns.context_rows))
            dims = max(dims, min(self.least_dims, most))
        associations = associate(counts, dims, settings, runtime, self.scratch)
        # Free the corpus for the dense arrays, unless a base needs it, or a GPU may fail and the stage start again.
        if not any(runtime.ranks.all_gather(counts.device.is_gpu or self.base is not None)):
            self.corpus = None
        del counts
        if found := anchored_vectors(associations, words, settings, runtime):
            self.model = to_model(found, associations.history, self.bases, settings, self._like_names())

    def suggest_base(self) -> None:
        if self.model is not None and not self.base and self.model.lexicon.counts.sum() < SMALL_CORPUS:
            remark = "This is little text to learn meanings from. A general model as --base would give better vectors."
            self.model.history[-1].notes.append(remark)

    def join_base(self) -> None:
        """On rank 0 alone."""
        from gpuvec.embedding.base import join, named_model

        if self.model is None:
            return
        assert self.base and self._base_model and self.corpus
        runtime, settings, (_, names, dims) = self.runtime.alone(), CountSettings.pick(self._options()), self.base
        corpus = picked(self.corpus, settings.where, runtime)
        joined = join(self.model, corpus, self._base_model, settings.vocabulary, dims, runtime)
        self.model = named_model(joined, self.model.history, names, dims, self.like is not None, runtime)

    def align(self) -> None:
        """On rank 0 alone."""
        from gpuvec.embedding.like import aligned

        if self.model is not None and self.like is not None:
            old = self.like if isinstance(self.like, Model) else Model.load(self.like)
            self.model = aligned(self.model, old, self.runtime.alone())

    def spectral(self) -> None:
        from gpuvec import spectral

        assert self.corpus is not None
        basis = self.bases[0] if self.bases else None
        self.model = spectral.embed(self.corpus, SpectralSettings.pick(self._options()), self.runtime, basis)

    def _counts(self, checkpoints: Path | None = None) -> "Counts":
        from gpuvec import counting

        assert self.corpus is not None
        settings, words = CountSettings.pick(self._options()), self._named_words()
        return counting.count(self.corpus, settings, self.runtime, words, self.scratch, Workspace(checkpoints))

    def _named_words(self) -> list[str]:
        """The words of every basis, in order. A word in several counts once."""
        return list(dict.fromkeys(word for basis in self.bases for word in basis.words))

    def _like_names(self) -> list[str]:
        return [] if self.like is None else self._named_words()

    def _options(self) -> dict[str, Any]:
        tokens = self.corpus.token_count if self.corpus else self.matrix.origin.tokens if self.matrix else 0
        return self.recipe.options(
            self.given, tokens, self.given.get("dims") or sum(map(len, self.bases)) or BASIS_SIZE
        )

    def _workspace_for(self, stage: str) -> Workspace:
        """The last stage's value goes to the caller, so the workspace keeps no copy of it."""
        return Workspace() if stage == self.stages[-1] else self.workspace

    def _file(self, stage: str) -> Path | None:
        return self.outputs.get(stage) or (self._shared and self._shared / f"{stage}.h5")

    @contextlib.contextmanager
    def _sharing(self) -> Iterator[None]:
        """Several ranks pass values through a folder beside the output, which every node can see."""
        ranks = self.runtime.ranks
        with contextlib.ExitStack() as stack:
            if ranks.size > 1 and {"ingest", "count"}.intersection(self.stages) - self.outputs.keys():
                output = next(iter(self.outputs.values()), None)
                self._shared = ranks.shared_temporary(lambda: stack.enter_context(scratch_folder(output)))
            yield
            ranks.barrier()  # No rank still reads from the folder when rank 0 removes it.
