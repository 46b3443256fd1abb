"""Reading a column of dates. The order of day, month and year, and the century, are judged from all of its values."""

import dataclasses
import datetime
import functools
import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gpuvec.errors import InputError

EPOCH = datetime.datetime(1970, 1, 1)

#: When a year, quarter, month, day or second starts and ends, in seconds from EPOCH.
Span = tuple[float, float]

_DAY = 86400
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T|\d{4}-W\d\d-\d")
_CLOCK = re.compile(
    r"(?:\bat |T)?(?<!\d)([01]?\d|2[0-3])(?::([0-5]\d)|(?= ?[ap]\.?m\b))(?::([0-5]\d)(?:[.,]\d+)?)?"
    r" ?(?:([ap])\.?m\b\.?)?"
    r"(?: ?(?-i:Z|UTC|[A-Z]{1,3}T)\b)?(?: ?[-+]\d\d:?(?:\d\d)?)?(?: \(\w+\))?",
    re.IGNORECASE,
)
_FILLERS = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|the)\b|(?<=\d)(?:st|nd|rd|th)\b"
    r"|(?<=^\d{4})\.0$|(?<=^\d{8})\.0$|(?<=^\d{4})m(?=\d)"
)
_PARTS_OF_YEAR = [
    re.compile(r"(?P<year>\d{4}|\d\d)\W?(?P<kind>[qh])(?P<number>[1-4])"),
    re.compile(r"(?P<kind>[qh])(?P<number>[1-4])\W{0,2}(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<number>[1-4])(?P<kind>[qh])\W?(?P<year>\d{4}|\d\d)"),
]
_WORDS_AND_NUMBERS = re.compile(r"(?:[a-z0-9]|[-–/.,'’_\s年月日년월일])+")
_YEAR, _MONTH = r"(?:1[5-9]|20)\d\d", r"(?:0[1-9]|1[0-2])"
_COMPACT = re.compile(rf"({_YEAR})({_MONTH})([0-3]\d)?")
_NUMERALS_THAT_ARE_DATES = [
    re.compile(rf"{_YEAR}{_MONTH}[0-3]\d(?:\.0)?"),
    re.compile(rf"{_YEAR}\.?{_MONTH}"),
    re.compile(rf"(?:{_MONTH}|[1-9])\.{_YEAR}"),
]
_ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
# Days of the month that lie this far apart are scattered over it, as real days are and a few years are not.
_SCATTERED = 24


class _Date(NamedTuple):
    """`year` is as written, in two digits or four. With no `day`, the date lasts for `months`."""

    year: str
    month: int = 1
    day: int | None = None
    months: int = 1


@dataclasses.dataclass(frozen=True)
class DateStyle:
    """How a column writes dates: in an `order` such as "dmy", or in the user's `pattern` for strptime.

    A year of two digits lies in the hundred years from `first_year`.
    """

    order: str = "dmy"
    pattern: str | None = None
    first_year: int = dataclasses.field(default_factory=lambda: datetime.date.today().year - 99)

    def span(self, text: str) -> Span | None:
        """In the time zone as written."""
        date, second = self.parts(text)
        if date is None:
            return None
        year = int(date.year) if len(date.year) > 2 else self.first_year + (int(date.year) - self.first_year) % 100
        span = _span(year, date)
        return span if span is None or second is None else (span[0] + second, span[0] + second + 1)

    def parts(self, text: str) -> tuple[_Date | None, int | None]:
        """The date, and the second of the day if there is one."""
        if self.pattern and (whole := _by_pattern(text, self.pattern)):
            return whole
        day, second = _without_clock(text)
        if self.pattern:
            found = _by_pattern(day, self.pattern)
            return found[0] if found else None, second
        return _date(day, self.order), second


def are_dates(numerals: Collection[str]) -> bool:
    """Whether numbers are all of one shape that dates have: 20150131, 201501, 2015.01 or 01.2015."""
    return any(all(map(shape.fullmatch, numerals)) for shape in _NUMERALS_THAT_ARE_DATES)


def could_be_date(text: str) -> bool:
    return any(DateStyle(order).span(text) for order in _ORDERS)


