"""Putting a stretch of a corpus on the device, as the tokens that the counting kernels read."""

import itertools
from collections.abc import Callable

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.counting.cooccurrence import Stretch
from gpuvec.counting.plan import Coding
from gpuvec.counting.scans import DOCUMENT_FLAG, GUARD, REACH, SENTENCE_FLAG, SPAN, STEPPERS, Phrases
from gpuvec.runtime.device import Device
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK, FORM_MASK, SENTENCE_START

# Gives the places where phrases start in some tokens, and their rows.
PhraseFinder = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_PIECE = 4 * CHUNK
_BOTH_FLAGS = SENTENCE_FLAG | DOCUMENT_FLAG


def load_stretch(
    corpus: Corpus, own: range, coding: Coding, find_phrases: PhraseFinder, device: Device, runtime: Runtime
) -> Stretch:
    """The tokens `own`, with enough on each side for all their contexts. Each thread decodes and sends pieces."""
    runtime.tidy()
    plan, bounds = coding.plan, corpus.document_bounds
    overhang = int(plan.row_spans.max()) - 1
    first = _edge(corpus, own.start, -1, coding)
    last = _edge(corpus, min(own.stop + overhang, corpus.token_count), 1, coding)
    origin = first - GUARD
    with device.current():
        text = device.xp.empty(last - first + 2 * GUARD, np.uint32)
        text[:GUARD] = text[-GUARD:] = _BOTH_FLAGS | len(plan.symbol_rows) - 1

    def send(start: int, stop: int) -> Phrases:
        tokens = corpus.tokens(start, stop + overhang)
        documents = bounds[slice(*np.searchsorted(bounds, [start, stop]))] - start

        def encode(piece: np.ndarray) -> None:
            _encode(tokens, coding.form_codes, piece)
            piece[documents] |= np.uint32(_BOTH_FLAGS)
            if start == first:
                piece[0] |= np.uint32(_BOTH_FLAGS)

        device.fill(text[start - origin : stop - origin], encode)
        places, rows = find_phrases(tokens)
        inside = slice(*np.searchsorted(places, [max(own.start - start, 0), min(own.stop, stop) - start]))
        return Phrases(places[inside].astype(np.uint32) + np.uint32(start - origin), rows[inside])

    cuts = itertools.pairwise([first, *range(first - first % _PIECE + _PIECE, last, _PIECE), last])
    phrases = list(runtime.map(lambda cut: send(*cut), cuts))
    with device.current():
        return Stretch(text, range(own.start - origin, own.stop - origin), phrases, plan, device, runtime)


def _edge(corpus: Corpus, position: int, direction: int, coding: Coding) -> int:
    """A place before or after `position`, beyond which no scan from its other side goes."""
    near, symbols = coding.plan.scans[0], (1 << coding.plan.symbol_bits) - 1
    length = 2 * int(coding.plan.scans[:, SPAN].max())
    while 0 < (edge := position + direction * length) < corpus.token_count:
        tokens = corpus.tokens(min(position, edge), max(position, edge))
        steps = np.count_nonzero(coding.form_codes[tokens & FORM_MASK] & symbols < near[STEPPERS])
        if steps >= near[REACH] or tokens.max() >= SENTENCE_START:
            return edge
        length *= 4
    return min(max(edge, 0), corpus.token_count)


@kernel
def _encode(tokens: np.ndarray, form_codes: np.ndarray, out: np.ndarray) -> None:
    for position in range(len(out)):
        token = tokens[position]
        out[position] = form_codes[np.uint64(token & FORM_MASK)] | token & SENTENCE_FLAG
