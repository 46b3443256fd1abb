"""Text that has a token a line."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel


@kernel
def scan_rows(
    buffer: np.ndarray,
    bounds: np.ndarray,
    continues: np.ndarray,
    skipped: int,
    starts: np.ndarray,
    stops: np.ndarray,
    opens: np.ndarray,
) -> np.ndarray:
    """A token a line, and an empty line after each sentence. The token is the three tab-separated columns after the
    `skipped` first ones. A skipped column must be a whole number, which leaves out CoNLL-U's comments, ranges and
    empty nodes.
    """
    firsts = np.empty(len(bounds), np.int64)
    count = 0
    for piece in range(len(bounds) - 1):
        firsts[piece] = count
        at, opening = bounds[piece], not continues[piece]
        while at < bounds[piece + 1]:
            line = start = at
            stop, tabs, wanted = -1, 0, True
            while buffer[at] != 0x0A:
                if buffer[at] == 0x09:
                    tabs += 1
                    start = at + 1 if tabs == skipped else start
                    stop = at if tabs == skipped + 3 else stop
                elif tabs < skipped and not 0x30 <= buffer[at] <= 0x39:
                    wanted = False
                at += 1
            if at == line:
                opening = True
            elif wanted:
                starts[count], stops[count], opens[count] = start, at if stop < 0 else stop, opening
                count, opening = count + 1, False
            at += 1
    firsts[-1] = count
    return firsts
