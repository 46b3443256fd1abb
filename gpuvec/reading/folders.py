"""Finding the files of a corpus among the paths and folders that were given."""

import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gpuvec.artifacts.compression import content_suffix
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.errors import InputError
from gpuvec.reading.files import DOCUMENT_SUFFIXES, TextFile

_ARCHIVES = {".tar", ".tgz", ".zip", ".7z", ".rar"}
_NOT_TEXT = {".doc", ".odt", ".rtf", ".epub", ".ppt", ".pptx"}
_NOT_TEXT |= {".h5", ".hdf5", ".npy", ".npz", ".bin", ".vec", ".kv", ".pkl", ".pyc", ".db", ".sqlite", ".webp", ".heic"}
# Found in a folder, these describe the corpus, go with a saved page, or are litter. Some names could also be a text's
# subject, as in notice.txt, and count only in capitals.
_NOT_CORPUS = re.compile(
    r"""(?i: read[-_ ]?me ([-_.].*)? | (licen[cs]e | copying | changelog | contributing) (\.[a-z]+)* )
    | (LICEN[CS]E | COPYING | NOTICE | CONTENTS | AUTHORS | CHANGES | CITATION | MANIFEST) ([-_.][A-Za-z].*)?
    | (MD5 | SHA\d+) SUMS (\.txt)? | cats\.txt | dataset_infos?\.json | dataset-metadata\.json | datapackage\.json
    | _SUCCESS | (_common)?_metadata | _(started|committed)_\d+
    | (?i: desktop\.ini | .*\.(css | js | dtd | xsd | xslt? | rng | md5 | sha1 | sha256 | cff) ) | ~\$.* | .*~""",
    re.VERBOSE,
)
_MEDIA = ("image/", "audio/", "video/", "font/")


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
            name, suffix = str(path.relative_to(given)) if in_folder else path.name, content_suffix(path)
            is_text = suffix not in _NOT_TEXT | _ARCHIVES and not mimetypes.types_map.get(suffix, "").startswith(_MEDIA)
            if in_folder and (
                not is_text or _NOT_CORPUS.fullmatch(path.name) or not path.is_file() or _was_converted(path)
            ):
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
    if content_suffix(path) not in DOCUMENT_SUFFIXES:
        return False
    copies = [".csv", ".tsv"] if DOCUMENT_SUFFIXES[content_suffix(path)] == "xlsx" else [".md", ".docx"]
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
