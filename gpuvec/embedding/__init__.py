"""A Matrix and a Basis to a Model."""

from collections.abc import Sequence

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.storage import History, Step
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.like import in_old_columns
from gpuvec.model.model import Model
from gpuvec.settings.embed import EmbedSettings
from gpuvec.words.listing import first_few


def to_model(
    found: Embedded, counted: History, bases: Sequence[Basis], settings: EmbedSettings, like: Sequence[str] = ()
) -> Model:
    """`counted` is the matrix's history. The dimensions among the names `like` move to their places in that list."""
    if like:
        found = in_old_columns(found, like)
    lexicon, notes = found.lexicon.readable(), found.notes
    dimensions = [lexicon.words[row] for row in found.names]
    labels = None if found.labels is None else [[lexicon.words[row] for row in rows] for rows in found.labels]
    history = list(counted)
    history += [step for basis in bases for step in basis.history if step.stage not in ("ingest", "count")]
    history.append(Step("embed", settings.as_dict(), notes))
    model = Model.of_rows(lexicon, dimensions, found.vectors, tuple(history), labels)
    notes.insert(0, f"{len(model.words):,} words by {len(dimensions):,} dimensions: {first_few(dimensions, 6, '.')}")
    if dropped := len(lexicon) - len(model.words):
        notes.append(f"Left out {dropped:,} words that are associated with no dimension.")
    return model
