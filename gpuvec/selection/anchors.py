"""The words that the anchored method would name its axes after."""

import numpy as np

from gpuvec.embedding import anchored, axes, space
from gpuvec.linalg.tall import Tall
from gpuvec.selection.task import Choice, Task
from gpuvec.settings.embed import EmbedSettings


def select_anchors(task: Task) -> Choice:
    """A word's score is its cosine with its own axis."""
    matrix, runtime = task.matrix, task.runtime
    size = task.size(anchored.default_dims(matrix))
    anchored.check_dims(size, matrix)
    device = space.space_device(matrix, size, runtime)
    rows = space.unit_space(matrix, size, EmbedSettings("anchored"), device, runtime)
    tall = Tall(runtime, size)
    with tall.blas():
        candidates = matrix.context_rows[task.candidates]
        names, scores = axes.choose_names(rows, matrix.lexicon, candidates[:0], candidates, tall, device)
    task.notes.append(device.note)
    return Choice(np.searchsorted(matrix.context_rows, names), scores)
