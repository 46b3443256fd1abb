"""The uses of one word as vectors, and their means over sets of documents."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.analysis.grouping import sums_by, weighted_sums
from gpuvec.runtime.intrinsics import vector_kernel

_SLICE = 4096


class Cells(NamedTuple):
    """Uses averaged by cell, which is any set of documents. Cell `numbers[c]` has `counts[c]` uses, and `means[c]`.

    `scatter` is the sum of all uses' squared distances from their own cell's mean. `places` is each use's c.
    """

    numbers: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    scatter: float
    places: np.ndarray

    def joined(self, larger: np.ndarray) -> "Cells":
        """With each cell number n taken into the cell `larger[n]`."""
        numbers, places = np.unique(larger[self.numbers], return_inverse=True)
        counts = np.bincount(places, self.counts).astype(np.int64)
        means = sums_by(places, self.means, self.counts / counts[places])
        between = np.vecdot(self.means, self.means) @ self.counts - np.vecdot(means, means) @ counts
        return Cells(numbers, counts, means, self.scatter + max(between, 0.0), places[self.places])


class Uses(NamedTuple):
    """Use i is at token `starts[i]`, in `documents[i]`. `copies` are the documents of uses that were left out.

    Its vector is `weights[i] @ table[rows[i]] - offsets[strata[i]]`. Stored, it would take many times the memory.
    """

    starts: np.ndarray
    documents: np.ndarray
    copies: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    table: np.ndarray
    offsets: np.ndarray
    strata: np.ndarray

    def vectors(self) -> Iterator[np.ndarray]:
        """Uses x dimensions, in slices."""
        for start in range(0, len(self.rows), _SLICE):
            part = slice(start, start + _SLICE)
            yield weighted_sums(self.weights[part], self.rows[part], self.table) - self.offsets[self.strata[part]]

    def cells(self, of_document: np.ndarray) -> Cells:
        """Document d is in the cell `of_document[d]`."""
        numbers, places, counts = np.unique(of_document[self.documents], return_inverse=True, return_counts=True)
        means, vector = np.zeros((len(numbers), self.table.shape[1]), np.float32), np.empty_like(self.offsets[0])
        squares = _add_uses(self.weights, self.rows, self.table, self.offsets, self.strata, places, means, vector)
        means /= counts[:, None].astype(np.float32)
        return Cells(numbers, counts, means, max(squares - np.vecdot(means, means) @ counts, 0.0), places)

    def centred_within(self, strata: np.ndarray | None) -> "Uses":
        """With the uses in each of the documents' `strata` shifted to the mean of all uses."""
        if strata is None or not len(self.starts):
            return self
        cells = self.cells(strata)
        offsets = cells.means - np.average(cells.means, axis=0, weights=cells.counts).astype(np.float32)
        return self._replace(offsets=offsets, strata=cells.places)


@vector_kernel
def _add_uses(
    weights: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    strata: np.ndarray,
    cells: np.ndarray,
    sums: np.ndarray,
    vector: np.ndarray,
) -> float:
    """Add each use's vector to its cell's `sums`, and return the sum of their squared lengths. `vector` is scratch."""
    squares = 0.0
    for use in range(len(rows)):
        stratum, cell, square = strata[use], cells[use], np.float32(0)
        for column in range(len(vector)):
            vector[column] = -offsets[stratum, column]
        for place in range(rows.shape[1]):
            weight, row = weights[use, place], rows[use, place]
            for column in range(len(vector)):
                vector[column] += weight * table[row, column]
        for column in range(len(vector)):
            sums[cell, column] += vector[column]
            square += vector[column] * vector[column]
        squares += float(square)
    return squares
