"""The cache of compiled kernels, a file for each.

Numba's own cache checks only a kernel's file, and not the helpers and constants that it takes from others. This one is
keyed by all of the package's sources, and by the processor. A file that cannot be read or written only costs a compile.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import secrets
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, registry, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

PACKAGE = Path(__file__).resolve().parents[1]
# Code, and the tables that become constants of kernels.
_SOURCES = ".py", ".toml"


class KernelCache(caching.NullCache):
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, function: Callable) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def entry(self, types: tuple) -> str:
        """The kernel's name and argument types, as a line of text. Numba can parse the types again."""
        return f"{self._name} " + re.sub(r"\bbool\b", "boolean", repr(tuple(types)).replace(", aligned=True", ""))

    def load_overload(self, types: tuple, context: Any) -> Any:
        for folder in _folders():
            with contextlib.suppress(OSError, zlib.error):  # zlib's checksum finds any damage.
                payload = pickle.loads(zlib.decompress((folder / _file_name(self.entry(types))).read_bytes()))
                rtsys.initialize(context)  # Compiled code needs none of the compiler's tables, which are slow to load.
                return compiler.CompileResult._rebuild(context, *payload)
        return None

    def save_overload(self, types: tuple, compiled: Any) -> None:
        if (folder := writable_folder()) is None or compiled.library.has_dynamic_globals:
            return
        temporary = folder / f"{secrets.token_hex(8)}.partial"
        with contextlib.suppress(OSError):
            try:
                temporary.write_bytes(zlib.compress(serialize.dumps(compiled._reduce()), 1))
                temporary.replace(folder / _file_name(self.entry(types)))
            finally:
                temporary.unlink(missing_ok=True)


def is_cached(entry: str) -> bool:
    return any(os.access(folder / _file_name(entry), os.R_OK) for folder in _folders())


@functools.cache
def writable_folder() -> Path | None:
    """Where new code goes. What other versions of this installation left beside it is removed."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            for outdated in set(folder.parent.iterdir()) - {folder}:
                shutil.rmtree(outdated, ignore_errors=True)
            return folder
    return None


@functools.cache
def _folders() -> list[Path]:
    """In the order in which they are read, and tried for writing."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        roots = [Path(chosen).absolute()]
    else:
        roots = [PACKAGE / "__pycache__", Path(user_cache_dir("gpuvec", appauthor=False))]
        if not any(map(_can_make, roots)):
            roots += _private_temporary_folder()
    sources = [path for path in sorted(PACKAGE.rglob("*")) if path.suffix in _SOURCES and path.is_file()]
    version = _digest(*(path.read_bytes() for path in sources))
    return [root / f"gpuvec-{_digest(bytes(PACKAGE))}" / version for root in roots if root.is_absolute()]


def _can_make(folder: Path) -> bool:
    nearest = next(filter(os.path.exists, [folder, *folder.parents]))
    return folder.is_absolute() and nearest.is_dir() and os.access(nearest, os.W_OK)


def _private_temporary_folder() -> list[Path]:
    """None, unless it is this user's alone: whoever can write there can choose the code that runs."""
    with contextlib.suppress(OSError, AttributeError):  # Windows has no user ids.
        folder = Path(tempfile.gettempdir()) / f"gpuvec-{os.getuid()}"
        folder.mkdir(0o700, exist_ok=True)
        if (status := folder.lstat()).st_uid == os.getuid() and not status.st_mode & 0o077:
            return [folder]
    return []


def _file_name(entry: str) -> str:
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return f"{entry.partition(' ')[0]}-{_digest(repr((entry, processor, versions)).encode())}"


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
