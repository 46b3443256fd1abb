"""Every format gives the sentences and documents that its file holds."""

import bz2
import csv
import gzip
import io
import json
import lzma
import textwrap
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gpuvec
from gpuvec import InputError

PROSE = [
    "The old lighthouse keeper climbed the stairs every evening, and he lit the great lamp before the boats came home.",
    "His daughter didn't like the café by the harbour, although it served the best soup on the whole northern coast.",
    "Nobody in the village could remember a winter when the light had failed or when the keeper had been late.",
]
WORDS = [sentence.lower().replace(",", "").rstrip(".").split() for sentence in PROSE]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("width", [30, 50, 72, 100])
@pytest.mark.parametrize("paragraphs", [1, 20])
def test_wrapped_prose_loses_no_pair_at_a_line_end(read, width, paragraphs):
    assert read("\n\n".join([textwrap.fill(" ".join(PROSE * 2), width)] * paragraphs)) == WORDS * 2 * paragraphs


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_long_table_of_contents_does_not_cut_a_wrapped_book_into_lines(ingest, line_end):
    contents = "".join(f"Part {n}\nThe keeper\nA winter in the village by the northern coast\n\n" for n in range(1200))
    book = contents + "\n\n".join([textwrap.fill(" ".join(PROSE), 70)] * 400)
    corpus = ingest(book.replace("\n", line_end))
    assert (list(corpus)[-1200:], corpus.document_count) == (WORDS * 400, 1)


def test_records_with_empty_lines_between_them_stay_documents(ingest):
    assert ingest("".join(f"printer {n} on the third floor jams\n\n" for n in range(6000))).document_count == 6000


@pytest.mark.parametrize("repeats", [1, 30])
def test_a_sentence_a_line_is_one_document(ingest, repeats):
    corpus = ingest("\n".join(PROSE * repeats))
    assert (list(corpus), corpus.document_count) == (WORDS * repeats, 1)


@pytest.mark.parametrize(
    "template", ["printer {} jams", "Ticket {:04}: the printer on the third floor jams. Please help"]
)
def test_records_with_no_full_stop_never_run_together(ingest, template):
    corpus = ingest("\n".join(template.format(n) for n in range(300)))
    assert corpus.document_count == 300
    assert all(sentence.count("printer") <= 1 and "help" not in sentence[:-1] for sentence in corpus)


