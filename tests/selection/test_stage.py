import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.columns import find_columns
from gpuvec.errors import InputError
from gpuvec.selection import stage
from tests.selection.samples import literal_error, literal_leave_one_out, topic_matrix


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    return topic_matrix(tmp_path_factory.mktemp("topics"))


def notes(basis):
    return " ".join(basis.history[-1].notes)


def mask_of(matrix, basis):
    return np.isin(matrix.contexts, basis.words)


def test_frequent_keeps_the_commonest_words_with_their_counts(matrix):
    words, counts = np.unique(np.concatenate(list(gpuvec.load(matrix.path.with_name("corpus.h5")))), return_counts=True)
    basis = gpuvec.select(matrix, method="frequent", size=5)
    assert (
        list(zip(basis.scores, basis.words, strict=True))
        == sorted(zip(counts, words, strict=True), key=lambda pair: -pair[0])[:5]
    )


@pytest.mark.parametrize("method", ["random", "bpso"])
def test_a_seed_repeats_a_basis_and_another_changes_it(matrix, method):
    first, again, other = (gpuvec.select(matrix, method=method, size=9, iterations=1, seed=seed) for seed in (1, 1, 2))
    assert first.words == again.words != other.words and len(set(first.words)) == 9


def test_loo_keeps_the_highest_scores_of_the_training_rows(matrix, device):
    scores = literal_leave_one_out(matrix.ppmi[:50].toarray())
    basis = gpuvec.select(matrix, method="loo", size=7, training_words=50, device=device)
    assert basis.words == [matrix.contexts[column] for column in np.argsort(-scores)[:7]]
    np.testing.assert_allclose(basis.scores, np.sort(scores)[::-1][:7], rtol=1e-4)


@pytest.mark.parametrize("method", ["bpso", "swap"])
def test_the_saved_convergence_ends_at_the_error_of_the_saved_words(matrix, method, device, tmp_path):
    gpuvec.select(matrix, tmp_path / "b.tsv", method=method, size=10, particles=3, iterations=2, device=device)
    basis = Basis.load(tmp_path / "b.tsv")
    expected = literal_error(matrix.ppmi.toarray(), mask_of(matrix, basis))
    assert basis.history[-1].settings["convergence"][-1] == pytest.approx(expected, rel=1e-4)
    assert len(basis.words) == 10 and basis.scores == sorted(basis.scores, reverse=True)


def test_the_word2vec_objective_leaves_out_words_without_a_vector(matrix, rng, tmp_path):
    vectors = rng.normal(size=(50, 4)).round(3)
    lines = [" ".join([word, *map(str, vector)]) for word, vector in zip(matrix.words, vectors, strict=False)]
    (tmp_path / "v.txt").write_text("\n".join(["50 4", *lines]))
    basis = gpuvec.select(
        matrix, method="bpso", size=10, iterations=1, objective="word2vec", vectors=tmp_path / "v.txt"
    )
    expected = literal_error(matrix.ppmi[:50].toarray(), mask_of(matrix, basis), vectors)
    assert basis.history[-1].settings["convergence"][-1] == pytest.approx(expected, rel=1e-4)
    assert "word2vec vector: 10." in notes(basis)


def test_the_candidates_are_set_a_by_default(matrix, monkeypatch):
    monkeypatch.setattr(stage, "SET_A", 12)
    assert sorted(gpuvec.select(matrix, method="loo", size=12).words) == sorted(matrix.contexts[:12])


def test_a_typed_list_narrows_the_candidates(matrix, tmp_path):
    wanted = [matrix.contexts[column] for column in (30, 4, 17)]
    (tmp_path / "words.txt").write_text("\n".join([wanted[0].upper(), *wanted, "unicorn", matrix.words[-1]]))
    basis = gpuvec.select(matrix, method="loo", size=3, from_=tmp_path / "words.txt")
    scores = literal_leave_one_out(matrix.ppmi.toarray()[:, [30, 4, 17]])
    assert dict(zip(basis.words, basis.scores, strict=True)) == pytest.approx(
        dict(zip(wanted, scores, strict=True)), rel=1e-4
    )
    assert f"2 of 6 listed words, not contexts here: ‹unicorn, {matrix.words[-1]}›." in notes(basis)


def test_columns_keep_the_order_of_the_words(matrix):
    found = find_columns(matrix, [matrix.contexts[9], "unicorn", matrix.contexts[2].upper(), matrix.contexts[9]])
    assert (found.columns.tolist(), len(found.notes)) == ([9, 2], 2)
    assert "not contexts here: ‹unicorn›." in found.notes[0]


@pytest.mark.parametrize(("words", "cause"), [(["unicorn"], "unicorn.*--keep"), ([], "no words")])
def test_a_basis_that_names_no_context_is_refused(matrix, words, cause):
    with pytest.raises(InputError, match=cause):
        find_columns(matrix, words)


def test_only_the_default_size_shrinks(matrix):
    basis = gpuvec.select(matrix, method="frequent")
    assert len(basis.words) == 20 and "default size is 20" in notes(basis)
    with pytest.raises(InputError, match=r"41 dimensions .* only 40 candidates"):
        gpuvec.select(matrix, method="frequent", size=41)


def test_tagged_training_words_follow_the_quotas(rng, tmp_path):
    # Nouns are the most frequent, and there is one verb where the quota of nine words has two.
    tags = ["nn"] * 8 + ["jj"] * 4 + ["rb"] * 3 + ["vb"]
    tokens = rng.permutation(
        [f"x{'abcdefghijklmnop'[at]}/{tag}" for at, tag in enumerate(tags) for _ in range(40 - at)]
    )
    (tmp_path / "brown").write_text("\n".join(" ".join(line) + " ./." for line in np.array_split(tokens, 100)))
    corpus = gpuvec.ingest(tmp_path / "brown", tmp_path / "c.h5", format="brown", normalize="lower")
    matrix = gpuvec.count(corpus, tmp_path / "m.h5")
    scores = literal_leave_one_out(matrix.ppmi.toarray()[[0, 1, 2, 3, 4, 8, 9, 12, 15]])
    basis = gpuvec.select(matrix, method="loo", size=16, training_words=9)
    np.testing.assert_allclose(basis.scores, np.sort(scores)[::-1], rtol=1e-4)
