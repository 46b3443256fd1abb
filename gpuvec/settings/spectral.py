"""Spectral vectors: how documents are cut into bins, which words are the components, and how a signal is scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, WordList, option, word_files
from gpuvec.settings.conditions import WHERE, parse_conditions

DEFAULT_DIMS = 600
# A component's number and its weight in a bin, at most 3 * 2^reach, share 32 bits.
MAX_DIMS = 1 << 16
MAX_REACH = 14


@dataclass(frozen=True)
class BinSettings(Settings):
    """What decides the bin of each term."""

    bin_words: int = option(7, "The most terms in a bin (W).", minimum=1, maximum=1000)
    stopwords: str | WordList = option(
        "auto", "auto (function words, numbers and terms of low IDF), none, or a file of words."
    )
    min_idf: float = option(0.7, "With --stopwords auto, drop terms whose IDF over passages is lower.", minimum=0)
    keep: Path | WordList | None = option(None, "A file of words that get a vector however rare or common they are.")
    where: tuple[str, ...] = option((), WHERE)

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_conditions(self.where)


@dataclass(frozen=True)
class SignalSettings(BinSettings):
    """What decides the concordance of two terms, and its spectrum."""

    reach: int = option(2, "Bins on each side that count as near (m).", minimum=0, maximum=MAX_REACH)
    wavelet: str = option("haar", "Any discrete wavelet of PyWavelets, such as db4, sym5, coif2 or bior2.2.")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "wavelet", self.wavelet.lower())
        if self.wavelet != "haar":
            import pywt

            if self.wavelet not in pywt.wavelist(kind="discrete"):
                raise InputError(
                    f"--wavelet {self.wavelet} is not a discrete wavelet of PyWavelets. "
                    "Give haar, dmey, or a name such as db4, sym5, coif2, bior2.2 or rbio2.2."
                )


@dataclass(frozen=True)
class SpectralSettings(SignalSettings):
    dims: int | None = option(
        None, f"Number of dimensions. Default: {DEFAULT_DIMS}, or all of --basis.", minimum=1, maximum=MAX_DIMS
    )
    basis: Path | WordList | None = option(None, "A list of component words in any language, in place of SUMO's.")
    ontology: tuple[Path, ...] = option((), "A KIF file to take the components from, in place of SUMO. Repeatable.")
    pool: bool = option(False, "One dimension for each of the six classes, pooling its terms.")
    magnitude: Literal["l1", "l2", "sum"] = option("l1", "A norm of the spectrum, or the untransformed sum.")
    raw: bool = option(False, "Keep the magnitudes as published, without PPMI.")
    smoothing: float | None = option(None, "PPMI's smoothing. Default: 0.75 to 0.85, by dims.", minimum=0, maximum=1)
    shift: float | None = option(None, "Subtracted from PMI. Default: 0 to 0.3, by dims.", minimum=0)
    vocabulary: int = option(45_000, "The most words that get a vector.", minimum=1)
    min_count: int = option(1, "The fewest occurrences of a word that gets a vector.", minimum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.basis and (self.ontology or self.pool):
            raise InputError("--basis names the components itself. Leave out --ontology and --pool, or --basis.")
        if self.pool and self.dims:
            raise InputError("--pool gives one dimension for each class. Leave out --dims.")

    def ppmi(self, dims: int) -> tuple[float, float]:
        """The smoothing and the shift. Both rise from 150 dimensions to 600, as a word has more values to spare."""
        many = min(max((dims - 150) / 450, 0), 1)
        smoothing = 0.75 + 0.1 * many if self.smoothing is None else self.smoothing
        return smoothing, 0.3 * many if self.shift is None else self.shift

    @property
    def files(self) -> list[Path]:
        return [*word_files(self.stopwords, self.keep, self.basis), *self.ontology]
