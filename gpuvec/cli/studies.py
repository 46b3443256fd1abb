"""Commands that ask how groups of documents use a word and how its use changes, or that quote it."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Quiet, with_settings
from gpuvec.cli.queries import Top
from gpuvec.cli.two_models import compare_models
from gpuvec.errors import InputError
from gpuvec.settings.conditions import WHERE
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.study import GroupSettings, StudySettings, TrendSettings

if TYPE_CHECKING:
    from gpuvec.analysis.groups import WordDifference
    from gpuvec.analysis.study import Study
    from gpuvec.analysis.trends import WordTrend

app = typer.Typer()

_CORPUS = "A corpus.h5, or text with fields, such as a CSV."
_WORDS = "Words or quoted phrases. Default: search the vocabulary."
ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model.h5, best of the whole corpus. Default: build one.")
]
Outputs = Annotated[
    list[Path] | None,
    typer.Option("--output", "-o", help="A figure (.png, .svg, .pdf), or a table of all words (.csv). Repeatable."),
]

# Of more groups than this, a table of words does not show each.
_COLUMN_GROUPS = 3


@app.command()
@with_settings(GroupSettings, IngestSettings, ResourceSettings)
def compare(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help=f"{_CORPUS} Or two models.", show_default=False)],
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help=_WORDS, show_default=False)] = None,
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="The field whose values are the groups.")] = None,
    model: ModelOption = None,
    outputs: Outputs = None,
    top: Top = StudySettings.top,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Test how groups of documents differ in their use of words. `compare A.h5 B.h5 [WORD]` compares two models."""
    if by is None:
        given = {name: value for name, value in {"model": model, "output": outputs}.items() if value}
        compare_models(path, words or [], as_json, options | given | {"top": top})
        return
    from gpuvec.pipeline.studies import compare_groups

    _check_outputs(outputs, path, model)
    with display.progress_bars(quiet) as progress:
        result = compare_groups(path, by, words or None, model=model, top=top, progress=progress, **options)
    if result.is_search:
        kinds = ("uses", "higher") if len(result.groups) <= _COLUMN_GROUPS else ()
        lines = _found(result, [f"{kind} in {group}" for kind in kinds for group in result.groups])
    else:
        lines = [line for word in result.shown for line in ("", *_difference(result[word]))]
        lines += [] if quiet else ["", "The dimensions' 95% intervals hold for all dimensions at once."]
    _finish(result, lines, outputs, {}, as_json, quiet)


@app.command()
@with_settings(TrendSettings, IngestSettings, ResourceSettings)
def trend(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help=_CORPUS, show_default=False)],
    by: Annotated[str, typer.Option(metavar="FIELD", help="A field of numbers or dates.", show_default=False)],
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help=_WORDS, show_default=False)] = None,
    model: ModelOption = None,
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

    _check_outputs(outputs, path, model)
    with display.progress_bars(quiet) as progress:
        result = studies.trend(path, by, words or None, model=model, top=top, progress=progress, **options)
    if result.is_search:
        lines = _found(result, ["uses", "turn", "rose", "fell"])
    else:
        lines = [line for word in result.shown for line in ("", *_change(result[word]))]
    _finish(result, lines, outputs, {"dimensions": dimensions or None}, as_json, quiet)


@app.command()
def evidence(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help="A corpus.h5.", show_default=False)],
    word: Annotated[str, typer.Argument(help="A word, or a quoted phrase.", show_default=False)],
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


def _check_outputs(outputs: list[Path] | None, *inputs: Path | None) -> None:
    from gpuvec.artifacts.output import check_output

    for output in outputs or []:
        check_output(output, list(filter(None, inputs)))
        if output.suffix.lower() != ".csv":
            from gpuvec.report.plots import SUFFIXES

            if output.suffix.lower() not in SUFFIXES:
                raise InputError(f"{output} is no table or figure. End the name in .csv, {', '.join(SUFFIXES)}.")


