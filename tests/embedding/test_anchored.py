"""Anchored vectors against a dense SVD, and what their names promise."""

import numpy as np
import pytest
from scipy import sparse

import gpuvec
from gpuvec.embedding import space
from gpuvec.linalg import sparse_product
from gpuvec.linalg.tall import Tall
from gpuvec.pipeline.stages import runtime_for
from tests import topics


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anchored")
    names = {word: word.capitalize() for word in topics.WORDS[::5]}
    sentences = [[names.get(word, word) for word in sentence] for sentence in topics.sentences(0)]
    corpus = gpuvec.ingest([*sentences, *[["alone"]] * 99], folder / "corpus.h5", normalize="lower")
    return gpuvec.count(corpus, folder / "matrix.h5", vocabulary=130, contexts=90)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def cosines(rows):
    return unit(rows) @ unit(rows).T


def literal_space(matrix, rank):
    counts = matrix.counts.toarray()
    counts, words = counts[counts.any(axis=1)], np.array(matrix.words)[counts.any(axis=1)]
    contexts = counts.sum(0) ** 0.85
    ratios = counts / counts.sum(1, keepdims=True) / np.maximum(contexts / contexts.sum(), 1e-300)
    associations = np.log1p(ratios / np.exp(1.5))
    weights = np.where(np.isin(words, topics.WORDS[::5]), 0.5, 1)
    _, values, directions = np.linalg.svd(weights[:, None] * associations)
    rows = unit(associations @ directions[:rank].T * values[:rank] ** (0.3 - 1))

    def centred(rows):
        return unit(rows - rows.sum(0) / (len(matrix.words) + 10))

    by_word = dict(zip(words, centred(rows), strict=True))
    contexts = np.array([by_word.get(word, np.zeros(rank)) for word in matrix.contexts])
    return rows + 0.5 * centred(unit(associations @ contexts))


@pytest.mark.parametrize("memory", ["1G", "400K"])
def test_the_cosines_are_those_of_a_dense_svd(matrix, device, memory):
    # Eight topics stand well clear of the noise, so two rounds of iteration find their directions.
    model = gpuvec.embed(matrix, method="anchored", dims=8, device=device, memory=memory)
    np.testing.assert_allclose(cosines(model.vectors), cosines(literal_space(matrix, 8)), atol=2e-3)
    assert "alone" not in model


@pytest.mark.parametrize("shape", [(1, 1, 1), (37, 2900, 70)])
def test_the_sparse_product_matches_scipy(rng, device, shape):
    rows, width, columns = shape
    runtime = runtime_for({"device": device, "threads": 3})
    chosen = runtime.choose_device(0)
    left = sparse.csr_array(
        rng.random((rows, width), np.float32) * (rng.random((rows, width)) < rng.random((rows, 1)) ** 4)
    )
    right = rng.standard_normal((width, columns), np.float32)
    block = tuple(map(chosen.upload, (left.indptr.astype(np.int64), left.indices, left.data)))
    panels = sparse_product.split(chosen.upload(right), chosen.xp)
    sums = sparse_product.zeros(len(panels), rows, chosen.xp)
    for _ in range(2):
        sparse_product.add_product(block, panels, sums, chosen, runtime)
    found = sparse_product.join(sums, chosen.xp.empty((rows, columns), np.float32), Tall(runtime))
    np.testing.assert_allclose(space.to_host(found), 2 * (left @ right.astype(float)), atol=2e-4)


def test_the_model_is_the_same_to_the_bit_for_any_thread_count(rng):
    sentences = [[f"word{number}" for number in row] for row in (1500 ** rng.random((6000, 12))).astype(int)]
    options = {"normalize": "lower", "min_count": 1, "dims": 70, "device": "cpu", "memory": "4M"}
    alone, shared = (gpuvec.build(sentences, threads=threads, **options) for threads in (1, 3))
    assert len(alone) > 1200
    assert alone.dimensions == shared.dimensions
    np.testing.assert_array_equal(alone.vectors, shared.vectors)


def test_each_topic_gets_an_axis_that_its_name_heads(matrix):
    model = gpuvec.embed(matrix, method="anchored", dims=8)
    assert sorted(map(topics.topic, model.dimensions)) == list(range(8))
    assert not set(model.dimensions) & set(topics.WORDS[::5])
    for name in model.dimensions:
        top = [word for word, _ in model.top_words(name, 10)]
        assert name in top
        assert set(map(topics.topic, top)) == {topics.topic(name)}


def test_selecting_then_embedding_gives_the_one_step_model(matrix):
    basis = gpuvec.select(matrix, method="anchors", size=10)
    model, direct = (gpuvec.embed(matrix, given, method="anchored", dims=10) for given in (basis, ()))
    assert model.dimensions == direct.dimensions == basis.words
    np.testing.assert_allclose(model.vectors, direct.vectors, atol=1e-5)


def test_smoothing_and_shift_reach_the_anchored_method_and_are_refused_by_the_explicit(matrix):
    usual, same, other = (gpuvec.embed(matrix, method="anchored", dims=8, shift=shift) for shift in (None, 1.5, 0))
    assert np.array_equal(usual.vectors, same.vectors)
    assert not np.allclose(cosines(usual.vectors), cosines(other.vectors), atol=1e-3)
    with pytest.raises(gpuvec.InputError, match="to `count`"):
        gpuvec.embed(matrix, dims=8, shift=1)


def test_naming_axes_changes_no_cosine(matrix):
    names = matrix.contexts[-3:]
    free = gpuvec.embed(matrix, method="anchored", dims=12)
    named = gpuvec.embed(matrix, gpuvec.Basis(names, [0] * 3), method="anchored", dims=12)
    assert named.dimensions[:3] == names
    np.testing.assert_allclose(cosines(named.vectors), cosines(free.vectors), atol=1e-5)
    assert [named.explain(name, top=1)[0][0] for name in names] == names


def test_a_short_list_alone_gives_just_its_axes(matrix):
    model = gpuvec.embed(matrix, gpuvec.Basis(topics.WORDS[1:3], [0, 0]), method="anchored")
    assert model.dimensions == topics.WORDS[1:3]
    for name in model.dimensions:
        assert {topics.topic(word) for word, _ in model.top_words(name, 3)} == {topics.topic(name)}


@pytest.mark.parametrize("sentences", [[["cat", "dog"]], [["cat", "cat"]], [["a1", "b1", "c1", "d1"]] * 3])
def test_the_smallest_corpora_give_finite_vectors(sentences):
    for dims in (None, len(set(sentences[0]))):
        assert np.isfinite(gpuvec.build(sentences, dims=dims).vectors).all()
