"""The HDF5 container that corpora, matrices and models share. docs/file-formats.md describes it."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from gpuvec.artifacts.checks import as_path
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.errors import InputError
from gpuvec.tokens.strings import Strings

FORMAT_VERSION = 3

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MAKERS = {"corpus": "gpuvec ingest", "matrix": "gpuvec count", "model": "gpuvec build"}


@dataclasses.dataclass(frozen=True)
class Step:
    """A stage that went into an artefact: its settings, and a few lines on what it decided.

    `marked` says that the notes mark what is private in them (see privacy.py). Before format version 3 they did not.
    """

    stage: str
    settings: dict[str, Any]
    notes: list[str]
    marked: bool = True


History = tuple[Step, ...]


def history_from(steps: list[dict[str, Any]]) -> History:
    """From a file's JSON."""
    return tuple(Step(**{"marked": False, **step}) for step in steps)


@contextlib.contextmanager
def create(
    path: PathLike, kind: str, opener: Callable[[Path], IO[bytes]] = lambda path: path.open("w+b"), **options: Any
) -> Iterator[h5py.File]:
    """A new artefact. Its kind is written last, so what a kill leaves behind never opens as one."""
    # No lock is needed on a name that nobody else knows, and some network file systems have none. Without a chunk
    # cache, a full disk fails the write that meets it, and not a later close from which HDF5 cannot recover.
    with replacing(path) as temporary, opener(temporary) as raw, h5py.File(raw, "w", rdcc_nbytes=0, **options) as file:
        yield file
        file.flush()
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["gpuvec"] = kind


def write_json(file: h5py.Group, name: str, value: Any) -> None:
    file[name] = Strings.of([json.dumps(value)]).data


def write_history(file: h5py.Group, history: Sequence[Step]) -> None:
    write_json(file, "history", [dataclasses.asdict(step) for step in history])


def append(file: h5py.Group, name: str, values: np.ndarray, chunk: int = 1 << 14) -> None:
    """Extend the one-dimensional dataset `name`, making it at the first call."""
    if name not in file:
        file.create_dataset(name, (0,), values.dtype, maxshape=(None,), chunks=(chunk,), fill_time="never")
    dataset = file[name]
    start = len(dataset)
    dataset.resize((start + len(values),))
    dataset[start:] = values


def is_hdf5(path: PathLike) -> bool:
    if not as_path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


class Stored:
    """An artefact on disk. It is open only while it is read, so it holds no handle and takes no lock."""

    def __init__(self, path: PathLike, *kinds: str) -> None:
        self.path = as_path(path)
        wanted = " or ".join(kinds) or "corpus, matrix or model"
        remedy = f" `{_MAKERS[kinds[0]]}` makes a {kinds[0]}." if kinds else ""
        if not self.path.exists():
            raise InputError(f"{path} does not exist.{remedy}")
        if not is_hdf5(path):
            raise InputError(f"{path} is not a gpuvec {wanted} file.{remedy}")
        self._location = self.path.resolve()
        self._stamp = _stamp(self._location.stat())
        with self.open() as file:
            self.kind, self.version = str(file.attrs.get("gpuvec")), file.attrs.get("format_version")
        if self.kind not in _MAKERS:
            raise InputError(f"{path} is an HDF5 file, but not a finished gpuvec {wanted}.{remedy}")
        if self.version > FORMAT_VERSION:
            raise InputError(
                f"{path} has the newer format version {self.version}; this gpuvec reads up to {FORMAT_VERSION}. "
                "Upgrade gpuvec."
            )
        if kinds and self.kind not in kinds:
            raise InputError(f"{path} is a {self.kind}, and a {wanted} is needed here.{remedy}")

    @contextlib.contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        with self._location.open("rb") as raw:
            if _stamp(os.fstat(raw.fileno())) != self._stamp:
                raise InputError(f"{self.path} changed while it was in use. Load it again.")
            yield raw

    @contextlib.contextmanager
    def open(self) -> Iterator[h5py.File]:
        with self.raw() as raw:
            try:
                with h5py.File(raw, "r", rdcc_nbytes=0) as file:
                    yield file
            except (OSError, KeyError, RuntimeError) as error:
                raise self.damaged(error) from error

    def damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.path} is truncated or damaged ({error}). Copy it or make it again.")

    def array(self, name: str, part: Any = ()) -> np.ndarray:
        with self.open() as file:
            return file[name][part]

    def strings(self, name: str) -> Strings:
        return Strings(self.array(name))

    def json(self, name: str) -> Any:
        return json.loads(self.strings(name).tolist()[0])

    def history(self) -> History:
        return history_from(self.json("history"))


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
