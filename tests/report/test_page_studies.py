"""Findings in the page."""

import copy
import json
import re

import numpy as np
import pypdfium2
import pytest

import gpuvec
from gpuvec.artifacts.privacy import is_private_label
from tests.analysis import speeches
from tests.report.browser import PHONE, all_shown, shown

WORDS = ["word0", "word2"]


@pytest.fixture(scope="module")
def model():
    return speeches.topic_model()


@pytest.fixture(scope="module")
def corpus():
    """The later speeches, which are one party's, use word0 of rivers. Two speeches have one speaker."""
    rng = np.random.default_rng(0)
    texts = [speeches.speech(rng, speeches.tastes(rng), 200, 0.9 * (number >= 20)) for number in range(40)]
    texts[0] += " Zqxjsecret word2 word3."
    return speeches.corpus_of(
        texts,
        id=[f"doc-{number}" for number in range(40)],
        party=["<b>Old"] * 20 + ["New"] * 20,
        year=list(range(1900, 1940)),
        date=[f"2020-{1 + number // 4:02}-{13 + number % 4}" for number in range(40)],
        speaker=[f"Speaker {chr(97 + number // 2)}" for number in range(40)],
        source=[f"/home/hush/case{number // 20}.txt" for number in range(40)],
    )


@pytest.fixture(scope="module")
def groups(corpus, model):
    return gpuvec.compare_groups(corpus, "party", WORDS, model=model, cluster="speaker")


@pytest.fixture(scope="module")
def trend(corpus, model):
    return gpuvec.trend(corpus, "year", WORDS, step=10, model=model, cluster="none")


def page_text(browser):
    return browser.value("document.querySelector('main').innerText")


def test_the_opening_view_leads_to_a_comparison_and_to_which_group_leads(browser, show, model, groups):
    show(model, PHONE, include=groups, sentences=True)
    assert "1 differs" in browser.text(".card li")
    browser.click(shown(".card li a"))
    assert browser.texts("tbody td:nth-child(2)") == ["differs", "no clear difference"]
    assert float(browser.text("tbody .figure")) == pytest.approx(groups["word0"].distance, abs=0.005)
    assert browser.faults_of_layout() == []
    browser.click(shown("tbody a"))
    dimensions = shown("table", -1)
    assert browser.value(f"['a', 'td'].map(tag => {dimensions}.querySelector(tag).textContent)") == [
        "river",
        "more in “New”",
    ]
    assert "word0" in browser.text("blockquote").lower()
    assert re.fullmatch(r"<b>Old, 19\d\d, 2020-\d\d-\d\d, Speaker \w", browser.text("cite"))
    assert browser.faults_of_layout() == []


def test_the_words_that_a_group_is_surely_nearer_to_are_named(browser, show, model, groups):
    show(model, include=groups)
    browser.visit("study=0&of=word0")
    nearest = groups["word0"].nearer["New"][0]
    assert nearest.low > 0 and re.search(f"nearer to {nearest.word}[^.]* in the group “New”", browser.text("h2 + p"))


def test_a_finding_that_is_opened_alone_explains_itself_and_says_what_it_cannot_show(browser, show, model, groups):
    show(model, include=groups)
    browser.visit("study=0&of=word2")
    text = page_text(browser)
    assert browser.text("h2") == "word2: Compared by party (<b>Old and New)"
    assert "No clear difference" in text and "That does not show that the groups agree. With 20 cases" in text
    assert "same speaker" in text and "New (20 documents)" in text and "is no difference" in text
    assert not re.search(r"nest|unit|cluster|--", text)


def test_three_groups_are_named_in_words_and_each_finding_has_its_own_title(browser, show, model, corpus):
    ranges = ["..1909", "1910..1919", "1920.."]
    three = gpuvec.compare_groups(corpus, "year", WORDS, groups=ranges, model=model, cluster="none")
    show(model, PHONE, include=[three, three])
    titles = {browser.visit(f"study={place}&of=word0") or browser.value("document.title") for place in range(2)}
    assert len(titles) == 2
    assert browser.text("h2").startswith("word0: Compared by year (up to 1909, 1910–1919 and 1920 on)")
    assert "more in “1920 on” than " in page_text(browser) and ".." not in page_text(browser)
    assert browser.faults_of_layout() == []


