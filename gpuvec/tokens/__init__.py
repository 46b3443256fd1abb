"""From UTF-8 bytes to tokens. Files, records and the texts of a query all come through `scan`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.runtime.batching import grouped
from gpuvec.runtime.scratch import Scratch
from gpuvec.tokens.emoji import is_word
from gpuvec.tokens.segmenting import UNSPACED_LANGUAGES, word_spans

__all__ = ["Numbered", "Spans", "is_word", "numbered", "scan", "tokenize"]

_BATCH_CHARACTERS = 1 << 20
# The kernels read up to this many bytes past a piece's end.
_OVERREAD = 72


class Spans(NamedTuple):
    """Token i is buffer[starts[i]:stops[i]], and starts a sentence if opens[i]. Piece k has firsts[k]:firsts[k + 1]."""

    starts: np.ndarray
    stops: np.ndarray
    opens: np.ndarray
    firsts: np.ndarray


class Numbered(NamedTuple):
    """Text k is the tokens numbers[firsts[k]:firsts[k + 1]], which are numbers into `forms` (NUL-ended)."""

    numbers: np.ndarray
    firsts: np.ndarray
    forms: np.ndarray


def scan(
    buffer: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    line_ends: np.ndarray,
    continues: np.ndarray,
    language: str,
    scratch: Scratch | None = None,
) -> Spans:
    """The tokens of the pieces buffer[begins[k]:ends[k]], which are in order and may touch or have gaps.

    The pieces are cleaned in place, so `buffer` is writable and no other thread uses it. It has PADDING spare bytes.
    `line_ends` says what a line end means in each piece. One that `continues` starts inside a sentence.
    """
    from gpuvec.tokens import characters, cleaning, lists, scanning

    if len(ends) and len(buffer) < ends[-1] + _OVERREAD:
        raise ValueError("The buffer has no padding.")
    rules = characters.character_kinds(), lists.table(language)
    cleaning.clean(buffer, begins, ends, *rules)
    size, empty = int((ends - begins).sum()), (scratch or Scratch()).empty
    starts, stops, opens = empty("starts", size, np.int64), empty("stops", size, np.int64), empty("opens", size, bool)
    firsts = np.empty(len(begins) + 1, np.int64)
    scanning.scan_text(buffer, begins, ends, line_ends, continues, *rules, starts, stops, opens, firsts)
    spans = Spans(starts[: firsts[-1]], stops[: firsts[-1]], opens[: firsts[-1]], firsts)
    return _segmented(buffer, spans, language) if language in UNSPACED_LANGUAGES and firsts[-1] else spans


def _segmented(buffer: np.ndarray, spans: Spans, language: str) -> Spans:
    """In a language without spaces the scanner's tokens are whole clauses, which are cut into words here."""
    starts, stops, first_words = word_spans(buffer, spans.starts, spans.stops, spans.firsts, language)
    opens = np.zeros(len(starts), bool)
    opens[first_words] = spans.opens
    return Spans(starts, stops, opens, np.append(first_words, len(starts))[spans.firsts])


def numbered(texts: Iterable[str], language: str) -> Iterator[Numbered]:
    """The tokens of the texts, a batch of whole texts at a time."""
    from gpuvec.tokens import scanning
    from gpuvec.tokens.interning import Interner, packed

    for batch in grouped(texts, lambda text: len(text) + 100, _BATCH_CHARACTERS):
        buffer, begins, ends = packed(batch)
        line_ends, continues = np.full(len(batch), scanning.PARAGRAPH), np.zeros(len(batch), np.bool_)
        spans = scan(buffer, begins, ends, line_ends, continues, language)
        interner = Interner(min(1 << 18, 1 << (len(spans.starts) + 1).bit_length()))
        numbers = interner.add(buffer, spans.starts, spans.stops)
        yield Numbered(numbers, spans.firsts, interner.strings())


def tokenize(texts: Iterable[str], language: str) -> Iterator[list[str]]:
    """The tokens of each text, punctuation included."""
    for batch in numbered(texts, language):
        tokens = np.array(batch.forms.tobytes().decode().split("\0"), object)[batch.numbers].tolist()
        yield from (tokens[start:stop] for start, stop in itertools.pairwise(batch.firsts.tolist()))
