"""Counting the wide family in one direction only.

Among its contexts, the commonest words, that family is symmetric: b follows a exactly as a precedes b. So for those
rows only the following tokens are scanned, into a dense square, and its transpose is added. On a large text that saves
a third of all the adds.
"""

from collections.abc import Callable, Sequence

import numpy as np

from gpuvec.counting.cooccurrence import Stretch
from gpuvec.counting.scans import BARRIER, CENTRES, DIRECTION, DOCUMENT_FLAG, FIRST_COLUMN, REACH, WIDTH, Plan
from gpuvec.linalg.blocks import Block, summed
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime

# The square pays once this many tokens are scanned for each of its cells.
LEAST_SCANS_PER_CELL = 24


def symmetric_rows(plan: Plan, stretches: int, room: int) -> int:
    """The side of the square, or 0 if it does not pay on each of these stretches, or takes more bytes than `room`."""
    forward = _forward(plan).scans
    if not len(forward):
        return 0
    side = int(forward[0, WIDTH])
    is_square = side <= forward[0, CENTRES] and np.array_equal(plan.symbol_rows[:side], np.arange(side))
    scanned = plan.occurrences[:side].sum() * forward[0, REACH] // stretches
    return side if is_square and scanned >= LEAST_SCANS_PER_CELL * side**2 and 8 * side**2 <= room else 0


def symmetric_counter(
    stretch: Stretch, plan: Plan, ranges: Sequence[range], device: Device, runtime: Runtime
) -> Callable[[range], Block]:
    """The function that counts any of `ranges`, which cover the square's rows.

    Every stretch of a text must be counted so, or none: a pair that spans two is credited both ways by the first.
    """
    xp, side, forward = device.xp, ranges[-1].stop, _forward(plan)
    is_wide = plan.scans[:, BARRIER] == DOCUMENT_FLAG
    first_column, others = int(plan.scans[is_wide][0, FIRST_COLUMN]), plan._replace(scans=plan.scans[~is_wide])
    with device.current():
        square = xp.zeros((side, side), np.uint64)

    def fill(rows: range) -> None:
        with device.current():
            stretch.block(rows, forward._replace(width=side)).to_dense(square[rows.start : rows.stop], device)

    def count(rows: range) -> Block:
        with device.current():
            both_ways = square[rows.start : rows.stop].copy()
            both_ways += xp.ascontiguousarray(square[:, rows.start : rows.stop]).T
            return summed(
                [stretch.block(rows, others), Block.of_dense(both_ways, xp, first_column)], plan.width, device
            )

    advance = runtime.track("Counting common words", len(ranges))
    for _ in runtime.map(fill, ranges, 1 if device.is_gpu else None):
        advance(1)
    return count


def _forward(plan: Plan) -> Plan:
    """The wide family's forward scan alone, if there is one, with its columns from 0."""
    scans = plan.scans[(plan.scans[:, BARRIER] == DOCUMENT_FLAG) & (plan.scans[:, DIRECTION] > 0)]
    scans[:, FIRST_COLUMN] = 0
    return plan._replace(scans=scans)
