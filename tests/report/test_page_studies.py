"""Group comparisons and trends in the page."""

import json

import numpy as np
import pytest

import gpuvec
from tests.analysis import speeches
from tests.report.browser import PHONE, shown


@pytest.fixture(scope="module")
def studies():
    """The later speeches, which are one party's, use word0 of rivers."""
    rng, model = np.random.default_rng(0), speeches.topic_model()
    texts = [speeches.speech(rng, speeches.tastes(rng), 200, 0.9 * (number >= 20)) for number in range(40)]
    corpus = speeches.corpus_of(texts, party=["<b>Old"] * 20 + ["New"] * 20, year=list(range(1900, 1940)))
    words = ["word0", "word1"]
    groups = gpuvec.compare_groups(corpus, "party", words, model=model)
    return model, groups, gpuvec.trend(corpus, "year", words, step=10, model=model)


def test_an_included_comparison_shows_its_figures_and_which_group_leads(browser, show, studies):
    model, groups, _ = studies
    show(model, PHONE, include=groups, sentences=True)
    browser.click("document.getElementById('study-tab')")
    assert browser.texts("tbody td:nth-child(2)") == ["differs", "no clear difference"]
    assert float(browser.text("tbody .figure")) == pytest.approx(groups["word0"].distance, abs=0.005)
    assert browser.faults_of_layout() == []
    browser.click(shown("tbody a"))
    assert (browser.text(".leads a"), browser.text(".leads td")) == ("river", "more in New")
    assert sorted(browser.texts(".columns h3")) == ["<b>Old", "New"]
    assert "word0" in browser.text("blockquote").lower()
    assert browser.faults_of_layout() == []


def test_an_included_trend_draws_the_rise(browser, show, studies, tmp_path):
    model, _, trend = studies
    (tmp_path / "trend.json").write_text(json.dumps(trend.as_json()))
    show(model, include=[tmp_path / "trend.json"])
    browser.press("word0", "Enter")
    browser.click(shown(".note a"))
    assert (browser.text("h2"), browser.text(".card h3 a")) == ("word0 by year", "river")
    points = browser.value(f"{shown('polyline')}.getAttribute('points')").split()
    heights = [-float(point.split(",")[1]) for point in points]
    assert len(heights) == 4 and min(heights[2:]) > max(heights[:2]) + 30


def test_sentences_stay_out_unless_asked_for_and_another_file_is_refused(studies, tmp_path):
    model, groups, _ = studies
    gpuvec.write_report(model, tmp_path / "page.html", include=[groups])
    sentence = groups.as_json()["words"][0]["sentences"]["New"][0]["text"]
    assert sentence not in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(gpuvec.InputError, match="file names"):
        gpuvec.write_report(model, tmp_path / "page.html", include=groups.as_json() | {"by": "file"})
    (tmp_path / "other.json").write_text('{"output": []}')
    for other in (tmp_path / "other.json", model):
        with pytest.raises(gpuvec.InputError, match="not a comparison"):
            gpuvec.write_report(model, tmp_path / "page.html", include=other)
