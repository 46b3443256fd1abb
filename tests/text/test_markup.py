"""HTML and XML files."""

from pathlib import Path

import pytest

from gpuvec import InputError
from gpuvec.text.markup import declared_encoding, read_markup
from gpuvec.tokens.scanning import WRAPPED
from tests.tokens.scanned import sentences

PAGE = """<!DOCTYPE html><HTML><head><title>A &amp;
 B</title><style>p { color: red }</style><script>if (a < b) document.write("<p>no</p>")</script></head>
<body><nav><a href="/">Home</a></nav><h1>Caf&eacute; news</h1><!-- a <b>note</b> -->
<P>One <b>W</b>ord
<my-tag>

and</my-tag> more<br>Next line<p hidden>unseen<p>a < b<table><tr><td>left<td>right</table>"""
TEI = """
<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE teiCorpus SYSTEM "absent.dtd" [<!ENTITY me "the author">]>
<teiCorpus xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>All</title></teiHeader>
<TEI><teiHeader><title>First</title><p>Licensed freely</p></teiHeader><text><body><head>Caf&eacute; été</head>
<p>A <hi>w</hi>ord by &me;, <persName>Ann</persName>'s govern-
<lb break="no"/>ment <choice><sic>teh</sic><corr>the</corr></choice><pb/><fw>page 2</fw>
<del>old</del> end</p></body></text></TEI>
<TEI><teiHeader><title>Second</title></teiHeader><text><lg><l>one line</l><l>and more</l></lg></text></TEI>
</teiCorpus>"""


def documents(content, is_html, size=1 << 20):
    found = []
    blocks = (content[start : start + size] for start in range(0, len(content), size))
    for title, text in read_markup(blocks, Path("file"), is_html):
        if title is not None:
            found.append([title, ""])
        found[-1][1] += text
    return [(title, list(map(" ".join, sentences(text, line_end=WRAPPED)))) for title, text in found]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_page_gives_what_a_browser_shows(size):
    expected = ["Café news", "One Word and more", "Next line", "a < b", "left", "right"]
    assert documents(PAGE, True, size) == [("A & B", expected)]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_tei_gives_each_text_without_its_header(size):
    assert documents(TEI, False, size) == [
        ("First", ["Café été", "A word by the author , Ann's government the end"]),
        ("Second", ["one line and more"]),
    ]


def test_unknown_fields_are_sentences_and_a_long_file_comes_in_parts():
    content = (
        "<all>" + "<row><x>\n one</x><y><![CDATA[two <i>x</i>]]>\n<who>\n three</who> four</y></row>" * 900 + "</all>"
    )
    assert len(list(read_markup([content[:30_000], content[30_000:]], Path("file"), False))) > 1
    assert documents(content, False, 997) == [("", ["one", "two x three four"] * 900)]


def test_fields_with_the_names_of_inline_elements_stay_apart():
    assert documents("<r><date>May</date><name>Ann</name></r>", False) == [("", ["May Ann"])]


@pytest.mark.parametrize("content", ["<a>\n<b>text</a>", "<a>\n<b>cut sh"])
def test_broken_xml_is_refused_with_its_line(content):
    with pytest.raises(InputError, match=r"file, line 2: .* --format html"):
        documents(content, False)


def test_an_outside_entity_is_not_fetched(tmp_path):
    (tmp_path / "other.txt").write_text("outside")
    with pytest.raises(InputError, match="well-formed"):
        documents(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>x &e;</a>', False)


@pytest.mark.parametrize("is_html", [True, False])
def test_an_empty_file_holds_no_document(is_html):
    assert documents(" \n", is_html) == []


@pytest.mark.parametrize(
    ("beginning", "expected"),
    [
        (b"<?xml version='1.0' encoding='KOI8-R'?>", "KOI8-R"),
        (b'<META http-equiv="Content-Type" content="text/html; charset=iso-8859-1">', "cp1252"),
        (b'<meta charset="utf-16">', None),
        (b'<meta charset="nonsense">', None),
        (b"<p>charset=big5", None),
    ],
)
def test_a_file_may_name_its_encoding(beginning, expected):
    assert declared_encoding(beginning) == expected