def date_style(name: str, texts: Sequence[str], stated: str | None = None) -> DateStyle:
    """The style of the field `name`. `stated` is a pattern for strptime, which may end in " from 1850"."""
    if stated:
        pattern, _, first_year = stated.partition(" from ")
        if not re.search("%[YyG]", pattern) or not re.fullmatch(r"(\d{4})?", first_year):
            raise InputError(
                f"{stated!r} is no format of dates. It needs %Y for a year of four digits or %y for one of two, as in "
                f"'{name}:%d/%m/%Y' or '{name}:%d/%m/%y from 1850'."
            )
        style = DateStyle(pattern=pattern)
        if first_year:
            return dataclasses.replace(style, first_year=int(first_year))
    else:
        texts = list(dict.fromkeys(_without_clock(text)[0] for text in texts if not _ISO.match(text)))
        style = DateStyle(_order(name, texts))
        _refuse_days_without_years(name, texts)
    short = {int(date.year): text for text in texts if (date := style.parts(text)[0]) and len(date.year) == 2}
    first = _first_year(sorted(short), style.first_year) if short else style.first_year
    if first is None:
        example = short[min(short)]
        pattern = stated or _pattern(example, style.order)
        raise InputError(
            f"In {name}, years have two digits, and the century of {example!r} cannot be told. Give the format and the "
            f"earliest year after the field's name, as in '{name}:{pattern} from 1900'."
        )
    return dataclasses.replace(style, first_year=first)


def typed_span(text: str, style: DateStyle) -> Span | None:
    """A date of a condition: as its column writes dates, or else in the only way that it can be read."""
    spans = {DateStyle(order, None, style.first_year).span(text) for order in _ORDERS} - {None}
    return style.span(text) or (spans.pop() if len(spans) == 1 else None)


def _order(name: str, texts: Sequence[str]) -> str:
    """The order that reads the most values. If several do, and give other dates, custom must settle it."""
    read = {order: [_date(text, order) for text in texts] for order in _ORDERS}
    fewest = min(dates.count(None) for dates in read.values())
    orders = [order for order, dates in read.items() if dates.count(None) == fewest]

    def unclear() -> list[str]:
        return [text for place, text in enumerate(texts) if len({read[order][place] for order in orders}) > 1]

    if "dmy" in orders and all("." in text for text in unclear()):
        orders = [order for order in orders if order != "mdy"]  # With dots, the day comes before the month.
    if "ymd" in orders and unclear():
        first, last = ([date for date in read[order] if date and date.day] for order in ("ymd", orders[0]))
        if _could_be_days(first) and not _could_be_days(last) and _scattered([date.day or 0 for date in first]):
            return "ymd"
        # Only 15-01-10 has no custom: 15/01/10, 15.01.10 and 15-Jan-10 end in the year.
        is_dashed = all(re.fullmatch(r"[\d-]+", text) for text in unclear())
        if _could_be_days(last) and not (is_dashed and _could_be_days(first)):
            orders.remove("ymd")
    if examples := unclear():
        raise InputError(
            f"In {name}, {examples[0]!r} could have {' or '.join(_ORDERS[order] for order in orders)}. Give the format "
            "after the field's name: " + " or ".join(f"'{name}:{_pattern(examples[0], one)}'" for one in orders) + "."
        )
    return orders[0]


def _scattered(days: Collection[int]) -> bool:
    return max(days, default=0) - min(days, default=0) >= _SCATTERED


def _could_be_days(dates: Sequence[_Date]) -> bool:
    """Over several months, real dates keep to one day of the month or scatter. Years, misread as days, do neither."""
    days = {date.day or 0 for date in dates}
    return len(days) == 1 or _scattered(days) or len({(date.year, date.month) for date in dates}) < 8


def _refuse_days_without_years(name: str, texts: Sequence[str]) -> None:
    """Jan-15 is a month of 2015, unless the numbers run through a month."""
    short = {int(date.year): text for text in texts if (date := _date(text, "dmy")) and date.day is None}
    if short and min(short) > 0 and 28 <= max(short) <= 31 and _scattered(short):
        example = short[max(short)]
        raise InputError(
            f"In {name}, {example!r} could be a day with no year, or a month and a year. For the latter, give the "
            f"field as '{name}:{_pattern(example, 'dmy')}'. For the former, add the year to each value."
        )


def _first_year(years: Sequence[int], recent: int) -> int | None:
    """The start of the hundred years that hold these years of two digits, or None if it cannot be told.

    Put the years on a circle of 100: the column begins after the widest gap between them. Mostly that gap holds the
    present year, so all lie in the hundred years from `recent`. Years with no gap there, such as 10 to 60, are older.
    """
    ordered = sorted(recent + (year - recent) % 100 for year in years)
    around_now = ordered[0] + 100 - ordered[-1]
    gaps = sorted((later - earlier, later) for earlier, later in itertools.pairwise(ordered))
    widest, after = gaps.pop() if gaps else (0, 0)
    if max(around_now, widest) < 3:
        return None
    if around_now >= widest or (after < 2000 and around_now >= widest / 2):
        return recent
    usual = gaps[-1][0] if gaps else 1
    return after - 100 if around_now <= usual and widest >= 2 * usual else None


