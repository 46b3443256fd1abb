"""model.h5: a vector for each word, and a word for each dimension."""

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.lexicon import Lexicon
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.strings import Strings
from gpuvec.errors import InputError


class Model:
    """`vectors[i, j]` (float32) is the value of `words[i]` on `dimensions[j]`. No vector is all zeros."""

    def __init__(self, lexicon: Lexicon, dimensions: list[str], vectors: np.ndarray, history: storage.History) -> None:
        self.lexicon = lexicon
        self.words = lexicon.words
        self.dimensions = dimensions
        self.vectors = vectors
        self.history = history

    @classmethod
    def of_rows(cls, lexicon: Lexicon, dimensions: list[str], vectors: np.ndarray, history: storage.History) -> "Model":
        """What an embedder computed, less the all-zero rows, which have no direction. `vectors` is reused."""
        kept = vectors.any(axis=1)
        if not kept.any():
            raise InputError("No word is associated with any dimension word. Use more text, or other dimensions.")
        if kept.all():
            return cls(lexicon, dimensions, vectors, history)
        rows = np.flatnonzero(kept)
        for start in range(0, len(rows), 1024):  # In place: a copy could double the peak memory.
            moved = rows[start : start + 1024]
            vectors[start : start + len(moved)] = vectors[moved]
        return cls(lexicon.with_vectors(kept), dimensions, vectors[: len(rows)], history)

    def __contains__(self, word: str) -> bool:
        return self.lexicon.find(word) is not None

    def __getitem__(self, word: str) -> np.ndarray:
        return self.vectors[self.lexicon.row(word)]

    def save(self, path: PathLike) -> None:
        with storage.create(path, "model") as file:
            self.lexicon.write(file)
            storage.write_history(file, self.history)
            file["dimensions"], file["vectors"] = Strings.of(self.dimensions).data, self.vectors

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        stored = storage.Stored(path, "model")
        dimensions = stored.strings("dimensions").tolist()
        return cls(Lexicon.read(stored), dimensions, stored.array("vectors"), stored.history())
