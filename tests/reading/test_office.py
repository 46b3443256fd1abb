"""Workbooks, Word documents and PDF files."""

import datetime
import textwrap
import zipfile

import openpyxl
import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import gpuvec
from gpuvec import InputError, ResourceError
from gpuvec.reading import office
from tests.reading.test_formats import PROSE, WORDS


def corpus_of(path):
    return gpuvec.ingest(path, normalize="lower")


def write_docx(path):
    runs = "<w:r><w:t>{}</w:t></w:r><w:del><w:r><w:delText>cut</w:delText></w:r></w:del>"
    runs += '<w:ins><w:fldSimple w:instr="REF a"><w:r><w:t>{}</w:t></w:r></w:fldSimple></w:ins>'
    first, second, third = (f"<w:p>{runs.format(text[:6], text[6:])}</w:p>" for text in PROSE)
    first = first.replace("<w:del>", '<w:r><w:footnoteReference w:id="2"/></w:r><w:del>')
    body = f"<w:body>{first}<w:tbl><w:tr><w:tc>{second}</w:tc></w:tr></w:tbl></w:body>"
    notes = f'<w:footnote w:id="2">{third}</w:footnote>'
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}">{body}</w:document>')
        file.writestr("word/footnotes.xml", f'<w:footnotes xmlns:w="{namespace}">{notes}</w:footnotes>')


def write_pdf(path, pages):
    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as file:
        for lines in pages:
            figure = Figure()
            figure.text(0.05, 0.5, "\n".join(lines))
            file.savefig(figure)


def test_a_workbook_gives_the_rows_of_the_sheets_that_have_the_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    day = datetime.datetime(2020, 1, 2)
    first = [
        (None, "Speeches"),
        (),
        (None, "year", "day", "speech"),
        (None, 1999, day, PROSE[0]),
        (None, 2000, None, "#N/A"),
    ]
    for name, rows in {"old": first, "new": [("speech", "year"), (PROSE[1], "3.10")]}.items():
        list(map(book.create_sheet(name).append, rows))
    book["old"].append((None, 2.5, None, PROSE[2]))
    book.save(tmp_path / "a.xlsx")
    corpus = corpus_of(tmp_path / "a.xlsx")
    assert list(corpus) == [WORDS[0], WORDS[2], WORDS[1]]
    assert corpus.metadata(0) == {"sheet": "old", "year": "1999", "day": "2020-01-02"}
    assert (corpus.field("year"), corpus.document_name(0)[1]) == (["1999", "2.5", "3.10"], "row 4")
    assert any("(sheet Sheet)" in note for note in corpus.history[0].notes)


@pytest.mark.parametrize(
    ("above", "merged"),
    [
        ([["id", "party", "speech"]], []),
        ([["Speeches"], [], ["id", "party", "speech"]], ["A1:C2"]),
        ([["Speaker", None, "Content"], ["id", "party", "speech"]], ["A1:B1"]),
        ([["Speaker", None, "speech"], ["id", "party"]], ["A1:B1", "C1:C2"]),
    ],
)
def test_a_merged_label_belongs_to_every_row_and_a_merged_text_to_one(tmp_path, above, merged):
    book, top = openpyxl.Workbook(), len(above) + 1
    list(map(book.active.append, [*above, [1, "A", PROSE[0]], [2, None, PROSE[1]], [3, "B", PROSE[2]], [4]]))
    list(map(book.active.merge_cells, [*merged, f"B{top}:B{top + 1}", f"C{top + 2}:C{top + 3}"]))
    book.save(tmp_path / "a.xlsx")
    corpus = corpus_of(tmp_path / "a.xlsx")
    assert (list(corpus), corpus.field("party"), corpus.field("id")) == (WORDS, list("AAB"), list("123"))


def test_a_word_document_gives_its_paragraphs_tables_footnotes_fields_and_insertions(tmp_path):
    write_docx(tmp_path / "a.docx")
    assert list(corpus_of(tmp_path / "a.docx")) == WORDS


def test_a_pdfs_sentences_run_over_lines_and_pages(tmp_path):
    lines = textwrap.fill(" ".join(PROSE), 50).replace("evening", "eve-\nning").split("\n")
    write_pdf(tmp_path / "a.pdf", [lines[:4], lines[4:]])
    assert list(corpus_of(tmp_path / "a.pdf")) == WORDS
    assert list(corpus_of((tmp_path / "a.pdf").rename(tmp_path / "download"))) == WORDS
    write_pdf(tmp_path / "scan.pdf", [[]])
    with pytest.raises(InputError, match="OCR"):
        corpus_of(tmp_path / "scan.pdf")


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx", "a.pdf"])
def test_a_damaged_document_is_named(ingest, name):
    with pytest.raises(InputError, match=f"{name} is damaged"):
        ingest(b"PK\3\4 and no more", name)


def test_in_a_folder_a_document_is_read_unless_its_text_is_there_or_the_extra_is_not(tmp_path, monkeypatch):
    for name in ("a.docx", "b.docx"):
        write_docx(tmp_path / name)
    (tmp_path / "a.txt").write_text("Converted.")
    assert list(corpus_of(tmp_path)) == [["converted"], *WORDS]
    monkeypatch.setitem(office.LIBRARIES, "docx", "not_installed")
    assert any("`documents` extra" in note and "b.docx" in note for note in corpus_of(tmp_path).history[0].notes)
    (tmp_path / "a.txt").unlink()
    for given in (tmp_path, tmp_path / "b.docx"):
        with pytest.raises(ResourceError, match="`documents` extra"):
            corpus_of(given)
