"""What every selector is given, and what it gives back."""

import dataclasses
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.select import BASIS_SIZE, SelectSettings, default_size
from gpuvec.words import tags

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Of every nine training words, as published: four nouns, two verbs, two adjectives and an adverb.
TRAINING_SHARES = {"n": 4, "v": 2, "j": 2, "r": 1}
# With --spread, training rows are every seventh word, since the commonest have fuller rows than most words.
_SPREAD = 7


class Choice(NamedTuple):
    """Matrix columns in the order of the basis, and a score for each.

    `records` are JSON values that the basis keeps beside its settings, such as a swarm's convergence.
    """

    columns: np.ndarray
    scores: np.ndarray
    records: dict[str, Any] | None = None


@dataclasses.dataclass(frozen=True)
class Task:
    """`candidates` are matrix columns, most frequent first. A selector adds what it decided to `notes`."""

    matrix: Matrix
    settings: SelectSettings
    runtime: Runtime
    candidates: np.ndarray
    workspace: Workspace = dataclasses.field(default_factory=Workspace)
    notes: list[str] = dataclasses.field(default_factory=list)

    def size(self, default: int = BASIS_SIZE) -> int:
        """How many words to keep. Only the default shrinks to suit the candidates."""
        asked, count = self.settings.size, len(self.candidates)
        if asked is not None and asked > count:
            raise InputError(
                f"{asked:,} dimensions were asked for, and there are only {count:,} candidates. Ask for fewer, or "
                "give more candidates with --from (the matrix has as many as `count --contexts` kept)."
            )
        size = asked or default_size(count, default)
        if asked is None and size < default:
            self.notes.append(f"With only {count:,} candidates, the default size is {size:,}.")
        return size

    def training_rows(self, default: int) -> np.ndarray:
        """The most frequent rows, ascending: on a tagged corpus, by the quota of each part of speech."""
        lexicon = self.matrix.lexicon
        count = min(self.settings.training_words or default, len(lexicon))
        if self.settings.spread:
            ordinary = np.flatnonzero(lexicon.capitalised < 0.5)[: _SPREAD * count]
            if len(ordinary) > count:
                among = f"the {len(ordinary):,} commonest that are not proper names"
                self.notes.append(f"Training words: {count:,}, spread over {among}.")
                return np.take(ordinary, np.arange(count) * len(ordinary) // count)
        in_quota = np.zeros(len(lexicon), bool)
        if lexicon.tagged:
            row_tags = np.array([lexicon.tag(row) for row in range(len(lexicon))])
            for tag, places in tags.quotas(count, TRAINING_SHARES).items():
                in_quota[np.flatnonzero(row_tags == tag)[:places]] = True
        by_quota = f", {in_quota.sum():,} of them by part-of-speech quota" if lexicon.tagged else ""
        self.notes.append(f"Training words: the {count:,} most frequent{by_quota}.")
        # A part of speech that runs out leaves its places to the most frequent of the rest.
        return np.sort(np.argsort(~in_quota, kind="stable")[:count])

    def ppmi(self, rows: np.ndarray) -> "csr_array":
        """The candidates' cells in these ascending rows."""
        block = self.matrix.block("ppmi", rows[0], rows[-1] + 1)
        return block.to_scipy(self.matrix.shape[1])[rows - rows[0]][:, self.candidates]
