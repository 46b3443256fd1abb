"""Pieces of text to token numbers, a batch at a time and without the GIL."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import SENTENCE_START
from gpuvec.artifacts.strings import Strings
from gpuvec.text import tagged
from gpuvec.text.pieces import PIECE_CHARACTERS, Piece
from gpuvec.tokens import scan, scanning
from gpuvec.tokens.interning import PADDING, Interner
from gpuvec.tokens.rows import scan_rows
from gpuvec.words.normalizer import clean

BATCH_CHARACTERS, TAGGED_CHARACTERS = 1 << 22, 1 << 21
# The scanner's arrays, if every byte were a token, and the copies of the text.
BYTES_PER_CHARACTER = 32

_LINE_ENDS = {"wrapped": scanning.WRAPPED, "paragraph": scanning.PARAGRAPH, "sentence": scanning.SENTENCE}


class Documents(NamedTuple):
    """The documents that start in a batch: at which token, and from which file."""

    starts: np.ndarray
    files: np.ndarray
    names: Strings
    metadata: Strings


class Batch(NamedTuple):
    """`tokens` are numbers into this batch's own `forms`, with the SENTENCE_START bit."""

    tokens: np.ndarray
    forms: Strings
    form_counts: np.ndarray
    documents: Documents


class Run(NamedTuple):
    """Consecutive pieces, as a list for each field of `Piece`, and the number of each one's file.

    Many thousands of small objects that lived until their turn would set off full garbage collections.
    """

    texts: list[str]
    layouts: list[str]
    names: list[str | None]
    metadata: list[str]
    continues: list[bool]
    is_last: list[bool]
    files: list[int]

    @classmethod
    def of(cls, cells: list[Any]) -> "Run":
        return cls._make(cells[place :: len(cls._fields)] for place in range(len(cls._fields)))


def gather(pieces: Iterable[tuple[int, Piece]], characters: int) -> Iterator[Run]:
    """Runs of (file number, piece) that one scanner can take together. A run ends between sentences if it can."""
    cells: list[Any] = []
    size, scanner, longest = 0, None, 4 * max(characters, PIECE_CHARACTERS)
    for number, piece in pieces:
        wanted = piece.layout in _LINE_ENDS or piece.layout
        if cells and (wanted != scanner or size >= (longest if piece.continues else characters)):
            yield Run.of(cells)
            cells, size = [], 0
        cells += piece
        cells.append(number)
        size, scanner = size + len(piece.text) + 100, wanted
    if cells:
        yield Run.of(cells)


def tokenize_batch(run: Run, language: str, tagger: str | None = None) -> Batch:
    layout = run.layouts[0]
    texts = [text.encode("utf-8", "replace") for text in run.texts]
    if layout not in _LINE_ENDS:
        texts = [text.removesuffix(b"\n").replace(b"\0", b" ") for text in texts]
    buffer = np.frombuffer(bytearray(b"\n").join([*texts, bytes(PADDING)]), np.uint8)
    bounds = np.append(0, np.cumsum(np.fromiter(map(len, texts), np.int64) + 1))
    continues = np.array(run.continues)
    if layout in _LINE_ENDS:
        line_ends = np.array([_LINE_ENDS[each] for each in run.layouts])
        starts, stops, opens, firsts = scan(buffer, bounds[:-1], bounds[1:], line_ends, continues, language)
    else:
        found = np.empty(len(buffer), np.int64), np.empty(len(buffer), np.int64), np.empty(len(buffer), np.bool_)
        firsts = scan_rows(buffer, bounds, continues, int(layout == "conllu"), *found)
        starts, stops, opens = (array[: firsts[-1]] for array in found)

    interner = Interner(min(1 << 18, 1 << (len(starts) + 1).bit_length()))
    tokens = interner.add(buffer, starts, stops)
    forms = Strings(interner.strings().copy())
    if layout in tagged.ANNOTATORS:
        forms = Strings.of(map(tagged.ANNOTATORS[layout], forms.tolist()))
    elif tagger and len(tokens):
        tokens, forms = _with_tags(tagger, tokens, forms.tolist(), opens)
    counts = np.bincount(tokens, minlength=len(forms))
    tokens |= opens * SENTENCE_START

    # An empty line or record is no document.
    is_named = np.array([name is not None for name in run.names])
    opening = is_named & ((np.diff(firsts) > 0) | ~np.array(run.is_last))
    places = np.flatnonzero(opening).tolist()
    documents = Documents(
        firsts[:-1][opening],
        np.array(run.files, np.int32)[opening],
        Strings.of([str(run.names[place]).replace("\0", " ") for place in places]),
        Strings.of([run.metadata[place] for place in places]),
    )
    return Batch(tokens, forms, counts, documents)


def _with_tags(tagger: str, tokens: np.ndarray, forms: list[str], opens: np.ndarray) -> tuple[np.ndarray, Strings]:
    from gpuvec.text import tagging

    keys = tokens.astype(np.int64) << 8 | tagging.tag(tagger, list(map(clean, forms)), tokens, opens)
    distinct, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)  # Forms are numbered as they first occur, whatever the batches.
    annotated = (tagged.annotated(forms[key >> 8], "", chr(key & 255).strip("\0")) for key in distinct[order].tolist())
    return np.argsort(order).astype(np.uint32)[numbers], Strings.of(annotated)
