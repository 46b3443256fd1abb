"""Where the rules and their word2vec features come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, option

PUBLISHED = "published"


@dataclass(frozen=True)
class RuleSettings(Settings):
    corpus: Path | None = option(None, "The corpus.h5 to train word2vec on. Default: the one that was counted.")
    vectors: Path | None = option(None, "A word2vec or GloVe file to use instead of training word2vec.")
    epochs: int = option(5, "word2vec's passes over the corpus.", minimum=1)
    rules: str | None = option(None, f"A rules file to apply, or '{PUBLISHED}'. Default: learn the rules.")
    rule_set: Literal["final", "initial", "triple"] = option("final", "The words that `rules` keeps: FR, IR or Triple.")
    save_rules: Path | None = option(None, "Write the rules to this file, to read, edit or apply elsewhere.")
    development: Path | None = option(None, "Scored word pairs that choose the final rule. Never report on them.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rules and self.development:
            raise InputError("--development chooses among learnt rules, and --rules gives them ready-made. Drop one.")

    def rule_inputs(self) -> list[Path]:
        """The files that these settings name for reading."""
        rules = Path(self.rules) if self.rules and self.rules != PUBLISHED else None
        return [path for path in (self.corpus, self.vectors, rules, self.development) if path]
