"""From UTF-8 bytes to tokens. Files, records and the texts of a query all come through `scan`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.tokens import scanning
from gpuvec.tokens.interning import PADDING, Interner

_BATCH_BYTES = 1 << 22
_TITLES = "mr mrs ms dr prof st mt sr jr rev gen col lt sgt capt gov sen rep hon messrs mme mlle vs v cf viz bzw vgl"
_ABBREVIATIONS = "etc inc ltd co corp bros approx dept al ca jan feb apr aug sep sept oct nov dec vol vols fig eds usw"
_ENDINGS = scanning.abbreviation_table(
    dict.fromkeys(_TITLES.split(), scanning.NEVER)
    | dict.fromkeys(_ABBREVIATIONS.split(), scanning.BEFORE_CAPITAL)
    | dict.fromkeys(["no", "nr", "op", "pp", "p", "c", "b", "d", "r", "art", "ch"], scanning.UNLESS_DIGIT)
)
# Languages that write "3rd" as "3.".
_ORDINALS = {"de", "da", "nb", "fi", "cs", "pl", "hu", "tr"}


class Spans(NamedTuple):
    """Token i is buffer[starts[i]:stops[i]], and may `open` a sentence. Piece k has tokens firsts[k]:firsts[k + 1]."""

    starts: np.ndarray
    stops: np.ndarray
    opens: np.ndarray
    firsts: np.ndarray


class Numbered(NamedTuple):
    """Text k is the tokens numbers[firsts[k]:firsts[k + 1]], which are numbers into `forms`."""

    numbers: np.ndarray
    firsts: np.ndarray
    forms: list[str]


def scan(
    buffer: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    line_ends: np.ndarray,
    continues: np.ndarray,
    language: str,
) -> Spans:
    """The tokens of the pieces buffer[begins[k]:ends[k]], which are in order and may touch or have gaps.

    The pieces are cleaned in place, so `buffer` is writable and no other thread uses it. It has PADDING spare bytes.
    `line_ends` says what a line end means in each piece. One that `continues` starts inside a sentence.
    """
    size = int((ends - begins).sum()) + 1
    found = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.bool_)
    rules = scanning.character_kinds(), _ENDINGS, language in _ORDINALS
    firsts = scanning.scan_text(buffer, begins, ends, line_ends, continues, *rules, *found)
    return Spans(found[0][: firsts[-1]], found[1][: firsts[-1]], found[2][: firsts[-1]], firsts)


def numbered(texts: Iterable[str], language: str) -> Iterator[Numbered]:
    """The tokens of the texts, a batch of whole texts at a time."""
    for batch in _batches(texts):
        buffer = np.frombuffer(bytearray().join([*batch, bytes(PADDING)]), np.uint8)
        bounds = np.cumsum([0, *map(len, batch)], dtype=np.int64)
        line_ends, continues = np.full(len(batch), scanning.PARAGRAPH), np.zeros(len(batch), np.bool_)
        spans = scan(buffer, bounds[:-1], bounds[1:], line_ends, continues, language)
        interner = Interner(min(1 << 18, 1 << (len(spans.starts) + 1).bit_length()))
        numbers = interner.add(buffer, spans.starts, spans.stops)
        yield Numbered(numbers, spans.firsts, interner.strings().tobytes().decode().split("\0")[:-1])


def tokenize(texts: Iterable[str], language: str) -> Iterator[list[str]]:
    """The tokens of each text, punctuation included."""
    for batch in numbered(texts, language):
        tokens = np.array(batch.forms, object)[batch.numbers].tolist()
        yield from (tokens[start:stop] for start, stop in itertools.pairwise(batch.firsts.tolist()))


def _batches(texts: Iterable[str]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text.encode("utf-8", "replace"))
        size += len(batch[-1]) + 100
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
