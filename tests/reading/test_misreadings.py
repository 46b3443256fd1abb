"""Ordinary files whose text, or whose fields, are easily lost or misread."""

import bz2
import codecs
import gzip
import json
import lzma
import textwrap
from email.message import EmailMessage

import pandas as pd
import pytest

import gpuvec
from gpuvec import InputError
from gpuvec.artifacts.tables import read_words
from gpuvec.reading.text_field import choose_text
from gpuvec.settings.ingest import IngestSettings
from tests.reading.test_formats import PROSE, WORDS, as_csv


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_every_stream_is_read_or_its_damage_named(read, suffix, library):
    first, *later = (library.compress(f"{line}\n".encode()) for line in PROSE)
    for padding in (0, 4, 100_000):
        assert read(bytes(padding).join([first, *later, b""]), f"a.txt.{suffix}") == WORDS
    for place in (0, 3, 30):
        damaged = bytearray(later[0])
        damaged[place] ^= 0x55
        with pytest.raises(InputError, match="truncated or damaged"):
            read(first + damaged + later[1], f"a.txt.{suffix}")


def test_json_numbers_keep_their_digits(ingest):
    labels = ["3.1", "3.10", "1234567890123456789", "1234567890123456788", "1" * 30, "1e3", "2.0"]
    objects = [f'{{"text": "some words", "n": {label}}}' for label in labels]
    for content in ("\n".join(objects), f"[{','.join(objects)}]"):
        assert ingest(content, "a.json").field("n") == labels
        assert ingest(content.replace("2.0", "NaN"), "a.json").field("n") == [*labels[:-1], None]


def test_a_mark_for_a_missing_value_is_no_document(ingest):
    rows = [("code", "text"), ("NA", PROSE[0]), ("DE", "NA"), ("FR", " #N/A "), ("US", "None")]
    corpus = ingest(as_csv(rows), "a.csv")
    assert (list(corpus), corpus.field("code")) == ([WORDS[0], ["none"]], ["NA", "US"])
    assert "Records with no text: 2." in corpus.history[0].notes


