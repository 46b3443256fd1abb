"""The page, tried in each browser as a reader would."""

import dataclasses
import re

import numpy as np
import pytest

from gpuvec.artifacts.storage import Step
from gpuvec.errors import InputError
from gpuvec.evaluation import Pairs, evaluate
from gpuvec.report import page
from tests.models import model_of
from tests.report.browser import DESKTOP, PHONE, all_shown, shown

MARKUP = ["</script><img src=x>", "<!--arrays-->", "$data", "a&b=c#d", "__proto__"]
WORDS = ["piano", "violin", "receive", "oil", "soil", "telecommunications", "new", "york", "new york"]
DIMENSIONS = [*MARKUP, "soil", "oil", "telecommunications", *(f"d{column}" for column in range(8, 70))]


def make_model(rng, signed=True):
    vectors = rng.normal(size=(80, 70)) if signed else rng.exponential(2, (80, 70)) * (rng.random((80, 70)) < 0.3)
    vectors[1] = vectors[0] + 0.5 * vectors[1]
    vectors[5, 7] = 9
    model = model_of(vectors, [*WORDS, *MARKUP], DIMENSIONS)
    model.history = (Step("embed", {"method": "anchored"}, [MARKUP[0]]),)
    return model


def table(browser, number):
    """The (name, figure) rows of one of the visible tables."""
    cells = "[row.querySelector('a').textContent, +row.querySelector('.figure').textContent]"
    return browser.value(f"[...{shown('table', number)}.tBodies[0].rows].map(row => {cells})")


def assert_shows(rows, ranking, tolerance):
    """Rounding may swap near ties, so each name is checked against its own value and against its place's."""
    assert len(rows) >= 10
    for (name, figure), (_, at_this_place) in zip(rows, ranking, strict=False):
        assert figure == pytest.approx(dict(ranking)[name], abs=tolerance)
        assert abs(figure) == pytest.approx(abs(at_this_place), abs=tolerance)


@pytest.mark.parametrize("signed", [True, False])
def test_the_keyboard_alone_reaches_a_word_a_pair_and_a_dimension(browser, show, rng, signed):
    model = make_model(rng, signed)
    show(model)
    browser.press("Piano", "Enter")
    assert browser.text("h2") == "piano"
    assert_shows(table(browser, 0), model.explain("piano", top=70), 0.08)
    assert_shows(table(browser, 1), model.similar("piano", 80), 0.01)
    assert browser.text("th .label") == ", ".join(model.labels[model["piano"].argmax()])

    browser.press("Tab", "vio", "ArrowDown", "Enter")
    assert browser.text("h2") == "piano and violin"
    parts = table(browser, 0)
    expected = dict(model.explain("piano", "violin"))
    assert len(parts) > 3 and dict(parts) == pytest.approx({name: expected[name] for name, _ in parts}, abs=0.003)
    cosine = float(browser.text("tfoot tr:last-child .figure"))
    assert cosine == pytest.approx(model.similarity("piano", "violin"), 0.01)

    browser.press("Tab", "Tab", "Tab", "Tab", "Enter")  # Past the button and the two words, to the first part.
    assert browser.text("h2") == parts[0][0]
    assert_shows(table(browser, 0), model.top_words(parts[0][0], 80), 0.1)
    browser.press("/", "d6", "Enter")
    browser.press("ArrowDown")
    assert browser.text("h2") == "d61"


def test_markup_in_words_titles_and_notes_stays_text(browser, show, rng):
    model = make_model(rng)
    (score,) = evaluate(model, Pairs(MARKUP[0], [("piano", f"w{row}", row) for row in range(20, 40)]))
    show(model, title=MARKUP[0], scores=[score], about=MARKUP[0], notes=True)
    assert browser.value("document.title") == MARKUP[0]
    for word in MARKUP:
        browser.press(word, "Enter")
        assert browser.text("h2") == word
        browser.press("Tab", "Tab", "/")
    browser.visit("about")
    assert browser.text("details li") == browser.text(".score bdi") == browser.text(".card p") == MARKUP[0]
    assert browser.text(".score .value") == score.describe()[0]
    assert browser.value("document.images.length") == 0


