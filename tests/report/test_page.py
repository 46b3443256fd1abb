import dataclasses
import shutil

import numpy as np
import pytest

from gpuvec.artifacts.storage import Step
from gpuvec.artifacts.strings import Strings
from gpuvec.errors import InputError
from gpuvec.evaluation import Pairs, evaluate
from gpuvec.report import page
from tests.models import model_of
from tests.report.browser import Browser

MARKUP = ["</script><img src=x>", "<!--arrays-->", "$data", "a&b=c#d", "__proto__"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("no chromium on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def make_model(rng, signed=True):
    vectors = rng.normal(size=(80, 70)) if signed else rng.exponential(2, (80, 70)) * (rng.random((80, 70)) < 0.3)
    vectors[1] = vectors[0] + 0.5 * vectors[1]
    model = model_of(vectors, ["piano", "violin", *MARKUP], [*MARKUP, *(f"d{column}" for column in range(5, 70))])
    model.lexicon = dataclasses.replace(model.lexicon, forms=Strings.of(["pianos"]), form_rows=np.array([0]))
    model.history = (Step("embed", {"method": "anchored"}, [MARKUP[0]]),)
    return model


@pytest.fixture
def show(browser, tmp_path):
    def show(model, **options):
        page.write_report(model, tmp_path / "page.html", **options)
        browser.open(tmp_path / "page.html")

    yield show
    assert browser.problems == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [(tmp_path / "page.html").as_uri()]


def text(browser, selector):
    return browser.value(f"document.querySelector('main > section:not([hidden]) {selector}').textContent")


def table(browser, number):
    """The (label, figure) rows of one of the visible tables."""
    rows = f"document.querySelectorAll('main > section:not([hidden]) table')[{number}].tBodies[0].rows"
    return browser.value(
        f"[...{rows}].map(row => [row.cells[0].textContent, +row.querySelector('.figure').textContent])"
    )


def assert_shows(rows, ranking, tolerance):
    """Rounding may swap near ties, so each label is checked against its own value and against its place's."""
    assert len(rows) >= 10
    for (label, figure), (_, at_this_place) in zip(rows, ranking, strict=False):
        assert figure == pytest.approx(dict(ranking)[label], abs=tolerance)
        assert figure == pytest.approx(at_this_place, abs=tolerance)


@pytest.mark.parametrize("signed", [True, False])
def test_the_keyboard_alone_reaches_a_word_a_pair_and_a_dimension(browser, show, rng, signed):
    model = make_model(rng, signed)
    show(model)
    browser.press("Pianos", "Enter")
    assert text(browser, "h2") == "piano"
    assert_shows(table(browser, 0), model.explain("piano", top=70), 0.08)
    assert_shows(table(browser, 1), model.similar("piano", 80), 0.01)

    browser.press("Tab", "vio", "ArrowDown", "Enter")
    assert text(browser, "h2") == "piano and violin"
    parts = table(browser, 0)
    assert browser.value("[...document.querySelectorAll('.figure')].every(c => c.scrollWidth <= c.clientWidth)")
    assert_shows(parts, model.explain("piano", "violin"), 0.003)
    assert float(text(browser, "tfoot tr:last-child .figure")) == pytest.approx(
        model.similarity("piano", "violin"), 0.01
    )

    browser.press("Tab", "Tab", "Tab", "Tab", "Enter")  # Past the button and the two words, to the first part.
    assert text(browser, "#dimension h2") == parts[0][0]
    assert_shows(table(browser, 0), model.top_words(parts[0][0], 80), 0.1)
    browser.press("/", "d6", "Enter")
    browser.press("ArrowDown")
    assert text(browser, "#dimension h2") == "d60"


def test_markup_in_words_titles_and_notes_stays_text(browser, show, rng):
    model = make_model(rng)
    (score,) = evaluate(model, Pairs(MARKUP[0], [("piano", f"w{row}", row) for row in range(10, 30)]))
    show(model, title=MARKUP[0], scores=[score])
    assert browser.value("document.title") == MARKUP[0]
    for word in MARKUP:
        browser.press(word, "Enter")
        assert text(browser, "h2") == word
        browser.press("Tab", "Tab", "/")
    browser.value("(location.hash = 'about')")
    assert text(browser, "li") == text(browser, "td") == MARKUP[0] and score.describe()[0] in text(browser, "tbody")
    assert browser.value("document.images.length") == 0


def test_a_page_that_holds_only_the_commonest_words_says_so(browser, show, rng):
    show(make_model(rng), words=20)
    browser.press("w25", "Enter")
    assert "commonest 20 of the model's 80" in text(browser, "h2 + p")


def test_a_large_model_is_cut_to_the_budget_or_refused(tmp_path, monkeypatch):
    model, row_bytes = model_of(np.ones((50, 64))), 64 + 64 // 8
    monkeypatch.setattr(page, "USUAL_BYTES", 10 * row_bytes)
    monkeypatch.setattr(page, "MOST_BYTES", 30 * row_bytes)
    assert [page.write_report(model, tmp_path / "page.html", words=words) for words in (None, 30)] == [10, 30]
    with pytest.raises(InputError, match="page of 30"):
        page.write_report(model, tmp_path / "page.html", words=31)
