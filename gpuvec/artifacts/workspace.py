"""Resuming: a folder of finished results, each named after everything that went into it."""

import functools
import hashlib
import json
import secrets
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from gpuvec import __version__
from gpuvec.artifacts.output import PathLike, written_whole
from gpuvec.errors import InputError
from gpuvec.runtime.ranks import Map, Ranks

T = TypeVar("T")
# Gives any JSON value. It may have to hash large files, so it is called only where there is a folder.
Key = Callable[[], object]
_SLICE = 1 << 23


class Workspace:
    """Without a folder, it keeps nothing."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        try:
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Give another --work.") from error

    def path(self, name: str, key: Key) -> Path | None:
        """Where the file `name`, such as matrix.h5, is kept for this key."""
        if self.folder is None:
            return None
        digest = hashlib.sha256(json.dumps([__version__, key()], sort_keys=True, default=str).encode()).hexdigest()
        return (self.folder / name).with_stem(f"{Path(name).stem}-{digest[:16]}")

    def has(self, name: str, key: Key) -> bool:
        path = self.path(name, key)
        return path is not None and path.exists()

    def kept(
        self,
        name: str,
        key: Key,
        make: Callable[[Path | None], T],
        load: Callable[[Path], T],
        ranks: Ranks | None = None,
    ) -> T:
        """What `load` reads from the file for this key. If there is none, what `make` gives.

        `make` must also save it, whole or not at all, to any path that it is given. With `ranks`, all make the call.
        """

        def look() -> tuple[Path | None, Path | None]:
            path = self.path(name, key)
            return path, path if path and path.exists() else None

        path, finished = (ranks or Ranks()).on_root(look)
        return load(finished) if finished else make(path)

    def arrays(self, name: str, key: Key, make: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
        """`kept`, for host arrays. `name` ends in .npz. What a power cut left damaged is made again."""

        def save(path: Path | None) -> Sequence[np.ndarray]:
            arrays = make()
            if path:
                with written_whole(path) as temporary, temporary.open("wb") as file:
                    np.savez(file, *arrays)
            return arrays

        def load(path: Path) -> Sequence[np.ndarray]:
            try:
                with path.open("rb") as file, np.load(file) as saved:
                    return list(saved.values())
            except (EOFError, ValueError, zipfile.BadZipFile):
                return save(path)

        return self.kept(name, key, save, load)


def fingerprint(path: PathLike | None) -> str:
    """A hash of the file's content. Sizes and dates would miss an edit, and would not survive a copy.

    What has no file is never taken for the same again.
    """
    if path is None:
        return secrets.token_hex()
    status = Path(path).stat()
    return _content_hash(Path(path).resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.lru_cache(maxsize=64)
def _content_hash(path: Path, *stamp: int) -> str:
    return fingerprints([path], map)[0]


def fingerprints(paths: Sequence[Path], mapping: Map) -> list[str]:
    """A hash of each file's content, from slices that `mapping` may hash in threads."""

    def digest(place: tuple[int, int]) -> tuple[int, bytes]:
        with paths[place[0]].open("rb") as file:
            file.seek(place[1])
            return place[0], hashlib.sha256(file.read(_SLICE)).digest()

    hashes = [hashlib.sha256() for _ in paths]
    places = ((number, start) for number, path in enumerate(paths) for start in range(0, path.stat().st_size, _SLICE))
    for number, part in mapping(digest, places):
        hashes[number].update(part)
    return [whole.hexdigest() for whole in hashes]
