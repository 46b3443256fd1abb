"""The documents' fields. Each document has a flat JSON object of strings, or nothing."""

import json
import unicodedata

import numpy as np

from gpuvec.runtime.intrinsics import helper, kernel
from gpuvec.tokens.interning import Interner, padded
from gpuvec.tokens.strings import Strings

_SLICE = 1 << 16


def read_field(records: Strings, name: str) -> tuple[np.ndarray, list[str], list[str]]:
    """Each record's value of `name` in any letter case, as a number (-1: none); the values; and every field's name."""
    keys, values = Interner(), Interner()
    names: list[str] = []
    codes = np.full(len(records), -1, np.int32)
    for first in range(0, len(records), _SLICE):
        data = padded(records.data[records.offsets[first] : records.offsets[min(first + _SLICE, len(records))]])
        owners, starts, stops = _strings(data)
        numbers = keys.add(data, starts[::2].copy(), stops[::2].copy())
        names += _decoded(keys.strings(len(names)))
        # From last to first, so that a record's first match is the one that stays.
        found = 2 * np.flatnonzero(np.array([known.lower() == name.lower() for known in names], bool)[numbers]) + 1
        codes[first + owners[found[::-1]]] = values.add(data, starts[found], stops[found])[::-1]
    distinct: dict[str, int] = {}  # One value can be escaped, and its accents composed, in several ways.
    merged = [distinct.setdefault(value, len(distinct)) for value in _decoded(values.strings())]
    return np.array([*merged, -1], np.int32)[codes], list(distinct), list(dict.fromkeys(names))


def _decoded(strings: np.ndarray) -> list[str]:
    texts = json.loads(b'["' + strings.tobytes().replace(b"\0", b'","') + b'"]')[:-1]
    return [unicodedata.normalize("NFC", text) for text in texts]


@helper
def _closing(data: np.ndarray, at: int) -> int:
    while data[at] != 0x22 and data[at] != 0:
        at += 2 if data[at] == 0x5C else 1
    return at


@kernel
def _strings(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The record of each JSON string, and its bounds inside its quotes."""
    found = np.empty((3, np.count_nonzero(data == 0x22) // 2 + 1), np.int64)
    count = record = at = 0
    while at < len(data):
        if data[at] == 0x22:
            stop = _closing(data, at + 1)
            found[0, count], found[1, count], found[2, count] = record, at + 1, stop
            count, at = count + 1, stop
        record += data[at] == 0
        at += 1
    return found[0, :count], found[1, :count], found[2, :count]
