"""Commands on bases."""

from pathlib import Path
from typing import Annotated

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Output, Quiet

app = typer.Typer()


@app.command()
def intersect(
    first: Annotated[Path, typer.Argument(help="A basis or word list.", show_default=False)],
    second: Annotated[Path, typer.Argument(help="Another.", show_default=False)],
    output: Output,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Keep the words that two bases share, such as two corpora's golden words."""
    from gpuvec.artifacts.basis import Basis
    from gpuvec.artifacts.output import check_output
    from gpuvec.selection.golden import common_words

    check_output(output, [first, second])
    common = common_words(Basis.load(first), Basis.load(second))
    common.save(output)
    display.show_steps(output, common.history[-1:], as_json, quiet)
