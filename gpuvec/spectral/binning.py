"""Kernels that turn tokens into terms, and terms into bins."""

import numpy as np
from numba import uint64

from gpuvec.runtime.intrinsics import kernel

# In a table from forms to terms: a token that takes no position, and a term that takes one but is of no interest.
DROPPED, UNTRACKED = -2, -1
# The number of a bin that is there only for its neighbours' sake.
MARGIN = -1


@kernel
def kept_terms(forms: np.ndarray, form_terms: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms of `forms` that are not dropped, and how many of them come before each of the sorted `cuts`."""
    terms = np.empty(len(forms) + 1, np.int32)
    before = np.empty(len(cuts), np.int64)
    count = start = 0
    for cut in range(len(cuts) + 1):
        stop = cuts[cut] if cut < len(cuts) else len(forms)
        for form in forms[start:stop]:
            terms[uint64(count)] = term = form_terms[form]
            count += term != DROPPED
        if cut < len(cuts):
            before[cut] = count
        start = stop
    return terms[:count], before


@kernel
def fill_bins(
    terms: np.ndarray, spans: np.ndarray, reach: int, term_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct tracked terms of some bins, end to end; how many each bin has; and each bin's number.

    A row of `spans` is a document's start in `terms`, its length L, log2 of its B, and a range of its bins. Each range
    gets `reach` margin bins on both sides, which are empty beyond the document's ends.
    """
    slots = room = 0
    for span in spans:
        length, levels, count = span[1], span[2], span[4] - span[3] + 2 * reach
        slots += count
        room += min(length, (count * length >> levels) + 1)
    found = np.empty(room + 1, np.int32)
    sizes, numbers = np.zeros(slots, np.uint16), np.full(slots, MARGIN, np.int32)
    seen_in = np.full(term_count + 1, -1, np.int32)
    slot = filled = 0
    for span in spans:
        origin, length, levels, first, last = span[0], span[1], span[2], span[3], span[4]
        round_up = (1 << levels) - 1
        for number in range(first - reach, last + reach):
            if 0 <= number <= round_up:
                before = filled
                seen_in[0] = slot  # Untracked terms count as already seen.
                start = origin + ((number * length + round_up) >> levels)
                for position in range(start, origin + (((number + 1) * length + round_up) >> levels)):
                    found[uint64(filled)] = term = terms[uint64(position)]
                    filled += seen_in[uint64(term + 1)] != slot
                    seen_in[uint64(term + 1)] = slot
                sizes[slot] = filled - before
                if first <= number < last:
                    numbers[slot] = number
            slot += 1
    return found[:filled], sizes, numbers
