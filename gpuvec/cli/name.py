"""The command that names another tool's vectors."""

from pathlib import Path
from typing import Annotated, Any

import typer

import gpuvec
from gpuvec.cli import display
from gpuvec.cli.options import Json, Output, Quiet, with_settings
from gpuvec.settings.name import NameSettings
from gpuvec.settings.resources import ResourceSettings

app = typer.Typer()


@app.command()
@with_settings(NameSettings, ResourceSettings, without=("device", "memory"))
def name(
    vectors: Annotated[
        Path, typer.Argument(help="A word2vec, GloVe or fastText file, commonest words first.", show_default=False)
    ],
    output: Output,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Give named dimensions to vectors that you already have. No cosine changes."""
    with display.progress_bars(quiet) as progress:
        model = gpuvec.name(vectors, output, progress=progress, **options)
    display.show_steps(output, model.history[-1:], as_json, quiet)
