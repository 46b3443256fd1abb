"""Text that is already in tokens: vertical files, CoNLL-U, Brown's word/tag, and lists from Python."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from gpuvec.errors import InputError
from gpuvec.text.pieces import Piece, Reading, blocks, document, split_documents
from gpuvec.words import tags

_TEXT_MARKER = re.compile(r'\n<(?:/?text|/?doc)\b(?:[^\n\t]*?\bid="([^"\n]*)")?[^\n\t]*>(?=[ \r]*(?:\n|$))')
_SENTENCE_MARKUP = re.compile(r"\n</?[sp]\b[^\n\t]*>")
_OTHER_MARKUP = re.compile(r"\n<[^\n\t]+>(?=\n)")
_NEWDOC = re.compile(r"\n# ?newdoc(?: id ?= ?([^\n]*))?[^\n]*")
_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")
_CONTROLS = str.maketrans("\n\t\0", "   ")
TAG = re.compile(r"[A-Z]{2,5}[$0-9]?|[^\w\s]+")


def read_vertical(stream: IO[str], reading: Reading, layout: str) -> Iterator[Piece]:
    def without_markup(block: str) -> str:
        return _SENTENCE_MARKUP.sub("\n", "\n" + block)[1:]

    for piece in split_documents(map(without_markup, blocks(stream, whole_lines=True)), _TEXT_MARKER, layout):
        yield piece._replace(text=_OTHER_MARKUP.sub("", "\n" + piece.text)[1:])


def read_conllu(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return split_documents(blocks(stream, whole_lines=True), _NEWDOC, "conllu")


def read_brown(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    return document(("\n".join(line.split()) + "\n\n" for line in stream), "brown")


def read_token_lists(lists: Iterable[Any]) -> Iterator[Piece]:
    """Each list is one sentence, and a document of its own."""
    for number, tokens in enumerate(lists, 1):
        if isinstance(tokens, str | bytes):
            raise InputError(
                f"Item {number:,} is a string where a list of tokens is expected: {tokens[:40]!r}. "
                "Split each text into words, or give the paths of files."
            )
        try:
            tokens = list(tokens)
            text = "\n".join(tokens)
        except TypeError as error:
            raise InputError(f"Item {number:,} is not a list of strings ({error}).") from error
        if "" in tokens or "\t" in text or "\0" in text or text.count("\n") >= len(tokens):
            text = "\n".join(token.translate(_CONTROLS) for token in tokens if token)
        yield from document([text], "tokens", f"item {number}")


def _from_columns(lemma: int, tag: int) -> Callable[[str], str]:
    def annotate(row: str) -> str:
        columns = [*row.split("\t"), "", ""]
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
