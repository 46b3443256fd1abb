"""Commands that write a model for other tools or for people."""

from pathlib import Path
from typing import Annotated

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Output, Quiet
from gpuvec.cli.queries import ModelFile, load_model
from gpuvec.errors import InputError

app = typer.Typer()


def _wrote(paths: list[Path], as_json: bool, quiet: bool, *notes: str) -> None:
    if as_json or not quiet:
        data = {"output": list(map(str, paths)), "notes": notes}
        display.show(as_json, data, [*notes, *(f"Wrote {path}" for path in paths)])


@app.command()
def export(
    path: ModelFile,
    output: Output,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="gpuvec (.h5), word2vec (.txt, .vec), word2vec-binary (.bin), glove (.glove.txt), gensim (.kv), npz, "
            "npy, csv or projector (.tsv). Default: by the suffix.",
        ),
    ] = None,
    words: Annotated[int | None, typer.Option(min=1, help="Keep this many of the commonest words.")] = None,
    half: Annotated[bool, typer.Option("--half", help="Store a .h5 in half precision, at half the size.")] = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Write a smaller model, or one for gensim, NumPy, a spreadsheet or the Embedding Projector."""
    from gpuvec.artifacts.output import check_output
    from gpuvec.interchange import export as exporting

    for target in exporting.targets(output, format)[1]:
        check_output(target, [path])
    _wrote(exporting.export(load_model(path), output, format, words=words, half=half), as_json, quiet)


@app.command()
def report(
    path: ModelFile,
    output: Output,
    sets: Annotated[
        list[Path] | None,
        typer.Option("--set", help="A benchmark set to score; repeat for more. Default: gensim's, for English."),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The page's heading. Default: the model's file name.")] = None,
    about: Annotated[str, typer.Option(help="What the text is, for the reader.", show_default=False)] = "",
    include: Annotated[
        list[Path] | None,
        typer.Option(help="What `compare --by`, `trend` or `senses` printed with --json; repeat for more."),
    ] = None,
    sentences: Annotated[
        bool,
        typer.Option(
            "--sentences",
            help="Keep the sentences that an included finding quotes, and groups' names that are paths or addresses.",
        ),
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Add what each stage of the build remarked.")] = False,
    words: Annotated[
        int | None, typer.Option(min=1, help="Keep this many of the commonest words. Default: all that open quickly.")
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Write one HTML page that explains a model and works offline."""
    from gpuvec.artifacts.output import check_output
    from gpuvec.evaluation import evaluate
    from gpuvec.report.page import write_report
    from gpuvec.runtime.optional import gensim_folder

    check_output(output, [path, *(sets or []), *(include or [])])
    model = load_model(path)
    with display.progress_bars(quiet) as progress:
        scored = sets or (model.lexicon.normalizer.language == "en" and gensim_folder())
        scores = evaluate(model, sets, progress=progress) if scored else []
    title, include = title or path.name, include or []
    held = write_report(
        model, output, title, scores, words, about=about, include=include, sentences=sentences, notes=notes
    )
    remarks = [] if about else ["Nothing tells the reader what the text is. --about does."]
    if held < len(model):
        remarks.append(f"The page holds the commonest {held:,} of {len(model):,} words. --words changes that.")
    _wrote([output], as_json, quiet, *remarks)


@app.command()
def plot(
    path: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.h5, or a basis.tsv.")],
    output: Output,
    words: Annotated[list[str] | None, typer.Argument(metavar="WORD...")] = None,
    dimensions: Annotated[
        list[str] | None, typer.Option("--dimension", "-d", help="A column of the heat map; repeat for more.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option("--top", "-n", min=1, help="Dimensions for each word. Default: 10, or 3 in a heat map."),
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Draw one word's profile, a heat map of several, or the convergence of the swarm that chose a basis."""
    from gpuvec.artifacts import storage
    from gpuvec.artifacts.basis import Basis
    from gpuvec.artifacts.output import check_output
    from gpuvec.report import plots

    check_output(output, [path])
    if not words:
        if storage.is_hdf5(path):
            raise InputError("Name one word for its profile, or several for a heat map.")
        figure = plots.plot_convergence(Basis.load(path))
    elif len(words) == 1 and not dimensions:
        figure = plots.plot_profile(load_model(path), words[0], top or plots.TOP)
    else:
        figure = plots.plot_heatmap(load_model(path), words, dimensions, top or plots.HEATMAP_TOP)
    plots.save(figure, output)
    _wrote([output], as_json, quiet)
