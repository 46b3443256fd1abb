"""How co-occurrences are counted, and for which words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, WordList, option, word_files
from gpuvec.settings.conditions import WHERE, parse_conditions

FLAT_WINDOW = 10
LONGEST_WINDOW = 10_000


@dataclass(frozen=True)
class CountSettings(Settings):
    weighting: Literal["decay", "flat"] = option("decay", "Two words d apart add exp(-decay * d), or 1.")
    decay: float = option(0.1, "How fast the weight falls with distance.", minimum=0, maximum=10)
    window: int | None = option(
        None,
        f"The greatest distance, in words. Default: the whole sentence, or {FLAT_WINDOW} if flat.",
        minimum=1,
        maximum=LONGEST_WINDOW,
    )
    distance: Literal["words", "vocabulary"] = option(
        "words", "What takes a position: every word, or those with a row."
    )
    families: Literal["near", "all"] = option(
        "near", "The contexts: near words alone, or the wide, positional and joined ones of the anchored method too."
    )
    vocabulary: int = option(45_000, "The most words that get a row.", minimum=1, maximum=2_000_000)
    contexts: int = option(10_000, "How many of them also get a column.", minimum=1, maximum=200_000)
    min_count: int = option(1, "Leave out words that occur less often.", minimum=1)
    stopwords: str | WordList = option("auto", "auto (function words and numbers), none, or a file of words.")
    function_words: bool = option(False, "Give the automatic stop words rows too, but no columns.")
    phrases: str | WordList = option(
        "none", "Phrases that get rows beside their words: auto, none, or a file that lists them."
    )
    keep: Path | WordList | None = option(None, "A file of words that get a row and a column whatever their count.")
    smoothing: float = option(1.0, "The power s in P(context) ~ count^s.", minimum=0, maximum=1)
    shift: float = option(0.0, "Subtracted from PMI before it is clipped at 0.", minimum=0, maximum=20)
    where: tuple[str, ...] = option((), WHERE)

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_conditions(self.where)
        if self.weighting == "decay" and self.window is None and self.decay < 0.002:
            raise InputError(f"--decay {self.decay} would reach over {LONGEST_WINDOW:,} words. Give a --window too.")

    @property
    def files(self) -> list[Path]:
        return word_files(self.stopwords, self.keep, self.phrases)
