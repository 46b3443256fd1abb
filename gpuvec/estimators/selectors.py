"""The leave-one-out, swarm and swap selectors as scikit-learn feature selectors. None of them looks at labels."""

import numbers
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gpuvec.artifacts.checks import whole_number
from gpuvec.errors import InputError
from gpuvec.runtime.device import Array
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.leave_one_out import leave_one_out
from gpuvec.selection.swap import swap
from gpuvec.selection.swarm import Swarms
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import COSINE_WORDS, DISTANCE_WORDS, Objective, SwarmSettings, default_size


class _Selector(SelectorMixin, BaseEstimator):
    def __init__(
        self,
        size: int | None = None,
        *,
        max_rows: int | None = COSINE_WORDS,
        device: str = ResourceSettings.device,
        memory: str | int | None = None,
        threads: int | None = None,
    ) -> None:
        self.size = size
        self.max_rows = max_rows
        self.device = device
        self.memory = memory
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep `size` columns of `X`: by default 1,000, or half of fewer than 2,000.

        They are judged on at most `max_rows` rows, evenly spaced; None is every row.
        """
        for name in ("size", "max_rows"):
            if getattr(self, name) is not None:
                whole_number(getattr(self, name), name, 1)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32])
        count, width = X.shape
        if self.size is not None and self.size > width:
            raise InputError(f"size is {self.size:,}, and X has only {width:,} feature(s). Ask for fewer.")
        if self.max_rows is not None and self.max_rows < count:
            X = X[np.arange(self.max_rows) * count // self.max_rows]
        self.support_ = self._choose(arrays.checked(X), int(self.size or default_size(width)))
        return self

    def _choose(self, values: Array, size: int) -> np.ndarray:
        """The mask of the columns to keep."""
        raise NotImplementedError

    def _runtime(self) -> Runtime:
        return Runtime(ResourceSettings.pick(self.get_params()))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class LeaveOneOutSelector(_Selector):
    """Keeps the columns without which the distances between rows would change most. `scores_` has every column's."""

    def __init__(
        self,
        size: int | None = None,
        *,
        max_rows: int | None = DISTANCE_WORDS,
        device: str = ResourceSettings.device,
        memory: str | int | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(size, max_rows=max_rows, device=device, memory=memory, threads=threads)

    def _choose(self, values: Array, size: int) -> np.ndarray:
        self.scores_ = leave_one_out(values, self.device, self.memory, self.threads)
        return np.isin(np.arange(values.shape[1]), arrays.highest(self.scores_, size))


class SwapSelector(_Selector):
    """Keeps columns that preserve the cosines between rows, found by exchanging columns along the error's gradient.

    `cost_` is their error F, and `convergence_` the lowest F after each round.
    """

    def _choose(self, values: Array, size: int) -> np.ndarray:
        swapped = swap(values, size, self._runtime())
        self.convergence_, self.cost_ = swapped.convergence, float(swapped.convergence[-1])
        return swapped.mask


class SwarmSelector(_Selector):
    """Keeps the best mask that a binary particle swarm finds. Its parameters are those of `select --method bpso`.

    `cost_` is the mask's cost, and `convergence_` the lowest cost at the start and after each move.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        particles: int = SwarmSettings.particles,
        iterations: int = SwarmSettings.iterations,
        inertia: float = SwarmSettings.inertia,
        cognitive: float = SwarmSettings.cognitive,
        social: float = SwarmSettings.social,
        patience: int | None = SwarmSettings.patience,
        objective: Objective = SwarmSettings.objective,
        random_state: int | np.random.RandomState | None = 0,
        max_rows: int | None = COSINE_WORDS,
        device: str = ResourceSettings.device,
        memory: str | int | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(size, max_rows=max_rows, device=device, memory=memory, threads=threads)
        self.particles = particles
        self.iterations = iterations
        self.inertia = inertia
        self.cognitive = cognitive
        self.social = social
        self.patience = patience
        self.objective = objective
        self.random_state = random_state

    def _choose(self, values: Array, size: int) -> np.ndarray:
        settings = SwarmSettings.pick(self.get_params())
        if settings.objective == "word2vec":
            raise InputError("The word2vec objective needs a corpus. Use gpuvec.select, or another objective.")
        generator = check_random_state(self.random_state)
        # A whole number is the seed itself, as it is for `select`.
        seed = self.random_state if isinstance(self.random_state, numbers.Integral) else generator.randint(2**31)
        (result,) = Swarms.of(values, size, settings, int(seed), self._runtime()).search([0])
        self.convergence_, self.cost_ = result.convergence, float(result.convergence[-1])
        return result.mask
