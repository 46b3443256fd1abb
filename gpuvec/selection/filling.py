"""The dimension words of an explicit model: those that the user named, and then the best that `swap` finds."""

from collections.abc import Mapping
from typing import Any

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import check_room, find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.workspace import Workspace
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.cached import cached_select
from gpuvec.selection.stage import select
from gpuvec.settings.select import BASIS_SIZE, SelectSettings


def filled(
    matrix: Matrix,
    bases: list[Basis],
    dims: int | None,
    runtime: Runtime,
    options: Mapping[str, Any] | None = None,
    workspace: Workspace | None = None,
) -> list[Basis]:
    """`bases`, and one more if they are none or have fewer than `dims` words. Every rank calls it.

    `options` override those with which `swap` gave the best vectors on the development pairs.
    """
    best: dict[str, Any] = {"spread": True, "candidates": 3 * max(dims or 0, BASIS_SIZE)}
    options, size, candidates = best | dict(options or {}), dims, None
    if bases:
        named = set(_contexts(matrix, [word for basis in bases for word in basis.words]))
        check_room(len(named), dims)
        if dims is None or dims == len(named):
            return bases
        listed = options.get("from_")
        among = _contexts(matrix, Basis.load(listed).words) if listed else matrix.contexts[: options["candidates"]]
        rest = [word for word in among if word not in named]
        size, candidates = dims - len(named), Basis(rest, [0.0] * len(rest))
    settings = SelectSettings(size=size, **options)
    if workspace is None:
        return [*bases, select(matrix, settings, runtime, candidates)]
    return [*bases, cached_select("basis", matrix, settings, runtime, candidates, workspace)]


def _contexts(matrix: Matrix, words: list[str]) -> list[str]:
    return [matrix.contexts[column] for column in find_columns(matrix, words).columns]
