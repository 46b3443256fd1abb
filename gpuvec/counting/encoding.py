"""Reading a stretch of a corpus: its candidate phrases are tallied, and its tokens are encoded for the kernels."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.counting.pieces import Piece, map_pieces
from gpuvec.counting.plan import Coding
from gpuvec.counting.scans import DOCUMENT_FLAG, GUARD, REACH, SENTENCE_FLAG, SPAN, STEPPERS, Text
from gpuvec.counting.spellings import Tally, merged_tallies, tally_piece
from gpuvec.runtime.device import Device
from gpuvec.runtime.intrinsics import kernel
from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import FORM_MASK, SENTENCE_START
from gpuvec.words.sequences import SequenceIndex

_BOTH_FLAGS = SENTENCE_FLAG | DOCUMENT_FLAG


@dataclasses.dataclass(frozen=True)
class Encoder:
    """`index` finds the candidate phrases."""

    corpus: Corpus
    coding: Coding
    index: SequenceIndex
    runtime: Runtime

    def tally(self, own: range) -> Tally:
        """Of the candidates that start among the tokens `own`. Nothing else is kept."""
        return merged_tallies(
            map_pieces(self._tally, self.corpus.tokens, self._span(own), own, self.index, self.runtime)
        )

    def load(self, own: range, device: Device) -> tuple[Text, Tally]:
        """The tokens `own` on the device, and their tally, in one pass. Each thread decodes and sends pieces."""
        self.runtime.tidy()
        span, bounds = self._span(own), self.corpus.document_bounds
        origin = span.start - GUARD
        with device.current():
            text = Text(
                device.xp.empty(len(span) + 2 * GUARD, np.uint32), range(own.start - origin, own.stop - origin), []
            )
            text.tokens[:GUARD] = text.tokens[-GUARD:] = _BOTH_FLAGS | len(self.coding.plan.symbol_rows) - 1

        def send(piece: Piece) -> tuple[np.ndarray, np.ndarray, Tally]:
            start, stop = piece.own.start, piece.own.stop
            documents = bounds[slice(*np.searchsorted(bounds, [start, stop]))] - start

            def encode(out: np.ndarray) -> None:
                _encode(piece.tokens[start - piece.origin :], self.coding.form_codes, out)
                out[documents] |= np.uint32(_BOTH_FLAGS)
                if start == span.start:
                    out[0] |= np.uint32(_BOTH_FLAGS)

            with device.current():
                device.fill(text.tokens[start - origin : stop - origin], encode)
            return piece.starts.astype(np.uint32) + np.uint32(piece.origin - origin), piece.numbers, self._tally(piece)

        def tallies() -> Iterator[Tally]:
            for starts, numbers, tally in map_pieces(send, self.corpus.tokens, span, own, self.index, self.runtime):
                text.phrases.append((starts, numbers))
                yield tally

        return text, merged_tallies(tallies())

    def _tally(self, piece: Piece) -> Tally:
        return tally_piece(piece, self.index.lengths)

    def _span(self, own: range) -> range:
        """`own`, with enough on each side for all the contexts of its words and phrases."""
        end = min(own.stop + int(self.index.lengths.max(initial=1)) - 1, self.corpus.token_count)
        return range(_edge(self.corpus, own.start, -1, self.coding), _edge(self.corpus, end, 1, self.coding))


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
