"""What a token and a sentence are, by example."""

import html.entities

import pytest

from gpuvec.tokens import is_word, tokenize
from tests.tokens.scanned import scanned, sentences


def tokens(text, language="en"):
    return next(tokenize([text], language))


def cases(*rows):
    return pytest.mark.parametrize(("text", "expected"), rows)


@cases(
    ("The XR-200 isn't well-known, is it?", "The XR-200 isn't well-known , is it ?"),
    ("3.14 and 1,000, 7", "3.14 and 1,000 , 7"),
    ("AT&T, C++ and C# in the U.S.", "AT&T , C++ and C# in the U.S ."),
    ("end.Next example.org", "end . Next example.org"),
    ("a--b 'quoted' dogs' (x)", "a - - b ' quoted ' dogs ' ( x )"),
    ("हिन्दी भाषा। الْعَرَبِيَّة שָׁלוֹם", "हिन्दी भाषा । الْعَرَبِيَّة שָׁלוֹם"),
    ("one\xa0two\x85three\u2028four\u200bfive\0six", "one two three four five six"),
    ("so 3×4 and 8÷2 do", "so 3 × 4 and 8 ÷ 2 do"),
)
def test_text_splits_into_words_and_punctuation(text, expected):
    assert tokens(text) == expected.split()


@cases(
    ("ﬁrst oﬃce staﬀ &filig;ne", "first office staff fine"),
    ("\ufeffhy\xadphen&shy;ation govern\xad\nment govern\ufffe\r\nment", "hyphenation government government"),
    ("govern-\nment, govern- \r\n   ment", "govern\xadment , govern\xadment"),
    ("govern‐\rment govern¬\nment govern-\n\n\fment", "govern\xadment govern\xadment govern\xadment"),
    ("прави-\nтельство", "прави\xadтельство"),
    ("COVID-\n19 a 19-\nyear-old 1990-\n1995", "COVID-19 a 19-year-old 1990-1995"),
    ("pre-\nand post-war, Ein-\nund Ausgang, 3-\nor 4-fold", "pre - and post-war , Ein - und Ausgang , 3 - or 4-fold"),
    ("then--\nnothing -\nat all-\n\nNext CD4-\nThe", "then - - nothing - at all - Next CD4- The"),
)
def test_text_from_a_pdf_is_mended(text, expected):
    assert tokens(text) == expected.split()


@cases(
    ("salt &amp; pepper &amp;amp; AT&amp;T caf&eacute; caf&#233; caf&#xE9;", "salt & pepper & AT&T café café café"),
    ("it&#146;s a&nbsp;b &amp c &#0; &#xD800; &#x110000;", "it’s a b & c"),
    ("R&D; Q&A &unknown; &#12ab; x?a=1&amp=2", "R&D ; Q&A & unknown ; & # 12ab ; x ? a = 1 & amp = 2"),
    ("one<br>two<BR />three<p class=x>four</P>", "one two three four"),
    ("<b>W</b>ord CO<sub>2</sub> <a href='x y'\n rel=no>link</a>", "Word CO2 link"),
    ('<templatestyles src="Div col/styles.css" />a &lt;templatestyles src=&quot;b.css&quot; /&gt;c', "a c"),
    ('a<custom-tag id="1" hidden>b</custom-tag><o:p/>c<img alt="x > y">d', "a b c d"),
    ("a<!-- no <b>\n -->b<style>\np { x: y }\n</style>c<SCRIPT>if (a<b) f()</SCRIPT>d", "a b c d"),
    ('<!DOCTYPE html><?xml version="1.0"?>a<script>b', "a b"),
    ("a < b, a<b and c>d, <unk> I <3 x<5 <!-- y", "a < b , a < b and c > d , < unk > I < 3 x < 5 < ! - - y"),
    ("\x1b[1;32mgreen\x1b[0m text [0m]", "green text [ 0m ]"),
    ("if formula_12 or codice_3, not myformula_1 __NOTOC__ __init__", "if or , not myformula_1 _ _ init _ _"),
    ("[[Category:Cats]] [[Big cat|lions]] {{cite web|url=x}} {{name}}", "lions ] ] { { name } }"),
    ('[a](https://x.org/b_(c)) ![b](img/c.png "A title") [c](#top)', "[ a ] ! [ b ] [ c ]"),
    ("[1]: https://x.org/a\n[sic](1990) [Al]: and/or", "[ 1 ] [ sic ] ( 1990 ) [ Al ] : and / or"),
    ("caf=C3=A9 it=E2=80=\r\n=99s gov= \nern n=20 A=EF == B ==\nC", "café it’s govern n = 20 A = EF = = B = = C"),
    ("one_x000D_\ntwo_x000D_three_x0009_four a_x1234_b", "one two three four a_x1234_b"),
)
def test_markup_goes_and_text_stays(text, expected):
    assert tokens(text) == expected.split()


def test_every_entity_reads_as_its_character():
    names = {name: text for name, text in html.entities.html5.items() if name[-1] == ";" and len(text) == 1}
    assert list(tokenize([f"a&{name}b" for name in names], "en")) == list(
        tokenize([f"a{text}b" for text in names.values()], "en")
    )


