"""Commands that score models, or set two side by side."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Quiet
from gpuvec.cli.queries import Top, load_model
from gpuvec.errors import InputError

if TYPE_CHECKING:
    from gpuvec.evaluation import Score
    from gpuvec.evaluation.comparison import Change

app = typer.Typer()

_EXAMPLES = 5


@app.command()
def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL... [SET]...",
            help="Models (gpuvec, word2vec, GloVe), then sets: files of scored pairs or of analogies, or folders of "
            "categories. Default sets: simlex999, wordsim353 and analogies, which come with gensim.",
            show_default=False,
        ),
    ],
    split: Annotated[str, typer.Option(metavar="NAME", help="all, dev (even-numbered items) or test (odd).")] = "all",
    seed: Annotated[int, typer.Option(min=0, help="For the bootstrap.")] = 0,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Score models on similarity, analogy and interpretability sets, on the items that all of them cover."""
    from gpuvec import evaluation
    from gpuvec.interchange.foreign import holds_vectors

    models = [path for path in paths if holds_vectors(path)] or paths[:1]
    sets = [path for path in paths if path not in models]
    with display.progress_bars(quiet) as progress:
        scores = evaluation.evaluate(models, sets, split, seed=seed, progress=progress)  # type: ignore[arg-type]
    if all(math.isnan(score.value) for score in scores):
        coverage = dict.fromkeys(f"{score.covered:,} of {score.total:,} in {score.set}" for score in scores)
        remedy = "Use a set in the corpus's language whose scores vary, or more text."
        raise InputError("\n".join([f"Too few items can be scored: {', '.join(coverage)}. {remedy}", *_gaps(scores)]))
    lines = [*_table(scores), *(() if quiet else ("", *_legend(scores), *_gaps(scores)))]
    display.show(as_json, [score.as_json() for score in scores], lines)


def _table(scores: list["Score"]) -> list[str]:
    rows = [("set", "measure", "model", "score", "difference", "covered")]
    rows += [(s.set, s.measure, s.model, *s.describe(), f"{s.covered:,}/{s.total:,}") for s in scores]
    if len({score.model for score in scores}) == 1:
        return display.table(((name, measure, value, covered) for name, measure, _, value, _, covered in rows), "<<<>")
    return display.table(rows, "<<<<<>")


def _legend(scores: list["Score"]) -> Iterator[str]:
    yield "Scores are x100, with 95% bootstrap intervals."
    if len({score.model for score in scores}) > 1:
        yield f"All are on the items that every model covers. Differences are from {scores[0].model}, paired."


def _gaps(scores: list["Score"]) -> list[str]:
    lines = []
    for score in scores:
        if score.dropped:
            lines.append(f"{score.set}: dropped {score.dropped:,} questions in which two words are forms of one.")
        if score.missing:
            examples = ", ".join(score.missing[:_EXAMPLES]) + ", ..." * (len(score.missing) > _EXAMPLES)
            lines.append(f"{score.set}: {score.model} lacks {len(score.missing):,} of its words ({examples}).")
    return list(dict.fromkeys(lines))


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(help="A model.h5.", show_default=False)],
    b: Annotated[Path, typer.Argument(help="Another, built on the same basis.", show_default=False)],
    word: Annotated[str | None, typer.Argument(help="Default: list the words that differ most.")] = None,
    top: Top = 10,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="List only words this frequent in both. Default: 10.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how a word differs between two models, dimension by dimension, or which words differ most."""
    from gpuvec.evaluation.comparison import MIN_COUNT, Comparison

    models = load_model(a), load_model(b)
    comparison = Comparison(*models)
    sizes = " and ".join(dict.fromkeys(f"{len(model.dimensions):,}" for model in models))
    lines = [f"A is {a}, B is {b}. They share {len(comparison.dimensions):,} of their {sizes} dimensions."]
    data: dict[str, object] = {"shared_dimensions": len(comparison.dimensions)}
    if word is None:
        changes = comparison.most_different(top, min_count or MIN_COUNT)
        data["words"] = list(map(dataclasses.asdict, changes))
        lines += _changes(changes)
    else:
        change = comparison.word(word, top)
        data.update(dataclasses.asdict(change))
        lines += _change(change)
    display.show(as_json, data, lines)


def _changes(changes: list["Change"]) -> list[str]:
    rows = [("word", "count A", "count B", "distance", "typical", "higher in A", "higher in B")]
    for change in changes:
        higher = ([name for name, a, b in change.dimensions if (a > b) == side][:3] for side in (True, False))
        counts, distances = map("{:,}".format, change.counts), map("{:.2f}".format, (change.distance, change.typical))
        rows.append((change.word, *counts, *distances, *map(", ".join, higher)))  # type: ignore[arg-type]
    legend = "Typical is the median distance of words about as frequent. Low counts can differ this much by chance."
    return [*display.table(rows, "<>>>><<"), legend]


def _change(change: "Change") -> list[str]:
    rows = [(name, f"{a:.3f}", f"{b:.3f}", f"{b - a:+.3f}") for name, a, b in change.dimensions]
    return [
        f"{change.word}: {change.counts[0]:,} occurrences in A, {change.counts[1]:,} in B. Distance "
        f"{change.distance:.2f}; {change.typical:.2f} is typical of words about as frequent.",
        *display.table([("dimension", "A", "B", "B - A"), *rows], "<>>>"),
    ]
