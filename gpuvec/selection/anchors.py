"""The words that the anchored method would name its axes after."""

import numpy as np

from gpuvec.embedding.anchored import anchor, default_dims
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.embed import EmbedSettings


def select_anchors(task: Task) -> Choice:
    """A word's score is its cosine with its own axis."""
    matrix = task.matrix
    size, candidates = task.size(default_dims(matrix)), matrix.context_rows[task.candidates]
    found = anchor(matrix, size, size, candidates[:0], candidates, EmbedSettings("anchored"), task.runtime)
    task.notes.append(found.device.note)
    return Choice(np.searchsorted(matrix.context_rows, found.order[found.named.rows]), found.named.scores)
