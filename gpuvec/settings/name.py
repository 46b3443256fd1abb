"""How vectors from another tool are named."""

from dataclasses import dataclass
from pathlib import Path

from gpuvec.settings.base import Settings, WordList, option


@dataclass(frozen=True)
class NameSettings(Settings):
    basis: Path | WordList | None = option(None, "A file of words to name the first dimensions; the rest are chosen.")
    language: str | None = option(None, "The words' language, such as de. Default: judged by the commonest.")