def test_a_misspelt_second_word_is_mended_and_the_first_stays(browser, show, rng):
    show(make_model(rng))
    browser.press("piano", "Tab", "recieve")
    assert browser.texts("#other-options li") == ["receive"]
    browser.press("Enter")
    assert browser.text("h2") == "“recieve” is not here"
    browser.click(shown(".chips a"))
    assert browser.text("h2") == "piano and receive"


def test_a_phrase_and_its_words_lead_to_each_other(browser, show, rng):
    show(make_model(rng))
    browser.press("York", "Enter")
    browser.click(shown(".note a"))
    assert (browser.text("h2"), browser.texts(".note a")) == ("new york", ["new", "york"])


def cells(browser, selector):
    return browser.value(f"{all_shown(selector + ' tbody tr')}.map(row => [...row.cells].map(one => one.innerText))")


@pytest.fixture
def fruit(rng):
    """Guava is rare, so its vector is short. King has a trace of crop. Both fruits are below zero in food."""
    vectors = np.concatenate([np.zeros((3, 40)), rng.normal(size=(200, 40)) / 8])
    vectors[:3, :5] = [[0.6, 0.4, -0.3, 0, 0.3], [0.2, 0.06, -0.1, 0, 0], [0, 0.04, 0.1, 0.8, 0]]
    return model_of(vectors, ["banana", "guava", "king"], ["fruit", "crop", "food", "crown", *map(str, range(36))])


def test_a_pair_shows_the_values_of_the_words_own_views_and_how_they_make_a_part(browser, show, fruit):
    show(fruit)
    browser.visit("word=banana&other=guava")
    assert browser.text("h2 + p").startswith("Very close.")
    (name, *values, _, part), (second, *_) = cells(browser, ".pair")
    assert (name.split()[0], second.split()[0], values) == ("fruit", "crop", ["0.60", "0.20"])
    divisor = float(re.search(r"divided by ([\d.]+)", browser.text(".card .note"))[1])
    assert float(part) == pytest.approx(0.6 * 0.2 / divisor, abs=0.005)
    assert sum(map(float, browser.texts(".pair .figure")[:-1])) == pytest.approx(
        fruit.similarity("banana", "guava"), 0.01
    )
    stronger = browser.texts(".columns .card")
    assert "fruit" in stronger[0] and stronger[1].endswith("Nowhere.")


def test_words_share_only_what_both_are_strong_in(browser, show, fruit):
    show(fruit)
    browser.visit("word=king&other=banana")
    assert browser.text("h2 + p").startswith("Not close.")
    assert "no dimension in which both" in browser.text(".card")
    assert [row[0].split()[0] for row in cells(browser, ".apart")] == ["crown", "fruit", "crop", "0"]


@pytest.mark.parametrize(
    ("typed", "heading"),
    [
        ("Piano violin", "piano and violin"),
        ("piano, new york", "piano and new york"),
        ("new york vs. oil", "new york and oil"),
        ("new york soil", "new york and soil"),
        ("new york", "new york"),
        ("piano xqz", "“piano xqz” is not here"),
    ],
)
def test_two_words_in_one_box_are_compared(browser, show, rng, typed, heading):
    show(make_model(rng))
    browser.press(typed, "Enter")
    assert browser.text("h2") == heading


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_dimension_that_is_picked_stays_under_the_pointer(browser, show, rng, size):
    show(make_model(rng), size)
    browser.visit("dimension=d40")
    item = "document.getElementById('dimension-list-42')"
    browser.value(f"({item}.scrollIntoView({{block: 'nearest'}}), true)")
    before = browser.value(f"{item}.getBoundingClientRect().top")
    browser.click(item)
    assert (browser.text("h2"), browser.value(f"{item}.getBoundingClientRect().top")) == ("d42", before)


def test_conditions_and_the_language_are_given_in_words(browser, show, rng):
    model = make_model(rng)
    model.history = (Step("count", {"where": ["year=1970..", "patient!=Ann"], "families": "all"}, []),)
    show(model)
    browser.visit("about")
    facts = browser.texts("dd")
    assert "English" in facts
    assert "year is 1970 on and some values of patient are left out" in facts
    assert "families" not in browser.value("document.body.innerText")


