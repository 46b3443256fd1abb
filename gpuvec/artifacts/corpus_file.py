"""Writing corpus.h5 from every thread of every rank.

HDF5 lets one thread of one process write. Here that thread only reserves space in the file, and the others fill it.
"""

import contextlib
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gpuvec.artifacts import codec, storage
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.word_files import write_word_table
from gpuvec.runtime.batching import grouped
from gpuvec.runtime.column import Column
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK
from gpuvec.tokens.strings import Strings
from gpuvec.words.word_table import WordTable

_PLACEHOLDER = b"\x89gpuvec: reserved"
# On a network file system, two machines that write to one page may undo each other's work.
_PAGE = 4096
# Tasks are this large, so that the one thread that hands them out is not the bottleneck.
_TASK_BYTES = 4 << 20
# A chunk's number, and its tokens.
_Chunk = tuple[int, list[np.ndarray]]


class _SparseFile(io.BufferedRandom):
    """Skips a placeholder instead of writing it, and notes where. So HDF5 reserves space that other threads fill."""

    reserved: int

    def write(self, data: Any) -> int:
        if bytes(data[: len(_PLACEHOLDER)]) != _PLACEHOLDER:
            return super().write(data)
        self.reserved = self.tell()
        self.seek(len(data), io.SEEK_CUR)
        return len(data)


class CorpusWriter(contextlib.ExitStack):
    """Every rank writes its own part of the tokens and columns. The parts follow each other in rank order."""

    def __init__(self, path: PathLike, runtime: Runtime) -> None:
        super().__init__()
        self._runtime, self._ranks = runtime, runtime.ranks
        self._chunks: dict[int, tuple[int, int]] = {}
        self._path = self._ranks.shared_temporary(lambda: self._create(path))

    def _create(self, path: PathLike) -> Path:
        def opener(temporary: Path) -> _SparseFile:
            self._raw = _SparseFile(io.FileIO(temporary, "w+"))
            return self._raw

        pages = {"alignment_threshold": 1, "alignment_interval": _PAGE} if self._ranks.size > 1 else {}
        self._file = self.enter_context(storage.create(path, "corpus", opener, **pages))
        self._tokens = self._file.create_dataset(
            "tokens", (0,), "<u4", maxshape=(None,), chunks=(CHUNK,), shuffle=True, compression="gzip"
        )
        self._placeholder, self._extent = np.zeros(5 * CHUNK, np.uint8), 0
        self._placeholder[: len(_PLACEHOLDER)] = list(_PLACEHOLDER)
        return Path(str(self._raw.name))

    def write_tokens(self, blocks: Iterable[np.ndarray], first: int = 0) -> None:
        """This rank's tokens, which start at position `first`."""
        ends: list[_Chunk] = []
        self._write_chunks(_whole_chunks(blocks, first, ends))
        # The few chunks that two ranks share, and the last.
        ends = self._ranks.reduce(ends, list.__add__) or []
        shared = itertools.groupby(ends, lambda end: end[0])
        self._write_chunks((number, [part for _, parts in group for part in parts]) for number, group in shared)

    def _write_chunks(self, chunks: Iterable[_Chunk]) -> None:
        def encode(group: list[_Chunk]) -> list[tuple[int, np.ndarray]]:
            return [(number, codec.encode(parts, CHUNK)) for number, parts in group]

        encoded = self._runtime.map(encode, grouped(chunks, lambda _: 4 * CHUNK, _TASK_BYTES))

        def placed() -> Iterator[tuple[int, np.ndarray]]:
            # Ranks must meet to learn their places, so they take many chunks at a time.
            at_once = 1 if self._ranks.size == 1 else max(1, min(16, self._runtime.memory // (8 * _TASK_BYTES)))
            while True:
                own = dict(itertools.chain.from_iterable(itertools.islice(encoded, at_once)))
                sizes = self._ranks.reduce({number: len(data) for number, data in own.items()}, dict.__or__)
                places = self._ranks.broadcast(sizes and {key: self._reserve(key, sizes[key]) for key in sizes})
                if not places:
                    return
                yield from ((places[number], data) for number, data in own.items())

        with contextlib.closing(encoded):
            self._fill(placed())

    def _reserve(self, number: int, size: int) -> int:
        self._extent = max(self._extent, (number + 1) * CHUNK)
        self._tokens.id.set_extent((self._extent,))
        self._tokens.id.write_direct_chunk((number * CHUNK,), self._placeholder[:size])
        self._chunks[number * CHUNK] = self._raw.reserved, size
        return self._raw.reserved

    def read(self, start: int, out: np.ndarray) -> np.ndarray:
        """On rank 0, fill `out` with the written tokens from `start` on."""
        with self._path.open("rb") as file:
            codec.read(file, self._chunks, CHUNK, start, out)
        return out

    def _fill(self, writes: Iterable[tuple[int, np.ndarray]]) -> None:
        def write(group: list[tuple[int, np.ndarray]]) -> None:
            with self._path.open("r+b") as file:
                for place, data in group:
                    file.seek(place)
                    file.write(data.data)

        list(self._runtime.map(write, grouped(writes, lambda item: item[1].nbytes, _TASK_BYTES)))

    def write_columns(self, columns: Mapping[str, Column]) -> None:
        lengths = np.array(self._ranks.all_gather([len(column) for column in columns.values()]))
        origins = self._ranks.on_root(lambda: list(map(self._allocate, columns.items(), lengths.sum(0).tolist())))

        def placed() -> Iterator[tuple[int, np.ndarray]]:
            for column, origin, before in zip(
                columns.values(), origins, lengths[: self._ranks.rank].sum(0), strict=True
            ):
                place = (origin or 0) + int(before) * column.dtype.itemsize
                for part in column:
                    yield place, part
                    place += part.nbytes

        self._fill(placed())
        self._ranks.barrier()

    def _allocate(self, named: tuple[str, Column], length: int) -> int | None:
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        dataset = self._file.create_dataset(named[0], (length,), named[1].dtype, dcpl=properties, fill_time="never")
        self._file.flush()
        return dataset.id.get_offset()

    def finish(
        self, count: int, table: WordTable, files: Strings, field_names: list[str], history: Sequence[storage.Step]
    ) -> None:
        """Write everything else, on rank 0 alone. `count` is the number of tokens of all ranks."""
        self._tokens.resize((count,))
        write_word_table(table, self._file)
        self._file["files"] = files.data
        self._file["field_names"] = Strings.of(field_names).data
        storage.write_history(self._file, history)


def _whole_chunks(blocks: Iterable[np.ndarray], position: int, ends: list[_Chunk]) -> Iterator[_Chunk]:
    """The chunks that the tokens from `position` on fill. The partial chunks at either end are added to `ends`."""
    parts: list[np.ndarray] = []
    first = position
    for tokens in blocks:
        while len(tokens):
            parts.append(tokens[: CHUNK - position % CHUNK])
            tokens, position = tokens[len(parts[-1]) :], position + len(parts[-1])
            if position % CHUNK == 0:
                if position - first >= CHUNK:
                    yield position // CHUNK - 1, parts
                else:
                    ends.append((first // CHUNK, parts))
                parts = []
    if parts:
        ends.append((position // CHUNK, parts))
