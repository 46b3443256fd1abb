"""Anchored vectors: a dense space, rotated so that each axis points at the word that names it."""

from collections.abc import Sequence

import numpy as np

from gpuvec.artifacts.columns import check_room, find_columns
from gpuvec.artifacts.matrix import Matrix
from gpuvec.embedding import axes
from gpuvec.embedding.space import space_device, unit_space
from gpuvec.errors import InputError
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import ANCHORED_DIMS, MAX_ANCHORED_DIMS, EmbedSettings
from gpuvec.settings.select import default_size


def default_dims(matrix: Matrix) -> int:
    """A small corpus supports fewer: about 45 for 100,000 words, and all 300 from five million."""
    return max(1, default_size(matrix.shape[1], min(ANCHORED_DIMS, round(np.sqrt(matrix.lexicon.counts.sum()) / 5))))


def check_dims(dims: int, matrix: Matrix) -> None:
    if dims > matrix.shape[1]:
        raise InputError(
            f"{dims:,} dimensions were asked for, and there are only {matrix.shape[1]:,} candidates. Ask for fewer, "
            "or use more text or more --contexts."
        )
    if dims > MAX_ANCHORED_DIMS:
        raise InputError(f"The anchored method gives at most {MAX_ANCHORED_DIMS:,} dimensions. Use --method explicit.")


def anchored_vectors(
    matrix: Matrix, words: Sequence[str], settings: EmbedSettings, runtime: Runtime
) -> tuple[list[str], np.ndarray, list[str]]:
    """The dimensions, a row for each of the matrix's words, and notes.

    `words` name the first axes, and more are chosen up to `settings.dims`. Without that, the model has only their
    axes, taken from a space of the usual rank: a space of four dimensions would know nothing.
    """
    names, notes = np.zeros(0, np.int64), []
    if words:
        found = find_columns(matrix, words)
        names, notes = matrix.context_rows[found.columns], found.notes
    check_room(len(names), settings.dims)
    rank = settings.dims or max(default_dims(matrix), len(names))
    check_dims(rank, matrix)
    device = space_device(matrix, rank, runtime)
    space = unit_space(matrix, rank, settings, device, runtime)
    pinned, tall = len(names), Tall(runtime, rank)
    with tall.blas():
        if pinned < rank and (settings.dims or not words):
            names, _ = axes.choose_names(space, matrix.lexicon, names, matrix.context_rows, tall, device)
        turn = axes.axes_towards(space, names, pinned, tall)
        vectors = axes.project(space, turn, axes.familiarity(matrix.lexicon), tall)
    notes += ["A value is the word's closeness to the dimension's axis, scaled down for a rare word.", device.note]
    return [matrix.words[row] for row in names], vectors, notes
