import datetime
import re

import numpy as np
import pytest

from gpuvec.artifacts.fields import MISSING, Field
from gpuvec.errors import InputError
from gpuvec.settings.conditions import split_format


def field(values, stated=None):
    values = values.split("|") if isinstance(values, str) else values
    return Field("x", np.arange(len(values)), values, stated)


def days(values, stated=None):
    seconds, is_date = field(values, stated).as_numbers(np.True_)
    assert is_date
    return seconds.astype("M8[s]").astype("M8[D]").tolist()


def picked(values, value, stated=None):
    return np.flatnonzero(field(values, stated).equal_to(value, np.True_)).tolist()


def scattered(first_year, last_year):
    start, end = datetime.date(first_year, 1, 1).toordinal(), datetime.date(last_year, 12, 31).toordinal()
    return [datetime.date.fromordinal(day) for day in np.random.default_rng(0).integers(start, end, 300).tolist()]


@pytest.mark.parametrize("years", [(1950, 2009), (2015, 2019), (1905, 1965), (1999, 2001), (1935, 2020)])
@pytest.mark.parametrize(
    "pattern",
    [
        *["%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%d-%b-%y", "%b %d, %y", "%d%b%Y"],
        *["%B %d,%Y", "%Y%m%d", "%Y/%m/%d", "%d. %m. %Y", "%A, %d %B %Y", "%m/%d/%y 6:05 PM", "%Y年%m月%d日"],
    ],
)
def test_a_column_of_days_is_read_as_it_was_written(pattern, years):
    dates = scattered(*years)
    assert days([date.strftime(pattern) for date in dates]) == dates


@pytest.mark.parametrize("years", [(1950, 2009), (2015, 2019)])
@pytest.mark.parametrize("pattern", ["%m.%Y", "%Y.%m", "%m/%Y", "%b-%y", "%y-%b", "%B %Y", "%Y%m", "%YM%m", "%m/%y"])
def test_a_column_of_months_is_read_as_it_was_written(pattern, years):
    dates = [date.replace(day=1) for date in scattered(*years)]
    assert days([date.strftime(pattern) for date in dates]) == dates


def test_an_hour_needs_no_minutes_before_am_or_pm():
    seconds, _ = field("March 15 2019 9AM|March 15, 2019 at 3 p.m.|15 Apr 2019 12am").as_numbers(np.True_)
    assert seconds.astype("M8[s]").astype("M8[h]").astype(str).tolist() == [
        "2019-03-15T09",
        "2019-03-15T15",
        "2019-04-15T00",
    ]


def test_a_year_among_dates_names_the_value_that_cannot_be_read():
    with pytest.raises(InputError, match=r"c\. 2021.*no number or date"):
        picked("2019-03-15|2020-03-04|2020-09-25|c. 2021", "2020")


def test_a_quarter_lasts_three_months():
    quarters = "2005Q1|2005-Q2|Q3 2005|4Q2005|2006 q1"
    assert [date.isoformat()[:7] for date in days(quarters)] == ["2005-01", "2005-04", "2005-07", "2005-10", "2006-01"]
    assert picked(quarters, "2005") == [0, 1, 2, 3]
    assert picked("2005-03-31|2005-04-01|2005-06-30 23:59|2005-07-01", "2005Q2") == [1, 2]


MONTHLY = [datetime.date(year, month, 10) for year in range(2015, 2020) for month in range(1, 13)]


@pytest.mark.parametrize(
    ("dates", "pattern", "cause"),
    [
        (MONTHLY, "%y-%m-%d", "the day first or the year first"),
        (MONTHLY, "%y/%m/%d", "the day first or the year first"),
        (MONTHLY, "%m/%d/%Y", "the day first or the month first"),
        (MONTHLY, "%d/%m/%Y", "the day first or the month first"),
        ([datetime.date(year, 3, 15) for year in range(1900, 2000)], "%m/%d/%y", "century"),
    ],
)
def test_ambiguous_dates_are_refused_with_a_format_that_reads_them(dates, pattern, cause):
    texts = [date.strftime(pattern) for date in dates]
    with pytest.raises(InputError, match=cause) as refusal:
        days(texts)
    assert dates in [days(texts, offered) for offered in re.findall("'x:(.*?)'", str(refusal.value))]


