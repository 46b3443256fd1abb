"""Text that has a token a line."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel
from gpuvec.tokens.characters import BLANK, LF, is_digit

_TAB = ord("\t")


@kernel
def scan_rows(
    buffer: np.ndarray, begins: np.ndarray, ends: np.ndarray, continues: np.ndarray, skipped: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """As `scan`, for a token a line and an empty line after each sentence.

    A token is the three tab-separated columns after the `skipped` first ones. A skipped column must be a whole number,
    which leaves out CoNLL-U's comments, ranges and empty nodes.
    """
    most = len(buffer) // 2 + len(begins)
    starts, stops, opens = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.bool_)
    firsts, count = np.empty(len(begins) + 1, np.int64), 0
    for piece in range(len(begins)):
        firsts[piece] = count
        at, opening = begins[piece], not continues[piece]
        while at < ends[piece]:
            line = start = at
            stop, tabs, wanted = -1, 0, True
            while at < ends[piece] and buffer[at] != LF:
                if buffer[at] == _TAB:
                    tabs += 1
                    start = at + 1 if tabs == skipped else start
                    stop = at if tabs == skipped + 3 else stop
                elif tabs < skipped and not is_digit(buffer[at]):
                    wanted = False
                elif buffer[at] == 0:
                    buffer[at] = BLANK
                at += 1
            if at == line:
                opening = True
            elif wanted:
                starts[count], stops[count], opens[count] = start, at if stop < 0 else stop, opening
                count, opening = count + 1, False
            at += 1
    firsts[-1] = count
    return starts[:count], stops[:count], opens[:count], firsts
