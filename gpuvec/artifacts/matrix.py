"""A matrix of co-occurrence counts and their PPMI, and matrix.h5, which holds them as CSR with 64-bit offsets."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.frozen import FrozenList, read_only
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.results import Result, Table
from gpuvec.artifacts.rows import Rows, block_cells, stored_rows
from gpuvec.artifacts.word_files import read_lexicon, write_lexicon
from gpuvec.linalg.blocks import Block
from gpuvec.tokens.strings import Strings
from gpuvec.words.lexicon import Lexicon

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from gpuvec.runtime.resources import Runtime

# Counts are whole multiples of this, so that they add exactly in any order.
COUNT_UNIT = 2.0**-24

Part = Literal["counts", "ppmi"]


class Origin(NamedTuple):
    """What was counted: the corpus, or any file of it; its length; and the conditions on its documents."""

    corpus: Corpus | Path | None
    tokens: int
    where: tuple[str, ...]

    @property
    def path(self) -> Path | None:
        return self.corpus.path if isinstance(self.corpus, Corpus) else self.corpus


@dataclasses.dataclass(frozen=True)
class Columns:
    """The families of contexts lie side by side, with these `widths`. The first is the near family.

    A family's columns are the first of the words `context_rows`, or of the `tokens`, which occur `token_counts` times.
    """

    context_rows: np.ndarray
    widths: dict[str, int]
    tokens: list[str]
    token_counts: np.ndarray

    @property
    def width(self) -> int:
        return sum(self.widths.values())


class Matrix(Result):
    """Rows are `words` and columns are `contexts`, both most frequent first; any function words and phrases come last.

    Cells stay where they are until they are asked for: in memory, or in the file `path`.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        columns: Columns,
        parts: Mapping[Part, Rows],
        origin: Origin,
        history: storage.History,
        path: Path | None = None,
    ) -> None:
        self.lexicon, self.columns, self.parts = lexicon, columns, parts
        self.origin, self.history, self.path = origin, history, path
        self.words = FrozenList(lexicon.words)
        #: The row of each column's word, ascending.
        self.context_rows = read_only(columns.context_rows)
        self.contexts = FrozenList(self.words[row] for row in self.context_rows.tolist())
        self.shape = len(self.words), len(self.contexts)

    def __repr__(self) -> str:
        return f"<gpuvec.Matrix: {self.shape[0]:,} words x {self.shape[1]:,} contexts>"

    def _table(self) -> Table:
        is_context = np.zeros(len(self.words), bool)
        is_context[self.context_rows] = True
        caption = f"{self.shape[0]:,} words x {self.shape[1]:,} contexts"
        return Table({"word": self.words, "count": self.lexicon.counts, "context": is_context}, caption)

    @functools.cached_property
    def counts(self) -> "csr_array":
        """The near family's weighted counts, as float64."""
        block = self.block("counts", 0, len(self.words))
        counts = Block(block.offsets.copy(), block.columns.copy(), block.values * COUNT_UNIT)
        return counts.to_scipy(self.columns.width)[:, : self.shape[1]]

    @functools.cached_property
    def ppmi(self) -> "csr_array":
        """Their positive pointwise mutual information, as float32."""
        return self.block("ppmi", 0, len(self.words)).to_scipy(self.shape[1]).copy()

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of all that a selector reads."""
        digest = hashlib.sha256(json.dumps([self.words, self.contexts, self.origin.where]).encode())
        for array in (self.lexicon.counts, self.lexicon.capitalised, self.parts["ppmi"].cells):
            digest.update(array.tobytes())
        for rows in self.parts["ppmi"].ranges(1 << 21):
            for array in self.block("ppmi", rows.start, rows.stop)[1:]:
                digest.update(array)
        return digest.hexdigest()

    def block(self, part: Part, start: int, stop: int) -> Block:
        """Rows `start` to `stop`."""
        return self.parts[part].read(start, stop)

    def dense_ppmi(self, rows: np.ndarray | None, columns: np.ndarray, runtime: "Runtime") -> np.ndarray:
        """ppmi[rows][:, columns] as a float32 array; None is every row. `columns` are distinct."""
        wanted = np.arange(len(self.words)) if rows is None else np.asarray(rows)
        dense = np.zeros((len(wanted), len(columns)), np.float32)

        def fill(run: range) -> None:
            start, stop = run.start, run.stop
            if len(inside := np.flatnonzero((wanted >= start) & (wanted < stop))):
                block = self.block("ppmi", start, stop).to_scipy(self.shape[1])
                dense[inside] = block[:, columns][wanted[inside] - start].toarray()

        cells = block_cells(runtime.memory // runtime.threads)
        ranges = self.parts["ppmi"].ranges(cells, int(wanted.max(initial=-1)) + 1)
        list(runtime.map(fill, ranges))
        return dense

    def describe_in(self, file: h5py.File, path: Path) -> None:
        """Write all but the cells into the file that will be `path`."""
        write_lexicon(self.lexicon, file)
        storage.write_history(file, self.history)
        storage.write_json(file, "families", self.columns.widths)
        file["context_rows"] = self.context_rows
        file["tokens"], file["token_counts"] = Strings.of(self.columns.tokens).data, self.columns.token_counts
        place = str(self.origin.path.resolve()) if self.origin.path else ""
        with contextlib.suppress(ValueError):  # No relative path leads to another drive of Windows.
            place = os.path.relpath(place, path.resolve().parent)
        origin = {"corpus": place, "corpus_tokens": self.origin.tokens, "where": self.origin.where}
        storage.write_json(file, "origin", origin)

    @classmethod
    def load(cls, path: PathLike) -> "Matrix":
        stored = storage.Stored(path, "matrix")
        history, context_rows = stored.history(), stored.array("context_rows")
        if stored.version == 1:
            columns = Columns(context_rows, {"near": len(context_rows)}, [], np.zeros(0, np.int64))
            origin = history[-1].settings
        else:
            tokens = stored.strings("tokens").tolist(), stored.array("token_counts")
            columns, origin = Columns(context_rows, stored.json("families"), *tokens), stored.json("origin")
        corpus = stored.path.resolve().parent / origin["corpus"]
        parts: dict[Part, Rows] = {part: stored_rows(stored.open, part) for part in ("counts", "ppmi")}
        counted = Origin(corpus, origin["corpus_tokens"], tuple(origin["where"]))
        return cls(read_lexicon(stored), columns, parts, counted, history, stored.path)
