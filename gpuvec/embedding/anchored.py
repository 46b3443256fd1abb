"""Anchored vectors: a dense space, rotated so that each axis points at the word that names it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.columns import check_room, find_rows
from gpuvec.artifacts.matrix import Matrix
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.naming import Named, name_space
from gpuvec.embedding.space import content_words, unit_space
from gpuvec.errors import InputError
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import ANCHORED_DIMS, MAX_ANCHORED_DIMS, EmbedSettings
from gpuvec.settings.select import default_size
from gpuvec.words.lexicon import Lexicon

_SECONDS_PER_CELL_AND_DIMENSION = 2e-10


class Anchored(NamedTuple):
    """`named` goes by the rows of `lexicon`, which has the matrix's rows `order`: most frequent first."""

    lexicon: Lexicon
    order: np.ndarray
    named: Named
    device: Device


def default_dims(matrix: Matrix) -> int:
    """A small corpus supports fewer: about 70 for 100,000 words, and all 500 from five million."""
    occurrences = matrix.lexicon.counts[: content_words(matrix.lexicon)].sum()
    return max(1, default_size(matrix.shape[1], min(ANCHORED_DIMS, round(np.sqrt(occurrences) / 3))))


def anchored_vectors(
    matrix: Matrix, words: Sequence[str], settings: EmbedSettings, runtime: Runtime, scratch: Path | None = None
) -> Embedded:
    """`words` name the first axes, and more are chosen up to `settings.dims`.

    Without that, the model has only their axes, taken from a space of the usual rank: a space of four dimensions
    would know nothing.
    """
    pinned, notes = find_rows(matrix.lexicon, words)
    check_room(len(pinned), settings.dims)
    rank = settings.dims or max(default_dims(matrix), len(pinned))
    count = len(pinned) if words and not settings.dims else rank
    lexicon, _, named, device = anchor(matrix, rank, count, pinned, None, settings, runtime, scratch)
    notes += ["A value is the word's closeness to the dimension's axis, scaled down for a rare word.", device.note]
    return Embedded(lexicon, named.vectors, named.rows, named.labels, notes)


def anchor(
    matrix: Matrix,
    rank: int,
    count: int,
    pinned: np.ndarray,
    candidates: np.ndarray | None,
    settings: EmbedSettings,
    runtime: Runtime,
    scratch: Path | None = None,
) -> Anchored:
    """`count` named axes in a space of this rank. `pinned` and `candidates` are rows of the matrix."""
    if rank > matrix.shape[1]:
        raise InputError(
            f"{rank:,} dimensions were asked for, and there are only {matrix.shape[1]:,} candidates. Ask for fewer, "
            "or use more text or more --contexts."
        )
    if rank > MAX_ANCHORED_DIMS:
        raise InputError(f"The anchored method gives at most {MAX_ANCHORED_DIMS:,} dimensions. Use --method explicit.")
    device = runtime.choose_device(matrix.parts["counts"].cells[-1] * rank * _SECONDS_PER_CELL_AND_DIMENSION)
    order = np.argsort(-matrix.lexicon.counts, kind="stable")
    places, tall = np.argsort(order), Tall(runtime, rank)
    lexicon = runtime.meanwhile(lambda: matrix.lexicon.take(order))
    with device.current(), tall.blas():
        space = unit_space(matrix, rank, order, settings, tall, device, runtime, scratch)
        ordered, offered = lexicon(), None if candidates is None else places[candidates]
        return Anchored(
            ordered, order, name_space(space, ordered, count, places[pinned], device, tall, offered), device
        )
