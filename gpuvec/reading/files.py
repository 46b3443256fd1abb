"""Finding the files of a corpus, and opening them."""

import codecs
import contextlib
import functools
import io
import itertools
import mimetypes
import os
import re
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from gpuvec.artifacts import compression
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.errors import InputError

# Called with the bytes of a file that were just read.
Advance = Callable[[float], None]

_ARCHIVES = {".tar", ".tgz", ".zip", ".7z", ".rar"}
DOCUMENT_SUFFIXES = {".pdf": "pdf", ".docx": "docx"} | dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx")
_NOT_TEXT = {".doc", ".odt", ".rtf", ".epub", ".ppt", ".pptx"}
_NOT_TEXT |= {".h5", ".hdf5", ".npy", ".npz", ".bin", ".vec", ".kv", ".pkl", ".pyc", ".db", ".sqlite", ".webp", ".heic"}
# Found in a folder, these describe the corpus, go with a saved page, or are litter. Some names could also be a text's
# subject, as in notice.txt, and count only in capitals.
_ASIDE = re.compile(
    r"""(?i: read[-_ ]?me ([-_.].*)? | (licen[cs]e | copying | changelog | contributing) (\.[a-z]+)* )
    | (LICEN[CS]E | COPYING | NOTICE | CONTENTS | AUTHORS | CHANGES | CITATION | MANIFEST) ([-_.][A-Za-z].*)?
    | (MD5 | SHA\d+) SUMS (\.txt)? | cats\.txt | dataset_infos?\.json | dataset-metadata\.json | datapackage\.json
    | _SUCCESS | (_common)?_metadata | _(started|committed)_\d+
    | (?i: desktop\.ini | .*\.(css | js | dtd | xsd | xslt? | rng | md5 | sha1 | sha256 | cff) ) | ~\$.* | .*~""",
    re.VERBOSE,
)
_MEDIA = ("image/", "audio/", "video/", "font/")
_PARTITION = re.compile(r"[^=]+=[^=]*")
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}


class TextFile(NamedTuple):
    path: Path
    name: str
    size: int
    in_folder: bool

    @property
    def suffix(self) -> str:
        return _suffix(self.path)

    @property
    def is_compressed(self) -> bool:
        return compression.is_compressed(self.path)

    @property
    def partition(self) -> dict[str, str]:
        """The fields that the folders of a partitioned table give, as in party=Green/year=2020/part-0.parquet."""
        folders = itertools.takewhile(_PARTITION.fullmatch, reversed(self.path.absolute().parent.parts))
        pairs = [map(urllib.parse.unquote, folder.split("=")) for folder in folders]
        return {name: value for name, value in reversed(pairs) if value != "__HIVE_DEFAULT_PARTITION__"}


