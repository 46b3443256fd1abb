"""Kernels that share tokens into terms, and terms into bins."""

import numpy as np
from numba import int64, uint64

from gpuvec.runtime.intrinsics import kernel
from gpuvec.tokens.layout import FORM_MASK

# In a table from forms to terms: a token that takes no position, and a term that takes one but gets no signal.
DROPPED, UNTRACKED = -2, -1
# The number of a margin bin, which is only read as context for the bins beside it.
MARGIN = -1


@kernel
def kept_terms(tokens: np.ndarray, form_terms: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms of `tokens` that are not dropped, and how many of them come before each of the sorted `cuts`."""
    terms = np.empty(len(tokens) + 1, np.int32)
    before = np.empty(len(cuts), np.int64)
    count = start = 0
    for cut in range(len(cuts) + 1):
        stop = cuts[cut] if cut < len(cuts) else len(tokens)
        for token in tokens[start:stop]:
            terms[uint64(count)] = term = form_terms[token & FORM_MASK]
            count += term != DROPPED
        if cut < len(cuts):
            before[cut] = count
        start = stop
    return terms[:count], before


@kernel
def owned_spans(
    bounds: np.ndarray, levels: np.ndarray, first_document: int, start: int, stop: int, size: int
) -> np.ndarray:
    """The bins that begin in terms `start` to `stop`, in ranges that have one owner, ordered by owner.

    A row is the document's start, length and level (log2 of its B bins), the range of bins, the document and the owner.
    Rank k of P owns bins k·B/P to (k+1)·B/P. Where B < P the ranges move on by one rank with each document: otherwise
    one rank would own all short texts.
    """
    spans, places = np.empty((0, 7), np.int64), np.zeros(size + 1, np.int64)
    for filling in (False, True):  # The first pass counts each owner's ranges.
        if filling:
            places = np.cumsum(places)
            spans = np.empty((places[-1], 7), np.int64)
        for index in range(len(levels)):
            origin, length, level = bounds[index], bounds[index + 1] - bounds[index], int64(levels[index])
            if not length:
                continue
            first = max(((min(start - origin, length) - 1) << level) // length + 1, 0)
            end = max(((min(stop - origin, length) - 1) << level) // length + 1, 0)
            while first < end:
                share, document = ((first + 1) * size - 1) >> level, first_document + index
                last = min(end, ((share + 1) << level) // size)
                owner = (share - document) % size if 1 << level < size else share
                if filling:
                    span = spans[places[owner]]
                    span[0], span[1], span[2], span[3], span[4] = origin, length, level, first, last
                    span[5], span[6] = document, owner
                    places[owner] += 1
                else:
                    places[owner + 1] += 1
                first = last
    return spans


@kernel
def fill_bins(
    terms: np.ndarray, offset: int, spans: np.ndarray, reach: int, term_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct tracked terms of some bins, end to end; how many each bin has; and each bin's number.

    `terms` begin at position `offset`. Each range of the `owned_spans` gets `reach` margin bins on both sides, which
    are empty beyond the document's ends.
    """
    slots = room = 0
    for span in spans:
        length, level, count = span[1], span[2], span[4] - span[3] + 2 * reach
        slots += count
        room += min(length, (count * length >> level) + 1)
    found = np.empty(room + 1, np.int32)
    sizes, numbers = np.zeros(slots, np.uint16), np.full(slots, MARGIN, np.int32)
    seen_in = np.full(term_count + 1, -1, np.int32)
    slot = filled = 0
    for span in spans:
        origin, length, level, first, last = span[0] - offset, span[1], span[2], span[3], span[4]
        round_up = (1 << level) - 1
        for number in range(first - reach, last + reach):
            if 0 <= number <= round_up:
                before = filled
                seen_in[0] = slot  # Untracked terms count as already seen.
                start = origin + ((number * length + round_up) >> level)
                for position in range(start, origin + (((number + 1) * length + round_up) >> level)):
                    found[uint64(filled)] = term = terms[uint64(position)]
                    filled += seen_in[uint64(term + 1)] != slot
                    seen_in[uint64(term + 1)] = slot
                sizes[slot] = filled - before
                if first <= number < last:
                    numbers[slot] = number
            slot += 1
    return found[:filled], sizes, numbers
