"""The select stage, with its result kept in a workspace."""

import dataclasses
from pathlib import Path

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.workspace import Workspace, fingerprint
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.stage import select
from gpuvec.settings.select import SelectSettings


def cached_select(
    name: str,
    matrix: Matrix,
    settings: SelectSettings,
    runtime: Runtime,
    candidates: Basis | None,
    workspace: Workspace,
) -> Basis:
    """As `select`, on rank 0. The file `name` is reused while the settings, the candidates and every input stay."""

    def make(path: Path) -> None:
        select(matrix, settings, runtime.alone(), candidates, workspace).save(path)

    def load() -> Basis:
        inputs = [matrix.stored.path, *settings.files]
        origin = candidates and [candidates.words, [dataclasses.asdict(step) for step in candidates.history]]
        key = [list(map(fingerprint, inputs)), settings.as_dict(), origin]
        return Basis.load(workspace.cached(name, ".tsv", key, make))

    return runtime.ranks.on_root(load)
