"""Finished batches in a workspace, so that a run which was killed need not tokenise them again."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gpuvec.artifacts.workspace import Key, Workspace
from gpuvec.ingestion.batches import Documents, TokenBatch
from gpuvec.ingestion.repeats import Sentences
from gpuvec.reading.text_batches import Task, TextBatch

_BATCHES, _TASK_COUNT = "tokens.npz", "tasks.npz"
_ARRAYS_OF_A_BATCH = 9


class Checkpoints:
    """A file for each task, named by its `place` in the text, which does not depend on the threads or ranks.

    Each batch lists all its forms, so it can be loaded without the others.
    """

    def __init__(self, workspace: Workspace, language: str) -> None:
        self._workspace, self._language = workspace, language

    def _key(self, place: str) -> Key:
        return lambda: [self._language, place]

    def batches(self, place: str, make: Callable[[], list[TokenBatch]]) -> list[TokenBatch]:
        arrays = self._workspace.arrays(
            _BATCHES, self._key(place), lambda: [array for batch in make() for array in _flattened(batch)]
        )
        return [
            _restored(arrays[start : start + _ARRAYS_OF_A_BATCH]) for start in range(0, len(arrays), _ARRAYS_OF_A_BATCH)
        ]

    def tasks(self, place: str, stream: Callable[[], Iterator[Task]]) -> Iterator[Task]:
        """The tasks of a stream that must be read from its start. If all were done, it is not even opened."""

        def again(number: int) -> list[TextBatch]:
            return next(itertools.islice(stream(), number, None)).parse()

        def task_count(find: Callable[[], int]) -> int:
            return int(self._workspace.arrays(_TASK_COUNT, self._key(place), lambda: [np.array(find())])[0])

        if self._workspace.has(_TASK_COUNT, self._key(place)):
            numbers = range(task_count(lambda: sum(1 for _ in stream())))
            if all(self._workspace.has(_BATCHES, self._key(f"{place}-{number}")) for number in numbers):
                yield from (Task(0, functools.partial(again, number)) for number in numbers)
                return
        count = 0
        for task in stream():
            yield task
            count += 1
        task_count(lambda: count)


def _flattened(batch: TokenBatch) -> list[np.ndarray]:
    """The columns of the fields go end to end, and a JSON text has their lengths and the facts."""
    starts, files, names, fields = batch.documents
    rest = np.array(json.dumps([list(batch.facts.items()), {name: len(column) for name, column in fields.items()}]))
    columns = np.concatenate([np.zeros(0, np.uint8), *fields.values()])
    return [batch.tokens, batch.forms, *batch.sentences, starts, files, names, columns, rest]


def _restored(arrays: Sequence[np.ndarray]) -> TokenBatch:
    tokens, forms, bounds, hashes, starts, files, names, columns, rest = arrays
    facts, lengths = json.loads(str(rest))
    fields = dict(zip(lengths, np.split(columns, list(itertools.accumulate(lengths.values()))), strict=False))
    counted = Counter({(kind, value): count for (kind, value), count in facts})
    return TokenBatch(tokens, 0, forms, Sentences(bounds, hashes), Documents(starts, files, names, fields), counted)
