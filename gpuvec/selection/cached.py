"""The select stage, with its result kept in a workspace."""

import dataclasses
from pathlib import Path

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.privacy import scrubbed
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

    def key() -> object:
        origin = candidates and [candidates.words, [dataclasses.asdict(step) for step in scrubbed(candidates.history)]]
        return [matrix.fingerprint, list(map(fingerprint, settings.files)), settings.as_dict(), origin]

    def make(path: Path | None) -> Basis:
        basis = select(matrix, settings, runtime.alone(), candidates, workspace)
        if path:
            basis.save(path)
        return basis

    return runtime.ranks.on_root(lambda: workspace.kept(f"{name}.tsv", key, make, Basis.load))
