"""Counting pairs of words over a corpus of any size, on any number of ranks."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gpuvec.artifacts.corpus import CHUNK, FORM_MASK, SENTENCE_START
from gpuvec.artifacts.matrix import COUNT_UNIT, Block, block_cells, row_ranges
from gpuvec.artifacts.subcorpus import Subcorpus
from gpuvec.artifacts.word_table import WordTable
from gpuvec.counting import cooccurrence
from gpuvec.counting.vocabulary import Vocabulary
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.spool import Spool
from gpuvec.settings.count import FLAT_WINDOW, LONGEST_WINDOW, CountSettings

# Entry numbers are 32-bit, and a longer stretch would be no faster.
_LONGEST_STRETCH = 1 << 28


def distance_weights(settings: CountSettings) -> np.ndarray:
    """The weight at each distance in COUNT_UNITs, from 0 to the last that does not round to zero."""
    if settings.weighting == "flat":
        return np.full((settings.window or FLAT_WINDOW) + 1, round(1 / COUNT_UNIT), np.uint64)
    # math.exp, because NumPy's vector code may differ in the last bit from one processor to another.
    distances = range((settings.window or LONGEST_WINDOW) + 1)
    weights = (round(math.exp(-settings.decay * distance) / COUNT_UNIT) for distance in distances)
    return np.array(list(itertools.takewhile(bool, weights)), np.uint64)


def count_blocks(
    text: Subcorpus,
    table: WordTable,
    vocabulary: Vocabulary,
    row_counts: np.ndarray,
    settings: CountSettings,
    device: Device,
    runtime: Runtime,
    scratch: Path,
) -> Iterator[Block | None]:
    """The counts, block by block in row order, on rank 0; None for each block on the other ranks.

    Each rank takes a part of the text, in stretches that fit its memory. The blocks of every stretch but the last
    wait on disk, and are added as the last one's are made.
    """
    weights = distance_weights(settings)
    width, reach = len(vocabulary.context_rows), len(weights) - 1
    other = cooccurrence.OTHER_WORD if settings.distance == "words" else cooccurrence.NOT_A_WORD
    word_rows = np.append(np.full(len(table.words), other), cooccurrence.NOT_A_WORD)
    word_rows[vocabulary.numbers] = np.arange(len(vocabulary.numbers))
    form_rows = word_rows.astype(np.int32)[table.form_words]
    row_columns = np.full(len(vocabulary.numbers), width, np.uint32)
    row_columns[vocabulary.context_rows] = np.arange(width)

    # A block is bounded in its cells, and in its work, so that the commonest words spread over the threads.
    cells = min(runtime.ranks.all_gather(block_cells(min(runtime.memory, device.memory) // runtime.threads)))
    ranges = list(row_ranges(np.append(0, np.cumsum(width + 8 * row_counts)), cells))
    part = runtime.ranks.share(text.corpus.token_count)
    longest = min(max(min(runtime.memory, device.memory) // cooccurrence.BYTES_PER_TOKEN, 1), _LONGEST_STRETCH)
    stretches = max(1, -(-len(part) // longest))
    bounds = [part.start + len(part) * index // stretches for index in range(stretches + 1)]
    advance = runtime.track("Counting", stretches * (len(ranges) + 1))

    def count_stretch(start: int, stop: int) -> Iterator[Block]:
        before = _context_before(text, start, form_rows, reach)
        cuts = itertools.pairwise([start, *range(start - start % CHUNK + CHUNK, stop, CHUNK), stop])
        own = runtime.map(lambda cut: cooccurrence.reduce_tokens(text.tokens(*cut), form_rows, reach), cuts)
        runs = itertools.chain([cooccurrence.reduce_tokens(before, form_rows, reach)], own)
        stretch = cooccurrence.Stretch(runs, len(before) + stop - start, row_columns, weights, width, device, runtime)
        advance(1)
        for block in runtime.map(lambda rows: Block(*stretch.count(*rows)), ranges, 1 if device.is_gpu else None):
            advance(1)
            yield block

    add = functools.partial(_add, width=width)
    total: Iterable[Block] = count_stretch(bounds[0], bounds[1])
    for start, stop in itertools.pairwise(bounds[1:]):
        pairs = zip(Spool[Block](0, scratch).fill(total), count_stretch(start, stop), strict=True)
        total = runtime.map(lambda pair: add(*pair), pairs)
    return (runtime.ranks.reduce(block, add) for block in total)


def _context_before(text: Subcorpus, start: int, form_rows: np.ndarray, reach: int) -> np.ndarray:
    """Enough of the tokens before `start` to hold every word that pairs with one after it."""
    length = 2 * reach
    while True:
        tokens = text.tokens(max(start - length, 0), start)
        words = np.count_nonzero(form_rows[tokens & FORM_MASK] != cooccurrence.NOT_A_WORD)
        if length >= start or words >= reach or not len(tokens) or tokens.max() >= SENTENCE_START:
            return tokens
        length *= 4


def _add(first: Block, second: Block, width: int) -> Block:
    total = first.to_scipy(width) + second.to_scipy(width)
    return Block(total.indptr.astype(np.int64), total.indices.astype(np.int32, copy=False), total.data)
