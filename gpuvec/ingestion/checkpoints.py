"""Finished batches in a workspace, so that a run which was killed need not tokenise them again."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gpuvec.artifacts.workspace import Key, Workspace
from gpuvec.ingestion.batches import Batch, Documents
from gpuvec.ingestion.repeats import Sentences
from gpuvec.reading.runs import Job, Run

_BATCHES, _JOB_COUNT = "tokens.npz", "jobs.npz"
_ARRAYS_OF_A_BATCH = 9


class Checkpoints:
    """A file for each job, known by its `place` in the text, which no number of threads or ranks changes.

    Each batch lists all its forms, so it can be loaded without the others.
    """

    def __init__(self, workspace: Workspace, language: str) -> None:
        self._workspace, self._language = workspace, language

    def _key(self, place: str) -> Key:
        return lambda: [self._language, place]

    def batches(self, place: str, make: Callable[[], list[Batch]]) -> list[Batch]:
        arrays = self._workspace.arrays(
            _BATCHES, self._key(place), lambda: [array for batch in make() for array in _flattened(batch)]
        )
        return [
            _restored(arrays[start : start + _ARRAYS_OF_A_BATCH]) for start in range(0, len(arrays), _ARRAYS_OF_A_BATCH)
        ]

    def jobs(self, place: str, stream: Callable[[], Iterator[Job]]) -> Iterator[Job]:
        """The jobs of a stream that must be read from its start. If all were done, it is not even opened."""

        def again(number: int) -> list[Run]:
            return next(itertools.islice(stream(), number, None)).runs()

        def job_count(find: Callable[[], int]) -> int:
            return int(self._workspace.arrays(_JOB_COUNT, self._key(place), lambda: [np.array(find())])[0])

        if self._workspace.has(_JOB_COUNT, self._key(place)):
            numbers = range(job_count(lambda: sum(1 for _ in stream())))
            if all(self._workspace.has(_BATCHES, self._key(f"{place}-{number}")) for number in numbers):
                yield from (Job(0, functools.partial(again, number)) for number in numbers)
                return
        count = 0
        for job in stream():
            yield job
            count += 1
        job_count(lambda: count)


def _flattened(batch: Batch) -> list[np.ndarray]:
    """The columns of the fields go end to end, and a JSON text has their lengths and the facts."""
    starts, files, names, fields = batch.documents
    rest = np.array(json.dumps([list(batch.facts.items()), {name: len(column) for name, column in fields.items()}]))
    columns = np.concatenate([np.zeros(0, np.uint8), *fields.values()])
    return [batch.tokens, batch.forms, *batch.sentences, starts, files, names, columns, rest]


def _restored(arrays: Sequence[np.ndarray]) -> Batch:
    tokens, forms, bounds, hashes, starts, files, names, columns, rest = arrays
    facts, lengths = json.loads(str(rest))
    fields = dict(zip(lengths, np.split(columns, list(itertools.accumulate(lengths.values()))), strict=False))
    counted = Counter({(kind, value): count for (kind, value), count in facts})
    return Batch(tokens, 0, forms, Sentences(bounds, hashes), Documents(starts, files, names, fields), counted)
