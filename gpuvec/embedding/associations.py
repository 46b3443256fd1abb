"""The matrix that the anchored method factorises: each word's associations with every family of contexts."""

import itertools
import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuvec.artifacts.matrix import COUNT_UNIT, Matrix
from gpuvec.counting.association import Association, Scale, column_factors
from gpuvec.linalg.bands import Bands
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.batching import grouped
from gpuvec.runtime.device import Array, Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.families import FAMILIES, NEAR, Family

# On the CPU, a band of more cells than this is no faster. Packing one takes this many bytes for each.
_BAND_CELLS, _CELL_BYTES = 1 << 23, 40
_LENGTH_STEPS = 1024


def families(matrix: Matrix) -> Iterator[tuple[Family, int, int]]:
    """Each family, its first column and its width."""
    widths = matrix.columns.widths
    for name, first in zip(widths, itertools.accumulate(widths.values(), initial=0), strict=False):
        yield FAMILIES[name], first, widths[name]


def column_hashes(matrix: Matrix) -> np.ndarray:
    """32 bits for each column, from its spelling: they stay the same when the corpus changes."""
    spellings = {"words": matrix.contexts, "tokens": matrix.columns.tokens}
    own = {kind: np.array([zlib.crc32(it.encode(errors="replace")) for it in spellings[kind]]) for kind in spellings}
    hashes = [own[family.contexts][:width] ^ zlib.crc32(family.name.encode()) for family, _, width in families(matrix)]
    return np.concatenate(hashes).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)


def associations(
    matrix: Matrix, training: int, settings: EmbedSettings, shelf: Shelf, device: Device, runtime: Runtime
) -> tuple[Bands, Array]:
    """Each family times its weight, with the first `training` rows as the head; and the lengths of those rows.

    Each count is read once, and then dropped. A context's probability comes from its frequency, which is known
    beforehand, and not from its column's sum.
    """
    smoothing, near_shift = settings.association
    frequencies = {"words": matrix.lexicon.counts[matrix.context_rows], "tokens": matrix.columns.token_counts}
    scales, column_weights = [], []
    for family, _, width in families(matrix):
        shift = near_shift if family is NEAR else family.shift
        factors = column_factors(frequencies[family.contexts][:width], smoothing, shift)
        scales.append(Scale(factors, family.least * math.exp(-shift), family.discount / COUNT_UNIT))
        column_weights.append(np.full(width, family.weight, np.float32))
    associate, counts = Association(scales, device), matrix.parts["counts"]
    advance = runtime.track("Counting" if counts.work is not None else "Weighing", matrix.shape[0])

    threads, packers, band_size, memory = 1, 1, 0, device.memory
    if not device.is_gpu:
        threads, memory = runtime.threads, runtime.memory
        room = runtime.memory // 8 // _CELL_BYTES
        band_size, packers = min(_BAND_CELLS, room), max(1, min(threads, room // _BAND_CELLS // 2))

    block_cost = counts.block_cost(memory, threads, device.is_gpu)
    weights, lengths = device.upload(np.concatenate(column_weights)), device.xp.empty(training, np.float32)

    def weighed(rows: tuple[int, int]) -> Block:
        block = associate(counts.read(*rows))
        device.xp.multiply(block.values, weights.take(block.columns), out=block.values)
        if rows[0] < training:
            lengths[slice(*rows)] = _lengths(block, device.xp)
        advance(block.height)
        return block

    def banded(start: int, stop: int) -> Iterator[list[Block]]:
        blocks = runtime.map(weighed, counts.ranges(block_cost, start, stop), threads)
        return grouped(blocks, lambda block: len(block.values), band_size)

    head, tail = banded(0, training), banded(training, matrix.shape[0])
    bands = Bands(head, tail, matrix.columns.width, shelf, device, runtime, packers)
    counts.release()
    return bands, lengths


def _lengths(block: Block, xp: Any) -> Array:
    """The squares are added as whole numbers, so that no length depends on where the blocks were cut.

    None is zero: under a large shift every cell is below one step, and the rows then weigh alike.
    """
    sums = xp.zeros(len(block.values) + 1, np.int64)
    sums[1:] = xp.square(block.values * np.float32(_LENGTH_STEPS))
    return xp.sqrt(xp.maximum(xp.diff(xp.cumsum(sums)[block.offsets]), 1)) / _LENGTH_STEPS
