import re

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import cosine_similarity

import gpuvec
from gpuvec.selection import word2vec
from tests import topics


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    gpuvec.count(gpuvec.ingest(topics.write_tagged(folder / "a.txt", 0), folder / "a.h5"), folder / "tagged.h5")
    gpuvec.count(gpuvec.ingest(topics.sentences(1), folder / "b.h5", normalize="lower"), folder / "plain.h5")
    topics.write_vectors(folder / "vectors.txt", topics.WORDS)
    return folder


@pytest.fixture
def select(folder):
    def run(name="tagged", **options):
        return gpuvec.select(folder / f"{name}.h5", method="rules", **{"vectors": folder / "vectors.txt"} | options)

    return run


def notes(basis):
    return " ".join(basis.history[-1].notes)


def reported_rho(basis):
    return float(re.search(r"has rho (\S+)", notes(basis))[1])


def test_rules_need_nothing_but_the_matrix_and_a_seed_repeats_them(select):
    basis = select(vectors=None, epochs=1, seed=2)
    assert basis == select(vectors=None, epochs=1, seed=2)
    assert "Trees: all words, nouns, verbs, adjectives, adverbs." in notes(basis)


def test_undertrained_vectors_are_pointed_out(select):
    assert "nearly parallel" in notes(select(vectors=None, epochs=2))
    assert "nearly parallel" not in notes(select())


def test_final_words_are_initial_ones_which_are_nearly_those_in_both_a_and_triple(select, folder):
    final, initial, triple = (set(select("plain", rule_set=name).words) for name in ("final", "initial", "triple"))
    both = triple.intersection(gpuvec.load(folder / "plain.h5").contexts[:200])
    assert final < initial
    assert len(initial & both) > 0.9 * len(initial | both)


@pytest.mark.parametrize("training_words", [150, 400])  # All the pairs, and a sample of them.
def test_reported_rho_is_that_of_all_training_pairs_against_a(select, folder, training_words):
    basis, matrix = select("plain", training_words=training_words), gpuvec.load(folder / "plain.h5")
    rows, pairs = matrix.ppmi.toarray()[:training_words], np.triu_indices(training_words, 1)
    kept = rows[:, np.isin(matrix.contexts, basis.words)]
    rho = spearmanr(cosine_similarity(kept)[pairs], cosine_similarity(rows[:, :200])[pairs]).statistic
    assert reported_rho(basis) == pytest.approx(100 * rho, abs=0.06 if training_words == 150 else 0.25)


def test_development_set_judges_the_final_rule(select, folder, tmp_path):
    pairs = topics.write_pairs(tmp_path / "pairs.tsv")
    basis = select(development=pairs)
    [score] = gpuvec.evaluate(gpuvec.embed(folder / "tagged.h5", basis, method="explicit"), pairs, resamples=0)
    assert reported_rho(basis) == pytest.approx(score.value, abs=0.06)


def test_saved_rules_give_the_same_words_and_apply_to_another_corpus(select, tmp_path):
    path = tmp_path / "rules.toml"
    learnt = select(save_rules=path)
    assert select(rules=path).words == learnt.words
    moved = select("plain", rules=path)
    assert "Trees" not in notes(moved)
    assert len(set(moved.words) & {word[:-2] for word in learnt.words}) > 0.7 * len(learnt)


def test_typed_rules_pass_exactly_their_words(select, folder, tmp_path):
    lexicon, path = gpuvec.load(folder / "tagged.h5").lexicon, tmp_path / "rules.toml"
    path.write_text(f'units = "raw"\ninitial = ["WF > {lexicon.counts[9]}"]')
    basis = select(rules=path, size=50)
    assert basis.words == lexicon.words[: np.count_nonzero(lexicon.counts > lexicon.counts[9])]
    assert all(part in notes(basis) for part in ("pass only", "FR is IR", "--size was not used"))
    path.write_text('units = "raw"\ninitial = ["WF > 1e9"]')
    with pytest.raises(gpuvec.InputError, match="pass none of the 400"):
        select(rules=path)


def test_published_rules_say_that_their_scales_are_guesses(select):
    assert "guesses" in notes(select(rules="published"))


def test_faults_show_before_word2vec_is_trained(select, folder, tmp_path, monkeypatch):
    monkeypatch.delattr(word2vec, "train")
    (tmp_path / "pairs.txt").write_text("cat dog 3\ncat owl 2\n")
    faults = {
        "does not exist": {"rules": tmp_path / "none.toml"},
        "also an input": {"save_rules": folder / "tagged.h5"},
        "is also": {"save_rules": folder / "a.h5"},
        "0 of the 2 pairs": {"development": tmp_path / "pairs.txt"},
        "at least 20 candidates": {"from_": gpuvec.Basis(topics.WORDS[:5], [0] * 5)},
        "Drop one": {"rules": "published", "development": tmp_path / "pairs.txt"},
    }
    for message, options in faults.items():
        with pytest.raises(gpuvec.InputError, match=message):
            select(vectors=None, **options)
