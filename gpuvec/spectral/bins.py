"""Cutting documents into bins, and handing each bin to the rank that owns it.

Each rank inflates one stretch of the corpus file, in blocks. Once every document's length is known, it sends each
owner the bins that start in its stretch, with a margin of m bins on both sides.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import FORM_MASK, Corpus
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.spectral.binning import fill_bins, kept_terms

MAX_DOCUMENT_TERMS = 1 << 30
# Larger blocks fall out of the cache, and smaller ones inflate more of the chunks at their ends twice.
_BLOCK_TOKENS = 1 << 21
_LEAST_BLOCK_TOKENS = 1 << 8
_TOKEN_BYTES = 24


class Bins(NamedTuple):
    """Bin s holds the next `sizes[s]` of `terms`, and is bin `numbers[s]` of `documents[s]`, or a margin."""

    terms: np.ndarray
    sizes: np.ndarray
    numbers: np.ndarray
    documents: np.ndarray


def bin_levels(lengths: np.ndarray, bin_words: int) -> np.ndarray:
    """log2 of B = 2^ceil(log2(L / W)), and at least 0, for documents of these lengths L."""
    return np.frexp(np.maximum(lengths - 1, 0) // bin_words)[1].astype(np.int64)


def owned_range(documents: np.ndarray, levels: np.ndarray, rank: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Rank k of P owns bins k·B/P to (k+1)·B/P of each document.

    Where B < P the ranges move on by one rank with each document. Otherwise one rank would own all short texts.
    """
    turn = np.where(1 << levels < size, (rank + documents) % size, rank)
    return (turn << levels) // size, ((turn + 1) << levels) // size


class Layout:
    """The corpus as terms in bins. `form_terms` gives each form's term, or DROPPED or UNTRACKED. All ranks call it.

    `token_bytes` is the memory that the caller will need for each token of a block.
    """

    def __init__(
        self,
        corpus: Corpus,
        form_terms: np.ndarray,
        bin_words: int,
        reach: int,
        runtime: Runtime,
        shelf: Shelf,
        token_bytes: float = 0,
    ) -> None:
        self._runtime, self._reach, self._term_count = runtime, reach, int(form_terms.max(initial=-1)) + 1
        self._margin = margin = (reach + 1) * bin_words
        ranks = runtime.ranks
        memory, self._width = np.min(ranks.all_gather((runtime.memory, runtime.threads)), axis=0).tolist()
        fitting = memory / (4 * self._width * (_TOKEN_BYTES + token_bytes))
        block_tokens = int(np.clip(fitting, _LEAST_BLOCK_TOKENS, _BLOCK_TOKENS))
        self.rounds = max(1, -(-corpus.token_count // (block_tokens * self._width * ranks.size)))
        block_count = self.rounds * self._width * ranks.size
        self._blocks = ranks.share(block_count)
        advance = runtime.track("Reading terms", len(self._blocks))
        document_starts = corpus.document_bounds[:-1]

        def read(block: int) -> tuple:
            start, stop = (corpus.token_count * edge // block_count for edge in (block, block + 1))
            first, last = np.searchsorted(document_starts, [start, stop + (block == block_count - 1)])
            forms = corpus.tokens(start, stop) & FORM_MASK
            terms, starts = kept_terms(forms, form_terms, document_starts[first:last].astype(np.int64) - start)
            ends = np.unique(np.r_[: min(margin, len(terms)), max(len(terms) - margin, 0) : len(terms)])
            advance(1)
            return shelf.put(terms), (len(terms), starts, ends, terms[ends])

        self._readers, summaries = zip(*runtime.map(read, self._blocks), strict=True)
        counts, starts, ends, end_terms = zip(*itertools.chain(*ranks.all_gather(summaries)), strict=True)
        self._block_bounds = np.cumsum([0, *counts])
        self._document_bounds = np.concatenate([*map(np.add, starts, self._block_bounds), self._block_bounds[-1:]])
        # A margin that crosses a block's end is made of the terms near the ends of other blocks.
        self._end_positions = np.concatenate(list(map(np.add, ends, self._block_bounds)))
        self._end_terms = np.concatenate(end_terms)
        #: Each document's number of terms, L, and log2 of its number of bins, B.
        self.lengths = np.diff(self._document_bounds)
        self.levels = bin_levels(self.lengths, bin_words)
        if self.lengths.max() > MAX_DOCUMENT_TERMS:
            raise InputError(
                f"A document has {self.lengths.max():,} terms, and the limit is {MAX_DOCUMENT_TERMS:,}. "
                "Split it into several files."
            )

    def owned_bins(self) -> Iterator[list[Bins]]:
        """This rank's bins in `rounds` rounds, each with a piece for every thread. All ranks iterate together."""
        for first in range(0, len(self._blocks), self._width):
            parcels = self._runtime.map(self._parcels, self._blocks[first : first + self._width])
            received = self._runtime.ranks.all_to_all(list(zip(*parcels, strict=True)))
            yield [_joined(pieces) for pieces in zip(*received, strict=True)]

    def _parcels(self, block: int) -> list[Bins]:
        """The bins that start in a block, for each owner."""
        start, stop = self._block_bounds[block : block + 2]
        edges = np.searchsorted(self._end_positions, [start - self._margin, start, stop, stop + self._margin])
        before, after = self._end_terms[edges[0] : edges[1]], self._end_terms[edges[2] : edges[3]]
        terms = np.concatenate([before, self._readers[block - self._blocks.start](0, stop - start), after])

        bounds = self._document_bounds
        documents = np.arange(np.searchsorted(bounds, start, "right") - 1, np.searchsorted(bounds, stop))
        documents = documents[self.lengths[documents] > 0]
        origins, lengths, levels = bounds[documents], self.lengths[documents], self.levels[documents]

        def first_bin_from(position: int) -> np.ndarray:
            return np.maximum(((np.minimum(position - origins, lengths) - 1) << levels) // lengths + 1, 0)

        first_here, stop_here = first_bin_from(start), first_bin_from(stop)
        parcels = []
        for owner in range(self._runtime.ranks.size):
            first, last = owned_range(documents, levels, owner, self._runtime.ranks.size)
            first, last = np.maximum(first, first_here), np.minimum(last, stop_here)
            some = first < last
            spans = np.stack([origins - start + len(before), lengths, levels, first, last], axis=1)[some]
            owners = np.repeat(documents[some].astype(np.uint32), (last - first)[some] + 2 * self._reach)
            parcels.append(Bins(*fill_bins(terms, spans, self._reach, self._term_count), owners))
        return parcels


def _joined(pieces: tuple[Bins, ...]) -> Bins:
    return pieces[0] if len(pieces) == 1 else Bins(*map(np.concatenate, zip(*pieces, strict=True)))