@pytest.mark.parametrize(
    "address",
    [
        "https://t.co/Ab3",
        "http://example.org:80/a_b/c.html?x=1&y=2#top",
        "https://en.wikipedia.org/wiki/Go_(game)",
        "ftp://example.org/",
        "www.Example.org",
        "bit.ly/3xYz",
        "Jo.Ann+news@mail.example.co.uk",
        "https://ru.wikipedia.org/wiki/Москва",
    ],
)
@pytest.mark.parametrize(("before", "after"), [("", ""), ("(", ")"), ("<", ">"), ('"', "."), ("", "…")])
def test_an_address_is_one_token(address, before, after):
    assert tokens(f"see {before}{address}{after} now") == ["see", *before, address, *after, "now"]


def test_what_only_resembles_an_address_is_not_one():
    assert tokens("and/or Node.js/React me@home @jo") == "and / or Node.js / React me @ home @ jo".split()  # noqa: SIM905


@cases(
    ("good😀😀 bad ❤\ufe0f❤", "good 😀 😀 bad ❤ ❤"),
    ("👍🏽👨\u200d👩\u200d👧🇩🇪🇫🇷🏳\ufe0f\u200d🌈", "👍🏽 👨\u200d👩\u200d👧 🇩🇪 🇫🇷 🏳\u200d🌈"),
)
def test_an_emoji_is_a_word(text, expected):
    assert tokens(text) == expected.split()
    assert all(map(is_word, tokens(text)))


def test_symbols_are_no_words():
    assert not any(map(is_word, "©™→•+_€✓"))


@cases(
    ("CD4+ and CD4- cells, CD4+CD25+ CD4+/CD8- CD4−", "CD4+ and CD4- cells , CD4+ CD25+ CD4+ / CD8- CD4−"),
    ("Na+ Ca2+ Cl⁻ LGBTQ+. C++11 g++ F#", "Na+ Ca2+ Cl⁻ LGBTQ+ . C++ 11 g++ F#"),
    ("HIV+ or HIV- adults, US- and UK-based, well- no", "HIV+ or HIV- adults , US - and UK-based , well - no"),
    ("a+b 18+ Ctrl+C issue#4 B2--so", "a + b 18 + Ctrl + C issue # 4 B2 - - so"),
)
def test_signs_stay_on_their_word(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "L'Europe l’été jusqu'à qu'il c'est-à-dire", "L' Europe l’ été jusqu' à qu' il c' est-à-dire"),
        ("fr", "dit-il a-t-elle donne-le-moi va-t'en", "dit - il a - t - elle donne - le - moi va - t' en"),
        ("fr", "aujourd'hui quelqu'un peut-être rendez-vous Bourg-en-Bresse", None),
        ("it", "l'Italia dell'anno un'altra cos'è O'Brien", "l' Italia dell' anno un' altra cos' è O'Brien"),
        ("ca", "l'home d'aigua fer-ho porta'l col·legi", "l' home d' aigua fer - ho porta ' l col·legi"),
        ("pt", "disse-lhe dia-a-dia", "disse - lhe dia-a-dia"),
        ("en", "o'clock d'Arc add-on", None),
    ],
)  # fmt: skip
def test_clitics_are_words_of_their_own(language, text, expected):
    assert tokens(text, language) == (expected or text).split()


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        ("en", ["It rained.", "We left!", "Why?", "Nobody knows."]),
        ("en", ["the cat sat.", "so did i.", "the dog ran."]),
        ("en", ["Dr. J. Smith met the U.S. Army on p. 5 etc. and left.", "Take e. g. Paris.", "Then it ended."]),
        ("en", ['"Why?" he asked.', '"Go home."', "She went."]),
        ("en", ["It was 1999.", "2000 came... and went."]),
        ("en", ["Great! 😀", "See https://example.org/a.", "Then go."]),
        ("hi", ["यह घर है।", "वह पेड़ है।"]),
        ("de", ["Er kam am 3. Mai an.", "Er mag z. B. Hunde, u.\xa0a. Pudel, d. h. Tiere, z.B. Esel.", "Gut."]),
        ("ru", ["Это т. е. Москва, см. рис. 2 и т. д.", "А. С. Пушкин жил в 1820 г. там, т.е. Он.", "Да."]),
        ("fr", ["Voir p. ex. Paris, 50 av. J.-C. et M. Dupont.", "Oui."]),
        ("ko", ["네.", "왜.", "좋다."]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(language, parts):
    assert sentences(" ".join(parts), language) == [tokens(part, language) for part in parts]


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\r", "<br>", "</p><p>"])
def test_any_line_end_ends_a_paragraph(separator):
    assert sentences(f"one two{separator}three") == [["one", "two"], ["three"]]


def test_texts_that_touch_stay_apart():
    texts = ["govern-", "\nment <b", "> &amp", "; C", "++ word", "s", ""]
    assert list(tokenize(texts, "en")) == list(map(tokens, texts))


@pytest.mark.parametrize("unit", ["<!--", "<script>", '<a b="', "&amp;", "a-\n", "[[a", "a+", "l'", "-il", "a.", "_"])
def test_a_long_run_of_one_thing_is_read(unit):
    """A rule that looked ahead without bound would take hours here."""
    assert scanned([unit * 300_000 + " . end"], "fr")[-1][0] == "end"
