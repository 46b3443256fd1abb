"""Commands that ask a model about words."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json

if TYPE_CHECKING:
    from gpuvec.artifacts.model import Model

app = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.h5.", show_default=False)]
Word = Annotated[str, typer.Argument(help="Normalised as the corpus was.", show_default=False)]
Top = Annotated[int, typer.Option("--top", "-n", min=1, help="How many to show.")]

_BAR = 24
_FORMS = 8


def load_model(path: Path) -> "Model":
    from gpuvec.artifacts.model import Model

    return Model.load(path)


def _spelt(model: "Model", word: str) -> str:
    return model.words[model.lexicon.row(word)]


def _records(ranking: Iterable[tuple[str, float]], name: str, value: str) -> list[dict[str, Any]]:
    return [{name: word, value: figure} for word, figure in ranking]


def _bars(ranking: list[tuple[str, float]]) -> list[str]:
    largest = max((abs(value) for _, value in ranking), default=0) or 1
    bars = ((word, f"{value:.3f}", "#-"[value < 0] * round(_BAR * abs(value) / largest)) for word, value in ranking)
    return display.table(bars, "<><")


@app.command()
def similar(path: ModelFile, word: Word, top: Top = 10, as_json: Json = False) -> None:
    """Show the words nearest to a word, by cosine."""
    model = load_model(path)
    found = model.similar(word, top)
    data = {"word": _spelt(model, word), "similar": _records(found, "word", "cosine")}
    display.show(as_json, data, display.table(((other, f"{cosine:.3f}") for other, cosine in found), "<>"))


@app.command()
def explain(
    path: ModelFile,
    word: Word,
    other: Annotated[str | None, typer.Argument(help="A second word.", show_default=False)] = None,
    top: Top = 10,
    as_json: Json = False,
) -> None:
    """Show a word's strongest dimensions, or split two words' cosine into named parts."""
    model = load_model(path)
    name = _spelt(model, word)
    if other is None:
        found, forms = model.explain(word, top=top), model.forms(word)
        count = int(model.lexicon.counts[model.lexicon.row(word)])
        data = {"word": name, "count": count, "forms": dict(forms), "dimensions": _records(found, "dimension", "value")}
        spellings = ", ".join(f"{form} {times:,}" for form, times in forms[:_FORMS]) + ", ..." * (len(forms) > _FORMS)
        heading = f"{name}: {count:,} occurrence{'s' * (count != 1)}" + f" ({spellings})" * bool(forms)
        display.show(as_json, data, [heading, *_bars(found)])
        return
    parts, cosine = model.explain(word, other), model.similarity(word, other)
    data = {
        "word": name,
        "other": _spelt(model, other),
        "cosine": cosine,
        "parts": _records(parts, "dimension", "value"),
    }
    rest = [(f"({len(parts) - top:,} others)", sum(value for _, value in parts[top:]))] * (len(parts) > top)
    lines = _bars([*parts[:top], *rest]) or ["They share no dimension."]
    display.show(as_json, data, [f"{name} and {data['other']}: cosine {cosine:.3f}", *lines])


@app.command()
def dimension(path: ModelFile, word: Word, top: Top = 10, as_json: Json = False) -> None:
    """Show the words with the highest values on a dimension."""
    model = load_model(path)
    found = model.top_words(word, top)
    data = {"dimension": model.dimensions[model.column(word)], "words": _records(found, "word", "value")}
    display.show(as_json, data, _bars(found))


@app.command()
def analogy(
    path: ModelFile,
    a: Word,
    b: Word,
    c: Word,
    top: Top = 10,
    method: Annotated[str, typer.Option(metavar="NAME", help="add (3CosAdd) or mul (3CosMul).")] = "add",
    as_json: Json = False,
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    model = load_model(path)
    found = model.analogy(a, b, c, top, method)  # type: ignore[arg-type]
    data = {"words": [_spelt(model, word) for word in (a, b, c)], "answers": _records(found, "word", "score")}
    display.show(as_json, data, display.table(((word, f"{score:.3f}") for word, score in found), "<>"))
