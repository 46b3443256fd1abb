"""The binary particle swarm: masks with a fixed number of ones, pulled towards the best masks seen so far."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gpuvec.errors import InputError
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.cosine_error import cosine_device
from gpuvec.selection.objectives import COST_NAMES, Cost, cost_of
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.select import COSINE_WORDS, SwarmSettings

# Peak bytes for one bit of one particle: its velocity, its random numbers and the sort.
BIT_BYTES = 96
_RANDOM_BITS = 21


class SwarmResult(NamedTuple):
    """A swarm's best mask, and the lowest cost at the start and after each move. The last is the mask's.

    `support` is, for each column, the share of the particles whose own best mask has it.
    """

    mask: np.ndarray
    convergence: np.ndarray
    support: np.ndarray


@dataclasses.dataclass(frozen=True)
class Swarms:
    """Numbered swarms that look for the `size` best of `width` columns. `seed` and a swarm's number fix its result."""

    cost: Cost
    width: int
    size: int
    settings: SwarmSettings
    seed: int
    device: Device

    @classmethod
    def of(
        cls,
        values: Array,
        size: int,
        settings: SwarmSettings,
        seed: int,
        runtime: Runtime,
        runs: int = 1,
        vectors: Array | None = None,
    ) -> Self:
        """For the columns of a checked matrix, on the device that suits `runs` swarms."""
        width = values.shape[1]
        runtime.require(BIT_BYTES * settings.particles * width, "The swarm", "Use fewer particles or candidates.")
        device = cosine_device(values, runs * settings.particles * (settings.iterations + 1) * size, runtime)
        with device.current():
            cost = cost_of(settings.objective, values, runtime, device, vectors)
        return cls(cost, width, size, settings, seed, device)

    def search(self, runs: Sequence[int], advance: Callable[[float], None] = lambda _: None) -> list[SwarmResult]:
        """Run these swarms together, so that one call evaluates all their particles. Each advances by 1 in all."""
        with self.device.current():
            return self._search(runs, advance)

    def _search(self, runs: Sequence[int], advance: Callable[[float], None]) -> list[SwarmResult]:
        xp, settings = self.device.xp, self.settings
        shape = len(runs), settings.particles, self.width
        velocities, positions = xp.zeros(shape), xp.zeros(shape, np.int8)
        own_best, own_costs = xp.zeros(shape, np.int8), xp.full(shape[:2], np.inf)
        swarm_best = xp.zeros((len(runs), self.width), np.int8)
        convergence: list[list[float]] = [[] for _ in runs]
        stalls, running = np.zeros(len(runs), int), np.arange(len(runs))
        for move in range(settings.iterations + 1):
            r, r1, r2 = self._uniforms(runs, move)
            velocities *= settings.inertia
            velocities += settings.cognitive * r1 * (own_best - positions)
            velocities += settings.social * r2 * (swarm_best[:, None] - positions)
            # The sigmoid, in a form that cannot overflow. At move 0 velocities are zero, so the masks are uniform.
            masks = _largest(0.5 + 0.5 * xp.tanh(0.5 * velocities) - r, self.size, xp)
            positions = masks.astype(np.int8)

            costs, active = xp.full(shape[:2], np.inf), xp.asarray(running)
            costs[active] = self.cost(masks[active].reshape(-1, self.width)).reshape(len(running), -1)
            improved = costs < own_costs
            own_best, own_costs = xp.where(improved[:, :, None], positions, own_best), xp.minimum(costs, own_costs)
            swarm_best = own_best[xp.arange(len(runs)), own_costs.argmin(axis=1)]

            lowest = to_host(own_costs.min(axis=1))
            for swarm in running:
                convergence[swarm].append(lowest[swarm])
            stalls = np.where(to_host(improved.any(axis=1)), 0, stalls + 1)
            running = np.flatnonzero(stalls < (settings.patience or np.inf))
            advance(len(runs) * (1 if len(running) else settings.iterations + 1 - move) / (settings.iterations + 1))
            if not len(running):
                break
        found = to_host(swarm_best).astype(bool), map(np.array, convergence), to_host(own_best.mean(axis=1))
        return [SwarmResult(*parts) for parts in zip(*found, strict=True)]

    def _uniforms(self, runs: Sequence[int], move: int) -> list[Array]:
        """Three numbers in (0, 1) for each bit of each particle, by SplitMix64.

        NumPy's and CuPy's own generators would give the CPU and a GPU different numbers.
        """
        xp, word = self.device.xp, np.uint64
        starts = [np.random.SeedSequence(self.seed, spawn_key=(run, move)).generate_state(1, word) for run in runs]
        places = xp.arange(self.settings.particles * self.width).astype(word).reshape(-1, self.width)
        bits = xp.asarray(np.array(starts))[:, :, None] + places * word(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> word(30)) * word(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> word(27)) * word(0x94D049BB133111EB)
        bits ^= bits >> word(31)
        fields = (bits >> word(_RANDOM_BITS * number) & word(2**_RANDOM_BITS - 1) for number in range(3))
        return [(field.astype(np.float64) + 0.5) / 2**_RANDOM_BITS for field in fields]


def _largest(keys: Array, size: int, xp: Any) -> Array:
    """A mask of the `size` largest keys along the last axis. The earlier of two equals wins."""
    threshold = xp.sort(keys, axis=-1)[..., -size, None]
    above, tied = keys > threshold, keys == threshold
    return above | (tied & (xp.cumsum(tied, axis=-1) <= size - above.sum(axis=-1, keepdims=True)))


def swarms_for(task: Task, runs: int) -> Swarms:
    """The swarms of a task, of which this rank will run `runs`. Every rank of the task must call it."""
    size, rows, vectors = task.size(), task.training_rows(COSINE_WORDS), None
    if task.settings.objective == "word2vec":
        rows, vectors = _with_vectors(task, rows)
    swarms = Swarms.of(task.ppmi(rows), size, task.settings, task.settings.seed, task.runtime, runs, vectors)
    task.notes.append(swarms.device.note)
    return swarms


def _with_vectors(task: Task, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from gpuvec.selection.word2vec import unit_vectors

    runtime = task.runtime
    vectors = runtime.ranks.on_root(
        lambda: unit_vectors(task.matrix, rows, task.settings, runtime.alone(), task.workspace)
    )
    known = vectors.any(axis=1)
    if known.sum() < 2:
        raise InputError("Fewer than two training words have a word2vec vector. Give --vectors of this corpus's words.")
    if not known.all():
        task.notes.append(f"Training words left out for want of a word2vec vector: {len(rows) - known.sum():,}.")
    return rows[known], vectors[known]


def select_bpso(task: Task) -> Choice:
    (result,) = swarms_for(task, 1).search([0], task.runtime.track("Swarm", 1))
    first, last = result.convergence[[0, -1]]
    moves = len(result.convergence) - 1
    task.notes.append(
        f"{COST_NAMES[task.settings.objective]}: {first:,.6g} at first, {last:,.6g} after move {moves:,}."
    )
    kept = np.flatnonzero(result.mask)
    kept = kept[arrays.highest(result.support[kept], len(kept))]
    return Choice(task.candidates[kept], result.support[kept], {"convergence": result.convergence.tolist()})
