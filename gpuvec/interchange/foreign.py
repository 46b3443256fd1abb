"""Vectors that other tools made, as a Model whose dimensions are only numbered."""

import contextlib
import os
import re
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gpuvec.artifacts import compression, storage, tables
from gpuvec.artifacts.checks import check_type, listed
from gpuvec.artifacts.matrix import Matrix
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError, ResourceError
from gpuvec.linalg.lengths import largest_magnitudes
from gpuvec.model.model import Model
from gpuvec.runtime.optional import require_gensim
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.spaces import without_spaces

_BOM = b"\xef\xbb\xbf"
_HEADER = re.compile(rb"(\d+)[ \t]+([1-9]\d*)\s*")
_FASTTEXT = (793712314).to_bytes(4, "little")
_PICKLES = (".kv", ".model", ".wordvectors")
_DAMAGE: tuple[type[Exception], ...] = (ValueError, KeyError, zlib.error, zipfile.BadZipFile, *compression.DAMAGE)
_LINE_LIMIT = 1 << 20
_BLOCK_ROWS = 4096


def as_model(source: Any, words: Sequence[str] | None = None, like: Model | Matrix | None = None) -> Model:
    """A Model from a file (gpuvec, word2vec, GloVe, .npz), gensim's vectors, or an array and its `words`.

    With `like`, only its words are kept, in its order, and a query is normalised as it would normalise one. That
    suits a peer that was trained on the same corpus.
    """
    check_type(like, Model | Matrix | None, "`like`", "a Model or a Matrix")
    if isinstance(source, str | os.PathLike) and storage.is_hdf5(source):
        source = Model.load(source)
    if isinstance(source, Model):
        if like is None:
            return source
        words, vectors, dimensions = source.words, source.vectors, source.dimensions
    else:
        words, vectors = read_vectors(source, words, copy=like is None)
        dimensions = [str(column) for column in range(vectors.shape[1])]
    if like is None:
        return Model(Lexicon.of_words(words), dimensions, vectors, ())
    rows = {word: row for row, word in enumerate(words)}
    for word, spelt in zip(like.words, without_spaces(like.words), strict=True):
        if word not in rows and spelt in rows:
            rows[word] = rows[spelt]
    lexicon = like.lexicon.with_vectors(np.array([word in rows for word in like.words]))
    if not lexicon.words:
        raise InputError("No word has a vector that is not all zeros among the words of `like`.")
    return Model(lexicon, dimensions, vectors[[rows[word] for word in lexicon.words]], ())


def read_vectors(source: Any, words: Sequence[str] | None = None, copy: bool = False) -> tuple[list[str], np.ndarray]:
    """The distinct words whose vectors are not zero, and those as float32. Unless `copy`, `source` may be shared."""
    words = None if words is None else listed(words, "`words`")
    if is_file := isinstance(source, str | os.PathLike):
        words, source = _read(Path(source))
    keyed = getattr(source, "wv", source)
    if hasattr(keyed, "index_to_key"):
        words, source = keyed.index_to_key, keyed.vectors
    given = np.asarray(source.toarray() if hasattr(source, "toarray") else source)
    if words is None or given.ndim != 2 or len(given) != len(words) or given.dtype.kind not in "biuf":
        raise InputError("Give a model, a file, gensim's vectors, or an array with `words`, one for each row.")
    vectors, spellings = np.ascontiguousarray(given, np.float32), list(map(str, words))
    largest = largest_magnitudes(vectors)
    if not np.isfinite(largest).all():
        word = spellings[int(np.argmin(np.isfinite(largest)))]
        raise InputError(f"The vector of {word!r} holds NaN or infinity. Remove it, or train again.")
    if not largest.any():
        raise InputError("No word has a vector that is not all zeros.")
    is_own = is_file or not np.may_share_memory(vectors, given)
    if largest.all() and len(set(spellings)) == len(spellings):
        return spellings, vectors.copy() if copy and not is_own else vectors
    rows: dict[str, int] = {}
    for row in np.flatnonzero(largest).tolist():
        rows.setdefault(spellings[row], row)
    kept = np.fromiter(rows.values(), np.int64)
    moved = vectors[: len(kept)] if is_own else np.empty((len(kept), vectors.shape[1]), np.float32)
    for start in range(0, len(kept), _BLOCK_ROWS):  # In place where that is allowed: there may be gigabytes.
        moved[start : start + _BLOCK_ROWS] = vectors[kept[start : start + _BLOCK_ROWS]]
    return list(rows), moved


