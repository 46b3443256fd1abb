"""The select stage: from a matrix to the words that will name the dimensions."""

import dataclasses
import pkgutil
from pathlib import Path

import numpy as np

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.privacy import scrubbed
from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.task import Task
from gpuvec.settings.select import SET_A, SET_C, SelectSettings

# Each takes a Task and gives a Choice. Its module is imported only when it is used.
_SELECTORS = {
    "frequent": "baselines:select_frequent",
    "random": "baselines:select_random",
    "loo": "leave_one_out:select_loo",
    "bpso": "swarm:select_bpso",
    "golden": "golden:select_golden",
    "rules": "rules.selector:select_rules",
    "swap": "swap:select_swap",
    "anchors": "anchors:select_anchors",
}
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
    if settings.method == "golden":  # Its swarms are spread over the ranks.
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
    selector = pkgutil.resolve_name(f"gpuvec.selection.{_SELECTORS[settings.method]}")
    choice = selector(Task(matrix, settings, runtime, columns, workspace, notes))
    words = [matrix.contexts[column] for column in choice.columns]
    notes.append(f"Kept {len(words):,} words by {settings.method}.")
    known = *matrix.history, *scrubbed(matrix.history)
    earlier = [step for step in candidates.history if step not in known] if candidates is not None else []
    step = Step("select", settings.as_dict() | (choice.records or {}), notes)
    return Basis(words, np.asarray(choice.scores, float).tolist(), (*matrix.history, *earlier, step))


def cached_select(
    name: str,
    matrix: Matrix,
    settings: SelectSettings,
    runtime: Runtime,
    candidates: Basis | None,
    workspace: Workspace,
) -> Basis:
    """As `select`, on rank 0. The file `name` is reused while the settings, the candidates and every input stay."""

    def key() -> object:
        origin = candidates and [candidates.words, [dataclasses.asdict(step) for step in scrubbed(candidates.history)]]
        return [matrix.fingerprint, list(map(fingerprint, settings.files)), settings.as_dict(), origin]

    def make(path: Path | None) -> Basis:
        basis = select(matrix, settings, runtime.alone(), candidates, workspace)
        if path:
            basis.save(path)
        return basis

    return runtime.ranks.on_root(lambda: workspace.kept(f"{name}.tsv", key, make, Basis.load))
