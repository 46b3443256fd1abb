"""Tables as they come: files without a header or without quoting, Parquet, DataFrames, lists, and joined corpora."""

import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gpuvec
from gpuvec import InputError
from gpuvec.artifacts.compression import zstd
from gpuvec.reading import frames, records, shares
from tests import topics
from tests.reading.test_formats import PROSE, WORDS, as_csv
from tests.reading.test_sections import WRITERS, everything, paragraphs

TEXTS = ["great phone love it", "the battery died after a day", "works as it should do"]
SPLIT = [text.split() for text in TEXTS]


@pytest.fixture
def of(tmp_path):
    return lambda text, **options: gpuvec.ingest(text, tmp_path / "of.h5", **{"normalize": "lower"} | options)


@pytest.mark.parametrize(
    "labels",
    [
        [1, 0, 5],
        ["ham", "spam", "ham"],
        ["2020-01-02", "2021-03-04", "2021-05-06"],
        ["user17", "user3", "user250"],
        ["alice", "bob", "carol"],
        ["", "bob", "carol"],
        None,
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_first_row_of_data_is_never_taken_for_a_header(read, labels, name):
    rows = zip(labels, TEXTS, strict=True) if labels else zip(TEXTS)
    content, column = as_csv(rows, delimiter="," if name == "a.csv" else "\t"), f"column {2 if labels else 1}"
    with pytest.raises(InputError, match=f'Add a header row, or give --text-field "{column}"'):
        read(content, name)
    assert read(content, name, text_field=column) == SPLIT


def test_a_short_first_row_is_told_by_its_label(read):
    with pytest.raises(InputError, match="header row"):
        read(as_csv([(5, "Awesome"), *enumerate(TEXTS)]), "a.csv")


@pytest.mark.parametrize(
    "header", [("0", "1"), ("", "tweet"), ("Q1", "What did you like?"), ("n", "Full Review Text"), ("id", "abstract")]
)
def test_odd_headers_are_still_headers(read, header):
    assert read(as_csv([header, *enumerate(TEXTS)]), "a.csv") == SPLIT


@pytest.mark.parametrize("delimiter", "\t|")
@pytest.mark.parametrize("before", [0, 4000])
@pytest.mark.parametrize("text_first", [False, True])
def test_quotes_in_a_file_that_quotes_nothing_join_no_rows(ingest, delimiter, before, text_first):
    texts = ["an ordinary short row"] * before + ['"it starts here', "and goes on", 'it ends there"', '"Go" he said']
    rows = [("id", "text"), *((str(n), text) for n, text in enumerate(texts))]
    corpus = ingest("".join(delimiter.join(row[:: -1 if text_first else 1]) + "\n" for row in rows), "a.csv")
    assert list(corpus) == [text.replace('"', "").lower().split() for text in texts]
    assert corpus.field("id") == list(map(str, range(len(texts))))


@pytest.mark.parametrize("before", [0, 4000])
def test_a_quoted_tsv_keeps_its_line_ends_and_tabs(ingest, before):
    rows = [("an ordinary short row", "x")] * before + [("one\ntwo", 'say "a"'), ("three\tfour", "b")]
    corpus = ingest(as_csv([("n", "text", "label"), *((1, *row) for row in rows)], delimiter="\t"), "a.tsv")
    assert (list(corpus)[before:], corpus.field("label")[before:]) == (
        [["one"], ["two"], ["three", "four"]],
        ['say "a"', "b"],
    )


def test_labels_are_stripped_escaped_and_kept_up_to_their_limit(ingest):
    labels = ['\xa0 a\\b\x01\n"é\u3000', "é" * 200, "é" * 201, ""]
    corpus = ingest(as_csv([("title", "text"), *((label, "some words") for label in labels)]), "a.csv")
    assert corpus.field("title") == [labels[0].strip(), labels[1], None, ""]
    assert [corpus.document_name(n)[1] for n in range(4)] == [labels[0].strip(), labels[1], "line 5", "line 6"]


@pytest.mark.parametrize("content", ['[{"text": "a"}', '[{"text": "a"}]\n[{"text": "b"}]', '[{"text": "a"} {}]'])
def test_a_broken_json_array_is_an_error(read, content):
    with pytest.raises(InputError, match="this is not JSON"):
        read(content, "a.json")


def test_zstandard_is_read_frame_after_frame_and_a_truncated_file_named(read):
    content = b"".join(zstd.compress(f"{line}\n".encode()) for line in PROSE)
    assert read(content, "a.txt.zst") == WORDS
    with pytest.raises(InputError, match=r"a\.txt\.zst is truncated"):
        read(content[:-9], "a.txt.zst")


def frame():
    days = [datetime.datetime(2020, 1, 2), None, datetime.datetime(2021, 3, 4, 5, 6), None]
    columns = {"Body": [*TEXTS, None], "year": [1999, None, 2001, 2002], "day": days, "ok": [True, False, True, True]}
    more = {"party": pd.Categorical([" A", "B", None, "B"]), "tags": [["x"], [], None, []], "score": [0.5, 1, 2, 3]}
    return pd.DataFrame(columns | more, pd.Index(list("pqrs"), name="key"))


@pytest.mark.parametrize("kind", ["pandas", "objects", "arrow", "parquet"])
def test_a_table_gives_its_text_and_the_other_columns_as_fields(of, tmp_path, kind):
    frame().to_parquet(tmp_path / "a.parquet")
    given = {"pandas": frame(), "objects": frame().astype(object), "arrow": pa.table(frame())}
    corpus = of(given.get(kind, tmp_path / "a.parquet"))
    assert list(corpus) == SPLIT
    assert [corpus.metadata(n) for n in range(3)] == [
        {"key": "p", "year": "1999", "day": "2020-01-02", "ok": "true", "party": "A", "score": "0.5"},
        {"key": "q", "ok": "false", "party": "B", "score": "1"},
        {"key": "r", "year": "2001", "day": "2021-03-04 05:06:00", "ok": "true", "score": "2"},
    ]
    assert corpus.document_name(2)[1] == "row 3"
    assert "Records with no text: 1." in corpus.history[0].notes


def test_a_table_in_many_parts_gives_what_its_csv_gives(ingest, of, tmp_path, monkeypatch):
    texts = paragraphs(1000)
    table = pd.DataFrame({"id": range(1000), "text": texts, "party": list("AB") * 500})
    expected = everything(ingest(table.to_csv(index=False), "a.csv"))
    pq.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=90)
    for module in (frames, records, shares):
        monkeypatch.setattr(module, "BATCH_BYTES", 1 << 12)
    for given in (table, tmp_path / "a.parquet", table.to_dict("records")):
        corpus = of(given, threads=2)
        assert corpus.document_name(999)[1].endswith(" 1000")
        for name in ("tokens", "forms", "documents/bounds", "documents/fields/0", "documents/fields/1"):
            assert np.array_equal(everything(corpus)[name], expected[name])


def test_parquet_that_is_damaged_says_so(of, tmp_path):
    frame().to_parquet(path := tmp_path / "a.parquet")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a whole Parquet file"):
        of(path)


@pytest.mark.parametrize(
    "make",
    [
        lambda: TEXTS,
        lambda: iter([None, *TEXTS, float("nan")]),
        lambda: np.array(TEXTS),
        lambda: pd.Series([*TEXTS, None], name="anything"),
        lambda: pd.Series(SPLIT),
        lambda: pa.chunked_array([TEXTS]),
    ],
)
def test_texts_come_in_any_sequence(of, make):
    corpus = of(make())
    assert (list(corpus), corpus.document_count) == (SPLIT, 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda texts, labels: zip(texts, ({"n": label} for label in labels), strict=True),
        lambda texts, labels: [{"n": label, "said": text} for text, label in zip(texts, labels, strict=True)],
        lambda texts, labels: pd.DataFrame({"n": labels, "said": texts}),
    ],
)
@pytest.mark.parametrize("split", [False, True])
def test_texts_and_token_lists_may_have_fields(of, make, split):
    corpus = of(make([[*words, "new york"] if split else " ".join(words) for words in SPLIT], [1, 2, 3]))
    assert (list(corpus), corpus.field("n")) == ([words + ["new york"] * split for words in SPLIT], ["1", "2", "3"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (3, "Cannot read text from int"),
        (None, "Cannot read text from NoneType"),
        ({"text": TEXTS}, "Cannot read text from dict"),
        (b"bytes", "Cannot read text from bytes"),
        ([1, 2], "not a list of strings"),
        ([{"text": "a b"}, "c"], "unlike the first"),
        (["my first corpus.txt", "my other corpus.txt"], "does not exist"),
        (["State of the Union"], "does not exist"),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), "--text-field, one of: a, b"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "two columns"),
        (pd.DataFrame({"text": []}), "no words"),
        (pd.DataFrame(), "no words"),
        ([], "no words"),
    ],
)
def test_what_is_no_text_is_refused_in_our_own_words(of, text, message):
    with pytest.raises(InputError, match=message):
        of(text)


