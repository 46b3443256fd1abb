"""Commands that ask a model about words."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Quiet
from gpuvec.errors import InputError
from gpuvec.words.listing import first_few

if TYPE_CHECKING:
    from gpuvec.model.model import Model
    from gpuvec.model.ranking import Ranking

app = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.h5.")]
Word = Annotated[str, typer.Argument(help="Normalised as the corpus was.")]
Top = Annotated[int, typer.Option("--top", "-n", min=1, help="How many to show.")]

_QUERY = "A word, a phrase, or arithmetic: king - man + woman."
_BAR = 24
_FORMS = 8


def load_model(path: Path) -> "Model":
    from gpuvec.model.model import Model

    return Model.load(path)


def records(ranking: "Ranking", name: str, value: str) -> list[dict[str, Any]]:
    """For JSON: an object for each pair, with the keys `name` and `value`, and a dimension's label."""
    records: list[dict[str, Any]] = [{name: word, value: figure} for word, figure in ranking]
    if ranking.labels is not None:
        for record in records:
            record["label"] = ranking.labels[record[name]]
    return records


def chart(ranking: "Ranking", top: int | None = None) -> list[str]:
    """The first `top` with bars, then the sum of any others."""
    largest, rows = max((abs(value) for _, value in ranking[:top]), default=0) or 1, []
    for name, value in ranking[:top]:
        bar = ("-" if value < 0 else "#") * round(_BAR * abs(value) / largest)
        rows.append([name, f"{value:.3f}", bar, ", ".join(ranking.labels[name]) if ranking.labels else ""])
    if rest := [value for _, value in ranking[len(rows) :]]:
        rows.append([f"({len(rest):,} more)", f"{sum(rest):.3f}", "", ""])
    return display.table(rows, "<><<")


def as_queries(arguments: list[str]) -> list[str]:
    """A sign joins the arguments beside it, so arithmetic needs no quotes."""
    from gpuvec.model.query import SIGNS

    queries = arguments[:1]
    for before, argument in itertools.pairwise(arguments):
        if before in SIGNS or argument in SIGNS:
            queries[-1] += f" {argument}"
        else:
            queries.append(argument)
    return queries


@app.command()
def similar(
    path: ModelFile,
    words: Annotated[list[str], typer.Argument(metavar="WORD", help=_QUERY)],
    top: Top = 10,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show the words nearest to a word, or to arithmetic such as king - man + woman, by cosine."""
    from gpuvec.model.query import resolve

    model = load_model(path)
    query = resolve(model, " ".join(words))
    found = model.similar(query, top)
    if query.kind == "arithmetic" and not quiet:
        print(f"Nearest to {query.name}:", file=sys.stderr)
    data = {"word": query.name, "similar": records(found, "word", "cosine")}
    display.show(as_json, data, display.table(((other, f"{cosine:.3f}") for other, cosine in found), "<>"))


@app.command()
def explain(
    path: ModelFile,
    words: Annotated[list[str], typer.Argument(metavar="WORD [OTHER]", help=f"{_QUERY} Or a quoted text.")],
    top: Top = 10,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show a word's strongest dimensions, or split two words' cosine into named parts."""
    from gpuvec.model.query import resolve

    if len(asked := as_queries(words)) > 2:
        raise InputError(f"explain takes one word or two, and got {len(asked)}. Put a phrase or a text in quotes.")
    model = load_model(path)
    queries = [resolve(model, query, texts=True) for query in asked]
    first, names = queries[0], [query.name for query in queries]
    data: dict[str, Any] = dict(zip(("word", "other"), names, strict=False))
    if len(queries) == 1:
        shown = model.explain(first, top=top)
        data["dimensions"], heading = records(shown, "dimension", "value"), f"{first.name}:"
        if first.kind == "word":
            row = first.rows[0]
            data.update(count=int(model.lexicon.counts[row]), forms=dict(model.lexicon.merged_forms(row)))
            heading += _occurrences(data["count"], data["forms"])
            if model.has_base:
                data["own"] = model.own_share(first.name)
                heading += f"{';' if data['count'] else ''} {data['own']:.0%} from this corpus, the rest from the base"
    else:
        shown = model.explain(first, queries[1])
        data.update(cosine=sum(value for _, value in shown), parts=records(shown, "dimension", "value"))
        heading = f"{' and '.join(names)}: cosine {data['cosine']:.3f}"
    lines = [heading, *(chart(shown, top) or ["They share no dimension."])]
    if texts := [query.name for query in queries if query.kind == "text"]:
        data["coverage"] = dict(zip(texts, model.coverage(texts).tolist(), strict=True))
        if not quiet:
            lines += [f"{part:.0%} of the words of {text!r} have a vector." for text, part in data["coverage"].items()]
    display.show(as_json, data, lines)


def _occurrences(count: int, forms: dict[str, int]) -> str:
    if count == 0:  # Another tool's vectors come with no counts.
        return ""
    spellings = first_few([f"{form} {times:,}" for form, times in forms.items()], _FORMS)
    return f" {count:,} occurrence{'' if count == 1 else 's'}" + (f" ({spellings})" if forms else "")


@app.command()
def dimension(
    path: ModelFile,
    word: Annotated[str | None, typer.Argument(help="A dimension's name. Without one, all are listed.")] = None,
    top: Top = 10,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show the words with the highest values on a dimension, or list the dimensions."""
    model = load_model(path)
    if word is None:
        named = list(zip(model.dimensions, model.labels, strict=True))
        every = {"dimensions": [{"dimension": name, "label": label} for name, label in named]}
        display.show(as_json, every, display.table(((name, ", ".join(label)) for name, label in named), "<<"))
        return
    found, column = model.top_words(word, top), model.column(word)
    data = {"dimension": model.dimensions[column], "label": model.labels[column]}
    display.show(as_json, data | {"words": records(found, "word", "value")}, [model.label(word), *chart(found)])


@app.command()
def analogy(
    path: ModelFile,
    a: Word,
    b: Word,
    c: Word,
    top: Top = 10,
    method: Annotated[str, typer.Option(metavar="NAME", help="add (3CosAdd) or mul (3CosMul).")] = "add",
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    model = load_model(path)
    found = model.analogy(a, b, c, top, method)  # type: ignore[arg-type]
    data = {"words": [model.words[model.row(word)] for word in (a, b, c)], "answers": records(found, "word", "score")}
    display.show(as_json, data, display.table(((word, f"{score:.3f}") for word, score in found), "<>"))
