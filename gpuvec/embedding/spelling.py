"""Moving each rare word towards the words that are spelt like it, as far as its uses agree.

A well-attested word does not move. `words.ngrams` defines the vector that a spelling gives.
"""

from typing import Any

import numpy as np

from gpuvec.linalg.bands import Bands
from gpuvec.linalg.blocks import Block
from gpuvec.linalg.distributed import OwnRows
from gpuvec.linalg.lengths import normalize
from gpuvec.linalg.sparse_product import LANES
from gpuvec.linalg.tall import Tall
from gpuvec.runtime.device import Array
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.words import tags
from gpuvec.words.lexicon import Lexicon
from gpuvec.words.ngrams import END, START, ngram_weights

NGRAM_LENGTHS = 5, 7
# A word with this many uses has only the cosines of those. Below that, the step grows evenly as the count falls.
WELL_ATTESTED, LONGEST_STEP = 50, 0.5
# The step is full where a word's uses have this cosine with its spelling's vector, and is zero where they have none.
FULL_AGREEMENT = 0.5
# A name takes this share of its step: Austria is no kind of Australia.
NAME_SHARE = 0.3
# A word whose n-grams add up to this length takes half of its step.
HALF_LENGTH = 0.1
_LEAST_NGRAMS = 1024
_ROW_BITS = 22
_MIXER = 0x9E3779B97F4A7C15


def add_spelling(space: Array, lexicon: Lexicon, count: int, own: OwnRows, tall: Tall, runtime: Runtime) -> None:
    """In place, on this rank's unit rows of the first `count` words of `lexicon`. Every rank calls this."""
    xp, words = own.device.xp, lexicon.words[:count]
    steps = ((1 - (1 - NAME_SHARE) * lexicon.capitalised) * np.maximum(1 - lexicon.counts / WELL_ATTESTED, 0))[:count]
    steps *= LONGEST_STEP
    if not steps.any():
        return
    space, numbers = space[: own.below(count)], own.numbers[: own.below(count)]
    members = _shared_ngrams([tags.split(word)[0] for word in words] if lexicon.tagged else words, xp)
    towards, own_weights = _ngram_sums(space, *_own_members(members, steps > 0, numbers, xp), own, tall, runtime)
    # All words lean a little one way, which is no sign that two of them agree.
    common = normalize(own.all_reduce(tall.sum(lambda block: block.sum(axis=0, keepdims=True), space)), xp)

    def centred(block: Array) -> Array:
        return normalize(block - block @ common.T * common, xp)

    def move(rows: Array, towards: Array, own_weights: Array, steps: Array) -> Array:
        towards -= own_weights[:, :1] * rows
        agreement = (centred(rows) * centred(towards)).sum(axis=1, keepdims=True)
        lengths = xp.sqrt(xp.square(towards).sum(axis=1, keepdims=True))
        towards *= steps * xp.clip(agreement / np.float32(FULL_AGREEMENT), 0, 1) / (lengths + np.float32(HALF_LENGTH))
        return normalize(rows + towards, xp)

    rare = slice(own.below(int(np.argmax(steps > 0))), None)
    own_steps = xp.asarray(steps[numbers[rare], None], np.float32)
    tall.fill(space[rare], move, space[rare], towards[rare], own_weights[rare], own_steps)


