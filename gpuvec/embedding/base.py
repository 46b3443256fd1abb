"""`build --base`: joining a corpus's own vectors with those of a general model. docs/base.md has the method."""

from collections.abc import Sequence

import numpy as np

from gpuvec.artifacts import privacy
from gpuvec.artifacts.columns import check_room, find_rows
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.storage import Step
from gpuvec.embedding.base_contexts import context_vectors
from gpuvec.embedding.base_words import unite
from gpuvec.embedding.blending import blend
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.like import in_old_columns
from gpuvec.embedding.naming import CANDIDATES, name_space
from gpuvec.errors import InputError
from gpuvec.linalg.lengths import normalize, unit_rows
from gpuvec.linalg.tall import Tall
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import MAX_ANCHORED_DIMS
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.listing import first_few

_LEAST_SHARED_WORDS = 10
# With fewer dimensions than the base has, the space is cut to the principal directions of this many words.
_REDUCING_WORDS = 20_000


def on_base(
    own: Model,
    corpus: Corpus,
    base: Model,
    names: Sequence[str],
    dims: int | None,
    most_words: int,
    like: bool,
    runtime: Runtime,
) -> Model:
    """A model of the corpus's words and then the base's, with as many dimensions as the wider of the two, or `dims`.

    `own` is the model of `corpus` alone. `names` name the first dimensions, and without `dims` are all of them.
    With `like`, each keeps its place in that list.
    """
    width = max(len(base.dimensions), len(own.dimensions), dims or 0)
    rank = dims or width
    if rank > MAX_ANCHORED_DIMS:
        raise InputError(
            f"The base has {width:,} dimensions, and at most {MAX_ANCHORED_DIMS:,} can be named. Give --dims."
        )
    advance, tall = runtime.track("Joining the base", 3), Tall(runtime, width)
    lexicon, added, matches = unite(own.lexicon, privacy.shareable(base.lexicon, base.history)[0], most_words)
    known, content = np.diff(matches.indptr) > 0, ~own.lexicon.stop & ~own.lexicon.phrase
    shared = known & content
    warnings = _check_overlap(own.lexicon, base.lexicon, shared, content)
    pinned, notes = find_rows(lexicon, names)
    check_room(len(pinned), rank)

    def widened(vectors: np.ndarray) -> np.ndarray:
        return np.pad(unit_rows(vectors), [(0, 0), (0, width - vectors.shape[1])])

    with tall.blas():
        matched = np.unique(matches.indices)
        general = normalize(matches[:, matched] @ widened(base.vectors[matched]))
        contexts = widened(context_vectors(corpus, own.lexicon, base))
        joined, shares = blend(unit_rows(own.vectors), contexts, general, own.lexicon.counts, shared, tall)
        advance(1)

        def unit_vectors(rows: np.ndarray) -> np.ndarray:
            """Of these ascending rows of `lexicon`."""
            others = added[rows[rows >= len(own)] - len(own)]
            return np.concatenate([joined[rows[rows < len(own)]], widened(base.vectors[others])])

        cut = np.eye(width, dtype=np.float32)
        if rank < width:
            common = unit_vectors(np.arange(min(len(lexicon), max(len(own), _REDUCING_WORDS))))
            cut = np.linalg.eigh(common.T @ common)[1][:, -rank:]

        # The base's words are candidates only where the corpus has too few to name every dimension.
        count = min(len(pinned) if names and not dims else rank, len(lexicon))
        too_few = bool(np.count_nonzero(~own.lexicon.stop) < count - len(pinned))
        candidates = len(own) + (max(CANDIDATES, count) if too_few else 0)
        offered = np.union1d(np.arange(min(candidates, len(lexicon))), pinned)
        space, places = normalize(unit_vectors(offered) @ cut), np.searchsorted(offered, pinned)
        axes, space = name_space(space, lexicon.take(offered), count, places, tall)
        advance(1)

        vectors = np.empty((len(lexicon), count), np.float32)
        vectors[: len(own)] = space[: len(own)]
        # A word that the corpus lacks is as short as its rarest, so that the corpus's words head each axis.
        turn, shortest = cut[: len(base.dimensions)] @ axes.rotation, np.linalg.norm(vectors[len(own) - 1])
        tall.fill(vectors[len(own) :], lambda rows: shortest * normalize(base.vectors[rows] @ turn), added)
        if like and base.history:  # Text is being added to a named model, whose values should keep their scale.
            lengths = 1 / base.inverse_norms
            kept = np.concatenate([matches @ lengths / np.maximum(matches.sum(axis=1), 1), lengths[added]])
            vectors *= np.where(kept > 0, kept / np.sqrt(np.vecdot(vectors, vectors)), 1)[:, None]
        advance(1)

    labels = [offered[rows].tolist() for rows in axes.labels]
    found = Embedded(lexicon, vectors, offered[axes.rows], labels, notes)
    _, vectors, name_rows, label_rows, notes = in_old_columns(found, names) if like else found
    dimensions = [lexicon.words[row] for row in name_rows]
    notes = [
        f"{len(lexicon):,} words by {count:,} dimensions: {first_few(dimensions, 6, '.')}",
        f"The base has {known.sum():,} of the corpus's {len(own):,} words, and adds {len(added):,} of its own.",
        *warnings,
        *_moved_note(own.lexicon, shared, shares),
        *(["The corpus has too few words to name every dimension, so the base's name some."] if too_few else []),
        *notes,
    ]
    history = (*own.history, Step("base", {"dims": count}, notes))
    label_words = [[lexicon.words[row] for row in rows] for rows in label_rows or []]
    return Model(lexicon, dimensions, vectors, history, label_words, np.pad(shares, (0, len(added))))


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
