"""`build --base`: joining a corpus's own vectors with those of a general model. docs/base.md has the method."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuvec.artifacts import privacy
from gpuvec.artifacts.columns import check_room, find_rows
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.storage import History, Step
from gpuvec.embedding.base_contexts import context_vectors
from gpuvec.embedding.base_words import Union, unite
from gpuvec.embedding.blending import blend
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.like import in_old_columns
from gpuvec.embedding.naming import CANDIDATES, name_space
from gpuvec.errors import InputError
from gpuvec.interchange.foreign import as_model
from gpuvec.linalg.lengths import normalize, unit_rows
from gpuvec.linalg.tall import Tall
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import MAX_ANCHORED_DIMS
from gpuvec.words.commonness import is_by_frequency, likely_order
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few

_LEAST_SHARED_WORDS = 10
# With fewer dimensions than the base has, the space is cut to the principal directions of this many words.
_REDUCING_WORDS = 20_000


def read_base(source: Any, dims: int | None = None) -> Model:
    """The model in a file or in gensim's vectors. It is refused if the result's dimensions could not all be named."""
    base = as_model(source)
    if (dims or len(base.dimensions)) > MAX_ANCHORED_DIMS:
        raise InputError(
            f"The model would have {dims or len(base.dimensions):,} dimensions, and at most {MAX_ANCHORED_DIMS:,} can "
            "be named. Ask for fewer with --dims."
        )
    return base


@dataclasses.dataclass(frozen=True)
class Joined:
    """A corpus and a base in one space, which is not yet named. Its rows are those of `union.lexicon`.

    The corpus's words come first. They have the unit vectors `blended`, of which the corpus gave `own_shares`.
    """

    base: Model
    union: Union
    blended: np.ndarray
    own_shares: np.ndarray
    notes: list[str]

    def unit_vectors(self, rows: np.ndarray) -> np.ndarray:
        """Of these ascending rows."""
        own_words, width = self.blended.shape
        added = self.base.vectors[self.union.added[rows[rows >= own_words] - own_words]]
        return np.concatenate([self.blended[rows[rows < own_words]], _widened(added, width)])


def join(own: Model, corpus: Corpus, base: Model, most_words: int, dims: int | None, runtime: Runtime) -> Joined:
    """`own` is the model of `corpus` alone. The space is as wide as the wider model, or as `dims` if that is more."""
    width = max(len(base.dimensions), len(own.dimensions), dims or 0)
    advance, tall = runtime.track("Joining the base", 2), Tall(runtime, width)
    base = _commonest_first(base, own.lexicon.normalizer.language)
    union = unite(own.lexicon, privacy.shareable(base.lexicon, base.history)[0], most_words)
    known, content = np.diff(union.matches.indptr) > 0, ~own.lexicon.stop & ~own.lexicon.phrase
    shared = known & content
    warnings = _check_overlap(own.lexicon, base.lexicon, shared, content)
    with tall.blas():
        matched = np.unique(union.matches.indices)
        general = normalize(union.matches[:, matched] @ _widened(base.vectors[matched], width))
        contexts = _widened(context_vectors(corpus, own.lexicon, base), width)
        advance(1)
        blended, shares = blend(unit_rows(own.vectors), contexts, general, own.lexicon.counts, shared, tall)
        advance(1)
    sizes = (
        f"The base has {known.sum():,} of the corpus's {len(own):,} words, and adds {len(union.added):,} of its own."
    )
    return Joined(base, union, blended, shares, [sizes, *warnings, *_moved_note(own.lexicon, shared, shares)])


def named_model(
    joined: Joined, history: History, names: Sequence[str], dims: int | None, is_like: bool, runtime: Runtime
) -> Model:
    """`names` name the first dimensions, and without `dims` are all of them. If `is_like`, each keeps its place."""
    tall = Tall(runtime, joined.blended.shape[1])
    with tall.blas():
        found = _named(joined, names, dims, tall)
    if is_like:
        found = in_old_columns(found, names)
        if joined.base.history:  # Text is being added to a named model, whose values should keep their scale.
            _take_base_lengths(found.vectors, joined)
    words = found.lexicon.words
    dimensions = [words[row] for row in found.names]
    shape = f"{len(words):,} words by {len(dimensions):,} dimensions: {first_few(dimensions, 6, '.')}"
    step = Step("base", {"dims": len(dimensions)}, [shape, *joined.notes, *found.notes])
    labels = [[words[row] for row in rows] for rows in found.labels or []]
    shares = np.pad(joined.own_shares, (0, len(joined.union.added)))
    return Model(found.lexicon, dimensions, found.vectors, (*history, step), labels, shares)


def _named(joined: Joined, names: Sequence[str], dims: int | None, tall: Tall) -> Embedded:
    lexicon, base, (own_words, width) = joined.union.lexicon, joined.base, joined.blended.shape
    rank = dims or width
    pinned, notes = find_rows(lexicon, names)
    check_room(len(pinned), rank)
    count = min(len(pinned) if names and not dims else rank, len(lexicon))
    projection = np.eye(width, dtype=np.float32)
    if rank < width:
        common = joined.unit_vectors(np.arange(min(len(lexicon), max(own_words, _REDUCING_WORDS))))
        projection = np.linalg.eigh(common.T @ common)[1][:, -rank:]

    candidates = own_words
    if np.count_nonzero(~lexicon.stop[:own_words]) < count - len(pinned):
        candidates = min(len(lexicon), own_words + max(CANDIDATES, count))
        notes.append("The corpus has too few words to name every dimension, so the base's name some.")
    offered = np.union1d(np.arange(candidates), pinned)
    space = joined.unit_vectors(offered)
    if rank < width:
        space = normalize(space @ projection)
    axes, space = name_space(space, lexicon.take(offered), count, np.searchsorted(offered, pinned), tall)

    vectors = np.empty((len(lexicon), count), np.float32)
    vectors[:own_words] = space[:own_words]
    # A word that the corpus lacks is as short as its rarest, so that the corpus's words head each axis.
    rotation, shortest = projection[: len(base.dimensions)] @ axes.rotation, np.linalg.norm(vectors[own_words - 1])

    def rotated(rows: np.ndarray) -> np.ndarray:
        block = base.vectors[rows] @ rotation
        block *= (shortest / np.sqrt(np.vecdot(block, block)).clip(1e-30))[:, None]
        return block

    tall.fill(vectors[own_words:], rotated, joined.union.added)
    return Embedded(lexicon, vectors, offered[axes.rows], [offered[rows].tolist() for rows in axes.labels], notes)


def _take_base_lengths(vectors: np.ndarray, joined: Joined) -> None:
    """In place: each word that the base has gets the length that it has there."""
    matches, lengths = joined.union.matches, 1 / joined.base.inverse_norms
    wanted = np.concatenate([matches @ lengths / np.maximum(matches.sum(axis=1), 1), lengths[joined.union.added]])
    vectors *= np.where(wanted > 0, wanted / np.sqrt(np.vecdot(vectors, vectors)), 1)[:, None]


def _commonest_first(base: Model, language: str) -> Model:
    """Only a base's first words are added, so another tool's vectors in any other order are sorted by an estimate."""
    if base.lexicon.counts.any() or is_by_frequency(base.words, language):
        return base
    order = likely_order(base.words, base.vectors, language)
    return Model(base.lexicon.take(order), base.dimensions, base.vectors[order], base.history)


def _widened(vectors: np.ndarray, width: int) -> np.ndarray:
    """Unit rows, padded with zeros."""
    return np.pad(unit_rows(vectors), [(0, 0), (0, width - vectors.shape[1])])


def _check_overlap(own: Lexicon, base: Lexicon, shared: np.ndarray, content: np.ndarray) -> list[str]:
    """An error if the base cannot serve, and a note if that is in doubt. Only a built model knows its language."""
    covered = own.counts[shared].sum() / max(own.counts[content].sum(), 1)
    is_foreign = base.counts.any() and base.normalizer.language != own.normalizer.language
    if shared.sum() < max(min(_LEAST_SHARED_WORDS, content.sum() / 2), 2) or (is_foreign and covered < 0.5):
        raise InputError(
            f"The base has only {shared.sum():,} of the corpus's {content.sum():,} words. Give a base of the same "
            "language, or leave out --base."
        )
    doubt = f"The base's words are only {covered:.0%} of the text. Check that it is of the same language."
    return [doubt] if covered < 0.5 else []


def _moved_note(lexicon: Lexicon, shared: np.ndarray, shares: np.ndarray) -> list[str]:
    moved = np.flatnonzero(shared & (shares > 0.5))
    furthest = [lexicon.words[row] for row in moved[np.argsort(-shares[moved], kind="stable")]]
    return [f"Used in the corpus's own way ({len(moved):,}): {first_few(furthest, 8, '.')}"] if furthest else []