def test_back_returns_to_the_scroll_position_the_focus_and_the_filter(browser, show, rng):
    show(make_model(rng), PHONE)
    browser.visit("dimension=")
    browser.press("/", "d2", "Enter")
    listed = browser.texts("#dimension-list li")
    browser.value(f"{shown('td ~ td', -1)}.scrollIntoView()")
    scroll, word = browser.value("scrollY"), browser.texts("th a")[-1]
    browser.click(shown("th a", -1))
    assert (browser.text("h2"), browser.value("scrollY")) == (word, 0) and scroll > 100
    browser.visit("dimension=oil")
    assert browser.value("document.getElementById('filter').value") == ""

    browser.go("history.go(-2)")
    assert (browser.text("h2"), browser.texts("#dimension-list li")) == ("d20", listed)
    assert browser.value("[scrollY, document.activeElement.textContent]") == [scroll, word]


def test_a_dimension_is_found_by_its_own_name_and_an_unknown_one_says_so(browser, show, rng):
    show(make_model(rng))
    browser.visit("dimension=")
    browser.press("/", "Oil", "Enter")
    assert browser.text("h2") == "oil"
    browser.visit("dimension=oiil")
    assert (browser.text("h2"), browser.texts(".chips a")) == ("“oiil” is not a dimension", ["oil"])


VIEWS = ["word=telecommunications", "word=telecommunications&other=piano", "dimension=telecommunications", "about"]


def test_each_view_has_its_own_title(browser, show, rng):
    show(make_model(rng))
    titles = [browser.value("document.title")]
    titles += [browser.visit(view) or browser.value("document.title") for view in VIEWS]
    assert len(set(titles)) == 5


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_no_word_or_figure_is_cut_or_broken_and_the_button_stays_clear(browser, show, rng, size):
    model = make_model(rng)
    show(model, size, scores=evaluate(model, Pairs("pairs", [("piano", f"w{row}", row) for row in range(20, 40)])))
    assert browser.value("innerWidth") == size[0]
    for keys in (["w"], ["Tab", "w"]):
        browser.press(*keys)
        assert browser.value("document.querySelectorAll('form [role=option]').length") == 8
        middle = f"(box => [box.x + box.width / 2, box.y + box.height / 2])({shown('button')}.getBoundingClientRect())"
        assert browser.value(f"document.elementFromPoint(...{middle}).tagName") == "BUTTON"
    for view in VIEWS:
        browser.visit(view)
        assert browser.faults_of_layout() == []


def test_the_page_explains_its_figures_and_holds_no_note_of_the_builder(browser, show, rng, tmp_path):
    model = make_model(rng)
    model.history = (Step("embed", {"method": "anchored"}, ["CuPy is not installed"]),)
    (score,) = evaluate(model, Pairs("pairs", [("piano", f"w{row}", row) for row in range(20, 40)]))
    show(model, scores=[dataclasses.replace(score, set="SimLex-999.txt")], about="Letters of 1850.")
    browser.visit("about")
    text = " ".join(browser.texts(".card"))
    assert all(said in text for said in ("Letters of 1850.", "A cosine says", "About 35 is good"))
    assert "CuPy" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_page_that_holds_only_the_commonest_words_says_so(browser, show, rng):
    show(make_model(rng), words=20)
    browser.press("w25", "Enter")
    assert "commonest 20 of the model's 80" in browser.text("h2 + p")


def test_a_model_of_one_word_opens(browser, show):
    show(model_of([[1]], ["cat"], ["cat"]))
    browser.click(shown(".chips a"))
    assert browser.text("h2") == "cat"


def test_a_large_model_is_cut_to_the_budget_or_refused(tmp_path, monkeypatch):
    model, row_bytes = model_of(np.ones((50, 64))), 64 + 64 // 8
    monkeypatch.setattr(page, "USUAL_BYTES", 10 * row_bytes)
    monkeypatch.setattr(page, "MOST_BYTES", 30 * row_bytes)
    assert [page.write_report(model, tmp_path / "page.html", words=words) for words in (None, 30)] == [10, 30]
    with pytest.raises(InputError, match="page of 30"):
        page.write_report(model, tmp_path / "page.html", words=31)
