"""Reading a column of numbers, whose decimal mark may be a point or a comma."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from gpuvec.errors import InputError
from gpuvec.settings.conditions import DECIMAL_COMMA, DECIMAL_POINT


def _numeral(decimal: str, thousands: str) -> re.Pattern[str]:
    """Groups of two digits are the Indian way: 1,23,456."""
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands}'’\s])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+−]?)[$€£¥]?(?P<whole>\d+|{grouped}|(?=[{decimal}]\d))(?:[{decimal}](?P<fraction>\d*))?"
        r"(?P<power>[eE][-+]?\d\d?)?(?:\s?[$€£¥%])?"
    )


_NUMERALS = {DECIMAL_POINT: _numeral(".", ","), DECIMAL_COMMA: _numeral(",", ".")}
_HUNDREDS = re.compile(r"[-+−]?\D?\d{3}\D{0,2}")
_VERSION = re.compile(r"(\d+)\.(0|[1-9]\d*)")


def read_number(text: str, style: str) -> Decimal | None:
    """Exactly, since a float cannot tell long identifiers apart."""
    match = _NUMERALS[style].fullmatch(text)
    if match is None:
        return None
    sign, whole = match["sign"].replace("−", "-"), match["whole"].replace(match["gap"] or " ", "")
    return Decimal(f"{sign}{whole or 0}.{match['fraction'] or 0}{match['power'] or ''}")


def is_numeral(text: str) -> bool:
    return any(numeral.fullmatch(text) for numeral in _NUMERALS.values())


def number_style(name: str, texts: Sequence[str]) -> str:
    """The decimal mark of the field `name`: the one that reads more of its values."""
    marked = [text for text in texts if "," in text or "." in text]
    _refuse_versions(name, marked)
    with_point, with_comma = (set(filter(numeral.fullmatch, marked)) for numeral in _NUMERALS.values())
    if len(with_point) != len(with_comma) or not with_point & with_comma:
        return DECIMAL_COMMA if len(with_comma) > len(with_point) else DECIMAL_POINT

    # Every mark has three digits after it, so it could also set off thousands.
    unclear = sorted(with_point & with_comma)
    marks = {"," if "," in text else "." for text in unclear}
    digits = [re.sub(r"\D", "", text) for text in unclear]
    has_hundreds = any(map(_HUNDREDS.fullmatch, texts))
    if len(marks) == 1 and has_hundreds and any(number.endswith("0") for number in digits):
        # Whoever writes 950 with no decimals does not write 1.2 as 1.200.
        return DECIMAL_POINT if marks == {","} else DECIMAL_COMMA
    if (marks == {"."} and not has_hundreds) or (marks == {","} and all(number.endswith("00") for number in digits)):
        return DECIMAL_POINT
    raise InputError(
        f"In {name}, the mark in {unclear[0]!r} could set off decimals or thousands. Show how the field writes a "
        f"number, after its name: '{name}:{DECIMAL_POINT}' or '{name}:{DECIMAL_COMMA}'."
    )


def _refuse_versions(name: str, texts: Iterable[str]) -> None:
    """3.9 beside 3.10 are versions or sections, unless another value, such as 3.05, can only be a decimal."""
    matches = [_VERSION.fullmatch(text) for text in texts]
    parts = {match.groups() for match in matches if match}
    tenths = sorted(major for major, minor in parts if minor == "10" and {(major, "9"), (major, "1")} & parts)
    if tenths and all(matches):
        raise InputError(
            f"In {name}, {tenths[0]}.10 could be a version that follows {tenths[0]}.9, or a decimal. Name versions one "
            f"by one, as in {name}={tenths[0]}.10. For decimals, give the field as '{name}:{DECIMAL_POINT}'."
        )
