"""`scan`, for tests."""

import numpy as np

from gpuvec.tokens import scan
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.scanning import PARAGRAPH


def scanned(pieces, language="en", line_end=PARAGRAPH, continues=None):
    """Each (token, whether it opens a sentence) of pieces that touch in one buffer."""
    pieces = [piece.encode() if isinstance(piece, str) else piece for piece in pieces]
    data = bytearray(b"".join(pieces) + b"x" * PADDING)
    bounds = np.cumsum([0, *map(len, pieces)])
    ways = np.full(len(pieces), line_end), np.array(continues or [False] * len(pieces))
    spans = scan(np.frombuffer(data, np.uint8), bounds[:-1], bounds[1:], *ways, language)
    assert data[bounds[-1] :] == b"x" * PADDING
    rows = zip(spans.starts.tolist(), spans.stops.tolist(), spans.opens.tolist(), strict=True)
    return [(data[start:stop].decode(errors="replace"), opens) for start, stop, opens in rows]


def sentences(text, language="en", line_end=PARAGRAPH):
    found = []
    for token, opens in scanned([text], language, line_end):
        if opens:
            found.append([])
        found[-1].append(token)
    return found
