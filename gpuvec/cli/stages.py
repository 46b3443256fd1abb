"""The commands that make a corpus, a matrix, a basis or a model, and the search of a corpus's bins."""

from pathlib import Path
from typing import Annotated, Any

import typer

import gpuvec
from gpuvec.cli import display
from gpuvec.cli.options import Json, Output, Quiet, with_settings
from gpuvec.errors import InputError
from gpuvec.settings.build import BuildSettings
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.name import NameSettings
from gpuvec.settings.recipes import RECIPES, CountRecipeSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SelectSettings
from gpuvec.settings.spectral import BinSettings, SpectralSettings

app = typer.Typer()

CorpusPath = Annotated[Path, typer.Argument(help="A corpus.h5 from `gpuvec ingest`.")]
MatrixPath = Annotated[Path, typer.Argument(help="A matrix.h5 from `gpuvec count`.")]
Work = Annotated[Path | None, typer.Option(help="A folder that keeps finished work, so that a stopped run resumes.")]


@app.command()
@with_settings(
    BuildSettings,
    ResourceSettings,
    IngestSettings,
    CountSettings,
    SelectSettings,
    SpectralSettings,
    without=("size",),
    methods=RECIPES,
)
def build(
    text: Annotated[list[Path], typer.Argument(help="Text files, folders and corpus.h5 files.")],
    output: Output,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Turn text into a model, in one step. Each method has its own defaults for the options of its stages."""
    with display.progress_bars(quiet) as progress:
        model = gpuvec.build(text, output, progress=progress, mpi=True, **options)
    if model is not None:
        display.show_steps(output, model.history, as_json, quiet)


@app.command()
@with_settings(IngestSettings, ResourceSettings, without=("device",))
def ingest(
    text: Annotated[list[Path], typer.Argument(help="Text files or folders.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show how the first sentences are read, and stop.")
    ] = False,
    work: Work = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Read text into a corpus file."""
    if preview:
        from gpuvec.ingestion import preview as first_sentences

        notes, sentences = first_sentences(text, IngestSettings.pick(options))
        data = {"notes": notes, "sentences": [{"text": written, "words": words} for written, words in sentences]}
        lines = (f"\n{written}\n  -> {' | '.join(words)}" for written, words in sentences)
        display.show(as_json, data, [*notes, *lines])
        return
    if output is None:
        raise InputError("Give the file to write with -o, or use --preview.")
    with display.progress_bars(quiet) as progress:
        corpus = gpuvec.ingest(text, output, work=work, progress=progress, mpi=True, **options)
    display.show_steps(output, corpus.history, as_json, quiet)


@app.command()
@with_settings(CountRecipeSettings, CountSettings, ResourceSettings, methods=("six-step", "anchored", "explicit"))
def count(
    corpus: CorpusPath,
    output: Output,
    work: Work = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Count which words occur together, and their PPMI."""
    with display.progress_bars(quiet) as progress:
        matrix = gpuvec.count(corpus, output, work=work, progress=progress, mpi=True, **options)
    display.show_steps(output, matrix.history[-1:], as_json, quiet)


@app.command()
@with_settings(SelectSettings, ResourceSettings)
def select(
    matrix: MatrixPath,
    output: Output,
    work: Work = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Choose the words that will name the dimensions."""
    with display.progress_bars(quiet) as progress:
        basis = gpuvec.select(matrix, output, work=work, progress=progress, mpi=True, **options)
    display.show_steps(output, basis.history[-1:], as_json, quiet)


@app.command()
@with_settings(EmbedSettings, ResourceSettings)
def embed(
    matrix: MatrixPath,
    output: Output,
    basis: Annotated[list[Path] | None, typer.Option(help="A basis, or a list of words. Repeat it to unite.")] = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Compute each word's vector on a basis."""
    with display.progress_bars(quiet) as progress:
        model = gpuvec.embed(matrix, basis or [], output, progress=progress, **options)
    display.show_steps(output, model.history[-1:], as_json, quiet)


@app.command()
@with_settings(NameSettings, ResourceSettings, without=("device", "memory"))
def name(
    vectors: Annotated[Path, typer.Argument(help="A word2vec, GloVe or fastText file, commonest words first.")],
    output: Output,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Give named dimensions to vectors that you already have. No cosine changes."""
    with display.progress_bars(quiet) as progress:
        model = gpuvec.name(vectors, output, progress=progress, **options)
    display.show_steps(output, model.history[-1:], as_json, quiet)


@app.command()
@with_settings(SpectralSettings, ResourceSettings, without=("device",))
def spectral(corpus: CorpusPath, output: Output, as_json: Json = False, quiet: Quiet = False, **options: Any) -> None:
    """Build spectral vectors: wavelet magnitudes of each word's concordance with SUMO's terms, or with your own."""
    from gpuvec.artifacts.corpus import Corpus
    from gpuvec.artifacts.output import check_output
    from gpuvec.pipeline.stages import runtime_for
    from gpuvec.spectral import embed

    settings = SpectralSettings.pick(options)
    with display.progress_bars(quiet) as progress:
        runtime = runtime_for(options, progress, mpi=True)
        if runtime.ranks.is_root:
            check_output(output, [corpus, *settings.files])
        model = embed(Corpus(corpus), settings, runtime)
    runtime.ranks.on_root(lambda: None if model is None else model.save(output))
    if model is not None:
        display.show_steps(output, model.history[-1:], as_json, quiet)


@app.command()
@with_settings(BinSettings, ResourceSettings, without=("device",))
def search(
    corpus: CorpusPath,
    word: Annotated[str, typer.Argument(help="Any form of the word: it is stemmed.")],
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """List the files and bins that hold a term."""
    from gpuvec import spectral
    from gpuvec.pipeline.stages import runtime_for

    with display.progress_bars(quiet) as progress:
        runtime = runtime_for(options, progress, mpi=True)
        own = {name: options[name] for name in BinSettings.names() if name in options}
        hits = spectral.search(corpus, word, runtime, **own)
    if runtime.ranks.is_root:
        lines = (f"{hit.file}\t{hit.title}\t{' '.join(map(str, hit.bins))}\t{hit.bin_count}" for hit in hits)
        display.show(as_json, [hit._asdict() for hit in hits], ["file\tdocument\tbins\tof", *lines])


@app.command()
def intersect(
    first: Annotated[Path, typer.Argument(help="A basis or word list.")],
    second: Annotated[Path, typer.Argument(help="Another.")],
    output: Output,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Keep the words that two bases share, such as two corpora's golden words."""
    from gpuvec.artifacts.basis import Basis
    from gpuvec.artifacts.output import check_output
    from gpuvec.selection.golden import common_words

    check_output(output, [first, second])
    common = common_words(Basis.load(first), Basis.load(second))
    common.save(output)
    display.show_steps(output, common.history[-1:], as_json, quiet)
