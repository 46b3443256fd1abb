"""The commands that show what gpuvec can do here: `demo` and `info`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import gpuvec
from gpuvec.cli import display
from gpuvec.cli.options import Json, Quiet, with_settings
from gpuvec.settings.resources import ResourceSettings

app = typer.Typer()

SAMPLE = Path(__file__).parent / "sample" / "wikipedia.txt.xz"
_WORDS = ("moon", "music", "wheat")
_PAIR = ("astronaut", "moon")


@app.command()
@with_settings(ResourceSettings)
def demo(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Keep the model in this file.")] = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Build a small model from 106 articles by Wikipedia's contributors (CC BY-SA), and read a few of its vectors."""
    with display.progress_bars(quiet) as progress:
        model = gpuvec.build(SAMPLE, output, progress=progress, **options)
    words = {word: {"dimensions": model.explain(word, top=4), "similar": model.similar(word, 5)} for word in _WORDS}
    cosine, parts = model.similarity(*_PAIR), model.explain(*_PAIR, top=3)

    def summed(ranking: list[tuple[str, float]]) -> str:
        return " + ".join(f"{value:.2f} {name}" for name, value in ranking) + " + ..."

    lines = [] if quiet else [*display.step_lines(model.history), ""]
    for word, found in words.items():
        lines.append(f"{word} = {summed(found['dimensions'])}")
        lines.append(f"  near: {', '.join(name for name, _ in found['similar'])}")
    lines += [f"cos({', '.join(_PAIR)}) = {cosine:.2f} = {summed(parts)}", ""]
    lines.append(f"Wrote {output}" if output else "Now try your own text: gpuvec build FOLDER -o model.h5")
    display.show(as_json, {"words": words, "pair": {"words": _PAIR, "cosine": cosine, "parts": parts}}, lines)


@app.command()
def info(
    path: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A corpus, matrix, basis or model.")] = None,
    as_json: Json = False,
) -> None:
    """Show how a file was made; with no file, the cores, GPUs and MPI that gpuvec finds here."""
    if path is None:
        from gpuvec.runtime.environment import describe

        facts = {"gpuvec": gpuvec.__version__} | describe()
        display.show(as_json, facts, display.table(facts.items(), "<<"))
        return
    from gpuvec.artifacts.storage import Stored

    if path.suffix.lower() == ".tsv":
        basis = gpuvec.Basis.load(path)
        kind, history, summary = "basis", basis.history, f"{len(basis):,} words: {', '.join(basis.words[:8])}"
    else:
        stored = Stored(path)
        kind, history, summary = stored.kind, stored.history(), f"format version {stored.version}"
    lines = [f"{path}: a {kind}, {summary}"]
    for step in history:
        scalars = (f"{name}={value}" for name, value in step.settings.items() if isinstance(value, str | int | float))
        lines += display.step_lines([step])
        if step.settings:
            lines.append(f"  Settings: {', '.join(scalars)}")
    display.show(as_json, {"kind": kind, "stages": [vars(step) for step in history]}, lines)
