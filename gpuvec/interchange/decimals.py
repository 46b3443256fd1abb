"""Rows of float32 as decimal text that reads back exactly."""

import math

import numpy as np

from gpuvec.runtime.intrinsics import kernel

# Nine significant digits tell any two float32 apart.
_DIGITS = 9
_WIDEST = len(" -0.000123456789")
_LOWEST = -46
# The factor that puts nine digits before the point, for each decimal exponent from _LOWEST.
_SCALES = 10.0 ** (_DIGITS - 1 - np.arange(_LOWEST, 40))
_ZERO, _MINUS, _POINT, _E = b"0-.e"


def decimal_rows(values: np.ndarray, separator: str) -> list[memoryview]:
    """Each row of a finite float32 array as ASCII: values with `separator` between them, and a line end."""
    text, ends = np.empty(values.size * _WIDEST + _WIDEST, np.uint8), np.zeros(len(values) + 1, np.int64)
    _write(np.ascontiguousarray(values, np.float32), ord(separator), _SCALES, text, ends)
    view, bounds = text.data, ends.tolist()
    return [view[bounds[row] : bounds[row + 1]] for row in range(len(values))]


@kernel
def _write(values: np.ndarray, separator: int, scales: np.ndarray, text: np.ndarray, ends: np.ndarray) -> None:
    at = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value = float(np.float64(values[row, column]))
            text[at] = _MINUS
            at += value < 0  # Signs are random, so a branch would be mispredicted.
            if value == 0:
                text[at] = _ZERO
                at += 1
            else:
                at = _write_magnitude(abs(value), scales, text, at)
            text[at] = separator
            at += 1
        text[at - 1] = 10
        ends[row + 1] = at


@kernel
def _write_magnitude(value: float, scales: np.ndarray, text: np.ndarray, at: int) -> int:
    exponent = math.floor(math.log10(value))
    digits = np.uint32(value * scales[exponent - _LOWEST] + 0.5)
    if digits >= 10**_DIGITS:
        digits, exponent = np.uint32(10 ** (_DIGITS - 1)), exponent + 1
    positional = -5 < exponent < _DIGITS
    whole = exponent + 1 if positional else 1  # Digits before the point.
    if whole <= 0:
        for place in range(5):
            text[at + place] = _ZERO
        point, first = at + 1, at + 1 - whole
    else:
        point, first = at + whole, at
    for place in range(_DIGITS - 1, -1, -1):
        rest = np.uint32(digits // np.uint32(10))
        text[first + place + (place >= whole)] = _ZERO + digits - rest * np.uint32(10)
        digits = rest
    text[point] = _POINT
    at = first + _DIGITS + 1
    while text[at - 1] == _ZERO:
        at -= 1
    at -= text[at - 1] == _POINT
    if not positional:
        text[at], text[at + 1] = _E, _MINUS
        at += 1 + (exponent < 0)
        text[at], text[at + 1] = _ZERO + abs(exponent) // 10, _ZERO + abs(exponent) % 10
        at += 2
    return at
