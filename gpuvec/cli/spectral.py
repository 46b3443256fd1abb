"""Spectral vectors, and the search for a term's bins."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gpuvec.cli import display
from gpuvec.cli.options import Json, Output, Quiet, with_settings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.spectral import BinSettings, SpectralSettings

app = typer.Typer()

CorpusPath = Annotated[Path, typer.Argument(help="A corpus.h5 from `gpuvec ingest`.", show_default=False)]


@app.command()
@with_settings(SpectralSettings, ResourceSettings, without=("device",))
def spectral(corpus: CorpusPath, output: Output, as_json: Json = False, quiet: Quiet = False, **options: Any) -> None:
    """Build spectral vectors: wavelet magnitudes of each word's concordance with SUMO's terms, or with your own."""
    from gpuvec.artifacts.corpus import Corpus
    from gpuvec.artifacts.output import check_output
    from gpuvec.pipeline.stages import runtime_for
    from gpuvec.spectral import embed

    settings = SpectralSettings.pick(options)
    with display.progress_bars(quiet) as progress:
        runtime = runtime_for(options, progress, mpi=True)
        if runtime.ranks.is_root:
            check_output(output, [corpus, *settings.files])
        model = embed(Corpus(corpus), settings, runtime)
    runtime.ranks.on_root(lambda: None if model is None else model.save(output))
    if model is not None:
        display.show_steps(output, model.history[-1:], as_json, quiet)


@app.command()
@with_settings(BinSettings, ResourceSettings, without=("device",))
def search(
    corpus: CorpusPath,
    word: Annotated[str, typer.Argument(help="Any form of the word: it is stemmed.", show_default=False)],
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """List the files and bins that hold a term."""
    from gpuvec import spectral
    from gpuvec.pipeline.stages import runtime_for

    with display.progress_bars(quiet) as progress:
        runtime = runtime_for(options, progress, mpi=True)
        own = {name: options[name] for name in BinSettings.names() if name in options}
        hits = spectral.search(corpus, word, runtime, **own)
    if runtime.ranks.is_root:
        lines = (f"{hit.file}\t{hit.title}\t{' '.join(map(str, hit.bins))}\t{hit.bin_count}" for hit in hits)
        display.show(as_json, [hit._asdict() for hit in hits], ["file\tdocument\tbins\tof", *lines])