def _finish(
    result: Any, lines: list[str], outputs: list[Path] | None, plotting: dict[str, Any], as_json: bool, quiet: bool
) -> None:
    paths = outputs or []
    for path in paths:
        if path.suffix.lower() == ".csv":
            _write_table(result, path)
        else:
            from gpuvec.report.plots import save

            save(result.plot(**plotting), path)
    before, after = ([], []) if quiet else (result.notes, [f"Wrote {path}" for path in paths])
    text = "\n".join([*before, *lines, *after]).lstrip("\n")
    display.show(as_json, result.as_json() | {"output": list(map(str, paths))}, [text])


def _write_table(result: "Study[Any]", path: Path) -> None:
    from gpuvec.artifacts.output import replacing
    from gpuvec.artifacts.tables import spreadsheet_safe

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6g}".replace("nan", "")
        return spreadsheet_safe(value) if isinstance(value, str) else value

    columns = result.table().columns
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(cell, row) for row in [columns, *zip(*columns.values(), strict=True)])


def _found(result: "Study[Any]", extra: Sequence[str]) -> list[str]:
    if not result.found:
        return ["", result.verdict()]
    columns = result.table().columns
    counts = [name.startswith("uses") for name in extra]
    rows = [["word", "distance", "95% interval", "p", "q", *extra]]
    for _, *cells in zip(result.shown, *(columns[name] for name in ["word", *extra]), strict=False):
        word = result[cells[0]]
        figures = f"{word.distance:.3f}", _interval(word.low, word.high), f"{word.p:.2g}", f"{word.q:.2g}"
        rows.append([word.word, *figures, *(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells[1:])])
    return ["", result.verdict(), *display.table(rows, "<><>>" + "".join("<>"[count] for count in counts))]


def _interval(low: float, high: float) -> str:
    return f"[{low:.3f}, {high:.3f}]"


def _heading(word: Any, verb: str) -> str:
    doubt = "" if word.significant or not word.dimensions else f" That is no evidence that it {verb}."
    return f"{word.word}: {word.verdict()}.{doubt}"


def _difference(word: "WordDifference") -> Iterator[str]:
    yield _heading(word, "differs")
    if not word.dimensions:
        yield "Uses: " + ", ".join(f"{count:,} in {group}" for group, count in word.uses.items())
        return
    is_pair = len(word.nearest) == 2
    rows = [["dimension", *(word.nearest if is_pair else ("of", "against")), "difference", "95% interval", "label"]]
    for row in word.dimensions:
        sides = [f"{value:.3f}" for value in row.values.values()] if is_pair else row.groups[::-1]
        rows.append([row.name, *sides, f"{row.difference:+.3f}", _interval(row.low, row.high), ", ".join(row.label)])
    yield from display.table(rows, "<>>><<" if is_pair else "<<<><<")
    for group, nearest in word.nearest.items():
        yield from ("", f"{group}: {word.uses[group]:,} uses, nearest to {', '.join(nearest)}")
        for example in word.sentences[group]:
            yield from (f"  {example.text}", f"    {example.citation}")
    if unused := [group for group in word.uses if group not in word.nearest]:
        yield from ("", f"Not used in {', '.join(unused)}.")


def _change(word: "WordTrend") -> Iterator[str]:
    yield _heading(word, "changes")
    if not word.dimensions:
        return
    lines = sorted(word.dimensions, key=lambda line: -line.change)
    rows = [["dimension", f"change at {word.turn}", "label"]]
    yield from display.table(
        rows + [[line.name, f"{line.change:+.3f}", ", ".join(line.label)] for line in lines], "<><"
    )
    yield ""
    lines = lines if len(lines) <= 4 else [*lines[:2], *lines[-2:]]
    rows = [["period", "uses", *(line.name for line in lines)]]
    for place, (period, uses) in enumerate(zip(word.periods, word.uses, strict=True)):
        cells = (f"{line.values[place]:.3f} ± {line.high[place] - line.values[place]:.3f}" for line in lines)
        if uses:
            rows.append([period, f"{uses:,}", *cells])
    yield from display.table(rows, "<>" + ">" * len(lines))