def test_lines_can_be_told(ingest, read):
    text = "One two. Three\nfour"
    assert read(text, lines="wrapped") == [["one", "two"], ["three", "four"]]
    assert read(text, lines="sentence") == [["one", "two", "three"], ["four"]]
    assert read(text, lines="paragraph") == [["one", "two"], ["three"], ["four"]]
    assert ingest(text + "\n\n", lines="document").document_count == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(" the ", "\x85the\u2028"),
        lambda text: text.replace("'", "’"),
        lambda text: text.replace("house", "\xadhouse"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\n\n" + text.replace("\n", "\n \n\n") + "\n\n",
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(read, change):
    assert read(change("\n".join(PROSE))) == WORDS


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_another_encoding_works_when_named_and_is_an_error_when_not(read, encoding):
    content = "\n".join(PROSE).encode(encoding)
    assert read(content, encoding=encoding) == WORDS
    with pytest.raises(InputError, match=r"text\.txt, line 2: .*--encoding"):
        read(content)


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_truncated_ones_named(read, suffix, library):
    content = library.compress("\n".join(PROSE).encode())
    assert read(content, f"text.txt.{suffix}") == WORDS
    with pytest.raises(InputError, match=rf"text\.txt\.{suffix} is truncated"):
        read(content[:-20], f"text.txt.{suffix}")


def test_wikiextractor_documents_keep_their_titles(ingest):
    text = '<doc id="1" url="u" title="A &amp; B">\nOne two\nThree\n</doc>\n<doc id="2" title="C">\n'
    text += "Four &lt; five\n</doc>\n"
    corpus = ingest(text, "wiki_00")
    assert list(corpus) == [["one", "two"], ["three"], ["four", "five"]]
    assert [corpus.document_name(number)[1] for number in range(corpus.document_count)] == ["A & B", "C"]


@pytest.mark.parametrize(
    "text",
    [
        '<doc id="1" title="A">\nOne two\n</doc>\n<doc id="2" title="B">\nThree\n</doc>\n',
        '<text id="a">\n<s>\nDogs\tNNS\tdog\nbark\tVBP\tbark\n</s>\n<g/>\n</text>\n'
        '<text id="b">\n<s>\nNo\tDT\tno\n</s>\n',
    ],
)
def test_spaces_at_the_ends_of_lines_change_no_format(ingest, text):
    def read(content):
        corpus = ingest(content, normalize="lemma")
        return list(corpus), corpus.token_count, [corpus.document_name(number)[1] for number in range(2)]

    assert read(text.replace("\n", " \n")) == read(text)


def test_a_mediawiki_dump_gives_its_articles_without_markup(ingest):
    page = "<page><title>{}</title><ns>{}</ns><id>1</id><revision><text>{}</text></revision></page>"
    pages = [
        ("Cat", 0, "A '''cat''' {{box}}is a [[Pet|pet]]."),
        ("Talk:Cat", 1, "Chat"),
        ("Cats", 0, "#REDIRECT [[Cat]]"),
    ]
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{"".join(page.format(*p) for p in pages)}'
    assert list(ingest(dump + "</mediawiki>", "dump.xml")) == [["a", "cat", "is", "a", "pet"]]
    with pytest.raises(InputError, match="not a whole MediaWiki dump"):
        ingest(dump, "dump.xml")


def test_a_mediawiki_dump_in_any_language_gives_each_articles_last_text(read):
    text = "[[Datei:a.jpg|mini|Eine Katze]]\nWenn a &lt; b und c &gt; d.\n[[Kategorie:Tier|Katze]]"
    dump = f"""<mediawiki><siteinfo><namespace key="14">Kategorie</namespace></siteinfo>
    <page><ns>0</ns><revision><text>Alt</text></revision><revision><text>{text}</text></revision></page>
    <page><ns>0</ns><redirect title="A"/><revision><text>#WEITERLEITUNG [[A]]</text></revision></page></mediawiki>"""
    assert read(dump, "dump.xml") == [["eine", "katze"], ["wenn", "a", "b", "und", "c", "d"]]


ROWS = [("Dogs", "dog", "NNS"), ("ran", "run", "VVD"), ("off", "off", "RP"), ("<", "<", "SYM"), (".", ".", "SENT")]


@pytest.mark.parametrize("line", ["{0}\t{2}\t{1}\n", "{0}\t{1}\t{2}\t1\t0\tROOT\n"])
def test_vertical_files_are_read_in_either_column_order(ingest, line):
    sentence = "<s>\n" + "<g/>\n".join(line.format(*row) for row in ROWS)
    text = f'<text id="a">\n{sentence}</s>\n{sentence}</text>\n</s>\n<text id="b">\n{sentence}</s>\n</text>\n'
    corpus = ingest(text, normalize="lemma")
    assert list(corpus) == [["dog-n", "run-v", "off"]] * 3
    assert (corpus.document_bounds.tolist(), corpus.document_name(1)[1]) == ([0, 10, 15], "b")


def test_conllu_ranges_empty_nodes_and_comments_are_no_tokens(ingest):
    rows = [
        ("1-2", "don't", "_", "_"),
        ("1", "do", "do", "AUX"),
        ("2", "n't", "not", "PART"),
        ("2.1", "go", "go", "VERB"),
    ]
    rows += [("3", "New York", "New York", "PROPN"), ("4", "#tags", "_", "NOUN")]
    sentence = "# text = x\n" + "".join("\t".join(row) + "\t_" * 6 + "\n" for row in rows) + "\n"
    corpus = ingest(f"# newdoc id = a\n{sentence}{sentence}# newdoc\n{sentence}", normalize="lemma")
    assert (list(corpus), corpus.document_count) == ([["do", "not", "new york-n", "#tags-n"]] * 3, 2)


def test_brown_tags_are_kept_unless_other_files_have_none(read, tmp_path):
    assert read("\tThe/at paintings/nns 1/2/cd fell/vbd ./.\n\nSoon/rb\n", normalize="lemma") == [
        ["the", "painting-n", "1/2", "fall-v"],
        ["soon-r"],
    ]
    (tmp_path / "plain.txt").write_text("It ran soon.")
    assert list(gpuvec.ingest(tmp_path, tmp_path / "both.h5"))[::2] == [["it", "run", "soon"], ["soon"]]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "Speeches, 2024\n\n", "sep=;\n"])
