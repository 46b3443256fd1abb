"""A field of the documents. It is text, and is read as numbers or dates only when a question needs an order."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple, Self

import numpy as np

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.dates import DateStyle, are_dates, could_be_date, date_style, typed_span
from gpuvec.artifacts.missing import marks_among
from gpuvec.artifacts.numerals import is_numeral, number_style, read_number
from gpuvec.errors import InputError
from gpuvec.settings.conditions import AS_TEXT, DECIMAL_COMMA, DECIMAL_POINT, split_format

MISSING = -1

_DASHED = re.compile(r"([\d.,]+) *[-–] *([\d.,]*)")
_DIGIT = re.compile(r"\d")
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")


class FieldValues(NamedTuple):
    """Each document's number, or the start of its date in seconds from 1970. NaN if it has none."""

    values: np.ndarray
    is_date: bool


class _Ordered(NamedTuple):
    """The exact number, or the start of the date, that some of a field's labels stand for."""

    by_code: dict[int, Decimal | float]
    is_date: bool


class Field:
    """`codes[d]` is the place of document d's value in `labels`, or MISSING.

    Values are one label if they differ only in letter case (Green, green), or in the ".0" that a table adds to whole
    numbers. A label is spelt as it first occurs. `stated` is the format that the user gave, if any.
    """

    def __init__(self, name: str, codes: np.ndarray, values: Sequence[str], stated: str | None = None) -> None:
        self.name, self._stated = name, stated
        values = [value.strip() for value in values]
        marks = set() if stated == AS_TEXT else marks_among(values)
        self.labels: list[str] = []
        self._codes = {"": MISSING}
        merged = []
        for value in values:
            merged.append(self._codes.setdefault("" if value in marks else self._key(value), len(self.labels)))
            if merged[-1] == len(self.labels):
                self.labels.append(value)
        self.codes = np.array([*merged, MISSING])[codes]
        # The documents that have each mark of a missing value, so that a condition can still name it.
        self._marked = {
            mark: np.isin(codes, [code for code, value in enumerate(values) if value == mark]) for mark in marks
        }

    @classmethod
    def of(cls, corpus: Corpus, name: str) -> Self:
        """`name` may end in a format, as in date:%d/%m/%y."""
        name, stated = split_format(name)
        return cls(name, *corpus.field_codes(name), stated)

    def _key(self, value: str) -> str:
        if value.endswith(".0") and self._stated != AS_TEXT and _WHOLE_FLOAT.fullmatch(value):
            return value[:-2]
        return unicodedata.normalize("NFC", value).casefold()

    def spelt(self, value: str) -> str:
        """`value` as the field spells it, if it does."""
        code = self._codes.get(self._key(value.strip()), MISSING)
        return value.strip() if code == MISSING else self.labels[code]

    def _present(self, among: np.ndarray) -> list[int]:
        return np.unique(self.codes[among & (self.codes != MISSING)]).tolist()

    def distinct(self, among: np.ndarray) -> list[str]:
        """The labels of the documents in the mask `among`: by number or date if they have one, then as text."""
        try:
            order = self._ordered(among).by_code
        except InputError:
            order = {}

        def place(code: int) -> tuple[bool, Decimal | float, list[str]]:
            parts = re.split(r"(\d+)", self.labels[code].casefold())
            return code not in order, order.get(code, 0), [part.zfill(40) if part.isdigit() else part for part in parts]

        return [self.labels[code] for code in sorted(self._present(among), key=place)]

    def commonest(self) -> str:
        counts = np.bincount(self.codes + 1)[1:]
        return ", ".join(repr(self.labels[code]) for code in np.argsort(-counts, kind="stable")[:10])

    def as_numbers(self, among: np.ndarray) -> FieldValues:
        """For the documents in the mask `among`. A value with no digit, such as "unknown", is none."""
        by_code, is_date = self._ordered(among)
        table = np.full(len(self.labels) + 1, np.nan)
        table[list(by_code)] = list(by_code.values())
        return FieldValues(table[self.codes], is_date)

    @functools.cached_property
    def is_ordered(self) -> bool:
        """Whether it holds numbers or dates."""
        try:
            self._ordered(self.codes != MISSING)
        except InputError:
            return False
        return True

    def equal_to(self, value: str, among: np.ndarray) -> np.ndarray:
        """The documents that have a label, or else lie at a number, within a date such as 2020-03, or in a range."""
        value = value.strip()
        code = self._codes.get(self._key(value))
        if code is not None:
            # A date also holds the shorter ones within it, and those that are written in another way.
            is_date = _DIGIT.search(value) and self._holds_dates(self._with_digits) and self.is_ordered
            if not is_date:
                return self.codes == code
        elif marked := [documents for mark, documents in self._marked.items() if mark.lower() == value.lower()]:
            return np.any(marked, axis=0)
        found = np.zeros(len(self.codes), bool)
        if _DIGIT.search(value) and (".." in value or self.is_ordered or self._looks_ordered(among)):
            low, high = self._ends(value, among)
            found = np.all([self.compared(*end, among) for end in ((">=", low), ("<=", high)) if end[1]], axis=0)
        if code is None and not found.any():
            raise InputError(f"No document has {self.name}={value}. The commonest values are {self.commonest()}.")
        return found

    def compared(self, operator: str, bound: str, among: np.ndarray) -> np.ndarray:
        """The documents that are <, <=, > or >= a number or a date. `<=2020` reaches to the end of that year."""
        by_code, is_date = self._ordered(among)
        span = typed_span(bound, self._date_style) if is_date else self._typed_number(bound)
        if span is None:
            kind = "a date, such as 2020, 2020-03 or 2020-03-01" if is_date else "a number"
            raise InputError(f"{self.name} cannot be compared with {bound!r}. Give {kind}.")
        edge = span[0] if operator in (">=", "<") else span[1]
        table = np.zeros(len(self.labels) + 1, bool)
        table[list(by_code)] = [(value < edge) == (operator[0] == "<") for value in by_code.values()]
        return table[self.codes]

    def _typed_number(self, text: str) -> tuple[Decimal, Decimal] | None:
        """The number, and the next above it. A typed point is a decimal one, unless the field has such thousands."""
        styles = [DECIMAL_POINT, DECIMAL_COMMA]
        if self._number_style == DECIMAL_COMMA and ("," in text or any("." in label for label in self.labels)):
            styles.reverse()
        numbers = [number for style in styles if (number := read_number(text, style)) is not None]
        return (numbers[0], numbers[0].next_plus()) if numbers else None

    def _ends(self, value: str, among: np.ndarray) -> tuple[str, str]:
        """Of 1880..1929, 1970.. or 1880-1929. Any other value is both ends."""
        low, dots, high = value.partition("..")
        if dots:
            return low.strip(), high.strip()
        dashed = _DASHED.fullmatch(value)
        if dashed and not (self._ordered(among).is_date and typed_span(value, self._date_style)):
            return dashed[1], dashed[2]
        return value, value

    def _looks_ordered(self, among: np.ndarray) -> bool:
        """Whether each value could be a number or a date, even if the column leaves open which, or most are dates."""
        texts = [self._with_digits[code] for code in self._present(among) if code in self._with_digits]
        if self._stated or not texts:
            return self._stated != AS_TEXT and bool(texts)
        dated = [could_be_date(text) for text in texts if not is_numeral(text)]
        return all(dated) or sum(dated) > len(texts) / 2

    @functools.cached_property
    def _with_digits(self) -> dict[int, str]:
        return {code: label for code, label in enumerate(self.labels) if _DIGIT.search(label)}

    def _holds_dates(self, texts: dict[int, str]) -> bool:
        if self._stated:
            return "%" in self._stated
        if not all(map(is_numeral, texts.values())):
            return True
        return are_dates([label for label in self._with_digits.values() if is_numeral(label)])

    @functools.cached_property
    def _date_style(self) -> DateStyle:
        return date_style(self.name, list(self._with_digits.values()), self._stated)

    @functools.cached_property
    def _number_style(self) -> str:
        return self._stated or number_style(self.name, list(self._with_digits.values()))

    def _ordered(self, among: np.ndarray) -> _Ordered:
        """The whole column gives the style, but only the documents in the mask `among` must be readable in it."""
        present = self._present(among)
        texts = {code: self._with_digits[code] for code in present if code in self._with_digits}
        if not texts or self._stated == AS_TEXT:
            raise InputError(f"{self.name} holds no numbers or dates. Its commonest values are {self.commonest()}.")
        is_date = self._holds_dates(texts)
        read = self._starts if is_date else self._numbers
        if unread := [text for code, text in texts.items() if code not in read]:
            raise self._unreadable(unread, is_date)
        return _Ordered({code: read[code] for code in texts}, is_date)

    @functools.cached_property
    def _starts(self) -> dict[int, Decimal | float]:
        return {code: span[0] for code, text in self._with_digits.items() if (span := self._date_style.span(text))}

    @functools.cached_property
    def _numbers(self) -> dict[int, Decimal | float]:
        numbers = {code: read_number(text, self._number_style) for code, text in self._with_digits.items()}
        return {code: number for code, number in numbers.items() if number is not None}

    def _unreadable(self, texts: list[str], is_date: bool) -> InputError:
        text = next((text for text in texts if not is_numeral(text)), texts[0])
        remedy = f"Mend it, or leave it out with --where '{self.name}!={text}'."
        if self._stated:
            cause = f"does not fit the format {self._stated}"
        elif is_numeral(text):
            cause = "is a number among dates" if is_date else "has another decimal mark than the other values"
        elif could_be_date(text):
            cause = "has its day, month and year in another order than the other values"
        else:
            cause = "is no number or date"
            remedy += f" A format of dates can follow the field's name, as in '{self.name}:%d/%m/%Y'."
        return InputError(f"{self.name} has the value {text!r}, which {cause}. {remedy}")
