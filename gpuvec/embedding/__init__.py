"""A Matrix and a Basis to a Model."""

from collections.abc import Sequence
from pathlib import Path

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.storage import Step
from gpuvec.embedding.explicit import explicit_vectors
from gpuvec.embedding.like import in_old_columns
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import EmbedSettings
from gpuvec.words.listing import first_few


def embed(
    matrix: Matrix,
    bases: Sequence[Basis],
    settings: EmbedSettings,
    runtime: Runtime,
    scratch: Path | None = None,
    like: Sequence[str] = (),
) -> Model:
    """The dimensions are the words of every basis, in order. A word in several counts once.

    Those among the names `like` then move to their places in that list.
    """
    words = list(dict.fromkeys(word for basis in bases for word in basis.words))
    if settings.method == "explicit":
        found = explicit_vectors(matrix, words, runtime)
    else:
        from gpuvec.embedding.anchored import anchored_vectors

        found = anchored_vectors(matrix, words, settings, runtime, scratch)
    if like:
        found = in_old_columns(found, like)
    lexicon, notes = found.lexicon.readable(), found.notes
    dimensions = [lexicon.words[row] for row in found.names]
    labels = None if found.labels is None else [[lexicon.words[row] for row in rows] for rows in found.labels]
    history = list(matrix.history)
    history += [step for basis in bases for step in basis.history if step.stage not in ("ingest", "count")]
    history.append(Step("embed", settings.as_dict(), notes))
    model = Model.of_rows(lexicon, dimensions, found.vectors, tuple(history), labels)
    notes.insert(0, f"{len(model.words):,} words by {len(dimensions):,} dimensions: {first_few(dimensions, 6, '.')}")
    if dropped := len(lexicon) - len(model.words):
        notes.append(f"Left out {dropped:,} words that are associated with no dimension.")
    return model
