"""Conditions and fields' formats, as typed. What a value means depends on the field: see artifacts/fields.py."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gpuvec.errors import InputError

WHERE = (
    "Use only the documents that meet a condition: party=Green, party!=Green, year>=1945, year=1880..1929 or "
    "date<2020-03. Repeat it to combine. A field's format can follow its name: date:%d/%m/%y<2020."
)

#: The formats of a field, beside the patterns of dates. That of a number is an example of one.
DECIMAL_POINT, DECIMAL_COMMA, AS_TEXT = "1,234.5", "1.234,5", "text"

_OPERATOR = re.compile(r"(==|!=|<=|>=|=<|=>|[=<>≤≥≠])")
_SPELLINGS = {"==": "=", "=<": "<=", "=>": ">=", "≤": "<=", "≥": ">=", "≠": "!="}
_FORMAT = re.compile(rf"(.+?) *: *([^:]*%[a-zA-Z].*|{re.escape(DECIMAL_POINT)}|{re.escape(DECIMAL_COMMA)}|{AS_TEXT})")
_RANGE = re.compile(r"(|.*\d) *\.\. *(|.*\d)")
_BETWEEN = re.compile(r"\s*(-?\d[^<=>]*)(<=?)([^<=>]+)(<=?)([^<=>]+)")


class Condition(NamedTuple):
    """`field` may end in a format. `operator` is one of = != < <= > >=."""

    field: str
    operator: str
    value: str


def split_format(field: str) -> tuple[str, str | None]:
    """The name and the format in date:%d/%m/%y. A name such as dc:date has no format."""
    match = _FORMAT.fullmatch(field) if isinstance(field, str) else None
    return (match[1], match[2]) if match else (field, None)


def range_title(label: str) -> str:
    """A range as prose has it: 1880–1929, 1970 on, up to 1899. Any other label stays as it is."""
    ends = _RANGE.fullmatch(label)
    if not ends or not any(ends.groups()):
        return label
    first, last = ends.groups()
    if not (first and last):
        return f"{first} on" if first else f"up to {last}"
    return f"{first}–{last}" if (first + last).isdigit() else f"{first} to {last}"


def parse_conditions(where: Iterable[str]) -> list[Condition]:
    """`1880<=year<1930` is two conditions."""
    conditions = []
    for text in where:
        if between := _BETWEEN.fullmatch(text):
            low, left, field, right, high = map(str.strip, between.groups())
            conditions += [Condition(field, left.replace("<", ">"), low), Condition(field, right, high)]
            continue
        parts = [part.strip() for part in _OPERATOR.split(text, maxsplit=1)]
        if len(parts) < 3 or not parts[0] or not (parts[2] or parts[1] in ("=", "!=")):
            raise InputError(
                f"--where cannot be {text!r}. Give FIELD=VALUE, such as party=Green, or a comparison, such as "
                "'year>=1945'. A shell needs the quotes, or it takes < and > for its own."
            )
        conditions.append(Condition(parts[0], _SPELLINGS.get(parts[1], parts[1]), parts[2]))
    return conditions