@pytest.mark.parametrize(
    "nest",
    [
        lambda text: {"doc": {"text": text, "year": 1999}},
        lambda text: {"doc": {"year": 1999, "parts": [{"body": text}]}},
        lambda text: {"doc": {"year": 1999, "content": [text]}, "tags": list("abcdef")},
    ],
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_text_is_found_under_a_title(tmp_path, nest, name):
    records = [{"title": "A title of some five words", "user": {"id": 1}} | nest(text) for text in PROSE]
    if name == "a.jsonl":
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    else:
        pd.DataFrame(records).to_parquet(tmp_path / name)
    corpus = gpuvec.ingest(tmp_path / name, normalize="lower")
    assert (list(corpus), corpus.metadata(0)) == (WORDS, {"title": records[0]["title"], "doc.year": "1999"})


RECORDS = [{"n": number, "said": text} for number, text in enumerate(PROSE)]


@pytest.mark.parametrize(
    "whole",
    [
        {"data": RECORDS},
        {"version": "1.0", "title": "Some short stories of the sea", "result": {"items": RECORDS, "count": 3}},
        {"train": RECORDS[:2], "test": RECORDS[2:]},
        dict(zip("abc", RECORDS, strict=True)),
        pd.DataFrame(RECORDS).to_dict(),
        pd.DataFrame(RECORDS).to_dict("list"),
        pd.DataFrame(RECORDS).to_dict("index"),
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_one_object_may_hold_the_records(ingest, whole, indent):
    corpus = ingest(json.dumps(whole, indent=indent), "a.json")
    assert (list(corpus), corpus.field("n")) == (WORDS, ["0", "1", "2"])


def test_the_text_column_is_found_in_a_script_without_spaces():
    columns = {"番号": ["1", "2"], "本文": ["今日はとても良い天気でした。", "京都のお寺を見に行きました。"]}
    assert choose_text(columns, IngestSettings(), "The table").name == "本文"


def test_one_object_may_be_one_record(ingest):
    corpus = ingest(json.dumps({"body": PROSE[0], "authors": [{"name": "Al"}, {"name": "Bo"}]}, indent=1), "a.json")
    assert list(corpus) == WORDS[:1]


def test_parquet_may_have_any_name_and_hold_its_strings_as_bytes(tmp_path):
    table = pd.DataFrame({"id": [1, 2, 3], "said": [text.encode() for text in PROSE], "picture": [b"\xff\xd8"] * 3})
    table.to_parquet(tmp_path / "000000_0")
    corpus = gpuvec.ingest(tmp_path / "000000_0", normalize="lower")
    assert (list(corpus), corpus.field_names) == (WORDS, ["id"])
    with pytest.raises(InputError, match="which field holds the text"):
        gpuvec.ingest(table[["id", "picture"]])


@pytest.mark.parametrize("index", [None, "month"])
def test_a_period_of_pandas_in_parquet_is_its_month_and_not_its_ordinal(tmp_path, index):
    table = pd.DataFrame({"text": PROSE, "month": pd.PeriodIndex(["2020-01", "1969-12", "2020-03"], freq="M")})
    (table.set_index(index) if index else table).to_parquet(tmp_path / "a.parquet")
    assert gpuvec.ingest(tmp_path / "a.parquet").field("month") == ["2020-01", "1969-12", "2020-03"]


def test_a_header_that_comes_again_is_no_document(ingest):
    header = "party", "statement text"
    corpus = ingest(as_csv([header, ("A", PROSE[0]), header, ("B", PROSE[1])]), "a.csv")
    assert (list(corpus), corpus.field("party")) == (WORDS[:2], ["A", "B"])


def test_partitions_are_fields(tmp_path):
    table = pd.DataFrame({"text": PROSE, "party": ["A/B", "C", None], "year": [1999, 2000, 2001]})
    table.to_parquet(tmp_path / "table", partition_cols=["year", "party"])
    (tmp_path / "table" / "_metadata").write_bytes(b"PAR1\xff")
    corpus = gpuvec.ingest(tmp_path / "table", normalize="lower")
    assert (list(corpus), corpus.field("party"), corpus.field("year")) == (
        WORDS,
        ["A/B", "C", None],
        ["1999", "2000", "2001"],
    )


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "utf-32")],
)
def test_excels_text_file_is_a_table_in_the_encoding_of_its_mark(ingest, mark, encoding):
    content = as_csv([("party", "speech"), *zip("ABA", PROSE, strict=True)], delimiter="\t")
    corpus = ingest(mark + content.encode(encoding), "a.txt")
    assert (list(corpus), corpus.field("party")) == (WORDS, list("ABA"))


