"""How well the cosines on a subset of columns rank some pairs of words."""

import dataclasses
from pathlib import Path

import numpy as np

from gpuvec.artifacts.matrix import Matrix
from gpuvec.errors import InputError
from gpuvec.interchange.sets import Pairs, read_set
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.arrays import unit_ranks
from gpuvec.selection.task import Task
from gpuvec.settings.select import COSINE_WORDS

# Of the two million training pairs, this many give ρ to a tenth of final.py's ABOUT_THE_SAME.
SAMPLED_PAIRS = 30_000
FEWEST_SCORED_PAIRS = 10
_BLOCK = 256


@dataclasses.dataclass(frozen=True)
class RankAgreement:
    """`pairs` (n, 2) index the `rows` of PPMI; `targets` (n,) are what their cosines should rank like."""

    rows: np.ndarray
    pairs: np.ndarray
    targets: np.ndarray
    runtime: Runtime

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Spearman's ρ for each row of `masks`; 0 where the cosines are all alike."""
        with self.runtime.blas(1):
            wanted = unit_ranks(self.targets)
            masked = cosines(self.rows, self.pairs, masks, self.runtime)
            return np.array(list(self.runtime.map(lambda values: unit_ranks(values) @ wanted, masked)))


def cosines(rows: np.ndarray, pairs: np.ndarray, masks: np.ndarray, runtime: Runtime) -> np.ndarray:
    """(masks, pairs). A cosine with an all-zero vector is 0."""
    weights = masks.astype(np.float32)

    def of_block(start: int) -> np.ndarray:
        first, second = pairs[start : start + _BLOCK].T
        return weights @ (rows[first] * rows[second]).T / np.maximum(lengths[:, first] * lengths[:, second], 1e-30)

    with runtime.blas(1):
        lengths = np.sqrt(weights @ np.square(rows).T)
        return np.hstack(list(runtime.map(of_block, range(0, len(pairs), _BLOCK))))


def agreement_with_columns(task: Task, reference: np.ndarray, columns: np.ndarray) -> RankAgreement:
    """Scores subsets of `columns` against the training words' cosines on the columns `reference`."""
    words = task.training_rows(COSINE_WORDS)
    generator = np.random.default_rng(task.settings.seed)
    total = len(words) * (len(words) - 1) // 2
    numbers = generator.choice(total, min(total, SAMPLED_PAIRS), replace=False)
    # Pair k(k - 1)/2 + j is (k, j), for j < k.
    first = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.int64)
    pairs = np.column_stack([first, numbers - first * (first - 1) // 2])
    full, rows = (task.matrix.dense_ppmi(words, part, task.runtime) for part in (reference, columns))
    targets = cosines(full, pairs, np.ones((1, len(reference)), bool), task.runtime)[0]
    return RankAgreement(rows, pairs, targets, task.runtime)


def development_pairs(path: Path, matrix: Matrix) -> list[tuple[int, int, float]]:
    """The two rows and the score of each pair in the file that the matrix covers."""
    pairs = read_set(path)
    if not isinstance(pairs, Pairs):
        raise InputError(f"{path} is not a similarity set. --development needs two words and a score on each line.")
    found = ((matrix.lexicon.find(word), matrix.lexicon.find(other), score) for word, other, score in pairs.items)
    covered = [(row, other, score) for row, other, score in found if row is not None and other is not None]
    if len(covered) < FEWEST_SCORED_PAIRS or len({score for _, _, score in covered}) == 1:
        raise InputError(
            f"The matrix has both words of {len(covered):,} of the {len(pairs.items):,} pairs in {path}. Choosing a "
            f"rule takes at least {FEWEST_SCORED_PAIRS}, not all with one score. Give another set, or none."
        )
    return covered


def agreement_with_scores(task: Task, scored: list[tuple[int, int, float]], columns: np.ndarray) -> RankAgreement:
    """Scores subsets of `columns` against a development set."""
    words, pairs = np.unique([pair[:2] for pair in scored], return_inverse=True)
    rows = task.matrix.dense_ppmi(words, columns, task.runtime)
    return RankAgreement(rows, pairs.reshape(-1, 2), np.array([score for _, _, score in scored]), task.runtime)
