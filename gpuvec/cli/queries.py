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


def _bars(ranking: list[tuple[str, float]], top: int) -> list[str]:
    """The first `top` with bars, then the sum of any others."""
    largest = max((abs(value) for _, value in ranking[:top]), default=0) or 1
    rows = [
        (word, f"{value:.3f}", "#-"[value < 0] * round(_BAR * abs(value) / largest)) for word, value in ranking[:top]
    ]
    if rest := [value for _, value in ranking[top:]]:
        rows.append((f"({len(rest):,} more)", f"{sum(rest):.3f}", ""))
    return display.table(rows, "<><")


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
    """Show a word's strongest dimensions, or split two words' cosine into named parts. Quoted phrases work too."""
    model = load_model(path)
    queries = [word] if other is None else [word, other]
    phrases = [query for query in queries if len(query.split()) > 1 and query not in model]
    names = [query if query in phrases else _spelt(model, query) for query in queries]
    data: dict[str, Any] = dict(zip(("word", "other"), names, strict=False))
    explained = model.explain_text if phrases else model.explain
    if other is None:
        shown = explained(word, top=top)
        data["dimensions"], heading = _records(shown, "dimension", "value"), f"{names[0]}:"
        if not phrases:
            data.update(count=int(model.lexicon.counts[model.lexicon.row(word)]), forms=dict(model.forms(word)))
            heading += _occurrences(data["count"], data["forms"])
    else:
        shown = explained(word, other)
        data.update(cosine=sum(value for _, value in shown), parts=_records(shown, "dimension", "value"))
        heading = f"{' and '.join(names)}: cosine {data['cosine']:.3f}"
    lines = [heading, *(_bars(shown, top) or ["They share no dimension."])]
    if phrases:
        data["coverage"] = dict(zip(phrases, model.coverage(phrases).tolist(), strict=True))
        lines += [f"{share:.0%} of the words of {text!r} have a vector." for text, share in data["coverage"].items()]
    display.show(as_json, data, lines)


def _occurrences(count: int, forms: dict[str, int]) -> str:
    spellings = [f"{form} {times:,}" for form, times in forms.items()][:_FORMS] + ["..."] * (len(forms) > _FORMS)
    return f" {count:,} occurrence{'s' * (count != 1)}" + f" ({', '.join(spellings)})" * bool(forms)


@app.command()
def dimension(path: ModelFile, word: Word, top: Top = 10, as_json: Json = False) -> None:
    """Show the words with the highest values on a dimension."""
    model = load_model(path)
    found = model.top_words(word, top)
    data = {"dimension": model.dimensions[model.column(word)], "words": _records(found, "word", "value")}
    display.show(as_json, data, _bars(found, top))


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
