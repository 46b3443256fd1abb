"""The arrays that a caller may hand to a selector: NumPy, SciPy sparse or CuPy."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from gpuvec.errors import InputError
from gpuvec.runtime.device import Array, Device, is_on_gpu
from gpuvec.runtime.resources import Runtime


def checked(values: Any) -> Array:
    """A finite float32 or float64 matrix: dense where it lies, or else CSR on the host. `values` is not changed."""
    if is_on_gpu(values) and hasattr(values, "tocsr"):
        values = values.get()
    if np.ma.is_masked(values):
        raise InputError("X has masked cells. Fill them in, or drop their rows.")
    if not (is_on_gpu(values) or sparse.issparse(values)):
        try:
            values = np.asarray(values)
        except ValueError as error:
            raise InputError("X must be a matrix, and its rows differ in length.") from error
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"X must be a matrix with at least one row and one column. Its shape is {values.shape}.")
    if values.dtype.kind not in "biuf":
        raise InputError(f"X must hold real numbers, not {values.dtype}. Convert it with X.astype(float).")
    values = values.astype(np.float32 if np.can_cast(values.dtype, np.float32) else np.float64, copy=False)
    cells = values
    if sparse.issparse(values):
        values = sparse.csr_array(values)
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        cells = values.data
    if cells.size and not math.isfinite(float(cells.max()) - float(cells.min())):
        raise InputError("X holds NaN or infinite values. Fill them in, or drop their rows.")
    return values


def device_for(values: Array, runtime: Runtime, cpu_seconds: float) -> Device:
    """As `Runtime.choose_device`, but `auto` leaves on the GPU what is already there."""
    return runtime.choose_device(math.inf if is_on_gpu(values) else cpu_seconds)


def dense(values: Array, device: Device) -> Array:
    """A checked matrix, dense and on the device. Only the nonzeros of a sparse one travel to a GPU."""
    if not sparse.issparse(values):
        return device.upload(values)
    if not device.is_gpu:
        return values.toarray()
    xp = device.xp
    rows = xp.searchsorted(xp.asarray(values.indptr, np.int64), xp.arange(values.nnz), side="right") - 1
    result = xp.zeros(values.shape, values.dtype)
    result[rows, xp.asarray(values.indices)] = xp.asarray(values.data)
    return result


def highest(scores: np.ndarray, size: int) -> np.ndarray:
    """The positions of the `size` highest scores, highest first. The earlier of two equals wins."""
    return np.argsort(-scores, kind="stable")[:size]


def unit_ranks(values: Array, xp: Any = np) -> Array:
    """Ranks with mean 0 and length 1, so that a dot product of two is ρ. Ties share their mean rank."""
    order = xp.argsort(values)
    ascending = values[order]
    starts_run = xp.ones(len(values) + 1, bool)
    starts_run[1:-1] = ascending[1:] != ascending[:-1]
    bounds = xp.flatnonzero(starts_run)
    ranks = xp.empty(len(values))
    ranks[order] = (bounds[:-1] + bounds[1:] - len(values))[xp.cumsum(starts_run[:-1]) - 1]
    return ranks / xp.maximum(xp.sqrt(xp.square(ranks).sum()), 1)
