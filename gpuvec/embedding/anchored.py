"""Anchored vectors: a dense space, rotated so that each axis points at the word that names it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.columns import check_room, find_rows
from gpuvec.counting.counts import Counts
from gpuvec.embedding.associations import Associations, content_words
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.naming import Named, name_space
from gpuvec.embedding.space import unit_space
from gpuvec.errors import InputError
from gpuvec.linalg.distributed import SharedTall
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import ANCHORED_DIMS, MAX_ANCHORED_DIMS, EmbedSettings
from gpuvec.settings.select import default_size
from gpuvec.words.lexicon import Lexicon


class Anchored(NamedTuple):
    """`named` goes by the rows of `lexicon`, which has the matrix's rows `order`: most frequent first."""

    lexicon: Lexicon
    order: np.ndarray
    named: Named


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
) -> Embedded:
    """`words` name the first axes, and more are chosen up to `settings.dims`. Every rank calls this."""
    pinned, notes = find_rows(associations.lexicon, words)
    count = len(pinned) if words and not settings.dims else associations.dimensions
    lexicon, _, named = anchor(associations, count, pinned, None, settings.seed, runtime)
    notes += [
        "A value is the word's closeness to the dimension's axis, scaled down for a rare word.",
        associations.own.device.note,
    ]
    return Embedded(lexicon, named.vectors, named.rows, named.labels, notes)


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
        space = own.gathered(unit_space(associations, seed, tall, runtime), order)
        ordered, offered = lexicon(), None if candidates is None else places[candidates]
        return Anchored(ordered, order, name_space(space, ordered, count, places[pinned], device, shared, offered))