def test_only_csv_needs_pyarrow_and_nothing_needs_pandas(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv([("n", "text"), *enumerate(TEXTS), (), (3, "two\nlines")]))
    code = f"import sys, gpuvec; gpuvec.ingest({TEXTS}, normalize='lower'); assert 'pyarrow' not in sys.modules;"
    code += "gpuvec.ingest(sys.argv[1], normalize='lower'); assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"], check=True)


@pytest.mark.parametrize("dedupe", [False, True])
def test_corpora_and_texts_join_into_what_all_the_texts_give(tmp_path, dedupe):
    texts = [tmp_path / name for name in ("a.csv", "wiki_00", "a.jsonl", "records.txt")]
    for number, path in enumerate(texts):
        path.write_text(WRITERS[path.name](paragraphs(100 + number)))
    first, last = gpuvec.ingest(texts[:2], tmp_path / "1.h5"), gpuvec.ingest(texts[3], tmp_path / "2.h5")
    joined = gpuvec.ingest([first, texts[2], last.path, first.path], tmp_path / "joined.h5", dedupe=dedupe)
    whole = gpuvec.ingest(texts, tmp_path / "whole.h5", dedupe=dedupe)
    np.testing.assert_equal(everything(joined) | {"notes": None}, everything(whole) | {"notes": None})
    assert joined.field("file") == whole.field("file")
    with pytest.raises(InputError, match="also an input"):
        gpuvec.ingest([first, last], last.path)


def test_joined_corpora_keep_their_kind_of_word_or_ask_for_one(tmp_path):
    paths = [tmp_path / f"{number}.h5" for number in range(3)]
    for number, (path, normalize) in enumerate(zip(paths, ["lower", "lower", "stem"], strict=True)):
        gpuvec.ingest([*topics.sentences(number, 200), *[["Dogs", "walked"]] * 9], path, normalize=normalize)
    assert "dogs" in gpuvec.build(paths[:2], dims=8).words
    with pytest.raises(InputError, match="different --normalize"):
        gpuvec.build(paths, dims=8)
    assert list(gpuvec.ingest(paths, tmp_path / "all.h5", normalize="lemma"))[-1] == ["dog", "walk"]
