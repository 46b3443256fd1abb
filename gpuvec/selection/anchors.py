"""The words that the anchored method would name its axes after."""

import numpy as np

from gpuvec.counting.counts import Counts
from gpuvec.embedding.anchored import anchor, default_dims, space_dims
from gpuvec.embedding.associations import associate
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.embed import EmbedSettings


def select_anchors(task: Task) -> Choice:
    """A word's score is its cosine with its own axis."""
    matrix, runtime, settings = task.matrix, task.runtime, EmbedSettings("anchored")
    counts, candidates = Counts.of(matrix, runtime), matrix.context_rows[task.candidates]
    size = space_dims(counts, [], task.size(default_dims(counts)))
    found = anchor(associate(counts, size, settings, runtime), size, candidates[:0], candidates, settings.seed, runtime)
    task.notes.append(counts.device.note)
    return Choice(np.searchsorted(matrix.context_rows, found.order[found.axes.rows]), found.axes.scores)
