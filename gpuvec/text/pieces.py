"""What every reader yields: a document's text, in pieces of bounded size."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from gpuvec.errors import InputError
from gpuvec.settings.ingest import IngestSettings
from gpuvec.text.files import TextFile

PIECE_CHARACTERS = 1 << 18
TOKEN_LIMIT = 1 << 24
# A space between two letters is never a sentence end, so the scanner needs to know nothing but that it goes on.
_CUTS = (re.compile(r".*\w (?=\w)", re.DOTALL), re.compile(r".*[^\S\n](?=\S)", re.DOTALL))

# What the notes will report: how often each (kind, value) was met, such as ("format", "csv").
Facts = Counter[tuple[str, str]]


class Piece(NamedTuple):
    """`layout` is wrapped, paragraph or sentence for running text, or names the columns of one token a line.

    A piece with a `name` starts a document; `metadata` is JSON or "". One that `continues` starts inside a sentence.
    """

    text: str
    layout: str
    name: str | None = None
    metadata: str = ""
    continues: bool = False
    is_last: bool = True


@dataclass
class Reading:
    """A file being read. `sample` is its beginning."""

    file: TextFile
    settings: IngestSettings
    sample: str
    facts: Facts = field(default_factory=Counter)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.file.path}, line {line:,}: {problem}")


Reader = Callable[[IO[str], Reading], Iterator[Piece]]


def blocks(stream: IO[str], whole_lines: bool = False) -> Iterator[str]:
    """The text in blocks. With `whole_lines`, a block ends at a line end unless the line is very long."""
    while block := stream.read(PIECE_CHARACTERS):
        yield block + stream.readline(PIECE_CHARACTERS) if whole_lines else block


def document(texts: Iterable[str], layout: str, name: str = "", metadata: str = "") -> Iterator[Piece]:
    """One document, whose text is `texts` end to end, cut only where the cut changes no token and no sentence."""
    pending, first, continues = "", True, False
    for text in texts:
        for start in range(0, len(text), PIECE_CHARACTERS):
            pending += text[start : start + PIECE_CHARACTERS]
            if len(pending) <= PIECE_CHARACTERS:
                continue
            cut, inside = _last_cut(pending, layout)
            if cut:
                yield Piece(pending[:cut], layout, name if first else None, metadata, continues, is_last=False)
                pending, first, continues = pending[cut:], False, inside
            elif len(pending) > TOKEN_LIMIT:
                raise InputError(
                    f"The text has over {TOKEN_LIMIT:,} characters with no space, from {pending[:20]!r}. "
                    "Give text with spaces between its words."
                )
    yield Piece(pending, layout, name if first else None, metadata, continues)


def _last_cut(text: str, layout: str) -> tuple[int, bool]:
    """Where `text` can be cut (0 if nowhere), and whether that is inside a sentence."""
    separator = "\n" if layout in ("paragraph", "sentence") else "\n\n"
    if (at := text.rfind(separator)) >= 0:
        return at + len(separator), False
    if layout in ("wrapped", "paragraph", "sentence"):
        for pattern in _CUTS:
            if match := pattern.match(text):
                return match.end(), True
    return text.rfind("\n", 0, -1) + 1, True


def split_documents(texts: Iterable[str], marker: re.Pattern[str], layout: str) -> Iterator[Piece]:
    """Documents that each begin at a `marker`, whose one group is the document's name."""

    def numbered() -> Iterator[tuple[tuple[int, str], str]]:
        key = 0, ""
        for text in texts:
            before, *rest = marker.split("\n" + text)
            yield key, before[1:]
            for name, body in zip(rest[::2], rest[1::2], strict=True):
                key = key[0] + 1, name or ""
                yield key, body

    for (_, name), parts in itertools.groupby(numbered(), lambda part: part[0]):
        yield from document((text for _, text in parts), layout, name)
