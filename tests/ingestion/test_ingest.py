"""Whole corpora: folders, token lists, languages, repeats and scale."""

import contextlib
import resource
import sqlite3

import numpy as np
import pytest

import gpuvec
from gpuvec import InputError
from gpuvec.ingestion import preview, tagging
from gpuvec.settings.ingest import IngestSettings

GERMAN = "Die Würde des Menschen ist unantastbar. Er würde gern zur Arbeit gehen, und sie hat die Häuser nicht gesehen."
FRENCH = "L'homme est dans la maison avec les chevaux, et il ne veut pas sortir de la ville pour le moment."


def test_a_folder_is_read_in_name_order_without_its_litter_or_our_output(tmp_path):
    files = {"b.txt": b"two", "a.txt": b"one", "sub/c.md": b"three", ".DS_Store": b"\0\x81", "x.png": b"\x89PNG"}
    files |= {".git/HEAD": b"ref", "basis.tsv": b"word\tscore\nx\t1\n", "out.txt": b"1 4\nx 0.1 0.2 -0.3 0.4\n"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    for _ in range(2):
        corpus = gpuvec.ingest([tmp_path, tmp_path / "a.txt"], tmp_path / "corpus.out")
        assert list(corpus) == [["one"], ["two"], ["three"]]
    assert any(all(name in note for name in ("x.png", "basis.tsv", "out.txt")) for note in corpus.history[0].notes)


@pytest.mark.parametrize("given", ["a.txt", "."])
def test_the_output_never_replaces_a_text(tmp_path, given):
    (tmp_path / "a.txt").write_text("one two")
    with pytest.raises(InputError, match="also an input"):
        gpuvec.ingest(tmp_path / given, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "one two"


def test_many_files_need_few_handles_and_any_threads_or_memory_give_one_corpus(tmp_path, rng):
    texts = [[f"w{n}" for n in rng.zipf(1.3, 100)] for _ in range(600)]
    (tmp_path / "in").mkdir()
    for number, words in enumerate(texts):
        (tmp_path / "in" / f"{number:04}.txt").write_text(" ".join(words))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        first = gpuvec.ingest(tmp_path / "in", tmp_path / "1.h5", threads=1)
        second = gpuvec.ingest(tmp_path / "in", tmp_path / "2.h5", threads=5, memory="64K")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert list(first) == list(first) == texts
    assert np.array_equal(first.tokens(0, 10**6), second.tokens(0, 10**6))
    assert np.array_equal(first.document_bounds, second.document_bounds)


@pytest.mark.parametrize("lines", ["auto", "wrapped", "document"])
def test_every_word_of_one_enormous_line_counts(ingest, lines):
    words = [f"w{n % 977}" for n in range(1_200_000)]
    corpus = ingest(" ".join(words), lines=lines, memory="1M")
    assert (list(corpus), corpus.document_count) == ([words], 1)


def test_token_lists_keep_odd_tokens_whole(tmp_path):
    odd = ["<unk>", "nan", "null", "#tag", "=1+1", "new york", "x" * 10_000]
    lists = iter([odd, [], ("a\nb", "", ",", "c\td")])
    assert list(gpuvec.ingest(lists, tmp_path / "c.h5", normalize="none")) == [odd, ["a b", "c d"]]


@pytest.mark.parametrize(
    "text", [["the", "cat", "sat"], iter(["the cat"]), [["a"], "b c"], [[1, 2]], ["My Corpus", "Other Corpus"]]
)
def test_strings_are_never_read_letter_by_letter(tmp_path, text):
    with pytest.raises(InputError, match=r"list of (tokens|strings)"):
        gpuvec.ingest(text, tmp_path / "c.h5")


@pytest.mark.parametrize("content", ["", "\n\n", "... !!"])
def test_an_empty_corpus_is_an_error_that_leaves_the_old_output(ingest, tmp_path, content):
    ingest("one two")
    with pytest.raises(InputError, match="no words"):
        ingest(content)
    assert list(gpuvec.load(tmp_path / "corpus.h5")) == [["one", "two"]]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.h5", "text.txt"]


@pytest.mark.parametrize(("text", "language"), [(GERMAN, "de"), (FRENCH, "fr")])
def test_foreign_text_is_not_lemmatised_as_english(ingest, text, language):
    assert ingest(text, normalize="lemma").table.normalizer.language == language


def test_german_lemmas_keep_nouns_and_verbs_apart(read):
    first, second = read(GERMAN, normalize="lemma", language="de")
    assert (first[1], second[1], second[4], second[10]) == ("Würde", "werden", "arbeit", "haus")


def test_text_without_spaces_is_segmented(read):
    assert read("今天天气很好，我们一起去公园散步。他们正在学习中文。")[1] == ["他们", "正在", "学习", "中文"]
    assert read("今天 天气 很 好 。 我们 去 公园 。") == [["今天", "天气", "很", "好"], ["我们", "去", "公园"]]


def test_boilerplate_is_reported_and_dedupe_removes_it(ingest):
    text = "\n".join(f"Case {n} is open. Sent from my phone, excuse typos." for n in range(50))
    assert any("49" in note and "Sent from my phone, excuse" in note for note in ingest(text).history[0].notes)
    corpus = ingest(text, dedupe=True, lines="document")
    assert [sentence[0] for sentence in corpus] == ["case", "sent", *["case"] * 49]
    assert corpus.table.word_counts()[corpus.table.words.find("phone")] == 1
    assert np.diff(corpus.document_bounds).tolist() == [13, *[5] * 49]


def test_preview_shows_sentences_beside_their_words(tmp_path):
    (tmp_path / "a.txt").write_text('Dogs ran (far). He said "no", twice.')
    _, sentences = preview(tmp_path / "a.txt", IngestSettings())
    assert sentences == [
        ("Dogs ran (far).", ["dog", "run", "far"]),
        ('He said "no", twice.', ["he", "say", "no", "twice"]),
    ]


def test_token_lists_may_come_from_a_database_cursor(tmp_path):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("SELECT 'red apple' UNION ALL SELECT 'green pear'")
        corpus = gpuvec.ingest((text.split() for (text,) in rows), tmp_path / "corpus.h5", threads=2)
    assert list(corpus) == [["red", "apple"], ["green", "pear"]]


def test_a_taggers_tags_join_the_forms_whatever_the_threads(ingest, monkeypatch):
    monkeypatch.setattr(tagging.Tagger, "language", "en")
    monkeypatch.setattr(tagging, "_tag", lambda name, forms, tokens, opens: np.where(opens, ord("v"), ord("n")))
    for threads in (1, 2):
        corpus = ingest("Run home. Home run. Run home.", tagger="first_is_verb", threads=threads, dedupe=True)
        assert list(corpus) == [["run-v", "home-n"], ["home-v", "run-n"]]


def test_a_list_of_generators_loses_no_token_to_the_look_at_its_beginning():
    words = [["one", "two"], ["three"]]
    for lists in (list(map(iter, words)), [(iter(tokens), {"n": 1}) for tokens in words]):
        assert list(gpuvec.ingest(lists, normalize="none")) == words


def test_preview_mends_broken_words_as_ingest_does(tmp_path):
    (tmp_path / "a.txt").write_text("The govern-\nment is well-\nknown.\n")
    _, sentences = preview(tmp_path / "a.txt", IngestSettings(normalize="lower"))
    assert sentences == [("The government is well-known.", ["the", "government", "is", "well-known"])]
