"""`build --like`: another model's names in the columns that they had there, and values that can be compared."""

from collections.abc import Sequence

import numpy as np

from gpuvec.artifacts.storage import Step
from gpuvec.embedding.embedded import Embedded
from gpuvec.embedding.naming import axis_labels
from gpuvec.linalg.lengths import unit_rows
from gpuvec.linalg.procrustes import best_rotation
from gpuvec.linalg.tall import Tall
from gpuvec.model.model import Model
from gpuvec.runtime.resources import Runtime
from gpuvec.words.lexicon import NO_ROW

_BLOCK_ROWS = 4096
_ALIGNING_WORDS, _COMMON_WORDS = 10_000, 1000
# The rotation is regularised towards the identity by this weight, which falls as the two models agree. Without it, a
# name would not head its own axis in a corpus on another subject.
_IDENTITY_WEIGHT = 0.2


def in_old_columns(found: Embedded, names: Sequence[str]) -> Embedded:
    """In place: move each dimension that one of `names` names to that name's column. The others fill the gaps."""
    count, unplaced = len(found.names), {int(row): column for column, row in enumerate(found.names)}
    order = np.full(count, -1)
    for place, row in enumerate(found.lexicon.find_many(list(names[:count])).tolist()):
        order[place] = unplaced.pop(row, -1)
    gaps = np.flatnonzero(order < 0)
    order[gaps] = np.setdiff1d(np.arange(count), order)
    if (order != np.arange(count)).any():
        for start in range(0, len(found.vectors), _BLOCK_ROWS):
            block = found.vectors[start : start + _BLOCK_ROWS]
            block[...] = block.take(order, axis=1)
    note = f"{count - len(gaps):,} of {count:,} dimensions have the name and the column that they have in --like."
    labels = None if found.labels is None else [found.labels[column] for column in order]
    return found._replace(names=found.names[order], labels=labels, notes=[*found.notes, note])


def aligned(model: Model, old: Model, runtime: Runtime) -> Model:
    """`model`, rotated so that its common words come nearest to their values in `old`. No cosine changes.

    Equal names do not make equal axes: a name's vector is noisy, and fixes its axis only loosely. This is orthogonal
    Procrustes on the columns that both models name alike.
    """
    lexicon, count = model.lexicon, len(model.dimensions)
    names = lexicon.find_many(model.dimensions)
    old_names = lexicon.find_many(old.dimensions[:count])
    columns = np.flatnonzero(names[: len(old_names)] == old_names)
    old_rows = old.lexicon.find_many(model.words[:_ALIGNING_WORDS])
    rows = np.flatnonzero(old_rows != NO_ROW)
    if not len(rows) or not len(columns):
        return model
    old_values, tall = old.vectors[old_rows[rows]][:, columns], Tall(runtime, count)

    def agreement(vectors: np.ndarray) -> float:
        common = vectors[rows[:_COMMON_WORDS]][:, columns]
        return float(np.median(np.vecdot(unit_rows(common), unit_rows(old_values[:_COMMON_WORDS]))))

    with tall.blas():
        # Vectors count with their lengths, which are shorter for rare words.
        products = np.zeros((count, count))
        products[:, columns] = model.vectors[rows].T @ old_values
        typical = np.linalg.norm(products) / np.sqrt(count)
        products += (_IDENTITY_WEIGHT * (1 - agreement(model.vectors)) + 1e-3) * typical * np.eye(count)
        rotation = best_rotation(products).astype(np.float32)
        vectors = tall.fill(np.empty_like(model.vectors), lambda block: block @ rotation, model.vectors)
        label_rows = axis_labels(vectors, lexicon, names.tolist(), tall)
    labels = [[model.words[row] for row in label] for label in label_rows]
    cosine = agreement(vectors)
    note = f"Turned towards --like: a common word's vectors in the two models have a median cosine of {cosine:.2f}."
    *earlier, last = model.history
    return model.with_vectors(vectors, (*earlier, Step(last.stage, last.settings, [*last.notes, note])), labels)
