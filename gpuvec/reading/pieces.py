"""For the readers that work on Python strings: a document's text in pieces, and pieces gathered into runs."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading.files import TextFile
from gpuvec.reading.runs import DOCUMENTS, INSIDE, RUN_BYTES, SENTENCES, Facts, Run
from gpuvec.runtime.batching import grouped
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.strings import Strings

PIECE_CHARACTERS = 1 << 18
TOKEN_LIMIT = 1 << 24
SAMPLE_CHARACTERS = 1 << 16


class Piece(NamedTuple):
    """A document or a part of one, with the kinds of cut at its two ends."""

    text: str
    name: str = ""
    before: int = DOCUMENTS
    after: int = DOCUMENTS


@dataclass
class Reading:
    """A file being read, which is the corpus's file `number`. `sample` is its beginning."""

    file: TextFile
    number: int
    settings: IngestSettings
    sample: str
    facts: Facts = field(default_factory=Counter)

    @property
    def sample_is_whole(self) -> bool:
        return len(self.sample) < SAMPLE_CHARACTERS

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.file.path}, line {line:,}: {problem}")


Reader = Callable[[IO[str], Reading], Iterator[Piece]]


def blocks(stream: IO[str]) -> Iterator[str]:
    """The text in blocks, which end at a line end unless the line is very long."""
    while block := stream.read(PIECE_CHARACTERS):
        yield block + stream.readline(PIECE_CHARACTERS)


def rows_document(texts: Iterable[str], name: str = "") -> Iterator[Piece]:
    """One document of a token a line, whose text is `texts` end to end. It is cut between sentences if it can be."""
    pending, before = "", DOCUMENTS
    for text in texts:
        pending += text
        if len(pending) <= PIECE_CHARACTERS:
            continue
        if (at := pending.rfind("\n\n")) >= 0:
            cut, after = at + 2, SENTENCES
        else:
            cut, after = pending.rfind("\n", 0, -1) + 1, INSIDE
        if cut:
            yield Piece(pending[:cut], name, before, after)
            pending, before = pending[cut:], after
        elif len(pending) > TOKEN_LIMIT:
            raise InputError(
                f"The text has a line of over {TOKEN_LIMIT:,} characters, from {pending[:20]!r}. Give a token a line."
            )
    yield Piece(pending, name, before)


def split_documents(texts: Iterable[str], marker: re.Pattern[str]) -> Iterator[Piece]:
    """Documents of a token a line that each begin at a `marker`, whose one group is the document's name."""

    def numbered() -> Iterator[tuple[tuple[int, str], str]]:
        key = 0, ""
        for text in texts:
            before, *rest = marker.split("\n" + text)
            yield key, before[1:]
            for name, body in zip(rest[::2], rest[1::2], strict=True):
                key = key[0] + 1, name or ""
                yield key, body

    for (_, name), parts in itertools.groupby(numbered(), lambda part: part[0]):
        yield from rows_document((text for _, text in parts), name)


def gathered(pieces: Iterable[Piece], layout: str, file: int) -> Iterator[Run]:
    """`layout` is wrapped, paragraph or sentence for running text, or names the columns of one token a line."""
    return (_run(group, layout, file) for group in grouped(pieces, lambda piece: len(piece.text) + 100, RUN_BYTES))


def _run(pieces: list[Piece], layout: str, file: int) -> Run:
    texts = [piece.text.encode("utf-8", "replace") for piece in pieces]
    buffer = np.frombuffer(bytearray().join([*texts, bytes(PADDING)]), np.uint8)
    bounds = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    names = Strings.of(piece.name.replace("\0", " ") for piece in pieces)
    before, after = np.array([piece[2:] for piece in pieces], np.int8).T
    return Run.of(layout, file, buffer, bounds[:-1], bounds[1:], names.data)._replace(before=before, after=after)
