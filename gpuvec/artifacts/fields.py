"""A field of the documents, read as labels, as numbers or as dates."""

import datetime
import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.errors import InputError

MISSING = -1
EPOCH = datetime.datetime(1970, 1, 1)

_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}(,\d{3})+|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?")
_COMPACT_DATE = re.compile(r"(1[5-9]|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d\d")
_DASHED = re.compile(r"([\d.]+) *[-–] *([\d.]*)")
_DIGIT = re.compile(r"\d")


class Scale(NamedTuple):
    """Each document's number, or the start of its date in seconds from EPOCH. NaN if it has none."""

    values: np.ndarray
    is_date: bool


class Field:
    """`codes[d]` is the place of document d's value in `labels`, or MISSING.

    Letter case is ignored, because one column often holds both Green and green. A label is spelt as it first occurs.
    """

    def __init__(self, name: str, codes: np.ndarray, values: Sequence[str]) -> None:
        self.name = name
        self.labels: list[str] = []
        self._codes = {"": MISSING}
        merged = []
        for value in values:
            merged.append(self._codes.setdefault(_key(value), len(self.labels)))
            if merged[-1] == len(self.labels):
                self.labels.append(value.strip())
        self.codes = np.array([*merged, MISSING])[codes]

    @classmethod
    def of(cls, corpus: Corpus, name: str) -> Self:
        return cls(name, *corpus.field_codes(name))

    def spelt(self, value: str) -> str:
        """`value` as the field spells it, if it does."""
        code = self._codes.get(_key(value), MISSING)
        return value.strip() if code == MISSING else self.labels[code]

    def distinct(self, among: np.ndarray) -> list[str]:
        """The labels of the documents in the mask `among`, in order. 1 and 1.0 are one."""
        labels = [self.labels[code] for code in np.unique(self.codes[among & (self.codes != MISSING)]).tolist()]
        numbers = {_number(label): label for label in reversed(labels)}
        if None in numbers:
            return sorted(labels, key=_key)
        return [numbers[number] for number in sorted(numbers)]  # type: ignore[type-var]

    def commonest(self) -> str:
        counts = np.bincount(self.codes + 1)[1:]
        return ", ".join(repr(self.labels[code]) for code in np.argsort(-counts, kind="stable")[:10])

    def scale(self, among: np.ndarray) -> Scale:
        """For the documents in the mask `among`. A value with no digit, such as "unknown", is none."""
        present = np.unique(self.codes[among & (self.codes != MISSING)]).tolist()
        texts = {code: self.labels[code] for code in present if _DIGIT.search(self.labels[code])}
        if not texts:
            raise InputError(f"{self.name} holds no numbers or dates. Its commonest values are {self.commonest()}.")
        found = {code: _number(text) for code, text in texts.items()}
        is_date = None in found.values() or all(map(_COMPACT_DATE.fullmatch, texts.values()))
        if is_date:
            day_first = self._day_first
            spans = {code: _date(text, day_first) for code, text in texts.items()}
            if strange := [texts[code] for code, span in spans.items() if span is None and found[code] is None]:
                raise InputError(
                    f"{self.name} has the value {strange[0]!r}, which is no number or date. Mend it, or leave it out "
                    f"with --where '{self.name}!={strange[0]}'."
                )
            if None in spans.values():
                raise InputError(f"{self.name} mixes numbers and dates. Write each date as 2020-03-01.")
            found = {code: span[0] for code, span in spans.items() if span}
        table = np.full(len(self.labels) + 1, np.nan)
        table[list(found)] = list(found.values())
        return Scale(table[self.codes], is_date)

    def equal_to(self, value: str, among: np.ndarray) -> np.ndarray:
        """The documents that have a label, or else lie at a number, within a date such as 2020-03, or in a range."""
        code = self._codes.get(_key(value))
        if code is not None and not (_DIGIT.search(value) and self.is_ordered):
            return self.codes == code
        found = np.zeros(len(self.codes), bool)
        if _DIGIT.search(value) and (self.is_ordered or ".." in value):
            scale = self.scale(among)
            low, high = _ends(value, scale.is_date)
            found = ~np.isnan(scale.values)
            for operator, bound in ((">=", low), ("<=", high)):
                if bound:
                    found &= self._compared(scale, operator, bound)
        if code is None and not found.any():
            raise InputError(f"No document has {self.name}={value}. The commonest values are {self.commonest()}.")
        return found

    def compared(self, operator: str, bound: str, among: np.ndarray) -> np.ndarray:
        """The documents that are <, <=, > or >= a number or a date. `<=2020` reaches to the end of that year."""
        return self._compared(self.scale(among), operator, bound)

    def _compared(self, scale: Scale, operator: str, bound: str) -> np.ndarray:
        if scale.is_date:
            order = _orders([bound])
            span = _date(bound, order.pop() if len(order) == 1 else self._day_first)
        else:
            number = _number(bound)
            span = None if number is None else (number, math.nextafter(number, math.inf))
        if span is None:
            kind = "a date, such as 2020, 2020-03 or 2020-03-01" if scale.is_date else "a number"
            raise InputError(f"{self.name} cannot be compared with {bound!r}. Give {kind}.")
        edge = span[0] if operator in (">=", "<") else span[1]
        return scale.values < edge if operator[0] == "<" else scale.values >= edge

    @functools.cached_property
    def is_ordered(self) -> bool:
        """Whether it holds numbers or dates."""
        try:
            self.scale(self.codes != MISSING)
        except InputError:
            return False
        return True

    @functools.cached_property
    def _day_first(self) -> bool:
        orders = _orders(self.labels)
        unclear = [match for match in map(_YEAR_LAST.match, self.labels) if match and int(match[1]) != int(match[3])]
        if len(orders) == 1 or not unclear:
            return True in orders
        raise InputError(
            f"In {self.name}, {unclear[0].string!r} could have the day first or the month. Write dates as 2020-03-01."
        )


