"""`build --like`: putting another model's names in the columns that they had there."""

from collections.abc import Sequence

import numpy as np

from gpuvec.embedding.embedded import Embedded

_BLOCK_ROWS = 4096


def in_old_columns(found: Embedded, names: Sequence[str]) -> Embedded:
    """The dimensions that `names` lead to, at the places of those names, and the others in the gaps. In place."""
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
