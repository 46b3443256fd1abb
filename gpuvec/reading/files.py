"""A file of text, what is known about it while it is read, and opening it as bytes or as characters."""

import codecs
import contextlib
import io
import itertools
import re
import urllib.parse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from gpuvec.artifacts import compression
from gpuvec.errors import InputError
from gpuvec.reading.text_batches import Facts
from gpuvec.settings.ingest import IngestSettings

# Reports progress. It is called with the number of bytes that were just read from disk.
Advance = Callable[[float], None]

SAMPLE_CHARACTERS = 1 << 16
DOCUMENT_SUFFIXES = {".pdf": "pdf", ".docx": "docx", ".docm": "docx"}
DOCUMENT_SUFFIXES |= dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx")
_PARTITION = re.compile(r"[^=]+=[^=]*")
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}


class TextFile(NamedTuple):
    """`name` is what the corpus calls it. `in_folder` says that it was found there, and not named by the user."""

    path: Path
    name: str
    size: int
    in_folder: bool

    @property
    def suffix(self) -> str:
        return compression.content_suffix(self.path)

    @property
    def is_compressed(self) -> bool:
        return compression.is_compressed(self.path)

    @property
    def partition(self) -> dict[str, str]:
        """The fields that the folders of a partitioned table give, as in party=Green/year=2020/part-0.parquet."""
        folders = itertools.takewhile(_PARTITION.fullmatch, reversed(self.path.absolute().parent.parts))
        pairs = [map(urllib.parse.unquote, folder.split("=")) for folder in folders]
        return {name: value for name, value in reversed(pairs) if value != "__HIVE_DEFAULT_PARTITION__"}


@dataclass
class Reading:
    """The corpus's file `number` while it is read. `sample` is its beginning, and `facts` are for the notes."""

    file: TextFile
    number: int
    settings: IngestSettings
    sample: str = ""
    facts: Facts = field(default_factory=Counter)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.file.path}, line {line:,}: {problem}")


class _Metered(io.FileIO):
    """Reports the bytes read from disk."""

    advance: Advance

    def readinto(self, buffer: "bytearray | memoryview") -> int:  # type: ignore[override]
        count = super().readinto(buffer) or 0
        self.advance(count)
        return count


@contextlib.contextmanager
def open_bytes(file: TextFile, advance: Advance = lambda _: None) -> Iterator[IO[bytes]]:
    """The file's content, decompressed."""
    with _Metered(file.path) as raw:
        raw.advance = advance
        try:
            buffered = io.BufferedReader(raw, min(file.size + 1, 1 << 18))
            yield compression.decompressed(buffered, file.path)
        except compression.DAMAGE as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"{file.path} is truncated or damaged ({error}). Fetch or compress it again.") from error


@contextlib.contextmanager
def open_text(reading: Reading, advance: Advance = lambda _: None) -> Iterator[IO[str]]:
    with open_bytes(reading.file, advance) as content, decoded(content, reading) as stream:
        yield stream


@contextlib.contextmanager
def decoded(content: IO[bytes], reading: Reading) -> Iterator[IO[str]]:
    """The file's `content` as text, with every line end as \\n."""
    try:
        yield io.TextIOWrapper(content, _codec(reading.settings.encoding))
    except UnicodeError as error:
        raise decoding_error(reading) from error


@contextlib.contextmanager
def open_utf8(reading: Reading, advance: Advance) -> Iterator[IO[bytes]]:
    """The file's text as UTF-8. A file that is said to be UTF-8 is passed on as it is, and the caller checks it."""
    if is_utf8(reading.settings.encoding):
        with open_bytes(reading.file, advance) as content:
            yield content
    else:
        with open_text(reading, advance) as stream:
            yield io.BufferedReader(_Encoded(stream))


class _Encoded(io.RawIOBase):
    """A stream of text, as UTF-8."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._ready = stream, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._ready.readinto(buffer)):
            self._ready = io.BytesIO(self._stream.read(1 << 18).encode("utf-8", "replace"))
        return count or self._ready.readinto(buffer)


def marked_encoding(beginning: bytes) -> str | None:
    """The encoding that a byte-order mark names."""
    return next((name for name, marks in _BYTE_ORDER_MARKS.items() if beginning.startswith(marks)), None)


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _codec(encoding: str) -> str:
    return "utf-8-sig" if is_utf8(encoding) else encoding


def undecodable(reading: Reading, line: int, cause: str) -> InputError:
    return reading.error(
        line,
        f"this is not {reading.settings.encoding} text ({cause}). Give its encoding, such as --encoding latin-1, "
        "cp1252 or utf-16, or remove the file if it is not text.",
    )


def decoding_error(reading: Reading) -> InputError:
    """Read a file that does not decode once more, to name the line."""
    decoder, line = codecs.getincrementaldecoder(_codec(reading.settings.encoding))(), 1
    with open_bytes(reading.file) as content:
        try:
            while part := content.readline(1 << 20):
                line += decoder.decode(part).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            return undecodable(reading, line, getattr(error, "reason", str(error)))
    return undecodable(reading, line, "it changed while it was read")
