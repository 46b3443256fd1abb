"""Golden words: those that the best few of many swarms all keep."""

import dataclasses
import functools

import numpy as np

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.workspace import fingerprint
from gpuvec.errors import InputError
from gpuvec.selection import arrays
from gpuvec.selection.objectives import COST_NAMES
from gpuvec.selection.swarm import BIT_BYTES, SwarmResult, Swarms, swarms_for
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.select import SwarmSettings

# A larger batch of swarms is no faster on a GPU, and an interruption would lose more.
_GPU_BATCH = 128


def select_golden(task: Task) -> Choice:
    """A word's score is the share of all the swarms that keep it. There may be no golden word."""
    settings, ranks = task.settings, task.runtime.ranks
    if settings.best_runs > settings.runs:
        raise InputError(f"--best-runs is {settings.best_runs}, and --runs only {settings.runs}. Run more swarms.")
    own_runs = range(ranks.rank, settings.runs, ranks.size)
    swarms = swarms_for(task, len(own_runs))
    found = {run: (result.mask, result.convergence[-1]) for run, result in _results(task, swarms, own_runs).items()}
    found = {run: result for part in ranks.all_gather(found) for run, result in part.items()}
    masks, costs = map(np.array, zip(*(found[run] for run in range(settings.runs)), strict=True))

    best = arrays.highest(-costs, settings.best_runs)
    golden, support = np.flatnonzero(masks[best].all(axis=0)), masks.mean(axis=0)
    golden = golden[arrays.highest(support[golden], len(golden))]
    chance = swarms.width * (swarms.size / swarms.width) ** settings.best_runs
    task.notes.append(
        f"The best {len(best)} of {settings.runs:,} swarms ({COST_NAMES[settings.objective]} at most "
        f"{costs[best[-1]]:,.6g}) share {len(golden):,} of their {swarms.size:,} words. Random masks would share "
        f"{chance:,.1f}."
    )
    if not len(golden):
        task.notes.append("There is no golden word, so this basis is empty. Raise --size or lower --best-runs.")
    return Choice(task.candidates[golden], support[golden], {"run_costs": costs.tolist(), "chance_size": chance})


def common_words(first: Basis, second: Basis) -> Basis:
    """The words of both, with the first's order and scores: G_c, if they are two corpora's golden words."""
    wanted = set(second.words)
    shared = {word: score for word, score in zip(first.words, first.scores, strict=True) if word in wanted}
    note = f"Kept the {len(shared):,} words that bases of {len(first.words):,} and {len(second.words):,} words share."
    return Basis(list(shared), list(shared.values()), (*first.history, Step("select", {"method": "common"}, [note])))


def _results(task: Task, swarms: Swarms, runs: range) -> dict[int, SwarmResult]:
    """With a workspace, a finished swarm is saved at once, and a saved one is not run again."""
    # On the CPU, just enough particles at a time to keep every thread busy.
    wanted = _GPU_BATCH if swarms.device.is_gpu else -(-8 * task.runtime.threads // task.settings.particles)
    batch = max(1, min(wanted, swarms.device.memory // 2 // (BIT_BYTES * task.settings.particles * swarms.width)))
    advance = task.runtime.track("Swarms", len(runs))
    key, finished = functools.cache(lambda: _key(task, swarms)), dict[int, SwarmResult]()
    missing = [run for run in runs if not task.workspace.has(f"swarm-{run}.npz", key)]
    advance(len(runs) - len(missing))

    def search(run: int) -> SwarmResult:
        if run not in finished:
            together = [run, *(later for later in missing if later > run)][:batch]
            finished.update(zip(together, swarms.search(together, advance), strict=True))
        return finished.pop(run)

    arrays_of = task.workspace.arrays
    return {run: SwarmResult(*arrays_of(f"swarm-{run}.npz", key, functools.partial(search, run))) for run in runs}


def _key(task: Task, swarms: Swarms) -> object:
    """All that a swarm's result depends on, beside its number, so that a longer job reuses a shorter one's."""
    settings = task.settings
    files, numbers = [], [swarms.size, settings.seed, settings.training_words, settings.spread]
    if settings.objective == "word2vec":
        files += [path for path in (settings.vectors, settings.corpus) if path]
        numbers.append(settings.epochs)
    parameters = SwarmSettings.pick(dataclasses.asdict(settings)).as_dict()
    return [task.matrix.fingerprint, list(map(fingerprint, files)), numbers, parameters, task.candidates.tolist()]
