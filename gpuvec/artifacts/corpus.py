"""corpus.h5: every token as written, in order, with sentence and document bounds."""

import functools
import itertools
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator

import h5py
import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.strings import Strings
from gpuvec.artifacts.word_table import WordTable, written
from gpuvec.errors import InputError

# A token is the number of its form, plus this bit if it starts a sentence: any slice then carries its own bounds.
SENTENCE_START = np.uint32(1 << 31)
FORM_MASK = np.uint32((1 << 31) - 1)
CHUNK = 1 << 18


class Corpus:
    """Iterates, again and again, over sentences as lists of normalised words. Tokens stay on disk."""

    def __init__(self, path: PathLike) -> None:
        self.stored = storage.Stored(path, "corpus")
        self.history = self.stored.history()
        #: Where each document starts in the tokens, then the number of tokens.
        self.document_bounds = self.stored.array("documents/bounds")
        self.token_count = int(self.document_bounds[-1])
        self.document_count = len(self.document_bounds) - 1

    def __repr__(self) -> str:
        return f"<gpuvec.Corpus: {self.token_count:,} tokens in {self.document_count:,} documents>"

    @functools.cached_property
    def table(self) -> WordTable:
        return WordTable.read(self.stored)

    def tokens(self, start: int, stop: int) -> np.ndarray:
        """Tokens `start` to `stop`, as uint32. Chunks are inflated outside HDF5's lock, so threads do not queue."""
        first, stop = start - start % CHUNK, min(stop, self.token_count)
        with self.stored.open() as file:
            dataset = file["tokens"].id
            chunks = [dataset.read_direct_chunk((offset,))[1] for offset in range(first, stop, CHUNK)]
        interleaved = np.empty((len(chunks), CHUNK, 4), np.uint8)
        for chunk, target in zip(chunks, interleaved, strict=True):
            try:
                planes = np.frombuffer(zlib.decompress(chunk, bufsize=4 * CHUNK), np.uint8).reshape(4, CHUNK)
            except zlib.error as error:
                raise self.stored.damaged(error) from error
            for byte, plane in enumerate(planes):
                target[:, byte] = plane
        return interleaved.view("<u4").ravel()[start - first : stop - first]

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
    def _names(self) -> tuple[Strings, np.ndarray, Strings]:
        stored = self.stored
        return stored.strings("files"), stored.array("documents/files"), stored.strings("documents/names")

    def document_name(self, document: int) -> tuple[str, str]:
        """The document's file, and its title or line there ("" if it is the whole file)."""
        files, numbers, names = self._names
        return files[numbers[document]], names[document]

    def field(self, name: str) -> list[str | None]:
        """Each document's value of a metadata field, whatever its letter case. `file` is the document's file."""
        records: Iterator[dict[str, str]] = (
            json.loads(text) if text else {} for text in self.stored.strings("documents/metadata")
        )
        known, values = {"file": ""}, []
        for record in records:
            known.update(record)
            values.append(next((value for key, value in record.items() if key.lower() == name.lower()), None))
        if any(value is not None for value in values):
            return values
        if name.lower() == "file":
            files, numbers, _ = self._names
            return np.array(files.tolist(), object)[numbers].tolist()
        raise InputError(f"{self.stored.path} has no field {name!r}. Its fields are {', '.join(known)}.")


def as_text(forms: list[str]) -> str:
    """Forms joined as a person would space them."""
    text = " ".join(map(written, forms))
    text = re.sub(r'" ([^"]*) "', r'"\1"', text)
    return re.sub(r" (?=[,.;:!?%)\]”’…])|(?<=[(\[“‘$]) ", "", text)


def deflate(tokens: np.ndarray) -> bytes:
    """Up to CHUNK tokens, as HDF5's shuffle and deflate filters would store them."""
    padded = np.zeros(CHUNK, "<u4")
    padded[: len(tokens)] = tokens
    # Byte planes of token numbers have few long repeats: searching for them triples the time and saves little.
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return compressor.compress(padded.view(np.uint8).reshape(CHUNK, 4).T.tobytes()) + compressor.flush()


def append_chunk(file: h5py.Group, deflated: bytes, count: int) -> None:
    """Add `count` deflated tokens. Only the last chunk may hold fewer than CHUNK."""
    if "tokens" not in file:
        file.create_dataset("tokens", (0,), "<u4", maxshape=(None,), chunks=(CHUNK,), shuffle=True, compression="gzip")
    dataset = file["tokens"]
    start = len(dataset)
    dataset.resize((start + count,))
    dataset.id.write_direct_chunk((start,), deflated)
