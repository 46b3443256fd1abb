"""A vector from a word's spelling."""

import numpy as np
import pytest

import gpuvec

WORDS = ["gardening", "gardener", "painter", "Painting", "ox"]


@pytest.fixture
def model(rng):
    return gpuvec.as_model(rng.standard_normal((len(WORDS), 6)), WORDS)


def test_an_unseen_word_gets_the_weighted_sum_of_its_runs(model):
    units = model.vectors / np.linalg.norm(model.vectors, axis=1, keepdims=True)
    marked, expected = "<repainter>", np.zeros(6)
    for run in {marked[at : at + n] for n in range(4, 8) for at in range(len(marked) - n + 1)}:
        sharers = units[[run in f"<{word.lower()}>" for word in WORDS]]
        mean = sharers.sum(axis=0) / (len(sharers) + 2)
        expected += mean * (mean @ mean)
    np.testing.assert_allclose(model.infer("Repainter"), expected / np.linalg.norm(expected), atol=1e-6)
    assert model.similar(model.infer("repainter"), 1)[0][0] == "painter"
    with pytest.raises(gpuvec.UnknownWordError):
        model["repainter"]


def test_a_known_word_keeps_its_vector_and_a_strange_one_is_refused(model):
    np.testing.assert_array_equal(model.infer("ox"), model["ox"])
    with pytest.raises(gpuvec.UnknownWordError, match="spelt like it"):
        model.infer("zzzz")
    with pytest.raises(gpuvec.InputError):
        model.infer(7)
