"""`build --like`, and phrases as names."""

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

import gpuvec
from tests import topics

OPTIONS = {"normalize": "lower", "language": "en"}


def cosines(model):
    unit = model.unit_vectors(range(len(model)))
    return unit @ unit.T


@pytest.fixture(scope="module")
def old():
    return gpuvec.build(topics.sentences(0, 1500), dims=12, **OPTIONS)


def test_another_corpus_gets_the_same_names_and_its_own_cosines(old, tmp_path):
    old.save(tmp_path / "old.h5")
    text = list(topics.sentences(1, 1500))
    like, free = gpuvec.build(text, like=tmp_path / "old.h5", **OPTIONS), gpuvec.build(text, dims=12, **OPTIONS)
    assert like.dimensions == old.dimensions != free.dimensions
    np.testing.assert_allclose(cosines(like), cosines(free), atol=1e-4)


def test_values_are_as_near_to_the_old_ones_as_a_rotation_can_bring_them(old):
    text = list(topics.sentences(0, 1650))
    like, named = gpuvec.build(text, like=old, **OPTIONS), gpuvec.build(text, basis=old.dimensions, dims=12, **OPTIONS)
    best = named[old.words] @ orthogonal_procrustes(named[old.words], old.vectors)[0]
    least, ours, by_names = (
        np.linalg.norm(values - old.vectors) for values in (best, like[old.words], named[old.words])
    )
    assert ours < 1.02 * least < by_names


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_a_name_that_the_text_lacks_is_replaced_in_its_own_column(method):
    """A dimension for each topic: two axes of one topic would differ only by noise."""
    old = gpuvec.build(topics.sentences(0, 1500), dims=8, **OPTIONS)
    gone = old.dimensions[2]
    text = [[word for word in sentence if word != gone] for sentence in topics.sentences(1, 1500)]
    model = gpuvec.build(text, like=old, method=method, **OPTIONS)
    assert [column for column in range(8) if model.dimensions[column] != old.dimensions[column]] == [2]
    listed = gpuvec.build(text, basis=model.dimensions, dims=8, method=method, **OPTIONS)
    assert np.corrcoef(model.vectors.T, listed.vectors.T)[:8, 8:].argmax(axis=1).tolist() == list(range(8))
    assert all(model[label[0]][column] > model.vectors[:, column].std() for column, label in enumerate(model.labels))
    assert "7 of 8 dimensions" in " ".join(model.history[-1].notes)


@pytest.mark.parametrize("dims", [5, 15])
def test_dims_cuts_or_extends_the_names(old, dims):
    model = gpuvec.build(topics.sentences(1, 1500), like=old, dims=dims, **OPTIONS)
    assert len(model.dimensions) == dims and model.dimensions[:12] == old.dimensions[:dims]


def test_a_phrase_names_a_dimension_however_rare_and_like_keeps_it():
    text = [*topics.sentences(0, 500), *[[*topics.WORDS[:40:8], "green", "tea"]] * 2]
    first = gpuvec.build(text, basis=["green tea"], dims=8, **OPTIONS)
    assert first.dimensions[0] == "green tea" and "Not in the text" not in str(first.history)
    assert gpuvec.build(text[100:], like=first, **OPTIONS).dimensions == first.dimensions


def test_what_cannot_go_with_like_is_refused(old, tmp_path):
    text = list(topics.sentences(1, 50))
    for options, message in [
        ({"like": old, "basis": ["bara"]}, "Give one of them"),
        ({"like": old, "method": "six-step"}, "anchored and explicit"),
        ({"like": tmp_path / "absent.h5"}, "does not exist"),
    ]:
        with pytest.raises(gpuvec.InputError, match=message):
            gpuvec.build(text, **options)
