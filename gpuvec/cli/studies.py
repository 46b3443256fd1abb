"""Commands that ask a corpus about a word: its senses, its use by groups and over time, and its sentences."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpuvec.cli import display, study_text
from gpuvec.cli.options import Json, Quiet, with_settings
from gpuvec.cli.queries import Top
from gpuvec.cli.two_models import compare_models
from gpuvec.errors import InputError
from gpuvec.settings.conditions import WHERE
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.study import GroupSettings, SenseSettings, StudySettings, TrendSettings

if TYPE_CHECKING:
    from gpuvec.artifacts.results import Table

app = typer.Typer()

_CORPUS = "A corpus.h5, or text with fields, such as a CSV."
FORMAT = "A format can follow the name: date:%d/%m/%y."
_WORDS = "Words or quoted phrases. Default: search the vocabulary."
ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model.h5, best of the whole corpus. Default: build one.")
]
BaseOption = Annotated[
    Path | None, typer.Option("--base", help="General vectors on which to build the model, for a small corpus.")
]
Outputs = Annotated[
    list[Path] | None,
    typer.Option("--output", "-o", help="A figure (.png, .svg, .pdf), or a table (.csv). Repeatable."),
]


@app.command()
@with_settings(GroupSettings, IngestSettings, ResourceSettings)
def compare(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help=f"{_CORPUS} Or two models.")],
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help=_WORDS)] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help=f"The field whose values are the groups, or a number for a slope. {FORMAT}"),
    ] = None,
    model: ModelOption = None,
    base: BaseOption = None,
    outputs: Outputs = None,
    top: Top = StudySettings.top,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Test how groups of documents differ in their use of words. `compare A.h5 B.h5 [WORD]` compares two models."""
    if by is None:
        given = {name: value for name, value in {"model": model, "base": base, "output": outputs}.items() if value}
        compare_models(path, words or [], as_json, options | given | {"top": top})
        return
    from gpuvec.pipeline.studies import compare_groups

    check_outputs(outputs, path, model, base)
    with display.progress_bars(quiet) as progress:
        result = compare_groups(path, by, words or None, model=model, base=base, top=top, progress=progress, **options)
    finish(result, study_text.comparison(result), result.table, outputs, as_json, quiet)


@app.command()
@with_settings(TrendSettings, IngestSettings, ResourceSettings)
def trend(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help=_CORPUS)],
    by: Annotated[str, typer.Option(metavar="FIELD", help=f"A field of numbers or dates. {FORMAT}")],
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help=_WORDS)] = None,
    model: ModelOption = None,
    base: BaseOption = None,
    outputs: Outputs = None,
    top: Top = StudySettings.top,
    dimensions: Annotated[
        list[str] | None,
        typer.Option(
            "--dimension", "-d", help="A dimension to plot; repeat for more. Default: those that change most."
        ),
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Follow a word's dimensions over time, with a test for change, or find the words that changed most."""
    from gpuvec.pipeline import studies

    check_outputs(outputs, path, model, base)
    with display.progress_bars(quiet) as progress:
        result = studies.trend(path, by, words or None, model=model, base=base, top=top, progress=progress, **options)
    finish(result, study_text.trend(result), result.table, outputs, as_json, quiet, dimensions=dimensions or None)


@app.command()
@with_settings(SenseSettings, IngestSettings, ResourceSettings)
def senses(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help=_CORPUS)],
    word: Annotated[str, typer.Argument(help="A word, or a quoted phrase.")],
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help=f"Give the shares in its groups or periods. {FORMAT}")
    ] = None,
    model: ModelOption = None,
    base: BaseOption = None,
    outputs: Outputs = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Find a word's senses, with each one's share, words and typical sentences. A .csv gets a row for each use."""
    from gpuvec.pipeline import studies

    check_outputs(outputs, path, model, base)
    with display.progress_bars(quiet) as progress:
        result = studies.senses(path, word, model, by, base=base, progress=progress, **options)
    finish(result, study_text.senses(result), result.uses.table, outputs, as_json, quiet)


@app.command()
def evidence(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help="A corpus.h5.")],
    word: Annotated[str, typer.Argument(help="A word, or a quoted phrase.")],
    other: Annotated[str | None, typer.Argument(help="A dimension, or any other word or phrase.")] = None,
    where: Annotated[list[str] | None, typer.Option(help=WHERE)] = None,
    top: Top = 10,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show sentences in which a word and a dimension's word meet, or those that hold one word or phrase."""
    from gpuvec.analysis.evidence import evidence as find_evidence

    found = find_evidence(path, word, other, top, where or ())
    lines = [line for example in found.examples for line in ("", example.text, f"  {example.citation}")]
    display.show(as_json, found.as_json(), [found.summary(), *lines])


def check_outputs(outputs: list[Path] | None, *inputs: Path | None) -> None:
    from gpuvec.artifacts.output import check_output

    for output in outputs or []:
        check_output(output, list(filter(None, inputs)))
        if output.suffix.lower() != ".csv":
            from gpuvec.report.plots import SUFFIXES

            if output.suffix.lower() not in SUFFIXES:
                raise InputError(f"{output} is no table or figure. End the name in .csv, {', '.join(SUFFIXES)}.")


def finish(
    result: Any,
    lines: Iterable[str],
    table: Callable[[], "Table"],
    outputs: list[Path] | None,
    as_json: bool,
    quiet: bool,
    **plotting: Any,
) -> None:
    """Write the figures and the `table`, and print the result's `lines` after its notes."""
    paths, data = outputs or [], result.as_json()
    for path in paths:
        if path.suffix.lower() == ".csv":
            _write_table(table(), path)
        else:
            from gpuvec.report.plots import save

            save(result.plot(**plotting), path)
    before, after = ([], []) if quiet else (data["notes"] + data["advice"], [f"Wrote {path}" for path in paths])
    text = "\n".join([*before, *lines, *after]).lstrip("\n")
    display.show(as_json, data | {"output": list(map(str, paths))}, [text])


def _write_table(table: "Table", path: Path) -> None:
    import numpy as np

    from gpuvec.artifacts.output import replacing
    from gpuvec.artifacts.tables import spreadsheet_safe

    def cell(value: object) -> object:
        if isinstance(value, float | np.floating):
            return f"{value:.6g}".replace("nan", "")
        return spreadsheet_safe(value) if isinstance(value, str) else value

    columns = table.columns
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(cell, row) for row in [columns, *zip(*columns.values(), strict=True)])