def holds_vectors(path: PathLike) -> bool:
    """Whether a file looks like a model of any kind, and not like a benchmark set."""
    path = Path(path)
    if (
        storage.is_hdf5(path)
        or compression.is_compressed(path)
        or path.suffix in (".h5", ".bin", ".npz", ".npy", *_PICKLES)
    ):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        first = file.readline(_LINE_LIMIT).removeprefix(_BOM)
    return bool(_HEADER.fullmatch(first)) or _width(first) > 1


def _width(line: bytes) -> int:
    """How many numbers follow the word on a line of GloVe's format, or 0 if it is no such line."""
    cells = line.decode("utf-8", "replace").rstrip().split(" ")[1:]
    return len(cells) if all(tables.number(cell) is not None for cell in cells) else 0


def _read(path: Path) -> tuple[list[str], np.ndarray]:
    from gpuvec.interchange import rows

    if not path.is_file():
        raise InputError(f"{path} does not exist or is a folder. `gpuvec build` makes a model.")
    if path.suffix in _PICKLES:
        raise InputError(f"{path} is a gensim pickle, which can run code. Load it in Python, and pass the vectors.")
    try:
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                return arrays["words"].tolist(), arrays["vectors"]
        with path.open("rb") as raw:
            file = compression.decompressed(raw, path)
            first = file.readline(_LINE_LIMIT).removeprefix(_BOM)
            if first.startswith(_FASTTEXT):
                return _read_fasttext(path)
            header = _HEADER.fullmatch(first)
            if not header and not _width(first):
                raise InputError(f"{path} is not a gpuvec model, nor a word2vec, GloVe or fastText file.")
            if header and compression.content_suffix(path) == ".bin":
                words, vectors = rows.read_binary(file, int(header[1]), int(header[2]))
            elif header:
                words, vectors = rows.read_text(file, b"", int(header[2]))
            else:
                words, vectors = rows.read_text(file, first, _width(first))
        if header and len(words) != int(header[1]):
            raise ValueError(f"it announces {int(header[1]):,} words and holds {len(words):,}")
    except InputError:
        raise
    except MemoryError as error:
        raise ResourceError(f"{path} is too large for this machine's memory, or damaged ({error}).") from error
    except _DAMAGE as error:
        if getattr(error, "errno", None):  # Such as a full disk.
            raise
        remedy = "Copy it again. A binary word2vec file must end in .bin, and words must be in UTF-8."
        raise InputError(f"{path} is truncated or damaged ({error}). {remedy}") from error
    return words, vectors


@contextlib.contextmanager
def _uncompressed(path: Path) -> Iterator[Path]:
    """gensim reads a matrix straight from the disk, and would take compressed bytes for numbers."""
    if not compression.is_compressed(path):
        yield path.resolve()
        return
    with tempfile.TemporaryDirectory() as folder:
        with path.open("rb") as raw, (plain := Path(folder, "model.bin")).open("wb") as copy:
            shutil.copyfileobj(compression.decompressed(raw, path), copy)
        yield plain


def _read_fasttext(path: Path) -> tuple[list[str], np.ndarray]:
    require_gensim("Reading fastText's .bin", "Or give its .vec file.")
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with _uncompressed(path) as plain:
            keyed = load_facebook_vectors(str(plain))
    except (AssertionError, NotImplementedError, struct.error) as error:  # How gensim reports these.
        raise InputError(f"{path} is a fastText classifier, or truncated ({error}). Give its .vec file.") from error
    return keyed.index_to_key, keyed.vectors
