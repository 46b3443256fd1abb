"""F, the cost of a mask: Σ (cosine − cosine over the kept columns)², over all ordered pairs of rows.

A cosine with a row of zeros is 0, on the diagonal too.
"""

import functools
from typing import Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.linalg.lengths import cosines, unit_rows
from gpuvec.runtime.device import Array, Device, to_host
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import arrays
from gpuvec.selection.masked_cosines import CpuMaskedCosines, CudaMaskedCosines
from gpuvec.settings.resources import ResourceSettings, format_size

# A float32 cosine has a relative error of about 1e-6. So F is good to 1e-4 while the differences that it sums are at
# least a fiftieth of the cosines. A smaller F is computed again in float64.
_FLOAT32_FLOOR = 0.02**2
# The square of a cell this much smaller than its row is near the end of float32's range.
_FLOAT32_SMALLEST = 1e-15
# Peak bytes, for a cell of the matrix and for a pair of its rows.
_CELL_BYTES, _PAIR_BYTES = 32, 28
_CPU_SECONDS_PER_TERM = 1.2e-11


def cosine_error(
    X: Any, masks: Any, device: str = "auto", memory: str | int | None = None, threads: int | None = None
) -> np.ndarray:
    """One F for each row of the boolean `masks`: how much the cosines between the rows of `X` change under it.

    `X` is a NumPy, SciPy sparse or CuPy matrix. The result is a float64 NumPy array.
    """
    runtime = Runtime(ResourceSettings(device, memory, threads))
    values = arrays.checked(X)
    masks = _checked_masks(masks, values.shape[1])
    chosen = cosine_device(values, int(masks.sum()), runtime)
    with chosen.current():
        return to_host(CosineError(values, runtime, chosen)(chosen.upload(masks))) if len(masks) else np.zeros(0)


def cosine_device(values: Array, columns: int, runtime: Runtime, extra_bytes: int = 0) -> Device:
    """The device for masks that keep `columns` columns in all. A matrix whose cosines cannot be held is refused."""
    count, width = values.shape
    need = count * (_CELL_BYTES * width + _PAIR_BYTES * count) + extra_bytes
    purpose, remedy = f"Comparing {count:,} rows over {width:,} columns", "Use fewer training words or candidates."
    device = arrays.device_for(values, runtime, _CPU_SECONDS_PER_TERM * count * count / 2 * (width + columns))
    if device.is_gpu and need > device.memory:
        cause = f"needs {format_size(need)} on the GPU, which may use {format_size(device.memory)}"
        if runtime.settings.device != "auto":
            raise ResourceError(f"{purpose} {cause}. {remedy} Or use --device cpu.")
        device = Device(None, f"the job {cause}", runtime.memory)
    if not device.is_gpu:
        runtime.require(need, purpose, remedy)
    return device


class CosineError:
    """F for batches of masks. With `reference`, the masked cosines are compared with those of its rows."""

    def __init__(self, values: Array, runtime: Runtime, device: Device, reference: Array | None = None) -> None:
        self._runtime, self._xp = runtime, device.xp
        self._rows = arrays.dense(values, device)
        self._reference = self._rows if reference is None else device.upload(reference)
        unit = unit_rows(self._rows, device.xp)
        wanted = unit if reference is None else unit_rows(self._reference, device.xp)
        self._fast: CpuMaskedCosines | CudaMaskedCosines | None = None
        if not ((self._rows != 0) & (abs(unit) < _FLOAT32_SMALLEST)).any():
            if device.is_gpu:
                self._fast = CudaMaskedCosines(unit, wanted, device, device.memory // 4)
            else:
                self._fast = CpuMaskedCosines(unit, wanted, runtime, device.memory // 2)

    def __call__(self, masks: Array) -> Array:
        if self._fast is None:
            return self._xp.stack([self._exact(mask) for mask in masks])
        errors = self._fast(masks)
        for number in np.flatnonzero(to_host(errors) < _FLOAT32_FLOOR * self._fast.target_size).tolist():
            errors[number] = self._exact(masks[number])
        return errors

    @functools.cached_property
    def _exact_target(self) -> Array:
        return cosines(self._reference.astype(np.float64), self._xp)

    def _exact(self, mask: Array) -> Array:
        with self._runtime.blas():
            kept = self._rows.take(self._xp.flatnonzero(mask), axis=1).astype(np.float64, copy=False)
            errors = cosines(kept, self._xp)
            errors -= self._exact_target
        errors *= errors
        return errors.sum()


def _checked_masks(masks: Any, width: int) -> np.ndarray:
    wanted = f"masks must be booleans, a row for each mask and one value for each of the {width:,} columns of X"
    try:
        masks = np.atleast_2d(to_host(masks))
    except ValueError as error:
        raise InputError(f"{wanted}. Its rows differ in length.") from error
    if masks.ndim != 2 or masks.shape[1] != width:
        raise InputError(f"{wanted}. Its shape is {masks.shape}.")
    if masks.dtype.kind not in "biuf" or not ((masks == 0) | (masks == 1)).all():
        raise InputError(f"{wanted}. It holds values other than True and False, or 1 and 0.")
    return masks.astype(bool, order="C")
