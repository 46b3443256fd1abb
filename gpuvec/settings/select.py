"""How the dimension words are chosen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, WordList, option, word_files

Method = Literal["frequent", "random", "loo", "bpso", "golden", "rules", "swap", "anchors"]
Objective = Literal["cosine", "spearman", "difference", "word2vec"]

# The published sizes: the basis, and the sets A and C of the most frequent contexts.
BASIS_SIZE, SET_A, SET_C = 1000, 5000, 10_000
# The published numbers of training words, for leave-one-out and for the swarm.
DISTANCE_WORDS, COSINE_WORDS = 18_000, 2000
# What --rules takes for the paper's own table.
PUBLISHED = "published"


def default_size(candidates: int, usual: int = BASIS_SIZE) -> int:
    """Half of the candidates, where that is less than the usual size."""
    return min(usual, (candidates + 1) // 2)


@dataclass(frozen=True)
class SwarmSettings(Settings):
    particles: int = option(30, "bpso, golden: masks in a swarm.", minimum=1, maximum=10_000)
    iterations: int = option(20, "bpso, golden: moves of a swarm.", minimum=0, maximum=100_000)
    inertia: float = option(0.7, "bpso, golden: the share of its velocity that a particle keeps.", minimum=0, maximum=1)
    cognitive: float = option(0.15, "bpso, golden: the pull of a particle's own best mask.", minimum=0, maximum=100)
    social: float = option(0.15, "bpso, golden: the pull of the swarm's best mask.", minimum=0, maximum=100)
    patience: int | None = option(
        None, "bpso, golden: stop after this many moves in which no particle's best improves.", minimum=1
    )
    objective: Objective = option("cosine", "bpso, golden: what a mask should preserve.")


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


@dataclass(frozen=True)
class CandidateSettings(Settings):
    """The columns that a selector chooses among, and the rows that it judges them on. `swap` reads nothing else."""

    from_: Path | WordList | None = option(
        None,
        f"A basis or word list to choose among. Default: the {SET_A:,} most frequent contexts ({SET_C:,} for rules).",
    )
    candidates: int | None = option(None, "Choose among this many of the most frequent contexts instead.", minimum=1)
    training_words: int | None = option(
        None, f"Rows that judge the candidates. Default: {DISTANCE_WORDS:,} for loo, else {COSINE_WORDS:,}.", minimum=2
    )
    spread: bool = option(
        False, "Draw the training words evenly from a wider range of words, leaving out proper names."
    )

    @property
    def files(self) -> list[Path]:
        return word_files(self.from_)


@dataclass(frozen=True)
class _ChoiceSettings(Settings):
    method: Method = option("swap", "The selector.")
    size: int | None = option(None, f"Words to keep. Default: {BASIS_SIZE:,}, or half of few candidates.", minimum=1)
    runs: int = option(101, "golden: swarms to run.", minimum=1, maximum=100_000)
    best_runs: int = option(3, "golden: a golden word is in the masks of this many best swarms.", minimum=1)
    seed: int = option(0, "Seeds the random choices.", minimum=0, maximum=2**32 - 1)


@dataclass(frozen=True)
class SelectSettings(RuleSettings, SwarmSettings, CandidateSettings, _ChoiceSettings):
    """A dataclass lists its base classes' fields from the last to the first, and --help follows that order."""

    @property
    def files(self) -> list[Path]:
        rules = Path(self.rules) if self.rules and self.rules != PUBLISHED else None
        return [*filter(None, [self.corpus, self.vectors, rules, self.development]), *super().files]
