"""One pass over a stretch of a corpus, in pieces, with the phrases that start in each."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from gpuvec.runtime.resources import Runtime
from gpuvec.tokens.layout import CHUNK
from gpuvec.words.sequences import SequenceIndex
from gpuvec.words.usage import Read

R = TypeVar("R")

_PIECE = 2 * CHUNK


class Piece(NamedTuple):
    """The tokens at the places `own` of the corpus, and a few on each side. `tokens[0]` is at the place `origin`.

    Sequence `numbers[k]` takes up `tokens[starts[k] : stops[k]]`.
    """

    own: range
    origin: int
    tokens: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    numbers: np.ndarray


def map_pieces(
    work: Callable[[Piece], R], read: Read, span: range, searched: range, index: SequenceIndex, runtime: Runtime
) -> Iterator[R]:
    """`work` on each piece of `span`, in order, with the sequences that start both in it and in `searched`.

    Each chunk of tokens is decoded once: a piece takes its margins from the pieces beside it.
    """
    margin = int(index.lengths.max(initial=0))
    size = max(_PIECE, margin)
    cuts = [span.start, *range(span.start - span.start % size + size, span.stop, size), span.stop]
    ranges, nothing = list(itertools.starmap(range, itertools.pairwise(cuts))), np.zeros(0, np.uint32)
    decoded = itertools.chain([nothing], runtime.map(lambda own: read(own.start, own.stop), ranges), [nothing])

    advance = runtime.track("Finding phrases", len(span))

    def search(own: range, before: np.ndarray, inner: np.ndarray, after: np.ndarray) -> R:
        tokens, origin = np.concatenate([before[-1:], inner, after[:margin]]), own.start - len(before[-1:])
        advance(len(own))
        found = index.occurrences(tokens)
        edges = np.array([max(own.start, searched.start), min(own.stop, searched.stop)])
        inside = slice(*np.searchsorted(found[0], edges - origin))
        return work(Piece(own, origin, tokens, *(array[inside] for array in found)))

    triples = (
        (before, inner, after) for (before, inner), (_, after) in itertools.pairwise(itertools.pairwise(decoded))
    )
    return runtime.map(lambda item: search(item[0], *item[1]), zip(ranges, triples, strict=True))
