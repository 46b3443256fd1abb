"""The word embedding association test (WEAT; Caliskan, Bryson and Narayanan 2017), by permutation."""

import dataclasses
import itertools
import math
from collections.abc import Iterator

import numpy as np

from gpuvec.artifacts.results import Result, Table
from gpuvec.model.ranking import Ranking

#: Enough to try every split of eight words against eight, the usual size of published lists.
PERMUTATIONS = 20_000
_BLOCK_CELLS = 1 << 20


@dataclasses.dataclass(frozen=True)
class Association(Result):
    """Whether two lists lie apart on a scale.

    `difference` is the first list's mean position less the second's, and `effect` is that in standard deviations of
    all the positions. `p` is two-sided, from permuting the words between the lists. `p_higher` is its one-sided form,
    for the first lying higher. `p_poles` is two-sided, from permuting the poles' words. `missing` had no vector.
    """

    first: Ranking
    second: Ranking
    difference: float
    effect: float
    p: float
    p_higher: float
    p_poles: float
    missing: list[str]

    def summary(self) -> str:
        return (
            f"The first list lies {abs(self.difference):.3f} {'lower' if self.difference < 0 else 'higher'}: "
            f"effect size {self.effect:.2f}, p = {self.p:.2g} (with the poles permuted, {self.p_poles:.2g})."
        )

    def _table(self) -> Table:
        rows = [(name, *pair) for name, pairs in (("first", self.first), ("second", self.second)) for pair in pairs]
        return Table.of_rows(["list", "word", "position"], rows, self.summary(), "position")


def tails(values: np.ndarray, count: int, permutations: int, rng: np.random.Generator) -> tuple[float, float]:
    """One-sided and two-sided p-values for the first `count` values being higher than the rest.

    They are exact if there are at most `permutations` splits. Otherwise that many are drawn, beside the given one.
    """
    observed, slack = values[:count].sum(), 1e-12 * np.abs(values).sum()
    sums = np.concatenate(list(_sums(values, count, permutations, rng)))
    higher, lower = float(np.mean(sums >= observed - slack)), float(np.mean(sums <= observed + slack))
    return higher, min(1.0, 2 * min(higher, lower))


def _sums(values: np.ndarray, count: int, permutations: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The first list's sum under each split. It ranks the splits as the difference of the means does."""
    if math.comb(len(values), count) <= permutations:
        yield np.fromiter(map(sum, itertools.combinations(values.tolist(), count)), np.float64)
        return
    yield values[:count].sum(keepdims=True)
    step = max(1, _BLOCK_CELLS // len(values))
    for start in range(0, permutations, step):
        block = np.tile(values, (min(step, permutations - start), 1))
        yield rng.permuted(block, axis=1, out=block)[:, :count].sum(axis=1)
