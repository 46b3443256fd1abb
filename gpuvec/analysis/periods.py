"""Cutting a number or a date into periods of one length, or into bands of one size."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.settings.conditions import range_title

MOST_PERIODS = 500
#: The length of the shortest periods of a number that has fractions.
ONE_VALUE = "one value"

# By default there are up to 12 periods, with three units to each, but the limit is never below four.
_USUAL, _FEWEST, _PERIOD_UNITS = 12, 4, 3
_DATE_STEP = re.compile(r"(\d+)(?:\.0)? *(?:(y)(?:ears?)?|(m)(?:onths?)?|(w)(?:eeks?)?|(d)(?:ays?)?)?", re.IGNORECASE)
_DATE_STEPS = ["1d", "1w", "1m", "3m", "6m"]
_BLOCK_STEPS, _STARTS = ["1d", "1w", "2w", "1m", "3m", "6m"], 7
_DATE_UNITS = {"d": "day", "w": "week", "m": "month"}
_SECONDS_A_YEAR = 365.2425 * 86400


@dataclass(frozen=True)
class Period:
    """`title` is the `label` as prose has it. `middle` is the mean time of its documents: a number, or in years."""

    label: str
    title: str
    middle: float
    documents: int


def cut(times: np.ndarray, is_date: bool, step: str | float | None, units: int) -> tuple[list[Period], np.ndarray]:
    """The periods that have a document, and each document's place among them."""
    distinct, places = np.unique(times, return_inverse=True)
    periods_of = _date_periods if is_date else _number_periods
    if step is None:
        most = int(np.clip(units // _PERIOD_UNITS, _FEWEST, _USUAL))
        step = next(step for step in _steps(distinct, is_date) if len(periods_of(distinct, step)[1]) <= most)
    numbers, labels = periods_of(distinct, step)
    if not 2 <= len(labels) <= MOST_PERIODS:
        raise InputError(
            f"--step {step} makes the number of periods {len(labels):,}, and it must be 2 to {MOST_PERIODS}. Change "
            "it, or leave it out."
        )
    numbers = numbers[places]
    sizes = np.bincount(numbers)
    middles = np.bincount(numbers, on_axis(times, is_date)) / sizes
    return list(map(Period, labels, map(range_title, labels), middles.tolist(), sizes.tolist())), numbers


def block_lengths(times: np.ndarray, is_date: bool) -> Iterator[tuple[list[np.ndarray], str]]:
    """Blocks of growing length, without end: each time's block for several starting points, and the length in prose."""
    distinct, places = np.unique(times, return_inverse=True)
    if is_date:
        for step in itertools.chain(_BLOCK_STEPS, _steps(np.arange(2), False)):
            count, unit = (step[:-1], _DATE_UNITS[step[-1]]) if isinstance(step, str) else (f"{step:g}", "year")
            days = np.arange(7 * int(count) if unit == "week" else 1)
            starts = [_date_periods(distinct + 86400 * day, step)[0][places] for day in days]
            yield starts, f"{count} {unit}{'s' * (count != '1')}"
    if not (are_whole := _are_whole(distinct)):
        yield [places], ONE_VALUE
    for usual in map(float, _steps(distinct, False)):
        for step in (usual, 7) if are_whole and usual == 5 else (usual,):  # The number may count days.
            shifts = np.linspace(0, step, _STARTS, endpoint=False)
            shifts = np.unique(np.append(shifts.round() if are_whole else shifts, -distinct[0]) % step)
            yield [_number_periods(distinct + shift, step)[0][places] for shift in shifts], f"{step:g}"


def on_axis(times: Any, is_date: bool) -> Any:
    """Numbers as they are, and dates in years."""
    return 1970 + times / _SECONDS_A_YEAR if is_date else times


def time_label(time: float, is_date: bool) -> str:
    return str(np.datetime64(int(time), "s").astype("M8[D]")) if is_date else f"{time:.10g}"


def _steps(distinct: np.ndarray, is_date: bool) -> Iterator[str | float]:
    """Round steps, rising."""
    if is_date:
        yield from _DATE_STEPS
    least = 0 if is_date or _are_whole(distinct) else math.floor(math.log10(np.ptp(distinct) / _USUAL))
    for power in itertools.count(least):
        yield from (digit * 10**power for digit in (1, 2, 2.5, 5) if digit != 2.5 or power > 0)


def _are_whole(values: np.ndarray) -> bool:
    return bool((values % 1 == 0).all())


def _number_periods(times: np.ndarray, step: str | float) -> tuple[np.ndarray, list[str]]:
    """For ascending times: each one's period, and the periods' labels."""
    try:
        length = float(step)
    except ValueError:
        length = math.nan
    if not 0 < length < math.inf:
        raise InputError(f"--step cannot be {step!r}. The field holds numbers, so give a number above 0.")
    counts, numbers = np.unique(np.floor(times / length + 1e-9), return_inverse=True)
    starts = counts * length
    ends = starts + length - 1 if _are_whole(np.append(times, length)) else starts + length
    spans = zip(starts.clip(times[0]).tolist(), ends.clip(None, times[-1]).tolist(), strict=True)
    return numbers, [_span(f"{start:.10g}", f"{end:.10g}") for start, end in spans]


def _date_periods(times: np.ndarray, step: str | float) -> tuple[np.ndarray, list[str]]:
    match = _DATE_STEP.fullmatch(str(step).strip())
    if not match or not 0 < int(match[1]) < 10**6:
        raise InputError(f"--step cannot be {step!r}. The field holds dates, so give years, or 3m, 2w or 1d.")
    unit = "M8[M]" if match[3] else "M8[D]" if match[4] or match[5] else "M8[Y]"
    length = int(match[1]) * (7 if match[4] else 1)
    # Decades start with a round year, and weeks on a Monday.
    origin = -1970 if unit == "M8[Y]" else 4 if match[4] else 0
    moments = times.astype(np.int64).astype("M8[s]").astype(unit).astype(np.int64)
    counts, numbers = np.unique((moments - origin) // length, return_inverse=True)
    starts = counts * length + origin
    first, last = (
        edge.clip(moments[0], moments[-1]).astype(unit).astype(str) for edge in (starts, starts + length - 1)
    )
    return numbers, list(map(_span, first.tolist(), last.tolist()))


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first}..{last}"
