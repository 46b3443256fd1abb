"""The commands that make artefacts."""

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
from gpuvec.settings.recipes import RECIPES, CountRecipeSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SelectSettings
from gpuvec.settings.spectral import SpectralSettings

app = typer.Typer()

MatrixPath = Annotated[Path, typer.Argument(help="A matrix.h5 from `gpuvec count`.", show_default=False)]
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
    text: Annotated[list[Path], typer.Argument(help="Text files, folders and corpus.h5 files.", show_default=False)],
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
    text: Annotated[list[Path], typer.Argument(help="Text files or folders.", show_default=False)],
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
    corpus: Annotated[Path, typer.Argument(help="A corpus.h5 from `gpuvec ingest`.", show_default=False)],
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
