"""The matrix that the anchored method factorises: each word's associations with every family of contexts."""

import dataclasses
import itertools
import math
import weakref
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts.matrix import COUNT_UNIT, Columns
from gpuvec.artifacts.storage import History
from gpuvec.counting.association import Association, Scale, column_factors
from gpuvec.counting.counts import NO_PAIRS, Counts
from gpuvec.errors import InputError
from gpuvec.linalg.bands import Bands
from gpuvec.linalg.blocks import Block
from gpuvec.linalg.distributed import OwnRows
from gpuvec.linalg.sparse_product import padded
from gpuvec.runtime.batching import grouped
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.families import FAMILIES, NEAR, Family
from gpuvec.words.lexicon import Lexicon

# Rarer words get a vector, but add only noise to the axes.
TRAINING_WORDS = 30_000
_OVERSAMPLING = 1.25
# On the CPU, a band of more cells than this is no faster. Packing one takes this many bytes for each.
_BAND_CELLS, _CELL_BYTES = 1 << 23, 40
_LENGTH_STEPS = 1024


@dataclasses.dataclass(frozen=True)
class Associations:
    """This rank's rows of the matrix, for a space of `dimensions`. Each family is multiplied by its weight.

    Only the first `training` rows of the whole shape the space, and `lengths` are those of this rank's. The device has
    `spare` bytes left beside the `bands` and the dense arrays, and the rest goes to the folder `scratch`.
    """

    lexicon: Lexicon
    columns: Columns
    history: History
    dimensions: int
    training: int
    own: OwnRows
    bands: Bands
    lengths: Array
    spare: int
    scratch: Path | None


class _Weighed(NamedTuple):
    rows: range
    block: Block
    lengths: Array | None


def content_words(lexicon: Lexicon) -> int:
    """How many of a matrix's rows come before its function words and phrases. Only those shape the space."""
    return int(np.count_nonzero(~(lexicon.stop | lexicon.phrase)))


def sketch_size(dimensions: int) -> int:
    """The width of the subspace in which that many singular vectors are sought."""
    return padded(math.ceil(dimensions * _OVERSAMPLING))


def families(columns: Columns) -> Iterator[tuple[Family, int, int]]:
    """Each family, its first column and its width."""
    widths = columns.widths
    for name, first in zip(widths, itertools.accumulate(widths.values(), initial=0), strict=False):
        yield FAMILIES[name], first, widths[name]


def column_hashes(lexicon: Lexicon, columns: Columns, seed: int) -> np.ndarray:
    """32 bits for each column, from its spelling: they stay the same when the corpus changes."""
    spellings = {"words": [lexicon.words[row] for row in columns.context_rows.tolist()], "tokens": columns.tokens}
    own = {kind: np.array([zlib.crc32(it.encode(errors="replace")) for it in spellings[kind]]) for kind in spellings}
    hashes = [own[family.contexts][:width] ^ zlib.crc32(family.name.encode()) for family, _, width in families(columns)]
    multiplier = np.uint64(0x9E3779B97F4A7C15 * (2 * seed + 1) % 2**64)
    return np.concatenate(hashes).astype(np.uint64) * multiplier >> np.uint64(32)


