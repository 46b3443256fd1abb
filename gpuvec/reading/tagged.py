"""Text that is already in tokens: vertical files, CoNLL-U and Brown's word/tag."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from gpuvec.reading.pieces import Piece, Reading, blocks, rows_document, split_documents
from gpuvec.words import tags

_TEXT_MARKER = re.compile(r'\n<(?:/?text|/?doc)\b(?:[^\n\t]*?\bid="([^"\n]*)")?[^\n\t]*>[ \r]*(?=\n|$)')
_SENTENCE_MARKUP = re.compile(r"\n</?[sp]\b[^\n\t]*> *")
_OTHER_MARKUP = re.compile(r"\n<[^\n\t]+> *(?=\n)")
_NEWDOC = re.compile(r"\n# ?newdoc(?: id ?= ?([^\n]*))?[^\n]*")
_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")
TAG = re.compile(r"[A-Z]{2,5}[$0-9]?|[^\w\s]+")


def read_vertical(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    def without_markup(block: str) -> str:
        return _SENTENCE_MARKUP.sub("\n", "\n" + block)[1:]

    for piece in split_documents(map(without_markup, blocks(stream)), _TEXT_MARKER):
        yield piece._replace(text=_OTHER_MARKUP.sub("", "\n" + piece.text)[1:])


def read_conllu(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return split_documents(blocks(stream), _NEWDOC)


def read_brown(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return rows_document("\n".join(line.split()) + "\n\n" for line in stream)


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