def test_intervals_of_different_colours_never_read_alike(browser, show, model, groups):
    data = copy.deepcopy(groups.as_json())
    for row, low in zip(data["words"][0]["dimensions"], (0.002, -0.002), strict=False):
        row |= {"difference": 0.06, "low": low, "high": 0.12}
    show(model, include=data)
    browser.visit("study=0&of=word0")
    cells = "[row.querySelector('.figure .label').textContent, !row.querySelector('.low')]"
    rows = browser.value(f"[...{shown('table', -1)}.rows].map(row => {cells})")
    assert rows[:2] == [["[0.002, 0.12]", True], ["[-0.002, 0.12]", False]]


def first_plot(browser, selector, attribute):
    nodes = f"[...{shown('svg')}.querySelectorAll('{selector}')]"
    return browser.value(f"{nodes}.map(node => [node.textContent, +node.getAttribute('{attribute}')])")


def test_a_trend_has_years_a_turn_and_a_direction_and_shows_few_uses(browser, show, model, trend, tmp_path):
    data = copy.deepcopy(trend.as_json())
    data["words"][0]["uses"][1] = 4
    (tmp_path / "trend.json").write_text(json.dumps(data))
    show(model, include=[tmp_path / "trend.json"])
    browser.press("word0", "Enter")
    browser.click(shown(".note a"))
    assert browser.text("h2") == "word0: Change by year, 1900–1939"
    assert f"Around 1920 it moved towards {trend['word0'].towards[0].word}" in browser.text("h2 + p")
    assert browser.text(".card:has(svg) h3 a") == "river"
    heights = [-down for _, down in first_plot(browser, "circle", "cy")]
    assert len(heights) == 4 and min(heights[2:]) > max(heights[:2]) + 30

    ticks, across = dict(first_plot(browser, ".tick", "x")), [x for _, x in first_plot(browser, "circle", "cx")]
    assert across[0] < ticks["1910"] < across[1] < ticks["1920"] < across[2] < ticks["1930"] < across[3]
    assert first_plot(browser, "text.turn", "x") == [["1920", ticks["1920"]]]
    assert first_plot(browser, "text.few", "x") == [["4", across[1]]]
    assert browser.texts(".uses .figure") == [f"{uses:,}" for uses in data["words"][0]["uses"]]


def test_a_trend_by_date_is_marked_in_months(browser, show, model, corpus):
    show(model, PHONE, include=gpuvec.trend(corpus, "date", ["word0"], step="1m", model=model, cluster="none"))
    browser.visit("study=0&of=word0")
    ticks = first_plot(browser, ".tick", "x")
    assert len(ticks) >= 3 and all(re.fullmatch(r"[A-Z][a-z]+ 2020", text) for text, _ in ticks)
    across = [x for _, x in first_plot(browser, "circle", "cx")]
    assert across[0] < dict(ticks)["Feb 2020"] < across[1]
    assert across[4] < first_plot(browser, "text.turn", "x")[0][1] < across[5]
    assert browser.faults_of_layout() == []


def test_a_printed_plot_is_on_the_sheet_of_its_name(browser, show, model, trend):
    data = copy.deepcopy(trend.as_json())
    data["words"][0]["dimensions"] = [data["words"][0]["dimensions"][0] | {"label": ["plotname"]}] * 24
    show(model, include=data)
    browser.visit("study=0&of=word0")
    assert browser.value(f"{all_shown('svg')}.length") == 24
    sheets = [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(browser.printed())]
    names, plots = ([len(re.findall(text, sheet)) for sheet in sheets] for text in ("plotname", r"1930(?!–)"))
    assert names == plots and sum(names) == 24 and np.count_nonzero(names) > 2