def _ngram_sums(
    space: Array, members: Block, sizes: Array, own: OwnRows, tall: Tall, runtime: Runtime
) -> tuple[Array, Array]:
    """For each row, the sum of its n-grams' vectors; and in a first column, the weight of the row itself in that."""
    device, xp = own.device, own.device.xp
    towards, own_weights = xp.zeros_like(space), xp.zeros((len(space), LANES), np.float32)

    def weigh(block: Array, sizes: Array, weights: Array) -> Array:
        # The word's own share of the sum is taken to be the mean share.
        squares = xp.square(block).sum(axis=1, keepdims=True) * xp.square(1 - 1 / sizes)
        weights[:, :1] = ngram_weights(squares, sizes - 1)
        return block * weights[:, :1]

    def add(part: Block, sizes: Array) -> None:
        room = 64 * len(part.values) + 16 * (len(space) + part.height)
        shelf = Shelf(room, gpu_memory=room)
        ngrams = Bands([[part]], len(space), shelf, device, runtime)
        sums, weights = own.all_reduce(ngrams.times(space)), xp.zeros((part.height, LANES), np.float32)
        tall.fill(sums, weigh, sums, sizes, weights)
        transposed_times = ngrams.transposed(part.height, shelf)
        transposed_times(sums, towards)
        transposed_times(weights, own_weights)

    step = max(_LEAST_NGRAMS, min(runtime.ranks.all_gather(device.memory)) // 64 // space.shape[1])
    for start in range(0, members.height, step):
        add(members.rows(start, start + step), sizes[start : start + step, None])
    return towards, own_weights


def _own_members(members: Block, is_rare: np.ndarray, numbers: np.ndarray, xp: Any) -> tuple[Block, Array]:
    """The n-grams that a rare word has, with the words `numbers` as their columns; and how many words have each."""
    places = np.full(len(is_rare), -1, np.int32)
    places[numbers] = np.arange(len(numbers))
    ngrams, columns = members.cell_rows(xp), xp.asarray(places)[members.columns]
    is_needed = xp.zeros(members.height + 1, bool)
    is_needed[xp.where(xp.asarray(is_rare)[members.columns], ngrams, members.height)] = True
    is_needed[-1] = True  # It stands for the end of the last n-gram.
    needed, kept = xp.flatnonzero(is_needed), xp.flatnonzero(is_needed[ngrams] & (columns >= 0))
    sizes = xp.diff(members.offsets)[needed[:-1]].astype(np.float32)
    return Block(xp.searchsorted(ngrams[kept], needed), columns[kept], members.values[kept]), sizes


def _shared_ngrams(words: list[str], xp: Any) -> Block:
    """A row of ones for each n-gram that several words have. An n-gram is known by a hash of 42 bits."""
    text = f"\0{START}" + f"{END}\0{START}".join(words) + END + "\0" * max(NGRAM_LENGTHS)
    letters = xp.asarray(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)).astype(np.uint64)
    count, rows = len(letters) - max(NGRAM_LENGTHS), xp.cumsum(letters == 0).astype(np.uint64) - np.uint64(1)
    hashes, keys = xp.zeros(count, np.uint64), []
    for length in range(1, max(NGRAM_LENGTHS) + 1):
        hashes = (hashes ^ hashes >> np.uint64(29) ^ letters[length : length + count]) * np.uint64(_MIXER)
        if length in NGRAM_LENGTHS:
            within = rows[:count] == rows[length : length + count]
            keys.append((hashes >> np.uint64(_ROW_BITS) << np.uint64(_ROW_BITS) | rows[:count])[within])
    # A key is an n-gram's hash, then a word's row. Drop repeated keys, and then the n-grams of one word alone.
    pairs = xp.sort(xp.concatenate(keys))
    pairs = pairs[_differs(pairs, xp)[:-1]]
    opens = _differs(pairs >> np.uint64(_ROW_BITS), xp)
    pairs = pairs[~(opens[:-1] & opens[1:])]
    offsets = xp.flatnonzero(_differs(pairs >> np.uint64(_ROW_BITS), xp))
    return Block(offsets, (pairs & np.uint64((1 << _ROW_BITS) - 1)).astype(np.int32), xp.ones(len(pairs), np.float32))


def _differs(values: Array, xp: Any) -> Array:
    """Whether each value differs from the one before, and then True for the end."""
    differs = xp.ones(len(values) + 1, bool)
    differs[1:-1] = values[1:] != values[:-1]
    return differs
