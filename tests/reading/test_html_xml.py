"""HTML and XML files."""

import gzip
import io
from importlib import resources

import pytest

import gpuvec
from gpuvec import InputError
from gpuvec.reading import html_xml

PAGE = """<!DOCTYPE html><HTML><head><title>A &amp;
 B</title><style>p { color: red }</style><script>if (a < b) document.write("<p>no</p>")</script></head>
<body><nav><a href="/">Home</a></nav><h1>Caf&eacute; news</h1><!-- a <b>note</b> -->
<P>One <b>W</b>ord
<my-tag>

and</my-tag> <img src=x> more<br>Next line<p hidden>unseen<p>a < b<table><tr><td>left<td>right</table>"""
TEI = """
<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE teiCorpus SYSTEM "absent.dtd" [<!ENTITY me "the author">]>
<teiCorpus xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>All</title></teiHeader>
<TEI><teiHeader><title>First</title><p>Licensed freely</p></teiHeader><text><body><head>Caf&eacute; été</head>
<p>A <hi>w</hi>ord by &me;, <persName>Ann</persName>'s govern-
<lb break="no"/>ment <choice><sic>teh</sic><corr>the</corr></choice><pb/><gap/><fw>page 2</fw>
<del>old</del> end</p></body></text></TEI>
<TEI><teiHeader><title>Second</title></teiHeader><text><lg><l>one line</l><l>and more</l></lg></text></TEI>
</teiCorpus>"""


@pytest.fixture
def documents(ingest):
    """Each document's name and sentences."""

    def run(content, name, **options):
        corpus = ingest(content, name, normalize="none", language="en", **options)
        return [corpus.document_name(number)[1] for number in range(corpus.document_count)], list(map(" ".join, corpus))

    return run


@pytest.fixture(params=[1, 7, 1000])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(html_xml, "_FED_CHARACTERS", request.param)
    monkeypatch.setattr(html_xml, "PIECE_CHARACTERS", request.param)


@pytest.mark.parametrize("name", ["page.HTML", "page.htm", "saved.txt"])
def test_a_page_gives_what_a_browser_shows(documents, any_blocks, name):
    expected = ["Café news", "One Word and more", "Next line", "a b", "left", "right"]
    assert documents(PAGE, name) == (["A & B"], expected)


def test_tei_gives_each_text_without_its_header(documents, any_blocks):
    assert documents(gzip.compress(TEI.encode("latin-1")), "texts.XML.gz") == (
        ["First", "Second"],
        ["Café été", "A word by the author Ann's government the end", "one line and more"],
    )


def test_unknown_fields_are_sentences(documents, any_blocks):
    row = "<row><x>\n one</x><y><![CDATA[two <i>x</i>]]>\n<who>\n three</who> four</y></row>"
    assert documents(f"<all>{row * 40}</all>", "rows.xml")[1] == ["one", "two x three four"] * 40


def test_fields_with_the_names_of_inline_elements_stay_apart(documents):
    assert documents("<r><date>May</date><name>Ann</name></r>", "r.xml")[1] == ["May Ann"]


def test_one_long_element_comes_in_pieces():
    content = "<pre>" + "go on " * 400_000
    pieces = list(html_xml.read_markup(io.StringIO(content), None, is_html=True))
    assert max(len(piece.text) for piece in pieces) < len(content) / 3
    assert [word for piece in pieces for word in piece.text.split()] == ["go", "on"] * 400_000


@pytest.mark.parametrize("content", ["<a>\n<p>text</a>", "<a>\n<p>text"])
def test_broken_xml_is_refused_with_its_line_and_a_remedy_that_works(documents, content):
    with pytest.raises(InputError, match=r"a.xml, line 2: .* --format html"):
        documents(content, "a.xml")
    assert documents(content, "a.xml", format="html")[1] == ["text"]


def test_an_outside_entity_is_not_fetched(documents, tmp_path):
    (tmp_path / "other.txt").write_text("outside")
    with pytest.raises(InputError, match="well-formed"):
        documents(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>x &e;</a>', "a.xml")


def test_a_folder_gives_its_texts_and_pages_and_not_what_describes_them(tmp_path):
    texts = ["a.txt", "b.HTML", "license-plates.txt", "notes.md", "notice.txt"]
    others = ["README.md", "readme_fr.txt", "License.rst", "LICENSE-MIT", "CITATION.cff", "CHANGELOG.md", "b.css"]
    (folder := tmp_path / "texts").mkdir()
    for number, name in enumerate(texts + others):
        (folder / name).write_text(f"<p>word{number}</p>")
    (folder / "empty.xml").write_text(" ")
    (folder / "empty.html").touch()
    (folder / "report.html").write_bytes((resources.files("gpuvec.report") / "page.html").read_bytes())
    assert list(gpuvec.ingest(folder, tmp_path / "corpus.h5")) == [[f"word{number}"] for number in range(len(texts))]


@pytest.mark.parametrize(
    ("beginning", "expected"),
    [
        (b"<?xml version='1.0' encoding='KOI8-R'?>", "KOI8-R"),
        (b'<META http-equiv="Content-Type" content="text/html; charset=iso-8859-1">', "cp1252"),
        (b'<meta charset="utf-16">', None),
        (b'<meta charset="nonsense">', None),
        (b'\xef\xbb\xbf<meta charset="latin1">', None),
        (b"<p>charset=big5", None),
    ],
)
def test_a_file_may_name_its_encoding(beginning, expected):
    assert html_xml.declared_encoding(beginning) == expected
