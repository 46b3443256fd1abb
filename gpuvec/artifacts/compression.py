"""Reading compressed files, which are told by their suffix."""

import bz2
import functools
import io
import lzma
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from isal import igzip
from isal.igzip_lib import IsalError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What reading raises if the file is truncated or damaged. Such an OSError has no errno.
DAMAGE: tuple[type[Exception], ...] = (EOFError, OSError, lzma.LZMAError, IsalError, zstd.ZstdError)  # type: ignore[assignment]
_READ_BYTES = 1 << 16


class _Streams(io.RawIOBase):
    """Compressed streams end to end, with any zeros between them.

    `lzma.open` and `bz2.open` take padding, or a later stream whose start is damaged, for the end of the file.
    """

    def __init__(self, file: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor, self._decompressor = file, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            compressed = b""
            if self._decompressor.eof:
                compressed = self._decompressor.unused_data.lstrip(b"\0")
                while not compressed:
                    if not (more := self._file.read(_READ_BYTES)):
                        return 0
                    compressed = more.lstrip(b"\0")
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (compressed := self._file.read(_READ_BYTES)):
                raise EOFError("the file ends inside a compressed stream")
            data = self._decompressor.decompress(compressed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": igzip.open,
    ".bz2": lambda file: io.BufferedReader(_Streams(file, bz2.BZ2Decompressor)),
    ".xz": lambda file: io.BufferedReader(_Streams(file, lzma.LZMADecompressor)),
    # Archives of forums are written with the longest window, which zstd refuses unless it is told.
    ".zst": functools.partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def content_suffix(path: Path) -> str:
    """The suffix under any that tells the compression, in lower case: .csv for a.CSV.gz."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


def decompressed(file: IO[bytes], path: Path) -> IO[bytes]:
    """The content of `file`, which was opened from `path`."""
    return _OPENERS[path.suffix.lower()](file) if is_compressed(path) else file
