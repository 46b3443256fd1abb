"""The fields of CSV text, as Python's csv module finds them in strict mode, but without the GIL."""

import numpy as np

from gpuvec.reading.searching import NEWLINE, QUOTE, RETURN, SPACE, TAB, count, find, move, next_line, stripped
from gpuvec.runtime.intrinsics import helper, kernel

FINE, UNCLOSED, UNDOUBLED = range(3)


@helper
def _closing(data: np.ndarray, at: int, stop: int) -> int:
    """The first quote from `at` on that is not doubled, or else `stop`."""
    at = find(data, at, stop, QUOTE, QUOTE)
    while at + 1 < stop and data[at + 1] == QUOTE:
        at = find(data, at + 2, stop, QUOTE, QUOTE)
    return at


@helper
def _row(
    data: np.ndarray, at: int, stop: int, delimiter: int, quotes: bool, cells: np.ndarray, cell: int
) -> tuple[int, int, int]:
    """Note the cells of the row at `at`: begin, end, and whether quoted. Returns the fault, its end, and `cell`."""
    fault, goes_on = FINE, True
    while goes_on:
        while delimiter != TAB and at < stop and data[at] == SPACE:
            at += 1
        begin, is_quoted = at, quotes and at < stop and data[at] == QUOTE
        if is_quoted:
            begin, end = at + 1, _closing(data, at + 1, stop)
            at = end + 1
            if end == stop:
                fault = UNCLOSED
            elif at < stop and data[at] != delimiter and data[at] != NEWLINE:
                fault = UNDOUBLED
        else:
            at = end = find(data, at, stop, delimiter, NEWLINE)
        cells[0, cell], cells[1, cell], cells[2, cell], cell = begin, end, is_quoted, cell + 1
        goes_on = fault == FINE and at < stop and data[at] == delimiter
        at += 1
    return fault, at, cell


@helper
def is_whole_row(data: np.ndarray, at: int, stop: int, delimiter: int, width: int) -> bool:
    """Whether the first line from `at` on that is not empty has all its fields, quotes aside. True if none is left."""
    while at < stop and data[at] in (NEWLINE, RETURN):
        at += 1
    return at >= stop or count(data, at, find(data, at, stop, NEWLINE, RETURN), delimiter) >= width - 1


@kernel
def cut_between_whole_rows(data: np.ndarray, at: int, stop: int, delimiter: int, width: int) -> int:
    """The first line start after `at` that has a whole row on either side, or -1."""
    line = next_line(data, at, stop)
    while line >= 0:
        following = next_line(data, line, stop) if line < stop else -1
        if (
            following >= 0
            and next_line(data, following, stop) >= 0
            and data[line] not in (NEWLINE, RETURN)
            and is_whole_row(data, line, stop, delimiter, width)
            and is_whole_row(data, following, stop, delimiter, width)
        ):
            return following
        line = following
    return -1


@kernel
def split(
    data: np.ndarray, size: int, line: int, delimiter: int, bare_width: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows that are not blank: any fault, the cells' begins and ends, each row's first cell, and each row's line.

    After a fault, one more line says where it is. Doubled quotes are made single in place. With a `bare_width`, the
    file may be one that never quotes: a line of that many fields is a row as it stands, unless its quotes make sense.
    """
    most_rows = count(data, 0, size, NEWLINE) + 1
    cells = np.empty((3, count(data, 0, size, delimiter) + most_rows), np.int64)
    firsts, lines = np.zeros(most_rows + 1, np.int64), np.empty(most_rows, np.int64)
    at, rows, fault = 0, 0, FINE
    while at < size:
        first, lines[rows] = firsts[rows], line
        fault, end, cell = _row(data, at, size, delimiter, True, cells, first)
        has_quotes = False
        for place in range(first, cell):
            has_quotes |= cells[2, place] > 0
        if has_quotes and bare_width and is_whole_row(data, at, size, delimiter, bare_width):
            line_end = find(data, at, size, NEWLINE, NEWLINE)
            if end > line_end + 1:
                is_bare = is_whole_row(data, line_end, size, delimiter, bare_width)
            else:
                is_bare = fault != FINE or cell - first < bare_width
            if is_bare:
                fault, end, cell = _row(data, at, size, delimiter, False, cells, first)
        if fault != FINE:
            break
        line += 1 + (count(data, at, end - 1, NEWLINE) if has_quotes else 0)
        at, is_filled = end, False
        for place in range(first, cell):
            if cells[2, place]:
                cells[1, place] = _undouble(data, cells[0, place], cells[1, place])
            if not is_filled:
                begin, end = stripped(data, cells[0, place], cells[1, place])
                is_filled = begin < end
        if is_filled:
            rows += 1
            firsts[rows] = cell
    return fault, cells[0, : firsts[rows]], cells[1, : firsts[rows]], firsts[: rows + 1], lines[: rows + (fault > 0)]


@helper
def _undouble(data: np.ndarray, begin: int, end: int) -> int:
    at = written = find(data, begin, end, QUOTE, QUOTE)
    while at < end:
        stop = find(data, at + 2, end, QUOTE, QUOTE)
        written, at = move(data, at + 1, stop, data, written), stop
    return written


@kernel
def columns(begins: np.ndarray, ends: np.ndarray, firsts: np.ndarray, width: int) -> tuple[int, np.ndarray]:
    """The first row that does not fit the header, or -1, and each cell's column. Empty extra cells get `width`."""
    keys = np.empty(len(begins), np.uint32)
    for row in range(len(firsts) - 1):
        if firsts[row + 1] - firsts[row] < width:
            return row, keys
        for cell in range(firsts[row], firsts[row + 1]):
            keys[cell] = min(cell - firsts[row], width)
            if keys[cell] == width and ends[cell] > begins[cell]:
                return row, keys
    return -1, keys


@kernel
def follow_quotes(data: np.ndarray, start: int, stop: int, delimiter: int, is_inside: bool) -> tuple[bool, int]:
    """From a line start, in text with any line ends: whether it ends inside quotes, and where its first row ends."""
    at, first = start, -1
    while True:
        if is_inside:
            at = _closing(data, at, stop) + 1
            if at > stop:
                return True, first
        quote = find(data, at, stop, QUOTE, QUOTE)
        if first < 0:
            first = next_line(data, at, quote)
        if quote == stop:
            return False, first
        before = quote - 1
        while delimiter != TAB and before >= start and data[before] == SPACE:
            before -= 1
        at, is_inside = quote + 1, before < start or data[before] == delimiter or data[before] in (NEWLINE, RETURN)