def shelf_of(room: int, device: Device, runtime: Runtime, scratch: Path | None) -> Shelf:
    """One with `room` bytes on the device. What a card cannot take waits in the host's memory."""
    return Shelf(runtime.memory // 3, scratch, room) if device.is_gpu else Shelf(room, scratch)


def associate(
    counts: Counts, dimensions: int, settings: EmbedSettings, runtime: Runtime, scratch: Path | None = None
) -> Associations:
    """Each count is read once, and not kept. Every rank calls this."""
    lexicon, columns, device, size = counts.lexicon, counts.columns, counts.device, sketch_size(dimensions)
    training = min(content_words(lexicon), max(TRAINING_WORDS, 2 * size))
    # The products take the most while iterating or, with many rows, in the pull. Their narrow copy adds half a side.
    own_rows, own_training = len(lexicon) // runtime.ranks.size, training // runtime.ranks.size
    dense_rows = own_rows + max(3 * columns.width // 2 + own_training, len(lexicon) + len(columns.context_rows))
    dense_bytes = 4 * size * dense_rows
    threads, band_cells = 1, 0
    if not device.is_gpu:
        remedy = "Use fewer --dims, --contexts or --vocabulary."
        runtime.require(dense_bytes, f"A space of {dimensions:,} dimensions", remedy)
        in_flight = runtime.memory // 8 // _CELL_BYTES
        band_cells, threads = min(_BAND_CELLS, in_flight), max(1, min(runtime.threads, in_flight // _BAND_CELLS // 2))
    room = max(device.room - max(counts.rows.held, dense_bytes), 0)
    shelf, weigh = shelf_of(room, device, runtime, scratch), _weigher(counts, training, settings)
    own_ranges, lengths = [range(0)], list[Array]()

    def groups() -> Iterator[list[Block]]:
        """No band holds both training rows and others."""
        parts = itertools.chain.from_iterable(counts.rows.own_blocks(weigh, device, runtime))
        for is_training, run in itertools.groupby(parts, lambda part: part.lengths is not None):
            for group in grouped(run, lambda part: len(part.block.values), band_cells):
                own_ranges.extend(part.rows for part in group)
                lengths.extend(part.lengths for part in group if is_training)
                yield [part.block for part in group]

    with device.current():
        runtime.tidy()
        bands = Bands(groups(), columns.width, shelf, device, runtime, threads)
        weakref.finalize(bands, shelf.close)
        own_lengths = device.xp.concatenate([device.xp.zeros(0, np.float32), *lengths])
    own = OwnRows(np.concatenate([np.arange(rows.start, rows.stop) for rows in own_ranges]), runtime.ranks, device)
    if not any(runtime.ranks.all_gather(bands.cells(own.below(training)))):
        raise InputError(NO_PAIRS)
    spare = max(device.room - dense_bytes - room, 0) + (shelf.gpu_room if device.is_gpu else shelf.room)
    return Associations(lexicon, columns, counts.history, dimensions, training, own, bands, own_lengths, spare, scratch)


def _weigher(counts: Counts, training: int, settings: EmbedSettings) -> Callable[[range, Block], list[_Weighed]]:
    """The function from a block of counts to its associations, in two parts where the training rows end in it.

    A context's probability comes from its frequency, which is known beforehand, and not from its column's sum.
    """
    (smoothing, near_shift), columns, device = settings.association, counts.columns, counts.device
    frequencies = {"words": counts.lexicon.counts[columns.context_rows], "tokens": columns.token_counts}
    scales, column_weights = [], []
    for family, _, width in families(columns):
        shift = near_shift if family is NEAR else family.shift
        factors = column_factors(frequencies[family.contexts][:width], smoothing, shift)
        scales.append(Scale(factors, family.least * math.exp(-shift), family.discount / COUNT_UNIT))
        column_weights.append(np.full(width, family.weight, np.float32))
    association = Association(scales, device)
    with device.current():
        weights = device.upload(np.concatenate(column_weights))

    def weigh(rows: range, raw: Block) -> list[_Weighed]:
        block, split = association(raw), training - rows.start
        device.xp.multiply(block.values, weights.take(block.columns), out=block.values)
        if split <= 0:
            return [_Weighed(rows, block, None)]
        lengths = _lengths(block, device.xp)
        if split >= len(rows):
            return [_Weighed(rows, block, lengths)]
        head, tail = block.rows(0, split), block.rows(split, len(rows))
        return [_Weighed(rows[:split], head, lengths[:split]), _Weighed(rows[split:], tail, None)]

    return weigh


def _lengths(block: Block, xp: Any) -> Array:
    """The squares are added as whole numbers, so that no length depends on where the blocks were cut.

    None is zero: under a large shift every cell is below one step, and the rows then weigh alike.
    """
    sums = xp.zeros(len(block.values) + 1, np.int64)
    sums[1:] = xp.square(block.values * np.float32(_LENGTH_STEPS))
    return (xp.sqrt(xp.maximum(xp.diff(xp.cumsum(sums)[block.offsets]), 1)) / _LENGTH_STEPS).astype(np.float32)
