"""Text that is already in tokens: vertical files, CoNLL-U and Brown's word/tag."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from gpuvec.errors import InputError
from gpuvec.reading.files import Reading
from gpuvec.reading.text_batches import DOCUMENTS, INSIDE, PIECE_CHARACTERS, SENTENCES, TOKEN_LIMIT, Piece
from gpuvec.words import tags

_TEXT_MARKER = re.compile(r'\n<(?:/?text|/?doc)\b(?:[^\n\t]*?\bid="([^"\n]*)")?[^\n\t]*>[ \r]*(?=\n|$)')
_SENTENCE_MARKUP = re.compile(r"\n</?[sp]\b[^\n\t]*> *")
_OTHER_MARKUP = re.compile(r"\n<[^\n\t]+> *(?=\n)")
_NEWDOC = re.compile(r"\n# ?newdoc(?: id ?= ?([^\n]*))?[^\n]*")
_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")
_WORD_TAG = re.compile(r"(?!\w+://)\S+/[^\s/<>]{1,12}")
_TAG = re.compile(r"[A-Z]{2,5}[$0-9]?|[^\w\s]+")


def vertical_format(sample: str) -> str | None:
    """ukwac or pukwac, if the lines are tokens with a tag in their second or third column."""
    rows = [line.split("\t") for line in sample.split("\n")[:-1] if line and not (line[0] == "<" and "\t" not in line)]
    if sum(len(row) >= 3 and " " not in row[0] + row[1] for row in rows) <= 0.9 * len(rows):
        return None
    second, third = (sum(bool(_TAG.fullmatch(row[k])) for row in rows if len(row) >= 3) for k in (1, 2))
    return None if max(second, third) <= 0.8 * len(rows) else "ukwac" if second > third else "pukwac"


def is_brown(sample: str) -> bool:
    enough = 0.9 * len(tokens := sample.split())
    return sample.count("/") > enough and sum(map(bool, map(_WORD_TAG.fullmatch, tokens))) > enough


def read_vertical(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    def without_markup(block: str) -> str:
        return _SENTENCE_MARKUP.sub("\n", "\n" + block)[1:]

    for piece in _documents(map(without_markup, _blocks(stream)), _TEXT_MARKER):
        yield piece._replace(text=_OTHER_MARKUP.sub("", "\n" + piece.text)[1:])


def read_conllu(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return _documents(_blocks(stream), _NEWDOC)


def read_brown(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return _pieces("\n".join(line.split()) + "\n\n" for line in stream)


def _blocks(stream: IO[str]) -> Iterator[str]:
    """The text in blocks, which end at a line end unless the line is very long."""
    while block := stream.read(PIECE_CHARACTERS):
        yield block + stream.readline(PIECE_CHARACTERS)


def _pieces(texts: Iterable[str], name: str = "") -> Iterator[Piece]:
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


def _documents(texts: Iterable[str], marker: re.Pattern[str]) -> Iterator[Piece]:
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
        yield from _pieces((text for _, text in parts), name)


def _from_columns(lemma: int, tag: int) -> Callable[[str], str]:
    def annotate(row: str) -> str:
        columns = [*row.rstrip(" ").split("\t"), "", ""]
        return annotated(columns[0], columns[lemma], tags.coarse(columns[tag]))

    return annotate


def _from_brown(token: str) -> str:
    form, slash, tag = token.rpartition("/")
    return annotated(form, "", tags.coarse(tag)) if slash and form else annotated(token, "", "")


def annotated(form: str, lemma: str, tag: str) -> str:
    """The form that the word table keeps for a tagged token."""
    return f"{form}\t{'' if lemma in _NO_LEMMA else lemma}\t{tag}"


# For each layout that has tags: from a token's columns to its annotated form.
ANNOTATORS = {
    "ukwac": _from_columns(lemma=2, tag=1),
    "pukwac": _from_columns(lemma=1, tag=2),
    "conllu": _from_columns(lemma=1, tag=2),
    "brown": _from_brown,
}