def _pattern(text: str, order: str) -> str:
    """The pattern for strptime that reads `text` in this order, to show in a message."""
    has_name, count = bool(re.search("[a-zA-Z]", text)), len(re.findall(r"\d+|[a-zA-Z]+", text))
    letters = (letter for letter in order if not (letter == "m" and has_name) and not (letter == "d" and count < 3))

    def directive(part: re.Match[str]) -> str:
        if part[0].isalpha():
            return "%b" if len(part[0]) == 3 else "%B"
        letter = next(letters, "y")
        return "%Y" if len(part[0]) == 4 else f"%{letter}"

    return re.sub(r"\d+|[a-zA-Z]+", directive, text)


def _without_clock(text: str) -> tuple[str, int | None]:
    """The text of the date, and the second of the day if there is one."""
    if len(text) > len("2020-03-01") and _ISO.match(text):
        try:
            moment = datetime.datetime.fromisoformat(text)
            return moment.date().isoformat(), _second(moment)
        except ValueError:
            pass
    clock = _CLOCK.search(text)
    if clock is None:
        return text, None
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,")
    return rest, 3600 * hour + 60 * int(clock[2] or 0) + int(clock[3] or 0)


def _second(moment: datetime.datetime) -> int:
    return 3600 * moment.hour + 60 * moment.minute + moment.second


def _by_pattern(text: str, pattern: str) -> tuple[_Date, int | None] | None:
    try:
        moment = datetime.datetime.strptime(text, pattern)
    except (ValueError, re.error):
        return None
    given = set(re.findall("%(.)", pattern))
    year = f"{moment.year % 100:02}" if "y" in given else f"{moment.year:04}"
    day = moment.day if given & set("djuw") else None
    date = _Date(year, moment.month, day, 1 if given & set("mbB") else 12)
    return date, _second(moment) if given & set("HI") else None


@functools.lru_cache(1 << 17)
def _date(text: str, order: str) -> _Date | None:
    """A date of the calendar, or None. `order` decides only what the text leaves open."""
    if "-W" in text:
        try:
            text = datetime.date.fromisoformat(text).isoformat()
        except ValueError:
            return None
    text = _FILLERS.sub(lambda found: "-" if found[0] == "m" else "", text.lower()).strip()
    if part := next(filter(None, (shape.fullmatch(text) for shape in _PARTS_OF_YEAR)), None):
        months = 3 if part["kind"] == "q" else 6
        date: _Date | None = _Date(part["year"], (int(part["number"]) - 1) * months + 1, None, months)
    elif compact := _COMPACT.fullmatch(text):
        date = _arranged(list(filter(None, compact.groups())), "ymd")
    else:
        date = _arranged(re.findall(r"\d+|[a-z]+", text), order) if _WORDS_AND_NUMBERS.fullmatch(text) else None
    # 2000 is a leap year, so this allows every 29 February that some century has.
    is_real = date and len(date.year) in (2, 4) and _span(int(date.year) + 2000 * (len(date.year) == 2), date)
    return date if is_real else None


def _arranged(parts: list[str], order: str) -> _Date | None:
    """The date that these numbers, and perhaps a month's name, spell. It may be in no calendar."""
    names, numbers = ([part for part in parts if part.isalpha() == is_name] for is_name in (True, False))
    if len(names) > 1 or not numbers or len(parts) > 3 or max(map(len, numbers)) > 4:
        return None
    if len(parts) == 1:
        return _Date(parts[0], months=12) if len(parts[0]) == 4 else None
    may_be_year_first = len(numbers[-1]) < 4 and parts[0] == numbers[0]
    is_year_first = len(numbers[0]) == 4 or (order == "ymd" and may_be_year_first)
    year = numbers.pop(0 if is_year_first else -1)
    if names:
        return _Date(year, _MONTH_NUMBERS.get(names[0], 0), *map(int, numbers))
    if not is_year_first and order == "ymd":
        return None
    return _Date(year, *map(int, numbers if is_year_first or order == "mdy" else numbers[::-1]))


@functools.lru_cache(1 << 17)
def _span(year: int, date: _Date) -> Span | None:
    try:
        start = datetime.datetime(year, date.month, 1 if date.day is None else date.day)
        later_years, month = divmod(date.month - 1 + date.months, 12)
        end = datetime.datetime(year + later_years, month + 1, 1) if date.day is None else None
    except ValueError:
        return None
    first = (start - EPOCH).total_seconds()
    return first, (end - EPOCH).total_seconds() if end else first + _DAY
