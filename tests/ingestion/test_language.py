"""The language of a corpus, and that every way in reads text alike."""

import csv
import html
import json

import numpy as np
import pytest

import gpuvec
from gpuvec import InputError
from gpuvec.artifacts.corpus import as_text
from gpuvec.tokens import tokenize

TEXTS = {
    "en": "The children walked to the old houses by the river, and they have not come back since that morning.",
    "de": "Die Kinder sind am Morgen zu den alten Häusern am Fluss gegangen und seitdem nicht zurückgekommen.",
    "fr": "Les enfants ont traversé l'Europe pendant l'été, dit-il, et ils ne sont pas encore revenus chez eux.",
    "bg": "Децата отидоха сутринта до старите къщи край реката и оттогава не са се върнали при родителите си.",
    "fa": "بچه‌ها صبح به خانه‌های قدیمی کنار رودخانه رفتند و از آن زمان تا کنون به خانه برنگشته‌اند.",
    "la": "Pueri mane ad veteres domos prope flumen ambulaverunt, neque postea ad parentes suos reversi sunt.",
    "vi": "Bọn trẻ đã đi bộ đến những ngôi nhà cũ bên bờ sông vào buổi sáng và từ đó chưa trở về.",
    "ko": "아이들은 아침에 강가에 있는 오래된 집으로 걸어갔고 그 뒤로 아직 돌아오지 않았다.",
}


def notes(corpus):
    return " ".join(corpus.history[0].notes)


@pytest.mark.parametrize("language", TEXTS)
def test_a_corpus_builds_in_its_own_language(ingest, language):
    corpus = ingest(TEXTS[language], normalize="lemma")
    has_lemmas = language not in ("vi", "ko")
    assert corpus.table.normalizer.language == language
    assert corpus.table.normalizer.mode == ("lemma" if has_lemmas else "lower")
    assert ("There are no lemmas" in notes(corpus)) != has_lemmas


def test_a_language_that_is_asked_for_is_taken_or_refused(ingest):
    assert ingest(TEXTS["de"], language="en").table.normalizer.language == "en"
    with pytest.raises(InputError, match="no lemmas for --language vi"):
        ingest(TEXTS["vi"], language="vi", normalize="lemma")


@pytest.mark.parametrize(
    ("text", "language"), [("aa bb cc dd " * 50, "en"), ("ŧŋđ ħŧŋ đħŧ ŋŋđ ŧħħ đđŋ ħŋŧ " * 9, "und")]
)
def test_text_in_no_known_language_says_so(ingest, text, language):
    corpus = ingest(text, normalize="lemma")
    assert corpus.table.normalizer.language == language
    assert "could not be told" in notes(corpus)


@pytest.mark.parametrize("order", ["blocks", "reversed", "alternating"])
def test_the_larger_part_decides_whatever_the_order_of_files(tmp_path, order):
    """French has 56% of the text, in as many files. Its elisions show that its rules read all of it."""
    sizes = {"en": 4400 // len(TEXTS["en"]), "fr": 5600 // len(TEXTS["fr"])}
    languages = {"blocks": sorted([*sizes] * 20), "reversed": sorted([*sizes] * 20)[::-1], "alternating": [*sizes] * 20}
    (folder := tmp_path / "texts").mkdir()
    for number, language in enumerate(languages[order]):
        (folder / f"{number:02}.txt").write_text(f"{TEXTS[language]} " * sizes[language], encoding="utf-8")
    corpus = gpuvec.ingest(folder, tmp_path / "corpus.h5", normalize="lower")
    assert corpus.table.normalizer.language == "fr"
    assert "several languages (fr 5" in notes(corpus)
    assert {word for sentence in corpus for word in sentence if "europe" in word} == {"europe"}


def test_a_quoted_sentence_keeps_its_elisions_closed():
    text = "L’été, l'Europe dort."
    assert as_text(next(tokenize([text], "fr"))) == text


SOILED = (
    "The govern-\nment gave a well-\nknown <b>ﬁrst</b> re\xadply &amp; more<br>See https://t.co/Ab1 on CD4+ or CD4- "
    'cells 😀 <templatestyles src="a.css" /> as a < b.'
)
CLEAN = [
    ["the", "government", "gave", "a", "well-known", "first", "reply", "more"],
    ["see", "https://t.co/ab1", "on", "cd4+", "or", "cd4-", "cells", "😀", "as", "a", "b"],
]


def test_every_way_in_reads_alike(read, tmp_path):
    with (tmp_path / "row.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id", "text"], [1, SOILED]])
    contents = {
        "a.txt": SOILED,
        "a.jsonl": json.dumps({"text": SOILED}),
        "a.csv": (tmp_path / "row.csv").read_bytes(),
        "wiki_00": f'<doc id="1" title="A">\n{html.escape(SOILED, quote=False)}\n</doc>\n',
        "a.html": SOILED,
    }
    assert {name: read(content, name) for name, content in contents.items()} == dict.fromkeys(contents, CLEAN)


def test_fit_and_transform_read_alike(rng):
    words = [word for sentence in CLEAN for word in sentence]
    texts = [" ".join(rng.permutation(words)) for _ in range(60)]
    vectorizer = gpuvec.TextVectorizer(
        dims=4, normalize="lower", min_count=1, word_columns=False, options={"method": "explicit"}
    )
    model = vectorizer.fit([*texts, SOILED]).model_
    assert {"😀", "cd4+", "cd4-", "https://t.co/ab1"} <= set(model.words) <= set(words)
    soiled, clean = vectorizer.transform([SOILED, ". ".join(map(" ".join, CLEAN))])
    assert np.any(clean)
    np.testing.assert_allclose(soiled, clean, atol=1e-6)
