"""Cutting documents into bins, and handing each bin to the rank that owns it.

Each rank decompresses one stretch of the corpus file, in blocks. Once it knows the lengths of the documents that
reach into that stretch, it sends each owner the bins that start there, with a margin of m bins on both sides.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.spectral.binning import fill_bins, kept_terms, owned_spans

MAX_DOCUMENT_TERMS = 1 << 30
# Larger blocks fall out of the cache, and smaller ones decompress more of the chunks at their ends twice.
_BLOCK_TOKENS = 1 << 21
_LEAST_BLOCK_TOKENS = 1 << 8
_TOKEN_BYTES = 24


class Bins(NamedTuple):
    """Bin s holds the next `sizes[s]` of `terms`, and is bin `numbers[s]` of its document, or a margin.

    The bins come in ranges. A row of `ranges` is a range's document, its bins and margins in all, and log2 of B.
    """

    terms: np.ndarray
    sizes: np.ndarray
    numbers: np.ndarray
    ranges: np.ndarray


def bin_levels(lengths: np.ndarray, bin_words: int) -> np.ndarray:
    """log2 of B = 2^ceil(log2(L / W)), and at least 0, for documents of these lengths L."""
    return np.frexp(np.maximum(lengths - 1, 0) // bin_words)[1].astype(np.int64)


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
        self._margin = (reach + 1) * bin_words
        ranks = runtime.ranks
        memory, self._threads = np.min(ranks.all_gather((runtime.memory, runtime.threads)), axis=0).tolist()
        fitting = memory / (4 * self._threads * (_TOKEN_BYTES + token_bytes))
        block_tokens = int(np.clip(fitting, _LEAST_BLOCK_TOKENS, _BLOCK_TOKENS))
        self.rounds = max(1, -(-corpus.token_count // (block_tokens * self._threads * ranks.size)))
        block_count = self.rounds * self._threads * ranks.size
        self._blocks = ranks.share(block_count)
        self._find_levels(self._read(corpus, form_terms, block_count, shelf), bin_words)

    def _read(self, corpus: Corpus, form_terms: np.ndarray, block_count: int, shelf: Shelf) -> int:
        """Shelve this rank's terms, and find the bounds of the documents that reach into them.

        Gives how many of those documents start on an earlier rank: 0 or 1.
        """
        runtime, ranks, margin = self._runtime, self._runtime.ranks, self._margin
        advance = runtime.track("Reading terms", len(self._blocks))

        def edge(block: int) -> int:
            """A block's first token. The last block ends one later, so that it takes any empty documents at the end."""
            return corpus.token_count * block // block_count + (block == block_count)

        first_document, token_starts = corpus.document_starts(edge(self._blocks.start), edge(self._blocks.stop))

        def read(block: int) -> tuple:
            start, stop = edge(block), edge(block + 1)
            first, last = np.searchsorted(token_starts, [start, stop])
            terms, starts = kept_terms(corpus.tokens(start, stop), form_terms, token_starts[first:last] - start)
            ends = np.unique(np.r_[: min(margin, len(terms)), max(len(terms) - margin, 0) : len(terms)])
            advance(1)
            outer_starts = starts[[0, -1]] if len(starts) else starts
            return shelf.put(terms), starts, (len(terms), outer_starts, ends, terms[ends])

        self._readers, starts, summaries = zip(*runtime.map(read, self._blocks), strict=True)
        counts, outer_starts, ends, end_terms = zip(*itertools.chain(*ranks.all_gather(summaries)), strict=True)
        self._block_bounds = origins = np.cumsum([0, *counts])
        # A margin that crosses a block's end is made of the terms near the ends of other blocks.
        self._end_positions = np.concatenate(list(map(np.add, ends, origins)))
        self._end_terms = np.concatenate(end_terms)

        # Of the documents that start on other ranks, only the one before this rank's and the one after matter here.
        outer = list(map(np.add, outer_starts, origins))
        before = np.concatenate([origins[:0], *outer[: self._blocks.start]])[-1:]
        after = np.concatenate([*outer[self._blocks.stop :], origins[-1:]])[:1]
        self._document_bounds = np.concatenate([before, *map(np.add, starts, origins[self._blocks.start :]), after])
        self._first_document = first_document - len(before)
        return len(before)

    def _find_levels(self, inherited: int, bin_words: int) -> None:
        """Each document's number of bins. The first `inherited` documents count towards another rank's total."""
        lengths = np.diff(self._document_bounds)
        self._levels = bin_levels(lengths, bin_words)
        own_bins = (1 << self._levels[inherited:][lengths[inherited:] > 0]).sum()
        longest, bin_counts = np.transpose(self._runtime.ranks.all_gather((lengths.max(initial=0), own_bins)))
        if longest.max() > MAX_DOCUMENT_TERMS:
            raise InputError(
                f"A document has {longest.max():,} terms, and the limit is {MAX_DOCUMENT_TERMS:,}. "
                "Split it into several files."
            )
        #: The whole corpus's terms and bins, and log2 of the largest B.
        self.length, self.bin_count = int(self._block_bounds[-1]), int(bin_counts.sum())
        self.levels = int(bin_levels(longest, bin_words).max())

    def owned_bins(self) -> Iterator[list[Bins]]:
        """This rank's bins in `rounds` rounds, each with a piece for every thread. All ranks iterate together."""
        for first in range(0, len(self._blocks), self._threads):
            outgoing = self._runtime.map(self._bins_by_owner, self._blocks[first : first + self._threads])
            received = self._runtime.ranks.all_to_all(list(zip(*outgoing, strict=True)))
            yield [_joined(pieces) for pieces in zip(*received, strict=True)]

    def _bins_by_owner(self, block: int) -> list[Bins]:
        """The bins that start in a block, for each owner."""
        start, stop = self._block_bounds[block : block + 2]
        edges = np.searchsorted(self._end_positions, [start - self._margin, start, stop, stop + self._margin])
        before, after = self._end_terms[edges[0] : edges[1]], self._end_terms[edges[2] : edges[3]]
        terms = np.concatenate([before, self._readers[block - self._blocks.start](0, stop - start), after])

        bounds, size = self._document_bounds, self._runtime.ranks.size
        first, last = max(int(np.searchsorted(bounds, start, "right")) - 1, 0), np.searchsorted(bounds, stop)
        levels = self._levels[first:last]
        spans = owned_spans(bounds[first:], levels, self._first_document + first, start, stop, size)
        ranges = np.stack([spans[:, 5], spans[:, 4] - spans[:, 3] + 2 * self._reach, spans[:, 2]], axis=1)
        owners = itertools.starmap(slice, itertools.pairwise(np.searchsorted(spans[:, 6], range(size + 1))))
        return [
            Bins(*fill_bins(terms, start - len(before), spans[own], self._reach, self._term_count), ranges[own])
            for own in owners
        ]


def _joined(pieces: tuple[Bins, ...]) -> Bins:
    return pieces[0] if len(pieces) == 1 else Bins(*map(np.concatenate, zip(*pieces, strict=True)))
