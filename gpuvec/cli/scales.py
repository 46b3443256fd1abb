"""The command that places words, texts or a whole corpus between two poles."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from gpuvec.cli import display, studies, study_text
from gpuvec.cli.options import Json, Quiet, with_settings
from gpuvec.cli.queries import ModelFile, Top, as_queries, chart, load_model, records
from gpuvec.errors import InputError
from gpuvec.settings.base import flag
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.study import BreakdownSettings

app = typer.Typer()


@app.command()
@with_settings(BreakdownSettings, IngestSettings, ResourceSettings)
def scale(
    path: ModelFile,
    low: Annotated[list[str], typer.Option(metavar="WORDS", help="The low pole: man,he or a file of words.")],
    high: Annotated[list[str], typer.Option(metavar="WORDS", help="The high pole: woman,she or a file of words.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Words or quoted texts to place. Default: the words at each end."),
    ] = None,
    texts: Annotated[
        Path | None,
        typer.Option(
            metavar="CORPUS", help="Place the texts of a corpus.h5 or a CSV, or else the words' uses in them."
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help=f"Place --texts by its groups or periods. {studies.FORMAT}")
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="A list to test against another (WEAT).")
    ] = None,
    against: Annotated[list[str] | None, typer.Option(metavar="WORDS", help="The other list.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the test's permutations.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Draw the positions in this image. With --texts, a .csv gets every position."
        ),
    ] = None,
    top: Top = 10,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Show where words and texts lie between two poles, and which dimensions make up that scale."""
    from gpuvec.model.ranking import Ranking
    from gpuvec.model.scale import read_list

    if bool(test) != bool(against):
        raise InputError("A test needs two lists. Give both --test and --against.")
    if texts and test:
        raise InputError("--test compares lists of words, and --texts places a corpus. Give one of them.")
    if not texts and (given := [*["by"] * bool(by), *options]):
        raise InputError(f"{flag(given[0])} needs a corpus. Give --texts too.")
    outputs = [output] if output else []
    studies.check_outputs(outputs, path, texts)
    model = load_model(path)

    def listed(given: list[str]) -> list[str]:
        return [word for part in given for word in read_list(model, part)]

    line = model.scale(listed(low), listed(high))
    if texts:
        from gpuvec.pipeline.studies import place_texts

        with display.progress_bars(quiet) as progress:
            result = place_texts(texts, line, by, words or None, progress=progress, **options)
        studies.finish(result, study_text.placement(result), result.each, outputs, as_json, quiet)
        return
    placed, dimensions = line.place(as_queries(words or [])), line.explain(top=top)
    data: dict[str, Any] = {"low": line.low, "high": line.high}
    lines = [f"From {', '.join(line.low)} (-) to {', '.join(line.high)} (+)"]
    if not words and not test:
        placed = line.ends(top)
    if placed:
        lines += chart(placed)
    if test and against:
        with warnings.catch_warnings(action="ignore"):  # The missing words are named below.
            found = line.test(listed(test), listed(against), seed=seed)
        lists = {name: records(getattr(found, name), "word", "position") for name in ("first", "second")}
        data["test"] = vars(found) | lists
        drawing = chart(Ranking([*found.first, *found.second]))
        lines += ["", "First list:", *drawing[: len(found.first)], "Second list:", *drawing[len(found.first) :]]
        lines.append(found.summary())
        if found.missing:
            lines.append(f"Left out, for lack of a vector: {', '.join(found.missing)}.")
    data.update(words=records(placed, "word", "position"), dimensions=records(dimensions, "dimension", "value"))
    lines += ["", "The dimensions that make up the scale:", *chart(dimensions)]
    if output:
        from gpuvec.report import plots

        drawn = [*placed, *found.first, *found.second] if test else placed
        plots.save(plots.plot_scale(line, [word for word, _ in drawn]), output)
    display.show(as_json, data, lines)
