"""Naming the vectors of other tools."""

import itertools
import tracemalloc

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

import gpuvec
from gpuvec.words.function_words import function_words
from tests import topics

FUNCTION_WORDS = ["the", ",", "The", "1984", "of"]


def cosines(rows):
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return unit @ unit.T


def keyed_of(words, vectors):
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(words, vectors)
    return keyed


@pytest.fixture
def keyed(rng):
    """Each topic's words are near one direction, of any length. All share another, as word2vec's do."""
    words = FUNCTION_WORDS + topics.WORDS[:200]
    centres = np.linalg.qr(rng.standard_normal((8, 8)))[0]
    vectors = centres[np.arange(-5, 200) % 8] + 0.15 * rng.standard_normal((205, 8)) + 0.3 * centres.sum(axis=0)
    return keyed_of(words, vectors * rng.uniform(0.1, 9, (205, 1)))


@pytest.mark.parametrize("file", ["v.bin", "v.vec", "glove.txt", "v.bin.gz", None])
def test_every_cosine_is_kept_and_each_topic_names_an_axis(keyed, tmp_path, file):
    before = keyed.vectors.copy()
    if file:
        keyed.save_word2vec_format(str(tmp_path / file), binary=".bin" in file, write_header=file != "glove.txt")
    gpuvec.name(tmp_path / file if file else keyed, tmp_path / "model.h5")
    model = gpuvec.load(tmp_path / "model.h5")
    assert model.words == keyed.index_to_key
    np.testing.assert_allclose(cosines(model.vectors), cosines(before), atol=1e-5)
    np.testing.assert_array_equal(keyed.vectors, before)
    assert sorted(map(topics.topic, model.dimensions)) == list(range(8))
    for name, label in zip(model.dimensions, model.labels, strict=True):
        assert [topics.topic(word) for word in label] == [topics.topic(name)] * 3
    assert model.lexicon.stop.tolist() == [True] * 5 + [False] * 200


def test_queries_the_estimator_and_the_page_work_on_named_vectors(keyed, tmp_path):
    model, (word, other) = gpuvec.name(keyed), topics.WORDS[:2]
    assert [near for near, _ in model.similar(word, 5)] == [near for near, _ in keyed.most_similar(word, topn=5)]
    assert sum(part for _, part in model.explain(word, other)) == pytest.approx(keyed.similarity(word, other), abs=1e-5)
    texts = [f"The {' '.join(topics.WORDS[topic:80:8])}." for topic in range(8)]
    strongest = gpuvec.TextVectorizer(model, word_columns=False).fit_transform(texts).argmax(axis=1)
    assert [topics.topic(model.dimensions[column]) for column in strongest] == list(range(8))
    assert gpuvec.write_report(model, tmp_path / "page.html") == len(model)


def test_a_fasttext_model_gives_the_vectors_that_fasttext_does(tmp_path):
    trained = FastText(list(topics.sentences(0, 50)), vector_size=6, bucket=50, min_count=1, epochs=1, workers=1)
    save_facebook_model(trained, str(tmp_path / "cc.bin"))
    model = gpuvec.name(tmp_path / "cc.bin")
    np.testing.assert_allclose(cosines(model.vectors), cosines(trained.wv[model.words]), atol=1e-5)
    (tmp_path / "cut.bin").write_bytes((tmp_path / "cc.bin").read_bytes()[:6000])
    with pytest.raises(gpuvec.InputError, match="truncated"):
        gpuvec.name(tmp_path / "cut.bin")


def test_listed_words_name_the_first_axes_and_no_cosine_changes(keyed):
    model = gpuvec.name(keyed, basis=[topics.WORDS[150].title(), "absent", topics.WORDS[99]])
    assert model.dimensions[:2] == [topics.WORDS[150], topics.WORDS[99]]
    assert any("absent" in note for note in model.history[-1].notes)
    np.testing.assert_allclose(cosines(model.vectors), cosines(keyed.vectors), atol=1e-5)
    for basis, message in [(["absent"], "None of the words"), (topics.WORDS[:9], "List fewer")]:
        with pytest.raises(gpuvec.InputError, match=message):
            gpuvec.name(keyed, basis=basis)


