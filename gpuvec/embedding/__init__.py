"""A Matrix and a Basis to a Model."""

from collections.abc import Sequence

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.model import Model
from gpuvec.artifacts.storage import Step
from gpuvec.embedding.explicit import explicit_vectors
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.embed import EmbedSettings


def embed(matrix: Matrix, bases: Sequence[Basis], settings: EmbedSettings, runtime: Runtime) -> Model:
    """The dimensions are the words of every basis, in order. A word in several counts once."""
    words = list(dict.fromkeys(word for basis in bases for word in basis.words))
    if settings.method == "explicit":
        dimensions, vectors, notes = explicit_vectors(matrix, words, runtime)
    else:
        from gpuvec.embedding.anchored import anchored_vectors

        dimensions, vectors, notes = anchored_vectors(matrix, words, settings, runtime)
    lexicon = matrix.lexicon.readable()
    dimensions = [lexicon.words[matrix.lexicon.rows[word]] for word in dimensions]
    history = list(matrix.history)
    history += [step for basis in bases for step in basis.history if step.stage not in ("ingest", "count")]
    model = Model.of_rows(lexicon, dimensions, vectors, (*history, Step("embed", settings.as_dict(), notes)))
    summary = f"{len(model.words):,} words by {len(dimensions):,} dimensions: {', '.join(dimensions[:6])}"
    notes.insert(0, summary + (", ..." if len(dimensions) > 6 else "."))
    if dropped := len(lexicon) - len(model.words):
        notes.append(f"Left out {dropped:,} words that are associated with no dimension.")
    return model
