"""Plain text, and WikiExtractor's documents."""

import functools
import html
import itertools
import re
from collections.abc import Iterator
from typing import IO

from gpuvec.text.pieces import PIECE_CHARACTERS, Piece, Reading, blocks, document, split_documents

_ENDED = re.compile(r"[.!?…。！？؟۔।][\"'”’»)\]]*$")
_INNER_END = re.compile(r"\w\w[.!?؟۔।][\"'”’»)\]]* +\S")
_WIDEST_WRAP = 200
# A marker starts with the line end before it: a literal prefix is many times faster to search for than ^.
_DOC_MARKER = re.compile(r'\n(?:</doc>|<doc (?:[^\n]*? )?title="([^\n]*?)"[^\n]*|<doc [^\n]*)')


def read_text(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    lines = reading.settings.lines if reading.settings.lines != "auto" else guess_lines(reading.sample)
    reading.facts["lines", lines] += 1
    if lines != "document":
        yield from document(blocks(stream), lines)
        return
    read_line = functools.partial(stream.readline, PIECE_CHARACTERS)
    for number, line in enumerate(iter(read_line, ""), 1):
        if line[-1] == "\n":
            yield Piece(line, "paragraph", f"line {number}")
        else:
            yield from document(itertools.chain([line], _rest_of_line(stream)), "paragraph", f"line {number}")


def _rest_of_line(stream: IO[str]) -> Iterator[str]:
    while part := stream.readline(PIECE_CHARACTERS):
        yield part
        if part[-1] == "\n":
            return


def read_wikiextractor(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    for piece in split_documents(blocks(stream, whole_lines=True), _DOC_MARKER, "paragraph"):
        yield piece._replace(text=html.unescape(piece.text), name=piece.name and html.unescape(piece.name))


def guess_lines(sample: str) -> str:
    """What a line is in text that begins with `sample`: wrapped, sentence, paragraph or document."""
    lines = [line.strip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    if len(filled) < 2:
        return "paragraph"
    ended = sum(map(bool, map(_ENDED.search, filled))) / len(filled)
    several = sum(map(bool, map(_INNER_END.search, filled))) / len(filled)
    has_blanks = "" in lines[lines.index(filled[0]) : -2]
    if (ended or several) and _is_wrapped(lines, has_blanks):
        return "wrapped"
    if ended < 0.5:
        return "document" if ended < 0.1 or not has_blanks else "paragraph"
    if several < 0.02 and len(filled) >= 50:
        return "sentence"
    return "document" if several > 0.3 and len(filled) >= 20 and not has_blanks else "paragraph"


def _is_wrapped(lines: list[str], has_blanks: bool) -> bool:
    """Wrapped lines mostly stop inside a sentence, and because the next word would pass the margin."""
    breaks = [(line, following) for line, following in itertools.pairwise(lines) if line and following]
    if not breaks:
        return False
    lengths = sorted(len(line) for line, _ in breaks)
    margin = lengths[int(0.9 * (len(lengths) - 1))]
    inside = [(line, following) for line, following in breaks if not _ENDED.search(line)]
    if not 16 <= margin <= _WIDEST_WRAP or len(inside) < 0.4 * len(breaks):
        return False
    reaches = [len(line) + 1 + len(following.split(maxsplit=1)[0]) for line, following in inside]
    # Records of about one length also come near a margin. Wrapping by a program meets it exactly; wrapping by hand
    # shows in its paragraphs, or in lines that go on in lower case where sentences start with a capital.
    runs_on = sum(following[0].islower() for _, following in inside) / len(inside)
    by_hand = (runs_on > 0.3 and not next(filter(None, lines))[0].islower()) or has_blanks
    by_program = lengths[0] < margin and sum(reach > margin for reach in reaches) >= 0.9 * len(inside)
    return by_program or (by_hand and sum(reach > 0.8 * margin for reach in reaches) >= 0.65 * len(inside))