def _key(value: str) -> str:
    return unicodedata.normalize("NFC", value.strip()).casefold()


def _ends(value: str, is_date: bool) -> tuple[str, str]:
    """Of 1880..1929, 1970.. or 1880-1929. Any other value is both ends."""
    low, dots, high = value.partition("..")
    if dots:
        return low.strip(), high.strip()
    dashed = _DASHED.fullmatch(value)
    if dashed and not (is_date and len(dashed[2]) in (1, 2)):
        return dashed[1], dashed[2]
    return value, value


def _number(text: str) -> float | None:
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else None


def _orders(texts: Iterable[str]) -> set[bool]:
    """What dates such as 31/01/2020 prove: True that the day is first, and False that the month is."""
    matches = filter(None, map(_YEAR_LAST.match, texts))
    return {int(match[1]) > 12 or match[2] == "." for match in matches if _settles(match)}


def _settles(match: re.Match[str]) -> bool:
    return max(int(match[1]), int(match[3])) > 12 or match[2] == "."


def _date(text: str, day_first: bool) -> tuple[float, float] | None:
    """The start and the end of the year, month, day or second that `text` names, in the time zone as written."""
    try:
        start = last = datetime.datetime.fromisoformat(text)
        if len(text) <= len("2020-03-01"):
            last += datetime.timedelta(days=1, seconds=-1)
    except ValueError:
        from dateutil import parser

        day_first = day_first and bool(_YEAR_LAST.match(text))
        try:
            # What the text leaves open is filled in twice, with the earliest and with the latest.
            start, last = (
                parser.parse(text.removesuffix(".0"), default=default, dayfirst=day_first, ignoretz=True)
                for default in (datetime.datetime.min, datetime.datetime.max)
            )
        except (ValueError, OverflowError):
            return None
    if start.year != last.year:
        return None
    first, final = ((moment.replace(tzinfo=None, microsecond=0) - EPOCH).total_seconds() for moment in (start, last))
    return first, final + 1