def test_a_word_list_may_be_in_utf16(tmp_path):
    (tmp_path / "a.txt").write_text("café\nsoup\n", "utf-16")
    assert read_words(tmp_path / "a.txt") == ["café", "soup"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_may_be_named_txt(ingest, delimiter):
    content = as_csv(
        [("party", "said"), ("A", PROSE[0]), (" ",), *zip("BA", PROSE[1:], strict=True)], delimiter=delimiter
    )
    assert ingest(content, "a.txt").field("party") == list("ABA")


def test_prose_with_tabs_or_commas_is_no_table(read):
    assert read("Chapter 1,Part 2\n" + PROSE[0])[1:] == WORDS[:1]
    assert read("\n".join(["Dear Sir, hello", *PROSE[:2] * 3]))[1:] == WORDS[:2] * 3
    assert read("".join(f"\t{line}\n" for line in PROSE)) == WORDS


@pytest.mark.parametrize(("lines", "repeats", "between"), [(25, 15, "\n"), (3, 300, "\n"), (4, 30, "\n\n")])
def test_long_lines_are_documents(ingest, lines, repeats, between):
    assert ingest(between.join([" ".join(PROSE * repeats)] * lines)).document_count == lines


def test_only_the_wrapped_cells_of_a_table_have_their_lines_joined(read):
    others = [
        "Shopping list\nmilk\nfresh eggs from the farm",
        "A heading that is quite long indeed\nAnd what follows it",
    ]
    cells = [*PROSE * 10, textwrap.fill(" ".join(PROSE), 60), *others]
    lines = [line.lower().split() for cell in others for line in cell.split("\n")]
    assert read(as_csv([("n", "text"), *enumerate(cells)]), "a.csv") == WORDS * 11 + lines


def test_a_list_keeps_its_lines_among_wrapped_cells(read):
    cells = [textwrap.fill(" ".join(PROSE), 60)] * 5 + ["milk\nfresh eggs\nbread"]
    assert read(as_csv([("n", "text"), *enumerate(cells)]), "a.csv") == [
        *WORDS * 5,
        ["milk"],
        ["fresh", "eggs"],
        ["bread"],
    ]


@pytest.mark.parametrize(
    ("name", "opening", "cue"),
    [
        ("a.srt", "", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{{\\an8}}<i>{text}</i>\n\n"),
        ("a.txt", "", "{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n{text}\r\n\r\n"),
        (
            "a.vtt",
            "WEBVTT\nKind: captions\n\nNOTE made\nby me\n\n",
            "cue-{n}\n00:0{n}.000 --> 00:0{n}.900 line:0\n<v Al>{text}\n\n",
        ),
        ("a.sbv", "", "0:00:0{n}.000,0:00:0{n}.900\n{text}\n\n"),
    ],
)
def test_subtitles_give_their_sentences_alone(read, name, opening, cue):
    cues = (cue.format(n=n, text=text) for n, text in enumerate(textwrap.wrap(" ".join(PROSE), 50), 1))
    assert read(opening + "".join(cues), name) == WORDS


def message(text, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "al@example.org", "Café", "Tue, 02 Jan 2024 10:30:00 +0100"
    mail.set_content(text, **options)
    mail.add_attachment(b"not text", "application", "octet-stream")
    return mail.as_bytes()


@pytest.mark.parametrize("name", ["a.eml", "1"])
@pytest.mark.parametrize("options", [{"cte": "quoted-printable", "charset": "latin-1"}, {"cte": "base64"}])
def test_a_mail_gives_its_decoded_body(ingest, name, options):
    corpus = ingest(message(" ".join(PROSE), **options), name)
    assert (list(corpus), corpus.metadata(0)) == (WORDS, {"title": "Café", "date": "2024-01-02 10:30:00"})


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b" \t\n"])
def test_a_mails_line_ends_change_nothing(read, line_end):
    assert read(message(" ".join(PROSE), cte="quoted-printable").replace(b"\n", line_end), "a.eml") == WORDS
    assert read(line_end + message(PROSE[0]), "a.eml") == WORDS[:1]


def test_a_mail_in_html_gives_what_it_shows(read):
    style, paragraphs = "p { color: red } " * 2000, (f"<p>{textwrap.fill(text, 20)}" for text in PROSE)
    assert read(message(f"<style>{style}</style>{''.join(paragraphs)}", subtype="html"), "a.eml") == WORDS


def test_a_mails_body_may_go_on_after_an_attachment(read):
    mail = EmailMessage()
    mail.set_content(PROSE[0])
    mail.add_attachment("An attached file.", filename="a.txt")
    mail.add_attachment(PROSE[1], disposition="inline")
    assert read(mail.as_bytes(), "a.eml") == WORDS[:2]


def test_a_mail_that_declares_parts_and_has_none_is_its_text(read):
    head = "From: a@example.org\nSubject: s\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=x\n\n"
    assert read((head + PROSE[0]).encode(), "a.eml") == WORDS[:1]


def test_each_mail_of_an_mbox_is_a_document(ingest):
    corpus = ingest(b"".join(b"From al Tue Jan  2 10:30:00 2024\n" + message(text) for text in PROSE), "a.mbox")
    assert (list(corpus), corpus.document_count) == (WORDS, 3)
