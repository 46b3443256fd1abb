"""The dimension words of an explicit model: those that the user named, and then the best that `swap` finds."""

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import check_room, find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.workspace import Workspace
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.stage import cached_select
from gpuvec.settings.select import CandidateSettings, SelectSettings


def fill_basis(
    matrix: Matrix,
    bases: list[Basis],
    dims: int | None,
    choosing: CandidateSettings,
    runtime: Runtime,
    workspace: Workspace,
) -> list[Basis]:
    """`bases`, and a chosen one too if there are none or they have fewer than `dims` words. Every rank calls it."""
    size, candidates = dims, None
    if bases:
        named = set(_contexts(matrix, [word for basis in bases for word in basis.words]))
        check_room(len(named), dims)
        if dims is None or dims == len(named):
            return bases
        listed = choosing.from_
        among = _contexts(matrix, Basis.load(listed).words) if listed else matrix.contexts[: choosing.candidates]
        rest = [word for word in among if word not in named]
        size, candidates = dims - len(named), Basis.of_words(rest)
    settings = SelectSettings(size=size, **vars(choosing))
    return [*bases, cached_select("basis", matrix, settings, runtime, candidates, workspace)]


def _contexts(matrix: Matrix, words: list[str]) -> list[str]:
    return [matrix.contexts[column] for column in find_columns(matrix, words).columns]
