"""The select stage: from a matrix to the words that will name the dimensions."""

import importlib

import numpy as np

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.privacy import scrubbed
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.workspace import Workspace
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.task import Task
from gpuvec.settings.select import SET_A, SET_C, SelectSettings

# The method NAME is the function `select_NAME(task) -> Choice` of this module, which is imported only when it is used.
_MODULES = {
    "frequent": "baselines",
    "random": "baselines",
    "loo": "leave_one_out",
    "bpso": "swarm",
    "golden": "golden",
    "rules": "rules",
    "swap": "swap",
    "anchors": "anchors",
}
_SPREAD_OVER_RANKS = {"golden"}
# How many of the most frequent contexts are candidates, if not the default SET_A. None is all of them.
_CANDIDATES = {"rules": SET_C, "anchors": None}


def select(
    matrix: Matrix,
    settings: SelectSettings,
    runtime: Runtime,
    candidates: Basis | None = None,
    workspace: Workspace | None = None,
) -> Basis:
    """Choose among `candidates`, or else those of `settings.from_`. Every rank calls it, and each gets the basis."""
    workspace = workspace or Workspace()
    if settings.method in _SPREAD_OVER_RANKS:
        return _select(matrix, settings, runtime, candidates, workspace)
    return runtime.ranks.on_root(lambda: _select(matrix, settings, runtime.alone(), candidates, workspace))


def _select(
    matrix: Matrix, settings: SelectSettings, runtime: Runtime, candidates: Basis | None, workspace: Workspace
) -> Basis:
    if candidates is None and settings.from_ is not None:
        candidates = Basis.load(settings.from_)
    if candidates is None:
        columns = np.arange(matrix.shape[1])[: settings.candidates or _CANDIDATES.get(settings.method, SET_A)]
        notes = [f"Candidates: the {len(columns):,} most frequent contexts."]
    else:
        found = find_columns(matrix, candidates.words)
        columns, notes = np.sort(found.columns), [f"Candidates: {len(found.columns):,} given words.", *found.notes]
    module = importlib.import_module(f"gpuvec.selection.{_MODULES[settings.method]}")
    choice = getattr(module, f"select_{settings.method}")(Task(matrix, settings, runtime, columns, workspace, notes))
    words = [matrix.contexts[column] for column in choice.columns]
    notes.append(f"Kept {len(words):,} words by {settings.method}.")
    known = *matrix.history, *scrubbed(matrix.history)
    earlier = [step for step in candidates.history if step not in known] if candidates is not None else []
    step = Step("select", settings.as_dict() | (choice.records or {}), notes)
    return Basis(words, np.asarray(choice.scores, float).tolist(), (*matrix.history, *earlier, step))
