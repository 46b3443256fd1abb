"""A model in the formats that other tools read, or as a smaller model.h5."""

import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpuvec.artifacts.checks import as_path, check_type
from gpuvec.artifacts.output import PathLike, check_output, replacing
from gpuvec.artifacts.tables import spreadsheet_safe
from gpuvec.errors import InputError
from gpuvec.model.model import Model
from gpuvec.words.spaces import without_spaces

SUFFIXES = {
    ".h5": "gpuvec",
    ".glove.txt": "glove",
    ".glove": "glove",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".kv": "gensim",
    ".npz": "npz",
    ".npy": "npy",
    ".csv": "csv",
    ".tsv": "projector",
}
FORMATS = list(dict.fromkeys(SUFFIXES.values()))

_BLOCK_CELLS = 1 << 19


def targets(path: PathLike, format: str | None = None) -> tuple[str, list[Path]]:
    """The format that `path` asks for, and the files that it takes."""
    path = Path(path)
    format = format or next((name for suffix, name in SUFFIXES.items() if path.name.lower().endswith(suffix)), None)
    if format not in FORMATS:
        cause = f"--format cannot be {format!r}" if format else f"The suffix of {path} names no format"
        raise InputError(f"{cause}. End the name in {', '.join(SUFFIXES)}, or give --format {', '.join(FORMATS)}.")
    return format, [path, *([path.with_name(f"{path.stem}.metadata.tsv")] if format == "projector" else [])]


def export(
    model: Model, path: PathLike, format: str | None = None, *, words: int | None = None, half: bool = False
) -> list[Path]:
    """Write `model` in the format that the suffix names, and return the files written.

    `words` keeps only that many of the commonest. `half` is half precision, for a model.h5.
    """
    check_type(model, Model, "The model", "a Model, such as gpuvec.load gives")
    format, paths = targets(as_path(path), format)
    for target in paths:
        check_output(target)
    if half and format != "gpuvec":
        raise InputError(f"--half is for a gpuvec model, and not the {format} format. End the output's name in .h5.")
    if words is not None or half:
        model = model.compact(words, half)
    if format == "gpuvec":
        model.save(path)
        return paths
    with replacing(path) as temporary:
        with temporary.open("wb") as file:
            _WRITERS[format](model, file)
        if format == "projector":
            with replacing(paths[1]) as metadata:
                metadata.write_bytes(_metadata(model).encode())
    return paths


def _blocks(model: Model) -> list[slice]:
    step = max(1, _BLOCK_CELLS // len(model.dimensions))
    return [slice(start, start + step) for start in range(0, len(model), step)]


def _joined(labels: list[bytes], rows: Iterable[bytes | memoryview]) -> bytes:
    return b"".join(itertools.chain.from_iterable(zip(labels, rows, strict=True)))


def decimal_rows(values: np.ndarray, separator: str) -> list[bytes]:
    """Each row as a line of the shortest decimals that give the same float32 again."""
    import pyarrow as pa
    import pyarrow.csv

    buffers = map(pa.py_buffer, np.ascontiguousarray(values.T, np.float32))  # pa.array would import pandas.
    columns = [pa.Array.from_buffers(pa.float32(), len(values), [None, buffer]) for buffer in buffers]
    text, options = io.BytesIO(), pa.csv.WriteOptions(include_header=False, delimiter=separator)
    pa.csv.write_csv(pa.Table.from_arrays(columns, [""] * len(columns)), text, options)
    text.seek(0)
    return text.readlines()


def _write_decimals(model: Model, file: BinaryIO, labels: list[bytes], separator: str) -> None:
    from gpuvec.runtime.resources import Runtime

    def lines(block: slice) -> bytes:
        return _joined(labels[block], decimal_rows(model.vectors[block], separator))

    if not np.isfinite(model.vectors.sum(dtype=np.float64)):
        raise InputError("The vectors hold NaN or infinity. Load the model again.")
    file.writelines(Runtime().map(lines, _blocks(model)))


def _glove(model: Model, file: BinaryIO) -> None:
    _write_decimals(model, file, [f"{word} ".encode() for word in without_spaces(model.words)], " ")


def _word2vec(model: Model, file: BinaryIO) -> None:
    file.write(b"%d %d\n" % model.vectors.shape)
    _glove(model, file)


def _word2vec_binary(model: Model, file: BinaryIO) -> None:
    # Each label starts with the line end that closes the header or the previous vector, as the original tool's do.
    labels = ("\n" + " \0\n".join(without_spaces(model.words)) + " ").encode().split(b"\0")
    file.write(b"%d %d" % model.vectors.shape)
    for block in _blocks(model):
        file.write(_joined(labels[block], np.ascontiguousarray(model.vectors[block], "<f4")))
    file.write(b"\n")


def _gensim(model: Model, file: BinaryIO) -> None:
    model.to_gensim().save(file)  # Given a name, and not a file, gensim would put the vectors in a second file.


def _npy(model: Model, file: BinaryIO) -> None:
    np.save(file, model.vectors)


def _npz(model: Model, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in ("vectors", model.vectors), ("counts", model.lexicon.counts):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
        # NumPy pads every string to the longest, so one huge token would take gigabytes unless streamed and deflated.
        archive.compression, archive.compresslevel = zipfile.ZIP_DEFLATED, 1
        for name, strings in ("words", model.words), ("dimensions", model.dimensions):
            longest = max(map(len, strings))
            step = max(1, _BLOCK_CELLS // longest)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": f"<U{longest}", "fortran_order": False, "shape": (len(strings),)}
                np.lib.format.write_array_header_1_0(member, header)
                for start in range(0, len(strings), step):
                    member.write(np.array(strings[start : start + step], f"<U{longest}").tobytes())


def _csv_cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text


def _csv(model: Model, file: BinaryIO) -> None:
    first = "(word)" if "word" in model.dimensions else "word"
    file.write(",".join(map(_csv_cell, [first, *model.dimensions])).encode() + b"\n")
    _write_decimals(model, file, [f"{_csv_cell(word)},".encode() for word in model.words], ",")


def _projector(model: Model, file: BinaryIO) -> None:
    _write_decimals(model, file, [b""] * len(model), "\t")


def _metadata(model: Model) -> str:
    """The Projector knows no quoting, and can colour points by any column."""

    def cell(text: str) -> str:
        return spreadsheet_safe(re.sub(r"\s", " ", text))

    rows = zip(model.words, model.lexicon.counts.tolist(), model.vectors.argmax(axis=1).tolist(), strict=True)
    names = list(map(cell, model.dimensions))
    return "word\tcount\tdimension\n" + "".join(f"{cell(word)}\t{count}\t{names[top]}\n" for word, count, top in rows)


_WRITERS: dict[str, Callable[[Model, BinaryIO], None]] = {
    "word2vec": _word2vec,
    "word2vec-binary": _word2vec_binary,
    "glove": _glove,
    "gensim": _gensim,
    "npz": _npz,
    "npy": _npy,
    "csv": _csv,
    "projector": _projector,
}
