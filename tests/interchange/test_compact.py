"""`export -o small.h5 --words N --half`."""

import pickle

import numpy as np
import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.cli import app
from tests import topics
from tests.models import model_of


def test_a_small_model_has_the_commonest_words_at_two_bytes_a_value(rng, tmp_path):
    counts = rng.permutation(2000) + 1
    model = model_of(rng.normal(size=(2000, 200)), counts=counts)
    model.save(tmp_path / "model.h5")
    arguments = ["export", str(tmp_path / "model.h5"), "-o", str(tmp_path / "small.h5"), "--words", "500", "--half"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    small = gpuvec.load(tmp_path / "small.h5")
    assert small.words == [word for word, count in zip(model.words, counts, strict=True) if count > 1500]
    assert (small.dimensions, small.labels, small.vectors.dtype) == (model.dimensions, model.labels, np.float32)
    np.testing.assert_array_equal(small.vectors, model[small.words].astype(np.float16))
    small.save(tmp_path / "again.h5")
    sizes = (tmp_path / "small.h5").stat().st_size, (tmp_path / "again.h5").stat().st_size, len(pickle.dumps(small))
    assert max(sizes) < 1.3 * 2 * 500 * 200


def test_a_word_that_was_cut_is_called_too_rare(tmp_path):
    model = gpuvec.build(topics.sentences(0, 300), normalize="lower", language="en")
    gpuvec.export(model, tmp_path / "small.h5", words=50)
    with pytest.raises(gpuvec.UnknownWordError, match=f"under {model.lexicon.counts[50] + 1} occurrences"):
        gpuvec.load(tmp_path / "small.h5")[model.words[50]]


def test_other_formats_take_words_but_not_half(tmp_path):
    model = model_of([[1, 2], [3, 1e6]])
    gpuvec.export(model, tmp_path / "first.npy", words=1)
    assert np.load(tmp_path / "first.npy").tolist() == [[1, 2]]
    for name, message in ("half.npy", "is for a gpuvec model"), ("half.h5", "too long or too short"):
        with pytest.raises(gpuvec.InputError, match=message):
            gpuvec.export(model, tmp_path / name, half=True)
