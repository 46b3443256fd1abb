"""The final rule (FR), which narrows the words that pass the initial rules (IR) to the fewest that do about as well.

A plane is a pair of features, and a rule in it passes the words that are high in both.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpuvec.selection.rules.features import NZ, WF, WS
from gpuvec.selection.rules.rulebook import Rule, Threshold, any_holds, holds

PLANES = ((WF, WS), (WF, NZ), (WS, NZ))
# A plane's candidate rules pass about these shares of IR. Their first condition alone passes share ** balance.
SHARES, BALANCES = (0.3, 0.45, 0.6, 0.75, 0.9), (0.2, 0.5, 0.8)
ABOUT_THE_SAME = 0.005


class Search(NamedTuple):
    """The chosen `rules` and their ρ, and the best ρ of all the `combinations` that were tried."""

    rules: tuple[Rule, ...]
    rho: float
    best_rho: float
    combinations: int


def final_rules(values: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> Search:
    """`values` (words, 3) are the normalised features of IR. `score` gives ρ for each of some masks over its words."""
    grid = itertools.product(PLANES, SHARES, BALANCES)
    candidates = [_corner(values, plane, share, balance) for plane, share, balance in grid]
    rho = score(np.array([holds(rule, values) for rule in candidates]))
    # The best of each size is kept: the best of all would nearly always be the largest, and leave nothing to choose.
    best = rho.reshape(-1, len(BALANCES)).argmax(axis=1) + np.arange(0, len(rho), len(BALANCES))
    choices = [[(), *(candidates[index] for index in plane)] for plane in best.reshape(len(PLANES), -1)]
    combinations = [tuple(filter(None, rules)) for rules in itertools.product(*choices) if any(rules)]
    masks = np.array([any_holds(rules, values) for rules in combinations])
    rho = score(masks)
    chosen = min(np.flatnonzero(rho >= rho.max() - ABOUT_THE_SAME), key=lambda i: (masks[i].sum(), -rho[i]))
    return Search(combinations[chosen], float(rho[chosen]), float(rho.max()), len(combinations))


def _corner(values: np.ndarray, plane: tuple[int, int], share: float, balance: float) -> Rule:
    """The upper right corner of a plane that holds `share` of the words, or more where they tie."""
    first = _above(values, plane[0], share**balance)
    rest = values[holds((first,), values)]
    return first, _above(rest, plane[1], min(1, share * len(values) / len(rest)))


def _above(values: np.ndarray, feature: int, share: float) -> Threshold:
    """Passes the highest `share` of the words. The threshold is lowered a little, as it will be rounded."""
    lowest = np.quantile(values[:, feature], 1 - share, method="lower")
    return Threshold.rounded(feature, ">=", lowest - 1e-5 * abs(lowest))