def test_a_stated_format_gives_the_century_and_allows_a_time():
    assert days("1/2/50 9:30|3/4/10", "%d/%m/%y from 1850") == [datetime.date(1850, 2, 1), datetime.date(1910, 4, 3)]
    assert picked("FY2019|FY2020", "2020..", "FY%Y") == [1]
    assert split_format("dc:date:%d.%m.%Y %H:%M") == ("dc:date", "%d.%m.%Y %H:%M")
    assert split_format("dc:date") == ("dc:date", None)


@pytest.mark.parametrize(
    ("values", "stated", "numbers"),
    [
        ("7,375|1,5|-0,25|3", None, [7.375, 1.5, -0.25, 3]),
        ("7,375|1.5|1,234,567", None, [7375, 1.5, 1234567]),
        ("1.234,5|7.375|1 000", None, [1234.5, 7375, 1000]),
        ("950|1.200|13.456", None, [950, 1200, 13456]),
        ("950|1,200|13,456", None, [950, 1200, 13456]),
        ("1.125|2.250|3", None, [1.125, 2.25, 3]),
        ("0,125|7,375", None, [0.125, 7.375]),
        ("−2|$1,500.50|1e3|12%", None, [-2, 1500.5, 1000, 12]),
        ("7,375|1,125", "1.234,5", [7.375, 1.125]),
        ("01.2015|02.2015", "1,234.5", [1.2015, 2.2015]),
    ],
)
def test_a_column_has_one_decimal_mark(values, stated, numbers):
    scale = field(values, stated).as_numbers(np.True_)
    assert (scale.values.tolist(), scale.is_date) == (numbers, False)


@pytest.mark.parametrize(
    ("values", "stated", "cause"),
    [
        ("7,375|1,125", None, "decimals or thousands"),
        ("1,5|2.5|3.5", None, "'1,5', which has another decimal mark"),
        ("3.9|3.10|3.11", None, "version"),
        ("31/01/2020|30/01/2020|01/31/2020", None, "'01/31/2020', which has its day, month and year in another order"),
        ("2020-01-01|17", None, "a number among dates"),
        ("2020-02-30|2020-01-01", None, "no number or date"),
        ("Jan-02|Jan-15|Jan-31|Feb-01", None, "a day with no year"),
        ("2020-01-01", "%d/%m/%Y", "does not fit the format"),
        ("01/02", "%d/%m", "needs %Y"),
    ],
)
def test_what_cannot_be_ordered_is_refused_with_its_cause(values, stated, cause):
    with pytest.raises(InputError, match=cause):
        field(values, stated).as_numbers(np.True_)


def test_labels_that_are_equal_as_floats_stay_apart():
    versions = "3.10|3.1|3.9|3.0|3"
    assert field(versions).distinct(np.True_) == ["3.0", "3.1", "3.9", "3.10"]
    assert (picked(versions, "3.10"), picked(versions, "3.1"), picked(versions, "3")) == ([0], [1], [3, 4])
    assert picked("007|7", "7") == [1]
    ids = [str(1234567890123456789 + step) for step in (0, 1, 3)]
    assert field(ids).distinct(np.True_) == ids
    assert (picked(ids, ids[1]), picked(ids, f"{ids[1]}..")) == ([1], [1, 2])
    with pytest.raises(InputError, match="No document"):
        picked(ids, "1234567890123456791")


def test_a_typed_value_is_read_as_its_column_is():
    assert picked("1,5|7,375|2,50", "2.5") == picked("1,5|7,375|2,50", "2,5") == [2]
    assert picked("1,5|7,375|2,50", "7.375..") == picked("1,5|7,375|2,50", "7,375..") == [1]
    assert picked("3/15/50|4/2/75|2/4/75|1/1/09", "4/2/75..") == [1, 3]
    assert picked("12.2014|01.2015|02.2015", "2015") == picked("12.2014|01.2015|02.2015", "01.2015..") == [1, 2]


def test_marks_for_no_value_are_no_labels_but_can_be_named():
    parties = "Red|NA|#N/A|None|nan|"
    assert field(parties).labels == ["Red", "None"]
    assert (picked(parties, ""), picked(parties, "NA")) == ([1, 2, 4, 5], [1])
    assert field(parties, "text").labels == ["Red", "NA", "#N/A", "None", "nan"]
    assert np.isnan(field("1|#DIV/0!").as_numbers(np.True_).values[1])


def test_na_is_namibia_among_countries_only():
    assert field("ZA|NA|BW|#N/A").codes.tolist() == [0, 1, 2, MISSING]
    assert field("TX|NA|NY|CA").labels == ["TX", "NY", "CA"]