def find_files(
    paths: Sequence[PathLike], output: PathLike | None = None, aside: Sequence[PathLike] = ()
) -> tuple[list[TextFile], list[str]]:
    """The files to read, each once and in a fixed order, and the names of those in folders that are not text."""
    files, skipped, seen = [], [], set()
    outputs = {Path(path).resolve() for path in (output, *aside) if path is not None}
    if output is not None:
        _refuse_text_as_output(Path(output), paths)
    for given in map(Path, paths):
        if not given.exists():
            raise InputError(f"{str(given)[:200]} does not exist. Give text files or folders, or lists of tokens.")
        in_folder = given.is_dir()
        for path in _walk(given, outputs) if in_folder else [given]:
            name, suffix = str(path.relative_to(given)) if in_folder else path.name, _suffix(path)
            is_text = suffix not in _NOT_TEXT | _ARCHIVES and not mimetypes.types_map.get(suffix, "").startswith(_MEDIA)
            if in_folder and (not is_text or _ASIDE.fullmatch(path.name) or not path.is_file() or _was_converted(path)):
                skipped.append(name)
                continue
            if not is_text:
                remedy = "Unpack it, and give the folder." if suffix in _ARCHIVES else "Save its text as .txt or .csv."
                raise InputError(f"{path} is not a text file. {remedy}")
            if not path.is_file():
                raise InputError(f"{path} is a pipe or a device. Save the text to a file first.")
            status = path.stat()
            if (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                label = str(given / name) if in_folder and len(paths) > 1 else name
                files.append(TextFile(path, label, status.st_size, in_folder))
    if not files:
        others = f" Only {', '.join(skipped[:3])} and the like are there, which are not plain text." if skipped else ""
        raise InputError(f"There is no text file in {', '.join(map(str, paths))}.{others}")
    return files, skipped


def _was_converted(path: Path) -> bool:
    """Whether this is a document beside its own text, as paper.pdf is beside paper.txt."""
    if _suffix(path) not in DOCUMENT_SUFFIXES:
        return False
    copies = [".csv", ".tsv"] if DOCUMENT_SUFFIXES[_suffix(path)] == "xlsx" else [".md", ".html", ".xml", ".docx"]
    others = [*map(path.with_suffix, [".txt", *copies]), path.with_name(f"{path.name}.txt")]
    return any(other != path and other.is_file() for other in others)


def _refuse_text_as_output(output: Path, paths: Sequence[PathLike]) -> None:
    """An earlier result inside an input folder may be replaced; a text there may not."""
    if output.is_file() and not is_hdf5(output):
        inside = any(output.resolve().is_relative_to(Path(path).resolve()) for path in paths)
        check_output(output, [output] if inside else paths)


def _walk(folder: Path, outputs: set[Path]) -> Iterator[Path]:
    """The visible files below `folder`, but for this run's own outputs. Links are followed once."""
    visited = {folder.resolve(), *outputs}

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        targets = {name: (real / name).resolve() for name in sorted(folders) if not name.startswith((".", "__MACOSX"))}
        folders[:] = [name for name, target in targets.items() if target not in visited]
        visited.update(targets.values())
        yield from (Path(parent, name) for name in sorted(names) if name[0] != "." and real / name not in outputs)


_suffix = functools.lru_cache(64)(compression.content_suffix)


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
def open_text(file: TextFile, encoding: str, advance: Advance = lambda _: None) -> Iterator[IO[str]]:
    """The file's text, with every line end as \\n."""
    try:
        with open_bytes(file, advance) as content:
            yield io.TextIOWrapper(content, _codec(encoding))
    except UnicodeError as error:
        raise failing_line(file, encoding) from error


@contextlib.contextmanager
def open_utf8(file: TextFile, encoding: str, advance: Advance) -> Iterator[IO[bytes]]:
    """The file's text as UTF-8. What is said to be UTF-8 already comes unchecked."""
    with open_bytes(file, advance) if is_utf8(encoding) else open_text(file, encoding, advance) as stream:
        yield stream if is_utf8(encoding) else io.BufferedReader(_Encoded(stream))  # type: ignore[arg-type, misc]


class _Encoded(io.RawIOBase):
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


def undecodable(file: TextFile, encoding: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{file.path}, line {line:,}: this is not {encoding} text ({cause}). Give its encoding, such as "
        "--encoding latin-1, cp1252 or utf-16, or remove the file if it is not text."
    )


def failing_line(file: TextFile, encoding: str) -> InputError:
    """The error for a file that does not decode."""
    decoder, line, cause = codecs.getincrementaldecoder(_codec(encoding))(), 1, "it changed while it was read"
    with open_bytes(file) as content:
        try:
            while piece := content.read(1 << 20):
                state = decoder.getstate()
                try:
                    line += decoder.decode(piece).count("\n")
                except UnicodeError:
                    decoder.setstate(state)
                    for part in piece.splitlines(keepends=True):
                        line += decoder.decode(part).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            cause = getattr(error, "reason", str(error))
    return undecodable(file, encoding, line, cause)
