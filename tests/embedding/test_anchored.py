"""Anchored vectors against a dense SVD, and what their names promise."""

import numpy as np
import pytest

import gpuvec
from gpuvec import counting
from gpuvec.embedding import space
from gpuvec.embedding.anchored import anchored_vectors
from gpuvec.embedding.associations import associate
from gpuvec.interchange.sets import gensim_data
from gpuvec.pipeline.stages import runtime_for
from gpuvec.settings.count import CountSettings
from gpuvec.settings.embed import EmbedSettings
from gpuvec.settings.families import FAMILIES
from tests import topics


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anchored")
    names = {word: word.capitalize() for word in topics.WORDS[::5]}
    sentences = [[names.get(word, word) for word in sentence] for sentence in topics.sentences(0)]
    corpus = gpuvec.ingest([*sentences, *[["alone"]] * 99], folder / "corpus.h5", normalize="lower")
    return gpuvec.count(corpus, folder / "matrix.h5", vocabulary=130, contexts=90)


@pytest.fixture(scope="module")
def families():
    return gpuvec.count(gpuvec.ingest(topics.prose(), normalize="lower"), method="anchored", contexts=90)


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)


def cosines(rows):
    return unit(rows) @ unit(rows).T


def literal_space(matrix, rank):
    """The definition in docs/methods.md, in float64 and with a full SVD."""
    lexicon, counts = matrix.lexicon, matrix.block("counts", 0, len(matrix.words)).to_scipy(matrix.columns.width)
    words, cells = np.count_nonzero(~lexicon.stop & ~lexicon.phrase), {}
    parts = np.split(counts.toarray() / 2**24, np.cumsum([*matrix.columns.widths.values()]), axis=1)
    for name, part in zip(matrix.columns.widths, parts, strict=False):
        family = FAMILIES[name]
        frequencies = (
            matrix.columns.token_counts if family.contexts == "tokens" else lexicon.counts[matrix.context_rows]
        )
        chance = frequencies[: part.shape[1]] ** 0.85
        ratios = (part - family.discount) / np.maximum(part.sum(1, keepdims=True), 1e-300) / (chance / chance.sum())
        cells[family] = np.log1p(np.maximum(ratios - family.least, 0) / np.exp(family.shift))
    weighted = np.hstack([family.weight * part for family, part in cells.items()])
    is_name = np.isin(matrix.words[:words], topics.WORDS[::5])
    weights = np.where(is_name, 0.6, 1) * np.linalg.norm(weighted[:words], axis=1) ** 0.5
    _, values, directions = np.linalg.svd(weights[:, None] * weighted[:words], full_matrices=False)
    fading = [min(1, (rank - place) / (0.4 * rank)) ** 0.5 for place in range(rank)]
    own = unit(weighted @ directions[:rank].T * values[:rank] ** (0.3 - 1) * fading)

    def centred(rows):
        return unit(rows - rows[:words].sum(0) / (words + 10) * rows.any(axis=1, keepdims=True))

    contexts = centred(own)[matrix.context_rows]
    means = [
        family.pull * centred(unit(part @ contexts[: part.shape[1]])) for family, part in cells.items() if family.pull
    ]
    pulled = unit(own + sum(means))
    grammar = pulled[lexicon.stop]
    pulled[lexicon.stop] = unit(grammar - grammar.sum(0) / (len(grammar) + 10) * grammar.any(axis=1, keepdims=True))

    runs = [
        {f"<{word}>"[at : at + n] for n in (5, 7) for at in range(len(word) + 3 - n)} for word in matrix.words[:words]
    ]
    spelt, common = pulled.copy(), unit(pulled[:words].sum(0, keepdims=True))[0]
    for row in np.flatnonzero(pulled[:words].any(axis=1)):
        towards = np.zeros(rank)
        for run in runs[row]:
            sharers = pulled[:words][[run in theirs for theirs in runs]]
            others, total = len(sharers) - 1, sharers.sum(0)
            towards += (total - pulled[row]) * (total @ total) * (others / len(sharers)) ** 2 / (others + 2) ** 3
        agreement = cosines(np.array([it - (it @ common) * common for it in (pulled[row], towards)]))[0, 1]
        step = (0.15 if is_name[row] else 0.5) * max(1 - lexicon.counts[row] / 50, 0) * np.clip(agreement / 0.5, 0, 1)
        spelt[row] += step * towards / (np.linalg.norm(towards) + 0.1)
    spelt = unit(spelt)
    squares, axes = np.linalg.eigh(spelt[:words].T @ spelt[:words])
    return dict(zip(matrix.words, spelt @ axes * squares**-0.25, strict=True))


