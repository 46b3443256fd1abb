"""Two baselines: the most frequent candidates, and random ones. A word's score is its count in the corpus."""

import numpy as np

from gpuvec.selection.task import Choice, Task


def select_frequent(task: Task) -> Choice:
    return _counted(task, task.candidates[: task.size()])


def select_random(task: Task) -> Choice:
    generator = np.random.default_rng(task.settings.seed)
    return _counted(task, np.sort(generator.choice(task.candidates, task.size(), replace=False)))


def _counted(task: Task, columns: np.ndarray) -> Choice:
    return Choice(columns, task.matrix.lexicon.counts[task.matrix.context_rows[columns]])