def test_csv_is_read_whatever_its_separator_or_title(ingest, delimiter, above):
    rows = [["id", "Party", "Speech Text"], [], *([n, "AB"[n % 2], text] for n, text in enumerate(PROSE)), ["", "", ""]]
    corpus = ingest(above + as_csv(rows, delimiter=delimiter), "a.csv")
    assert (list(corpus), corpus.field("party")) == (WORDS, ["A", "B", "A"])


def test_a_csv_field_may_hold_line_ends_and_a_megabyte(ingest):
    corpus = ingest(as_csv([["id", "text"], [1, 'say "hi".\nBye'], [2, "word " * 220_000]]), "a.csv")
    assert [len(sentence) for sentence in corpus] == [2, 1, 220_000]
    assert corpus.document_count == 2


def test_html_left_in_a_record_is_not_counted(read):
    text = 'A <b>go</b>od film<br /><br />Tom &amp; <a href="x">Jerry</a> <unk> if a<b and c>d'
    assert read(as_csv([["text"], [text]]), "a.csv") == [
        ["a", "good", "film"],
        ["tom", "jerry", "unk", "if", "a", "b", "and", "c", "d"],
    ]


def test_tab_separated_text_may_start_with_a_bare_quote(read):
    assert read('id\ttext\n1\t"Go" he said\n2\tfine\n', "a.tsv") == [["go", "he", "said"], ["fine"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"open\n2,fine\n3,fine\n', "line 2: a quote"),
        ('id,text\n1,"open\n2,"fine"\n', "line 2: a quote"),
        ("id,text\n1,a\n2,b, c\n3,d\n", "line 3: this row has 3 fields"),
        ("a,b\none two three four,five six seven eight\n", "--text-field, one of: a, b"),
        ("text,text\na,b\n", "two columns"),
        (as_csv(enumerate(PROSE)), "header"),
    ],
)
def test_an_unclear_csv_is_an_error(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "a.csv")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.lists(st.sampled_from(["ab", "cd", ",", ";", '"', "\t", "|"]), max_size=6), min_size=1, max_size=5))
def test_csv_and_json_lines_keep_every_record_apart(read, records):
    texts = [" ".join(["go", *record]) for record in records]
    expected = [[word for word in text.split() if word.isalpha()] for text in texts]
    assert read(as_csv([("n", "text"), *enumerate(texts)]), "a.csv") == expected
    assert read("\n".join(json.dumps({"n": 1, "text": text}) for text in texts), "a.jsonl") == expected


def test_json_records_keep_their_labels_and_report_missing_text(ingest):
    records = [{"Said": "one two", "year": 1999}, {"Said": None, "year": 2000}, {"Said": "three", "year": True}]
    for content in ("\n\n".join(map(json.dumps, records)), json.dumps(records, indent=1)):
        corpus = ingest(content, "a.json", text_field="said")
        assert (list(corpus), corpus.field("year")) == ([["one", "two"], ["three"]], ["1999", "true"])
        assert "Records with no text: 1." in corpus.history[0].notes
    with pytest.raises(InputError, match="line 2: this is not JSON"):
        ingest('{"text": "a"}\n{"text": ', "a.jsonl")
