"""A corpus: every token as written, in order, with sentence and document bounds."""

import bisect
import functools
import itertools
import re
import unicodedata
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.checks import one_word
from gpuvec.artifacts.metadata import NO_VALUE, Fields, encoded, from_json
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.results import Result, Table
from gpuvec.artifacts.word_files import read_word_table
from gpuvec.errors import InputError
from gpuvec.runtime.column import Column
from gpuvec.runtime.shelf import Shelf
from gpuvec.tokens.layout import CHUNK, FORM_MASK, SENTENCE_START
from gpuvec.tokens.strings import Strings
from gpuvec.words.word_table import WordTable, written

if TYPE_CHECKING:
    from gpuvec.runtime.resources import Runtime

# The datasets that have an entry for each document, besides the fields.
DOCUMENT_COLUMNS = {"documents/bounds": np.int64, "documents/files": np.int32, "documents/names": np.uint8}
# Field k's dataset is named by this prefix and k.
FIELD_COLUMN = "documents/fields/"


class Corpus(Result):
    """Iterating gives each sentence as a list of normalised words, and can be repeated. Tokens stay on disk."""

    #: The file, or None for a corpus in memory.
    path: Path | None

    def __init__(self, path: PathLike) -> None:
        self.stored = storage.Stored(path, "corpus")
        self.path, self.history = self.stored.path, self.stored.history()
        self.token_count = int(self.stored.array("documents/bounds", -1))
        with self.stored.open() as file:
            self._field_names = Strings(file["field_names"][()]).tolist() if "field_names" in file else None

    def __repr__(self) -> str:
        return f"<gpuvec.Corpus: {self.token_count:,} tokens in {self.document_count:,} documents>"

    def _table(self) -> Table:
        """A row for each document. A field of the corpus's own replaces a column of the same name."""
        names = self._names[1].tolist()
        columns: dict[str, Any] = {"file": self.field("file"), "name": names, "tokens": np.diff(self.document_bounds)}
        caption = f"{self.token_count:,} tokens in {self.document_count:,} documents"
        return Table(columns | {name: self.field(name) for name in self.field_names}, caption)

    @property
    def name(self) -> str:
        """Its name in a message."""
        return str(self.path or "the corpus")

    def array(self, name: str) -> np.ndarray:
        """One of DOCUMENT_COLUMNS, or a field's column."""
        if name.startswith(FIELD_COLUMN) and self._field_names is None:
            return list(self._json_fields.values())[int(name.removeprefix(FIELD_COLUMN))]
        return self.stored.array(name)

    @functools.cached_property
    def document_bounds(self) -> np.ndarray:
        """Where each document starts in the tokens, then the number of tokens."""
        return self.array("documents/bounds")

    def document_starts(self, start: int, stop: int) -> tuple[int, np.ndarray]:
        """Of the documents that start in tokens `start` to `stop`: the first one's number, and all their starts."""

        def within(bounds: Any) -> tuple[int, np.ndarray]:
            first, last = (bisect.bisect_left(bounds, edge, hi=len(bounds) - 1) for edge in (start, stop))
            return first, bounds[first:last].astype(np.int64, copy=False)

        if self.path is None or "document_bounds" in vars(self):
            return within(self.document_bounds)
        with self.stored.open() as file:
            return within(file["documents/bounds"])

    @functools.cached_property
    def document_count(self) -> int:
        return len(self.document_bounds) - 1

    @functools.cached_property
    def table(self) -> WordTable:
        return read_word_table(self.stored)

    @functools.cached_property
    def files(self) -> Strings:
        return self.stored.strings("files")

    def tokens(self, start: int, stop: int, out: np.ndarray | None = None) -> np.ndarray:
        """Tokens `start` to `stop`, as uint32: a new array, or the beginning of `out`. Threads may read at once."""
        count = max(0, min(stop, self.token_count) - start)
        if out is not None and (len(out) < count or out.dtype != np.uint32):
            raise ValueError(f"`out` must have room for {count:,} uint32 values.")
        out = np.empty(count, np.uint32) if out is None else out[:count]
        self._read(int(start), out)
        return out

    @functools.cached_property
    def _chunks(self) -> dict[int, tuple[int, int]]:
        """Where the chunk that starts at each token lies in the file, and its size."""
        found = {}
        with self.stored.open() as file:
            file["tokens"].id.chunk_iter(lambda at: found.update({at.chunk_offset[0]: (at.byte_offset, at.size)}))
        return found

    def _read(self, start: int, out: np.ndarray) -> None:
        from gpuvec.artifacts import codec

        chunks = self._chunks
        with self.stored.raw() as file:
            try:
                codec.read(file, chunks, CHUNK, start, out)
            except (KeyError, ValueError) as error:
                raise self.stored.damaged(error) from error

    def sentence_blocks(self, mapping: Callable[..., Iterable[np.ndarray]] = map) -> Iterator[tuple[int, np.ndarray]]:
        """Runs of whole sentences: the position of the first token, and the tokens. `mapping` may use threads."""
        position = 0
        pending: list[np.ndarray] = []
        firsts = range(0, self.token_count, 4 * CHUNK)
        blocks = mapping(lambda first: self.tokens(first, first + 4 * CHUNK), firsts)
        for start, tokens in zip(firsts, blocks, strict=True):
            starts = np.flatnonzero(tokens >= SENTENCE_START)
            if len(starts) and start + starts[-1] > position:
                yield position, np.concatenate([*pending, tokens[: starts[-1]]])
                position, pending, tokens = start + int(starts[-1]), [], tokens[starts[-1] :]
            pending.append(tokens)
        yield position, np.concatenate(pending)

    def __iter__(self) -> Iterator[list[str]]:
        spellings = np.array(self.table.words.tolist(), object)
        for _, tokens in self.sentence_blocks():
            numbers = self.table.form_words[tokens & FORM_MASK]
            is_word = numbers >= 0
            words = spellings[numbers[is_word]].tolist()
            bounds = (np.cumsum(is_word) - is_word)[tokens >= SENTENCE_START].tolist()
            yield from (words[start:stop] for start, stop in itertools.pairwise([*bounds, len(words)]) if start < stop)

    @functools.cached_property
    def _names(self) -> tuple[np.ndarray, Strings]:
        return self.array("documents/files"), Strings(self.array("documents/names"))

    def document_name(self, document: int) -> tuple[str, str]:
        """The document's file, and its title or line there ("" if it is the whole file)."""
        numbers, names = self._names
        return self.files[numbers[document]], names[document]

    @functools.cached_property
    def _json_fields(self) -> Fields:
        return from_json(self.stored.strings("documents/metadata"))

    @property
    def field_names(self) -> list[str]:
        return list(self._json_fields if self._field_names is None else self._field_names)

    @functools.cached_property
    def field_columns(self) -> dict[str, Strings]:
        return {name: Strings(self.array(f"{FIELD_COLUMN}{k}")) for k, name in enumerate(self.field_names)}

    def metadata(self, document: int) -> dict[str, str]:
        values = {name: column[document] for name, column in self.field_columns.items()}
        return {name: value for name, value in values.items() if value != NO_VALUE}

    def field_codes(self, name: str) -> tuple[np.ndarray, list[str]]:
        """As `field`, but each document has a number (int32; -1 for no value) into a list of the distinct values."""
        wanted, known = unicodedata.normalize("NFC", one_word(name, "A field's name")).lower(), self.field_names
        if found := [k for k, field in enumerate(known) if unicodedata.normalize("NFC", field).lower() == wanted]:
            return encoded((self.array(f"{FIELD_COLUMN}{k}") for k in found), self.document_count)
        if name.lower() != "file":
            known = list(dict.fromkeys(["file", *known]))
            raise InputError(f"There is no field {name!r} in {self.name}. Its fields are {', '.join(known)}.")
        distinct: dict[str, int] = {}
        numbers = np.array([distinct.setdefault(file, len(distinct)) for file in self.files], np.int32)
        return numbers[self.array("documents/files")], list(distinct)

    def field(self, name: str) -> list[str | None]:
        """Each document's value of a metadata field, whatever its letter case. `file` is the document's file."""
        codes, values = self.field_codes(name)
        return np.array([*values, None], object)[codes].tolist()

    def save(self, path: PathLike, runtime: "Runtime | None" = None) -> None:
        """Write corpus.h5, from this process alone."""
        from gpuvec.artifacts.corpus_file import CorpusWriter
        from gpuvec.runtime.resources import Runtime

        runtime = runtime.alone() if runtime else Runtime()
        starts = range(0, self.token_count, CHUNK)
        with CorpusWriter(path, runtime) as writer:
            writer.write_tokens(runtime.map(lambda start: self.tokens(start, start + CHUNK), starts))
            for name in [*DOCUMENT_COLUMNS, *(f"{FIELD_COLUMN}{k}" for k in range(len(self.field_names)))]:
                values = self.array(name)
                column = Column(Shelf(values.nbytes), DOCUMENT_COLUMNS.get(name, np.uint8))
                column.append(values)
                writer.write_columns({name: column})
            writer.finish(self.token_count, self.table, self.files, self.field_names, self.history)


class HeldCorpus(Corpus):
    """A corpus that has no file. `columns` are its tokens, DOCUMENT_COLUMNS and fields, which lie on `shelf`."""

    def __init__(
        self,
        shelf: Shelf,
        columns: dict[str, Column],
        table: WordTable,
        files: Strings,
        field_names: list[str],
        history: storage.History,
    ) -> None:
        weakref.finalize(self, shelf.close)
        self._field_names = field_names
        self._columns, self.token_count = columns, len(columns["tokens"])
        self.path, self.table, self.files, self.history = None, table, files, history

    def array(self, name: str) -> np.ndarray:
        column = self._columns[name]
        return column.read(0, np.empty(len(column), column.dtype))

    def _read(self, start: int, out: np.ndarray) -> None:
        self._columns["tokens"].read(start, out)


def as_text(forms: list[str]) -> str:
    """Forms joined as a person would space them."""
    text = re.sub(r"(?<=[^\W\d_]['’]) ", "", " ".join(map(written, forms)))  # An elision: l'Europe.
    text = re.sub(r'" ([^"]*) "', r'"\1"', text)
    return re.sub(r" (?=[,.;:!?%)\]”’…])|(?<=[(\[“‘$]) ", "", text)
