"""Anchored vectors: a dense space, rotated so that each axis points at the word that names it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.columns import check_room, find_rows
from gpuvec.counting.counts import Counts
from gpuvec.embedding.associations import Associations, content_words
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.naming import Axes, choose_axes, familiarity
from gpuvec.embedding.space import Space, dense_space
from gpuvec.errors import InputError
from gpuvec.linalg.distributed import SharedTall, gathered_on_root
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import ANCHORED_DIMS, MAX_ANCHORED_DIMS, EmbedSettings
from gpuvec.settings.select import default_size
from gpuvec.words.lexicon import Lexicon


class Anchored(NamedTuple):
    """`axes` go by the rows of `lexicon`, which has the matrix's rows `order`: most frequent first."""

    lexicon: Lexicon
    order: np.ndarray
    axes: Axes
    space: Space


def default_dims(counts: Counts) -> int:
    """A small corpus supports fewer: about 70 for 100,000 words, and all 500 from five million."""
    occurrences = counts.lexicon.counts[: content_words(counts.lexicon)].sum()
    return max(1, default_size(len(counts.columns.context_rows), min(ANCHORED_DIMS, round(np.sqrt(occurrences) / 3))))


def space_dims(counts: Counts, words: Sequence[str], dims: int | None) -> int:
    """The rank of the space in which `words` name the first axes.

    Without `dims` the model has only their axes, but these are taken from a space of the usual rank: a space of four
    dimensions would know nothing.
    """
    named, contexts = len(find_rows(counts.lexicon, words).columns), len(counts.columns.context_rows)
    check_room(named, dims)
    dims = dims or max(default_dims(counts), named)
    if dims > contexts:
        raise InputError(
            f"{dims:,} dimensions were asked for, and there are only {contexts:,} candidates. Ask for fewer, "
            "or use more text or more --contexts."
        )
    if dims > MAX_ANCHORED_DIMS:
        raise InputError(f"The anchored method gives at most {MAX_ANCHORED_DIMS:,} dimensions. Use --method explicit.")
    return dims


def anchored_vectors(
    associations: Associations, words: Sequence[str], settings: EmbedSettings, runtime: Runtime
) -> Embedded | None:
    """On rank 0. `words` name the first axes, and more are chosen up to `settings.dims`. Every rank calls this."""
    own, device, tall = associations.own, associations.own.device, Tall(runtime, associations.dimensions)
    pinned, notes = find_rows(associations.lexicon, words)
    count = len(pinned) if words and not settings.dims else associations.dimensions
    lexicon, order, axes, space = anchor(associations, count, pinned, None, settings.seed, runtime)
    # This rank's words in the model's order: their rows there, and in `space`.
    places = np.flatnonzero(np.isin(order, own.numbers))
    rows, lengths = np.searchsorted(own.numbers, order[places]), familiarity(lexicon)[places, None]
    with device.current(), tall.blas():
        turned = _turned(space, rows, axes.rotation, lengths, tall, device.xp)
    vectors = gathered_on_root(to_host(turned), places, runtime.ranks)
    notes += ["A value is the word's closeness to the dimension's axis, scaled down for a rare word.", device.note]
    return None if vectors is None else Embedded(lexicon, vectors, axes.rows, axes.labels, notes)


def anchor(
    associations: Associations,
    count: int,
    pinned: np.ndarray,
    candidates: np.ndarray | None,
    seed: int,
    runtime: Runtime,
) -> Anchored:
    """`count` named axes. `pinned` and `candidates` are rows of the matrix."""
    own, device, tall = associations.own, associations.own.device, Tall(runtime, associations.dimensions)
    order = np.argsort(-associations.lexicon.counts, kind="stable")
    places, lexicon = np.argsort(order), runtime.meanwhile(lambda: associations.lexicon.take(order))
    # A card does all of the naming sooner than it could share it.
    shared = tall if any(runtime.ranks.all_gather(device.is_gpu)) else SharedTall(runtime, associations.dimensions)
    with device.current(), tall.blas():
        space = dense_space(associations, seed, tall, runtime)
        ordered, offered = lexicon(), None if candidates is None else places[candidates]

        def vectors_of(rows: np.ndarray) -> Array:
            gathered = own.gathered(space.rows, order[rows])
            out = device.xp.empty((len(rows), associations.dimensions), np.float32)
            return shared.fill(out, lambda block: normalize(block @ space.whitening, device.xp), gathered)

        axes = choose_axes(vectors_of, ordered, count, places[pinned], device, shared, offered)
    return Anchored(ordered, order, axes, space)


def _turned(space: Space, rows: np.ndarray, rotation: Array, lengths: np.ndarray, tall: Tall, xp: Any) -> Array:
    """The vectors of these rows of the space, on the axes `rotation` and at these lengths."""
    both = space.whitening @ rotation

    def turn(some: Array, scales: Array) -> Array:
        if rotation.shape[0] == rotation.shape[1]:  # It keeps lengths, so one product does for two.
            return normalize(space.rows[some] @ both, xp) * scales
        return normalize(space.rows[some] @ space.whitening, xp) @ rotation * scales

    return tall.fill(xp.empty((len(rows), rotation.shape[1]), np.float32), turn, xp.asarray(rows), xp.asarray(lengths))
