import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts.subcorpus import picked
from gpuvec.artifacts.workspace import Workspace
from gpuvec.runtime.resources import Runtime
from gpuvec.selection import word2vec
from gpuvec.settings.select import SelectSettings
from tests import topics


def counted(folder, text, **options):
    return gpuvec.count(gpuvec.ingest(text, folder / "corpus.h5", **options), folder / "matrix.h5")


def vectors_of(matrix, workspace=None, **options):
    rows = np.arange(len(matrix.words))
    return word2vec.unit_vectors(matrix, rows, SelectSettings(**options), Runtime(), workspace or Workspace())


@pytest.fixture
def matrix(tmp_path):
    return counted(tmp_path, topics.sentences(0, 500), normalize="lower")


def test_training_finds_the_topics(tmp_path):
    matrix = counted(tmp_path, topics.sentences(0), normalize="lower")
    vectors = vectors_of(matrix, epochs=15)[:100]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    nearest = (vectors @ vectors.T - np.eye(100)).argmax(axis=1)
    subjects = np.array([topics.topic(word) for word in matrix.words[:100]])
    assert np.mean(subjects[nearest] == subjects) > 0.9


def test_a_seed_repeats_the_vectors_and_the_workspace_keeps_them(matrix, tmp_path, monkeypatch):
    workspace = Workspace(tmp_path / "work")
    first = vectors_of(matrix, workspace, seed=3)
    assert np.array_equal(first, vectors_of(matrix, seed=3))
    assert not np.array_equal(first, vectors_of(matrix, workspace, seed=4))
    monkeypatch.delattr(word2vec, "train")
    assert np.array_equal(first, vectors_of(matrix, workspace, seed=3))


def test_gensim_gets_every_word_of_the_chosen_documents(tmp_path, monkeypatch):
    monkeypatch.setattr(word2vec, "SENTENCE_LIMIT", 3)
    (tmp_path / "text.csv").write_text("text,year\nOwl and bee. The. Cat cat owl bee owl,1\nbee bee,2\ncat owl,1\n")
    corpus = gpuvec.ingest(tmp_path / "text.csv", tmp_path / "corpus.h5", normalize="lower")
    words = ["owl", "bee", "cat"]
    form_rows = np.array([words.index(form) if form in words else -1 for form in map(str.lower, corpus.table.forms)])
    sentences = word2vec.Sentences(picked(corpus, ["year=1"], Runtime()), words, form_rows)
    assert list(sentences) == [["owl", "bee"], ["cat", "cat", "owl"], ["bee", "owl"], ["cat", "owl"]]


def test_moved_replaced_or_foreign_corpus_is_named(matrix, tmp_path):
    moved = (tmp_path / "corpus.h5").rename(tmp_path / "moved.h5")
    with pytest.raises(gpuvec.InputError, match=r"no longer at .*--corpus"):
        vectors_of(matrix)
    assert vectors_of(matrix, corpus=moved, epochs=1).shape == (len(matrix.words), 300)
    other = gpuvec.ingest(topics.sentences(1, 5), tmp_path / "corpus.h5", normalize="lower")
    with pytest.raises(gpuvec.InputError, match="has changed"):
        vectors_of(matrix)
    with pytest.raises(gpuvec.InputError, match="lacks the matrix's word"):
        vectors_of(matrix, corpus=other.stored.path)


def test_given_vectors_are_found_by_the_forms_of_a_stem(tmp_path):
    matrix = counted(tmp_path, [["universities", "city", "dog", "Paris", "cities", "cities"]] * 3, normalize="stem")
    given = topics.write_vectors(tmp_path / "given.txt", ["city", "cities", "universities", "Paris"])
    found = dict(zip(matrix.words, vectors_of(matrix, vectors=tmp_path / "given.txt"), strict=True))
    np.testing.assert_allclose([found["citi"], found["univers"], found["pari"]], given[1:], atol=1e-6)
    assert not found["dog"].any()
    topics.write_vectors(tmp_path / "given.txt", ["dog"])
    with pytest.raises(gpuvec.InputError, match="only 1 of the 4"):
        vectors_of(matrix, vectors=tmp_path / "given.txt")
