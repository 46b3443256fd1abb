"""Rows of length 1, and their cosines, over NumPy or CuPy. A row of zeros stays so."""

from typing import Any

import numpy as np

from gpuvec.runtime.device import Array


def normalize(rows: Array, xp: Any = np, sums: Any = None) -> Array:
    """In place, for rows of an ordinary scale. Squares are added in the type `sums`, or else in their own."""
    lengths = xp.sqrt(xp.einsum("ij,ij->i", rows, rows, dtype=sums))
    rows /= (lengths + (lengths == 0)).astype(rows.dtype)[:, None]
    return rows


def largest_magnitudes(rows: Array, xp: Any = np) -> Array:
    """Each row's largest absolute value, without a copy of the rows. NaN if it holds one."""
    return xp.maximum(rows.max(axis=1), -rows.min(axis=1)) if rows.size else xp.zeros(len(rows), rows.dtype)


def unit_rows(rows: Array, xp: Any = np) -> Array:
    """A copy, whatever the scale of each row."""
    if not rows.size:
        return rows
    largest = largest_magnitudes(rows, xp)
    return normalize(rows / (largest + (largest == 0))[:, None], xp, np.float64)


def cosines(rows: Array, xp: Any) -> Array:
    unit = unit_rows(rows, xp)
    return unit @ unit.T