@pytest.mark.parametrize(("counted", "memory"), [("matrix", "1G"), ("matrix", "400K"), ("families", "1G")])
def test_the_cosines_are_those_of_the_definition(request, counted, device, memory, monkeypatch):
    # Eight topics stand well clear of the noise, so two rounds of iteration find their directions. With every family
    # the eighth direction stands less clear, and takes more.
    if counted == "families":
        monkeypatch.setattr(space, "_POWER_ITERATIONS", 7)
    matrix = request.getfixturevalue(counted)
    model = gpuvec.embed(matrix, method="anchored", dims=8, device=device, memory=memory)
    expected = literal_space(matrix, 8)
    assert set(model.words) == {word for word, row in expected.items() if row.any()}
    np.testing.assert_allclose(cosines(model.vectors), cosines(np.array([expected[w] for w in model.words])), atol=2e-3)


def test_words_of_unlike_uses_are_not_drawn_together_by_their_spelling():
    """Two common words and two rare ones, each pair of different topics, get spellings that differ in one letter."""
    pairs = [("wealthy", "healthy"), ("corruption", "borruption")]
    renamed = dict(zip([*topics.WORDS[:2], *topics.WORDS[-2:]], [*pairs[0], *pairs[1]], strict=True))
    sentences = list(topics.sentences(0, 1000))
    plain = gpuvec.build(sentences, dims=8, normalize="lower")
    alike = gpuvec.build(
        [[renamed.get(word, word) for word in words] for words in sentences], dims=8, normalize="lower"
    )
    assert alike.lexicon.count_of("wealthy") > 50 > alike.lexicon.count_of("corruption")
    for pair in topics.WORDS[:2], topics.WORDS[-2:]:
        assert alike.similarity(*map(renamed.get, pair)) == pytest.approx(plain.similarity(*pair), abs=0.05)


def test_function_words_and_phrases_get_vectors_and_change_no_other(tmp_path):
    (tmp_path / "phrases.txt").write_text(" ".join(topics.WORDS[1:3]))
    bare = gpuvec.build(topics.prose(), dims=8, normalize="lower", function_words=False, phrases="none")
    model = gpuvec.build(topics.prose(), dims=8, normalize="lower", phrases=tmp_path / "phrases.txt")
    assert set(model.words) - set(bare.words) == {"the", "and", " ".join(topics.WORDS[1:3])}
    assert not {"the", "and"} & set(model.dimensions)
    assert list(model.lexicon.counts) == sorted(model.lexicon.counts, reverse=True)
    np.testing.assert_allclose(cosines(model[list(bare.words)]), cosines(bare.vectors), atol=1e-5)


def test_function_words_do_not_crowd_the_neighbours_of_common_words():
    model = gpuvec.build(gensim_data() / "lee_background.cor", threads=1)
    function_words = {word for word, stop in zip(model.words, model.lexicon.stop, strict=True) if stop}
    common = [word for word in model.words if word not in function_words][:50]
    assert np.mean([word in function_words for near in model.similar_batch(common) for word, _ in near]) < 0.15


def test_count_then_embed_gives_the_model_of_build(families):
    built = gpuvec.build(families.origin.corpus, dims=8, contexts=90)
    np.testing.assert_array_equal(gpuvec.embed(families, method="anchored", dims=8).vectors, built.vectors)


def test_the_model_is_the_same_to_the_bit_for_any_threads_or_memory(rng):
    sentences = [[f"word{number}" for number in row] for row in (1500 ** rng.random((6000, 12))).astype(int)]
    options = {"normalize": "lower", "min_count": 1, "dims": 70, "device": "cpu"}
    alone, shared = (gpuvec.build(sentences, threads=n, memory=size, **options) for n, size in [(1, "1G"), (3, "8M")])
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
    usual, same, other = (
        gpuvec.embed(matrix, method="anchored", dims=8, shift=shift) for shift in (None, FAMILIES["near"].shift, 3)
    )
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


def test_the_largest_shift_still_gives_each_topic_an_axis(matrix, device):
    model = gpuvec.embed(matrix, method="anchored", dims=8, shift=20, device=device)
    assert np.isfinite(model.vectors).all()
    assert sorted(map(topics.topic, model.dimensions)) == list(range(8))


def test_another_seed_moves_the_weak_directions_and_not_the_topics(matrix):
    def built(dims, seed):
        return cosines(gpuvec.embed(matrix, method="anchored", dims=dims, seed=seed).vectors)

    np.testing.assert_allclose(built(8, 0), built(8, 1), atol=4e-3)
    assert not np.allclose(built(30, 0), built(30, 1), atol=4e-3)


def test_counts_can_be_embedded_again():
    corpus, runtime = gpuvec.ingest(topics.sentences(0, 300), normalize="lower"), runtime_for({"device": "cpu"})
    counts = counting.count(corpus, CountSettings(), runtime)
    first, second = (
        anchored_vectors(associate(counts, 8, EmbedSettings(), runtime), [], EmbedSettings(), runtime) for _ in range(2)
    )
    np.testing.assert_array_equal(first.vectors, second.vectors)
