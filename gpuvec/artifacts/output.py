"""Writing a file so that its path always holds either the old content or all of the new."""

import contextlib
import errno
import glob
import os
import re
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpuvec.artifacts.checks import as_path
from gpuvec.errors import InputError, ResourceError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Raise now, before any long work, if `path` cannot be written or is one of `inputs`."""
    path = as_path(path)
    if path.exists():
        if not path.is_file():
            raise InputError(f"The output {path} is a folder or a device. Give a file name.")
        if any(source is not None and Path(source).exists() and path.samefile(source) for source in inputs):
            raise InputError(f"The output {path} is also an input. Give another output name.")
    try:
        probe = _temporary_name(path.resolve())
        probe.touch()
        probe.unlink()
    except OSError as error:
        cause = "its folder does not exist" if error.errno == errno.ENOENT else str(error.strerror).lower()
        raise InputError(f"Cannot write {path}: {cause}. Give another output path.") from error
    return path


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds, and is removed if it does not."""
    _remove_leftovers(check_output(path).resolve())
    with written_whole(path) as temporary:
        yield temporary


@contextlib.contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """`replacing` without its check and its search for leftovers, which are slow in a folder of many files."""
    target = Path(path).resolve()
    temporary = _temporary_name(target)
    try:
        yield temporary
        if target.exists():
            temporary.chmod(target.stat().st_mode | 0o200)
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())  # Or a power cut could lose both the old file and the new.
        temporary.replace(target)
    except (OSError, RuntimeError) as error:
        # HDF5 gives the system's error number only in its message.
        number = re.search(r"errno\D{1,3}(\d+)", str(error), re.IGNORECASE)
        if number and int(number[1]) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause = os.strerror(int(number[1])).lower()
            raise ResourceError(f"Cannot write {path}: {cause}. Free some space, or write elsewhere.") from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def scratch_folder(output: PathLike | None) -> Iterator[Path]:
    """A hidden folder for a run's intermediate files. Beside the output there is room, and every node can see it."""
    target = Path(output).resolve() if output else Path(tempfile.gettempdir(), "gpuvec")
    _remove_leftovers(target)
    folder = _temporary_name(target)
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _temporary_prefix(target: Path) -> str:
    return f".{target.name[:40]}.{socket.gethostname()[:40]}-"


def _temporary_name(target: Path) -> Path:
    return target.with_name(f"{_temporary_prefix(target)}{os.getpid()}-{secrets.token_hex(4)}.partial")


def _remove_leftovers(target: Path) -> None:
    """Remove what killed runs on this machine left for the same output."""
    import psutil

    prefix = _temporary_prefix(target)
    for leftover in target.parent.glob(f"{glob.escape(prefix)}*.partial"):
        owner = re.fullmatch(r"(\d+)-\w+\.partial", leftover.name.removeprefix(prefix))
        if owner and not psutil.pid_exists(int(owner[1])):
            with contextlib.suppress(OSError):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
