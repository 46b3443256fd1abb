import csv

import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts import subcorpus
from gpuvec.artifacts.subcorpus import matching, picked
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.count import CountSettings
from gpuvec.spectral import search

FIELDS = {
    "party": ["Red", "red ", "Blue", "", "a<b"],
    "year": ["999", "1945", "1945.0", "unknown", "1,970"],
    "era": ["1880-1929", "1880-1929", "1930s", "1930s", "1900"],
    "iso": ["2019-12-31T23:59:59Z", "2020-01-01", "2020-03-31 18:00+09:00", "2020-04", "2021"],
    "day": ["31/12/2019", "01/01/2020", "31/03/2020", "01/04/2020", "2021-01-02"],
    "month": ["12/31/2019", "1/1/2020", "3/31/2020 6:00 PM", "4/1/2020", "1/1/2021"],
    "named": ["December 31, 2019", "1 Jan 2020", "Tue Mar 31 18:00:00 +0000 2020", "April 2020", "2021"],
    "compact": ["20191231", "20200101", "20200331", "20200401", "20210101"],
    "unclear": ["01/02/2020", "03/02/2020", "", "", ""],
    "rough": ["1850", "c. 1860s", "1870", "", "1890"],
}


def ingested(folder, columns):
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return gpuvec.ingest(folder / "a.csv", folder / "a.h5")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return ingested(tmp_path_factory.mktemp("fields"), FIELDS | {"text": ["The dog barks."] * 5})


@pytest.mark.parametrize(
    ("where", "documents"),
    [
        ("PARTY = RED", [0, 1]),
        ("party!=red", [2, 3, 4]),
        ("party=", [3]),
        ("party=a<b;party==blue", [2, 4]),
        ("year=1945", [1, 2]),
        ("year>=1945", [1, 2, 4]),
        ("year>1945", [4]),
        ("year<1945", [0]),
        ("year>1000;year<=1945;party=red", [1]),
        ("1000<year<=1970", [1, 2, 4]),
        ("year=..999;year=1970..", [0, 4]),
        ("year=1900-1950", [1, 2]),
        ("year!=1900..1950", [0, 3, 4]),
        ("era=1880-1929", [0, 1]),
        ("rough>1850;rough!=c. 1860s", [2, 4]),
        ("unclear=01/02/2020", [0]),
    ],
)
def test_conditions_pick_documents(corpus, where, documents):
    assert np.flatnonzero(matching(corpus, where.split(";"))).tolist() == documents


@pytest.mark.parametrize("field", ["iso", "day", "month", "named", "compact"])
def test_a_date_stands_for_its_whole_day_month_or_year(corpus, field):
    expected = {"=2020": [1, 2, 3], "=2020-03": [2], "<=2020-03-31": [0, 1, 2], ">2020": [4], "<2020": [0]}
    expected |= {"=2020-02..2020-04": [2, 3], "=2019-2020": [0, 1, 2, 3], ">=31/03/2020": [2, 3, 4]}
    assert {end: np.flatnonzero(matching(corpus, [field + end])).tolist() for end in expected} == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("party>3", "no numbers or dates"),
        ("year>=soon", "Give a number"),
        ("iso<May", "Give a date"),
        ("year>3000", "No document has"),
        ("year=3000", "commonest values"),
        ("unclear>2019", "the day first or the month first"),
        ("rough>1850", "'c. 1860s', which is no number or date"),
    ],
)
def test_a_condition_that_cannot_be_judged_is_an_error(corpus, where, message):
    with pytest.raises(InputError, match=message):
        matching(corpus, [where])


@pytest.mark.parametrize("where", ["year", "=3", "year>="])
def test_a_condition_is_checked_before_any_work(where):
    with pytest.raises(InputError, match="A shell needs the quotes"):
        CountSettings(where=[where])


def test_picked_documents_are_as_if_read_alone(tmp_path, rng, monkeypatch):
    words = ["dog", "cat", "water", "food", "king", "war", "house"]
    texts = [" ".join(rng.choice(words[: 5 + 2 * (n % 3 == 0)], rng.integers(1, 40))) + "." for n in range(60)]
    whole = ingested(tmp_path, {"n": [n % 3 for n in range(60)], "text": texts})
    (tmp_path / "part").mkdir()
    alone = ingested(tmp_path / "part", {"n": [1] * 40, "text": [text for n, text in enumerate(texts) if n % 3]})
    monkeypatch.setattr(subcorpus, "CHUNK", 64)
    part = picked(whole, ["n>0"], Runtime())
    assert list(part) == list(alone) and part.field("n") == ["1", "2"] * 20
    assert part.document_name(2) == whole.document_name(4)
    assert {hit.document % 3 for hit in search(whole, "dog", where="n=2", stopwords="none")} == {2}
    options = {"method": "spectral", "raw": True, "stopwords": "none"}
    ours, theirs = gpuvec.build(whole, where="n>0", **options), gpuvec.build(alone, **options)
    assert (ours.words, ours.dimensions) == (theirs.words, theirs.dimensions)
    assert np.array_equal(ours.vectors, theirs.vectors)
