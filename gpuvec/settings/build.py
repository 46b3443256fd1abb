"""Which recipe `build` follows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpuvec.settings.base import Settings, WordList, option


@dataclass(frozen=True)
class BuildSettings(Settings):
    method: Literal["anchored", "explicit", "six-step", "spectral"] = option("anchored", "The recipe.")
    dims: int | None = option(None, "The number of dimensions. Default: by method and corpus size.", minimum=1)
    basis: Path | WordList | None = option(
        None, "A file of words to use as dimensions; with --dims the rest are chosen."
    )
    like: Path | None = option(None, "A model whose dimensions this one keeps, so that their values can be compared.")
    base: Path | None = option(
        None, "General vectors to start from, for a small corpus: a model, or a word2vec, GloVe or fastText file."
    )
    work: Path | None = option(None, "A folder that keeps finished stages, so that a second run resumes.")
