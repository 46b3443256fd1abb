"""The page answers a typed spelling as the library does, and holds nothing private."""

import itertools
import json

import pytest

import gpuvec
from gpuvec.interchange.sets import gensim_data
from tests import topics

NEWS = (gensim_data() / "lee_background.cor").read_text(encoding="utf-8")[:90_000]
EXTRA = "The U.S. has a piano in New York. The IS flag was seen. The ﬁrst interest rate isn't John's.\n" * 6
OTHER_LANGUAGES = {
    "fr": "L'Europe a vu l'été des chevaux. Le cheval dit qu'il aime les maisons et la maison d'Europe.\n" * 9,
    "ru": "Еще один черный кот идет домой, а ёлка все ещё стоит. Чёрный пес идёт в лес.\n" * 9,
    "tr": "Irmak ve ışık İstanbul için bir şehir. IŞIK ve ırmak bu istanbul evleri ile ev.\n" * 9,
}


def variants(text):
    """Words and pairs of words of a text as people would type them, and some that it lacks."""
    tokens = text.split()
    typed = [*tokens, *map(" ".join, itertools.pairwise(tokens)), "pianos", "interest_rates", "xqz", "is"]
    retypings = [str, str.lower, str.upper, str.title, " {}.".format, "{}-n".format]
    retypings.append(lambda word: word if "'" in word else f"{word}’s")
    retypings.append(lambda word: word if "'" in word else f"#{word}")
    return sorted({retype(spelling) for spelling in typed for retype in retypings})


def assert_same_answers(browser, model, typed):
    rows = browser.value(f"{json.dumps(typed)}.map(word => window.findRow(word) ?? null)")
    assert sum(row is not None for row in rows) > 10
    wrong = [(word, row) for word, row in zip(typed, rows, strict=True) if row != model.lexicon.find(word)]
    assert not wrong, f"{len(wrong)} of {len(typed)}: {wrong[:: len(wrong) // 20 + 1]}"


@pytest.fixture(scope="module", params=["lemma", "stem", "lower", "none"])
def news(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("news") / "news.txt"
    path.write_text(EXTRA + NEWS, encoding="utf-8")
    return gpuvec.build(path, normalize=request.param, dims=8, min_count=1)


def test_english_spellings_find_the_librarys_row(browser, show, news):
    show(news)
    assert_same_answers(browser, news, variants(EXTRA + NEWS[:2500]))


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_elisions_and_dotless_letters_find_the_librarys_row(browser, show, tmp_path, language):
    (tmp_path / "text.txt").write_text(OTHER_LANGUAGES[language], encoding="utf-8")
    model = gpuvec.build(
        tmp_path / "text.txt", language=language, dims=2, normalize="lower" if language == "tr" else "stem"
    )
    show(model)
    assert_same_answers(browser, model, variants(OTHER_LANGUAGES[language]))


def test_tagged_and_cased_vocabularies_find_the_librarys_row(browser, show, tmp_path, rng):
    tagged = gpuvec.build(topics.write_tagged(tmp_path / "text.vert", 0), dims=4)
    cased = gpuvec.name(rng.random((6, 3)), words=["apple", "Apple", "Paris", "New_York", "US", "us"])
    for model in (tagged, cased):
        show(model)
        assert_same_answers(browser, model, variants(" ".join([*topics.WORDS[:20], "Apple Paris New York US"])))


def test_an_absent_word_gets_its_true_reason(browser, show, tmp_path):
    (tmp_path / "news.txt").write_text(EXTRA + "It was 1999.\n" * 9 + NEWS, encoding="utf-8")
    show(gpuvec.build(tmp_path / "news.txt", method="explicit", dims=30, min_count=3))
    reasons = dict.fromkeys(["was", "Has", "is"], "too common") | {"1999": "is a number", "xqz": "never seen"}
    reasons["police say xqz"] = "phrases"
    for typed, reason in reasons.items():
        browser.visit(f"word={typed}")
        assert reason in browser.text("h2 + p")
    assert browser.texts(".chips a") == ["police", "say"]


def test_the_page_holds_no_sentence_path_or_rare_token(tmp_path):
    path = tmp_path / "clients-of-jones.txt"
    path.write_text("Nobody may read this repeated line of text.\n" * 40 + "Zyxwvuts wrote.\n" + NEWS, encoding="utf-8")
    gpuvec.write_report(gpuvec.build(path, dims=8, min_count=3), tmp_path / "page.html", notes=True)
    text = (tmp_path / "page.html").read_text(encoding="utf-8").lower()
    assert "repeated sentences" in text
    assert [secret for secret in ("nobody may", "zyxwvuts", "clients-of", tmp_path.name) if secret in text] == []
