"""A folder of finished stages, each named after everything that went into it."""

import functools
import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from gpuvec import __version__
from gpuvec.artifacts.output import PathLike
from gpuvec.errors import InputError


class Workspace:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Give another --work.") from error

    def path(self, name: str, suffix: str, key: object) -> Path:
        """Where the result for `key`, any JSON value, is kept."""
        digest = hashlib.sha256(json.dumps([__version__, key], sort_keys=True, default=str).encode()).hexdigest()
        return self.folder / f"{name}-{digest[:16]}{suffix}"

    def cached(self, name: str, suffix: str, key: object, make: Callable[[Path], object]) -> Path:
        """The file for `key`. If there is none, `make` writes it, through `artifacts.output.replacing`."""
        path = self.path(name, suffix, key)
        if not path.exists():
            make(path)
        return path


def fingerprint(path: PathLike) -> str:
    """A hash of the file's content. Sizes and dates would miss an edit, and would not survive a copy."""
    status = Path(path).stat()
    return _content_hash(Path(path).resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.lru_cache(maxsize=64)
def _content_hash(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