def test_a_saved_cased_vocabulary_answers_exactly_first_and_then_in_any_case(rng, tmp_path):
    gpuvec.name(rng.random((4, 2)), tmp_path / "model.h5", words=["apple", "Apple", "Paris", "New_York"])
    model = gpuvec.load(tmp_path / "model.h5")
    assert [model.row(word) for word in ("apple", "Apple", "APPLE", "paris", "new york")] == [0, 1, 0, 2, 3]


def test_fewer_words_than_dimensions_keep_their_cosines(rng):
    vectors = rng.standard_normal((5, 40))
    model = gpuvec.name(vectors, words=["the", "cat", "sat", "on", "mat"])
    np.testing.assert_allclose(cosines(model.vectors), cosines(vectors), atol=1e-5)


def test_a_built_model_keeps_its_counts_and_spellings():
    built = gpuvec.build(topics.sentences(0, 300), method="explicit", dims=12, normalize="lower")
    model = gpuvec.name(built)
    assert model.forms(topics.WORDS[0]) == built.forms(topics.WORDS[0])
    np.testing.assert_allclose(cosines(model.vectors), cosines(built.vectors), atol=1e-5)


def test_the_language_is_judged_by_the_commonest_words(rng):
    words = ["der", "die", "und", "in", "von", "den", "mit", "das", "ist", "auf", "ein", "sich", "Hund", "Haus"]
    model = gpuvec.name(rng.standard_normal((14, 2)), words=words)
    assert (model.lexicon.normalizer.language, model.dimensions) == ("de", ["Hund", "Haus"])


def test_words_that_are_not_by_frequency_are_noticed_and_ordinary_ones_name_the_axes(rng):
    ordinary = ["water", "music", "money", "horse", "light", "school"]
    odd = [
        f"{ordinary[number % 6]}-{a}{b}" for number, (a, b) in enumerate(itertools.product(topics.WORDS[:50], repeat=2))
    ]
    words = [*sorted(function_words("en")), *ordinary, *odd]
    vectors = np.eye(6)[np.arange(len(words)) % 6] + 0.2 * rng.standard_normal((len(words), 6))
    assert "not in order" not in str(gpuvec.name(vectors, words=words).history)
    order = rng.permutation(len(words))
    model = gpuvec.name(vectors[order], words=[words[row] for row in order], language="en")
    assert "not in order" in str(model.history) and set(model.dimensions) == set(ordinary)
    np.testing.assert_allclose(cosines(model[words[:300]]), cosines(vectors[:300]), atol=1e-5)


def test_words_in_alphabetical_order_are_remarked_on(keyed):
    for words, remarked in [(sorted(topics.WORDS[:205]), True), (topics.WORDS[:205][::-1], False)]:
        assert ("alphabetical" in str(gpuvec.name(keyed.vectors, words=words).history)) == remarked


def test_a_file_is_named_in_little_more_than_its_own_size(rng, tmp_path, monkeypatch):
    monkeypatch.setattr("gpuvec.embedding.naming.COVERED_WORDS", 500)
    monkeypatch.setattr("gpuvec.embedding.naming.CANDIDATES", 500)
    vectors = rng.standard_normal((40_000, 200), np.float32)
    vectors[7] = 0  # Leaving a row out must not copy the others.
    keyed_of([f"w{row}" for row in range(len(vectors))], vectors).save_word2vec_format(tmp_path / "v.bin", binary=True)
    gpuvec.name(vectors[:300, :5], words=topics.WORDS[:300])  # Compiles the kernels.
    tracemalloc.start()
    model = gpuvec.name(tmp_path / "v.bin", tmp_path / "model.h5", threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model) == len(vectors) - 1
    assert peak < 1.5 * vectors.nbytes
