"""Finished batches on disk, so that a run which was killed need not tokenise them again."""

import functools
import itertools
import json
import secrets
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from gpuvec.errors import ResourceError
from gpuvec.text.batches import Batch, Documents
from gpuvec.text.repeats import Sentences
from gpuvec.text.runs import Job, Run


class Checkpoints:
    """A file for each job, named by its place in the text, which no number of threads or ranks changes.

    Each batch has all its forms, so it needs no other.
    """

    def __init__(self, folder: Path, prefix: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._prefix = folder, prefix

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._prefix}-{key}.npz"

    def batches(self, key: str, make: Callable[[], list[Batch]]) -> list[Batch]:
        if (arrays := self._load(key)) is None:
            batches = make()
            self._save(key, [array for batch in batches for array in _flattened(batch)])
            return batches
        return [_restored(*arrays[start : start + _ARRAYS]) for start in range(0, len(arrays), _ARRAYS)]

    def jobs(self, key: str, stream: Callable[[], Iterator[Job]]) -> Iterator[Job]:
        """The jobs of a stream that must be read from its start. If all were done, it is not even opened."""

        def again(number: int) -> list[Run]:
            return next(itertools.islice(stream(), number, None)).runs()

        saved = self._load(key)
        count = int(saved[0]) if saved else -1
        if count >= 0 and all(self._path(f"{key}-{number}").exists() for number in range(count)):
            yield from (Job(0, functools.partial(again, number)) for number in range(count))
            return
        count = 0
        for job in stream():
            yield job
            count += 1
        self._save(key, [np.array(count)])

    def _load(self, key: str) -> list[np.ndarray] | None:
        """None if the file is missing, or if a power cut left it damaged."""
        try:
            with self._path(key).open("rb") as file, np.load(file) as arrays:
                return list(arrays.values())
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def _save(self, key: str, arrays: list[np.ndarray]) -> None:
        temporary = self._folder / f"{secrets.token_hex(8)}.partial"
        try:
            with temporary.open("wb") as file:
                np.savez(file, *arrays)
            temporary.replace(self._path(key))
        except OSError as error:
            cause = str(error.strerror).lower()
            raise ResourceError(
                f"Cannot write to {self._folder}: {cause}. Free some space, or give another --work."
            ) from error


_ARRAYS = 3 + len(Sentences._fields) + len(Documents._fields)


def _flattened(batch: Batch) -> list[np.ndarray]:
    facts = np.array(json.dumps(list(batch.facts.items())))
    return [batch.tokens, batch.forms, facts, *batch.sentences, *batch.documents]


def _restored(tokens: np.ndarray, forms: np.ndarray, facts: np.ndarray, *rest: np.ndarray) -> Batch:
    counted = Counter({(kind, value): count for (kind, value), count in json.loads(str(facts))})
    return Batch(tokens, 0, forms, Sentences(*rest[:2]), Documents(*rest[2:]), counted)