def test_a_page_holds_no_sentence_path_excluded_name_or_rare_word_of_a_finding(model, corpus, tmp_path):
    found = gpuvec.compare_groups(
        corpus, "source", ["word0", "zqxjsecret"], where="speaker!=Speaker c", model=model, cluster="none"
    )
    gpuvec.write_report(model, tmp_path / "page.html", include=[found])
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    sentence = next(iter(found.as_json()["words"][0]["sentences"].values()))[0]["text"]
    assert [secret for secret in (sentence, "hush", "case0", "Speaker c", "zqxjsecret") if secret in text] == []
    assert "(group 1 and group 2), where some values of speaker are left out" in text


def test_labels_are_private_if_they_are_paths_addresses_or_long_numbers():
    private = ["/home/x/a", "~/a", r"C:\x\a", "cases/a.dat", "Ann Lee.docx", "ann@x.org", "555-123-4567", "MRN0012345"]
    public = [
        "Asian/Pacific",
        "nytimes.com",
        "2020-03-01",
        "3/15/1950",
        "1880-1929",
        "100000..",
        "$100,000",
        "3.141592",
    ]
    assert [label for label in private + public if is_private_label("source", label)] == private
    assert is_private_label("file_path", "a")


def test_what_is_no_finding_is_refused(model, tmp_path):
    (tmp_path / "other.json").write_text('{"output": []}')
    for other in (tmp_path / "other.json", model):
        with pytest.raises(gpuvec.InputError, match="not a comparison"):
            gpuvec.write_report(model, tmp_path / "page.html", include=other)


def test_senses_are_shown_with_their_shares_in_groups_and_over_time(browser, show, model, corpus, groups):
    by_party, by_year = (
        gpuvec.senses(corpus, "word0", model=model, by=by, senses=2, cluster="none") for by in ("party", "year")
    )
    shifted = copy.deepcopy(groups.as_json())
    shifted["words"][0]["senses"] = [{"label": "river0, river1", "sides": ["<b>Old", "New"], "shares": [0.1, 0.9]}]
    show(model, PHONE, include=[by_party, by_year, shifted], sentences=True)
    browser.press("word0", "Enter")
    browser.click(shown(".note a"))
    assert browser.text("h2") == "The senses of “word0”, by party"
    assert browser.texts(".columns h3") == [f"“{sense.label}”" for sense in by_party]
    shown_shares = [int(text.partition("%")[0]) for text in browser.texts(".leads .figure")]
    assert shown_shares == pytest.approx([100 * share for sense in by_party for share in sense.shares], abs=0.51)
    assert browser.text("blockquote").startswith(by_party[0].sentences[0].text)
    assert browser.faults_of_layout() == []

    browser.visit("study=1&of=word0")
    heights = [-down for _, down in first_plot(browser, "circle", "cy")]
    assert np.corrcoef(heights, by_year[0].shares)[0, 1] == pytest.approx(1)
    browser.visit("study=2&of=word0")
    shift = "“river0, river1” makes up 10% of the word's uses in the group “<b>Old”, and 90% in the group “New”"
    assert shift in page_text(browser) and "found by the program" in page_text(browser)


def test_a_word_that_cannot_be_tested_is_not_counted_as_one_that_agrees(browser, show, model, groups):
    mixed = copy.deepcopy(groups.as_json())
    mixed["words"][1] |= dict.fromkeys(["distance", "low", "high", "p", "q", "significant"])
    mixed["exclusive"] = [{"word": "word2", "group": "New", "uses": 50, "units": 5, "elsewhere": 1}]
    alone = mixed | {"words": mixed["words"][1:], "tested": 1, "found": []}
    show(model, include=[mixed, alone])
    first, second = browser.texts(".card li")
    assert first.endswith("The one word that was tested differs: word0. 1 other word could not be tested.")
    assert second.endswith("(2). 1 word could not be tested.")
    browser.visit("study=1")
    assert "used almost only in “New”" in page_text(browser) and "groups agree" not in page_text(browser)
