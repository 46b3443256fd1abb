"""Kernels for the concordance, in integers: weights are in units of 2^-reach.

A *record* is what one bin adds to one term's signals: the bin's number, a count, and that many entries, each a
component in the upper 16 bits and its weight in the lower 16. A *partial signal* is a term's records, in any order.
"""

import numpy as np
from numba import int64, uint64

from gpuvec.runtime.intrinsics import kernel, prefetch
from gpuvec.spectral.binning import MARGIN

# A record's bin number and count.
_HEADER = 2


@kernel
def _nearby_components(
    terms: np.ndarray, sizes: np.ndarray, numbers: np.ndarray, components: np.ndarray, dims: int, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's entries, Σ f_c[k] / 2^|k−i| for the components c that are near it, and where they start."""
    present, present_in = np.empty(len(terms) + 1, np.int32), np.empty(len(terms) + 1, np.int32)
    present_starts = np.zeros(len(sizes) + 1, np.int64)
    seen_in = np.full(dims + 1, -1, np.int32)
    position = count = 0
    for slot in range(len(sizes)):
        seen_in[0] = slot  # Terms that are no component count as already seen.
        for index in range(position, position + sizes[slot]):
            present[uint64(count)] = component = components[uint64(terms[uint64(index)])]
            present_in[uint64(count)] = slot
            count += seen_in[uint64(component + 1)] != slot
            seen_in[uint64(component + 1)] = slot
        position += sizes[slot]
        present_starts[slot + 1] = count

    entries = np.empty(min(count * (2 * reach + 1), len(sizes) * dims), np.uint32)
    starts, entry_of = np.zeros(len(sizes) + 1, np.int64), np.full(dims, -1, np.int64)
    count = 0
    for slot in range(len(sizes)):
        if numbers[slot] != MARGIN:
            first = count
            for index in range(present_starts[slot - reach], present_starts[slot + reach + 1]):
                component = present[uint64(index)]
                weight = 1 << (reach - abs(present_in[uint64(index)] - slot))
                if entry_of[uint64(component)] >= first:
                    entries[uint64(entry_of[uint64(component)])] += weight
                else:
                    entry_of[uint64(component)] = count
                    entries[uint64(count)] = int64(component) << 16 | weight
                    count += 1
        starts[slot + 1] = count
    return entries, starts


@kernel
def _record_bounds(terms: np.ndarray, sizes: np.ndarray, entry_starts: np.ndarray, term_count: int) -> np.ndarray:
    bounds = np.zeros(term_count + 1, np.int64)
    position = 0
    for slot in range(len(sizes)):
        count = entry_starts[slot + 1] - entry_starts[slot]
        if count:
            for index in range(position, position + sizes[slot]):
                bounds[uint64(terms[uint64(index)] + 1)] += _HEADER + count
        position += sizes[slot]
    return np.cumsum(bounds)


@kernel
def _write_records(
    terms: np.ndarray,
    sizes: np.ndarray,
    numbers: np.ndarray,
    entries: np.ndarray,
    entry_starts: np.ndarray,
    cursors: np.ndarray,
    records: np.ndarray,
) -> None:
    position = 0
    for slot in range(len(sizes)):
        first, count = entry_starts[slot], entry_starts[slot + 1] - entry_starts[slot]
        if count:
            for index in range(position, position + sizes[slot]):
                prefetch(records, cursors[uint64(terms[uint64(min(index + 16, len(terms) - 1))])] + 4)
                term = uint64(terms[uint64(index)])
                cursor = cursors[term]
                cursors[term] = cursor + _HEADER + count
                records[uint64(cursor)], records[uint64(cursor + 1)] = numbers[slot], count
                entry = 0
                while entry < count:
                    records[uint64(cursor + _HEADER + entry)] = entries[uint64(first + entry)]
                    entry += 1
        position += sizes[slot]


def partial_signals(
    terms: np.ndarray, sizes: np.ndarray, numbers: np.ndarray, components: np.ndarray, dims: int, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """The records of the bins that `fill_bins` gave, grouped by term, and where each term's records start.

    `components[term]` is the component that the term counts for, or -1.
    """
    entries, entry_starts = _nearby_components(terms, sizes, numbers, components, dims, reach)
    bounds = _record_bounds(terms, sizes, entry_starts, len(components))
    records = np.empty(bounds[-1], np.uint32)
    _write_records(terms, sizes, numbers, entries, entry_starts, bounds.copy(), records)
    return records, bounds


@kernel
def _sorted_by_bin(keys: np.ndarray, spare: np.ndarray, count: int, levels: int, histogram: np.ndarray) -> np.ndarray:
    """A radix sort of the first `count` keys by their `levels` bits above the 32nd. Both arrays are overwritten."""
    widest = 4 if count < 64 else 8 if count < 1024 else 12
    passes = -(-levels // widest)
    for digit in range(passes):
        width = -(-levels // passes)
        shift, mask = 32 + digit * width, (1 << width) - 1
        histogram[: mask + 1] = 0
        for index in range(count):
            histogram[uint64(keys[index] >> shift & mask)] += 1
        total = 0
        for value in range(mask + 1):
            histogram[value], total = total, total + histogram[value]
        for index in range(count):
            bucket = uint64(keys[index] >> shift & mask)
            spare[uint64(histogram[bucket])] = keys[index]
            histogram[bucket] += 1
        keys, spare = spare, keys
    return keys


@kernel
def sum_signals(
    records: np.ndarray, bounds: np.ndarray, levels: int, starts: np.ndarray, stops: np.ndarray, cells: np.ndarray
) -> None:
    """Add up partial signals. Those of term t are `records[bounds[k, t] : bounds[k, t + 1]]`, for each k.

    The concordance of t with component c becomes `cells[starts[t, c] : stops[t, c]]`: a bin and its value in each row,
    in the order of the bins. `cells` needs a row for each entry, or for each bin of each signal.
    """
    term_count, dims = starts.shape
    most = 0
    for term in range(term_count):
        items = 0
        for piece in range(len(bounds)):
            items += bounds[piece, term + 1] - bounds[piece, term]
        most = max(most, items // (_HEADER + 1))
    keys, spare, histogram = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(1 << 12, np.int64)
    last_bin, filled = np.empty(dims, np.int64), 0
    for term in range(term_count):
        ends, count = stops[term], 0
        ends[:] = 0
        for piece in range(len(bounds)):
            cursor = bounds[piece, term]
            while cursor < bounds[piece, term + 1]:
                keys[uint64(count)] = int64(records[uint64(cursor)]) << 32 | cursor
                count += 1
                stop = cursor + _HEADER + records[uint64(cursor + 1)]
                for index in range(cursor + _HEADER, stop):
                    ends[uint64(records[uint64(index)] >> 16)] += 1
                cursor = stop
        for component in range(dims):
            room = min(ends[component], 1 << levels)
            starts[term, component] = ends[component] = filled
            filled += room
        last_bin[:] = -1
        ordered = _sorted_by_bin(keys, spare, count, levels, histogram)
        for key in ordered[:count]:
            number, cursor = key >> 32, key & 0xFFFFFFFF
            for index in range(cursor + _HEADER, cursor + _HEADER + records[uint64(cursor + 1)]):
                entry = int64(records[uint64(index)])
                target = uint64(entry >> 16)
                # Whether the bin is new to this component is unpredictable, so arithmetic stands in for a branch.
                is_new = int64(last_bin[target] != number)
                last_bin[target] = number
                ends[target] += is_new
                cell = uint64(ends[target] - 1)
                cells[cell, 0] = number
                cells[cell, 1] = (cells[cell, 1] & (is_new - 1)) + (entry & 0xFFFF)
