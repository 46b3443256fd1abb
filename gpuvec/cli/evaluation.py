"""Commands that score models."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Quiet
from gpuvec.errors import InputError
from gpuvec.words.listing import first_few

if TYPE_CHECKING:
    from gpuvec.evaluation import Score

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
            examples = first_few(score.missing, _EXAMPLES)
            lines.append(f"{score.set}: {score.model} lacks {len(score.missing):,} of its words ({examples}).")
    return list(dict.fromkeys(lines))
