"""build(), and the stages as Python calls."""

import subprocess
import sys

import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, UnknownWordError
from tests import topics


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\n".join(" ".join(sentence) + "." for sentence in topics.sentences(0, 1500)))
    return path


def test_explicit_values_are_the_ppmi_of_the_united_bases(text, tmp_path):
    matrix = gpuvec.count(gpuvec.ingest(text, tmp_path / "c.h5"), tmp_path / "m.h5", shift=1.5)
    first = gpuvec.select(matrix, tmp_path / "b.tsv", method="random", size=3)
    (tmp_path / "typed.txt").write_text(f"{first.words[0].upper()}\n{matrix.contexts[-1]}\n")
    gpuvec.embed(matrix, [tmp_path / "b.tsv", tmp_path / "typed.txt"], tmp_path / "model.h5", memory="8K")
    model = gpuvec.load(tmp_path / "model.h5")
    assert model.dimensions == [*first.words, matrix.contexts[-1]]
    expected = matrix.ppmi.toarray()[:, [matrix.contexts.index(word) for word in model.dimensions]]
    has_vector = expected.any(axis=1)
    assert model.words == np.array(matrix.words)[has_vector].tolist()
    assert np.array_equal(model.vectors, expected[has_vector])
    with pytest.raises(UnknownWordError, match="has no vector"):
        model[matrix.words[np.argmin(has_vector)]]


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_a_words_neighbours_share_its_topic(text, method):
    model = gpuvec.build(text, method=method, dims=16, normalize="lower")
    assert model.vectors.shape == (len(model.words), 16)
    assert np.mean([topics.topic(model.similar(word, 1)[0][0]) == topics.topic(word) for word in model.words]) > 0.9


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_named_dimensions_come_first_however_rare(text, method):
    names = topics.WORDS[-2:]
    model = gpuvec.build(text, method=method, dims=12, basis=names, contexts=100, normalize="lower")
    assert (model.dimensions[:2], len(set(model.dimensions))) == (names, 12)


def test_the_rest_of_a_named_explicit_basis_is_chosen_as_asked_and_kept(text, tmp_path):
    (tmp_path / "among.txt").write_text("\n".join(topics.WORDS[20:30]))
    options = {"basis": topics.WORDS[19:21], "dims": 6, "from_": tmp_path / "among.txt", "training_words": 40}
    labels = set()
    for _ in range(2):
        labels.clear()
        model = gpuvec.build(
            text,
            method="explicit",
            normalize="lower",
            work=tmp_path / "work",
            progress=lambda label, *_: labels.add(label),
            **options,
        )
        assert model.dimensions[:2] == topics.WORDS[19:21]
        assert len(set(model.dimensions[2:]) & set(topics.WORDS[21:30])) == 4
        assert model.history[-2].settings["training_words"] == 40
    assert not labels


def test_a_corpus_file_or_token_lists_give_the_model_of_the_text(text, tmp_path):
    expected = gpuvec.build(text, dims=8, lines="document")  # As each list of tokens is.
    gpuvec.ingest(text, tmp_path / "corpus.h5", lines="document")
    for source in (
        tmp_path / "corpus.h5",
        [[*words, "."] for words in topics.sentences(0, 1500)],
        tmp_path.glob("*.txt"),
    ):
        assert np.array_equal(gpuvec.build(source, dims=8, lines="document").vectors, expected.vectors)


def test_an_option_that_two_stages_share_reaches_both(text):
    history = gpuvec.build(text, dims=8, shift=1).history
    assert [step.settings["shift"] for step in history[1:]] == [1, 1]


def test_stems_are_shown_as_words():
    sentences = [["universities", "studying", "libraries"], ["universities", "university", "studies", "studies"]] * 9
    model = gpuvec.build(sentences, normalize="stem", method="explicit", shift=0)
    assert set(model.dimensions) <= set(model.words) <= {"universities", "studies", "libraries"}
    assert np.array_equal(model["universe"], model["univers"])


@pytest.mark.parametrize("method", ["anchored", "explicit", "spectral"])
def test_work_is_reused_until_an_input_or_setting_changes(text, tmp_path, method):
    def stages_run(**options):
        labels = set()
        basis = topics.WORDS[:9] if method == "spectral" else None
        gpuvec.build(
            text,
            method=method,
            basis=basis,
            work=tmp_path / "work",
            progress=lambda label, *_: labels.add(label),
            **options,
        )
        return labels & {"Reading", "Counting"}

    counting = set() if method == "spectral" else {"Counting"}
    assert stages_run() == {"Reading"} | counting
    assert stages_run(threads=1) == set()
    assert stages_run(min_count=7) == counting
    text.write_text(text.read_text().replace("bara", "baro"))
    assert stages_run() == {"Reading"} | counting


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "one of anchored"),
        ({"dims": 0}, "at least 1"),
        ({"dims": 2.5}, "whole number"),
        ({"windw": 3}, "Try --window"),
        ({"wavelet": "db4"}, "not an option of the anchored"),
        ({"method": "explicit", "particles": 3}, "not an option of the explicit"),
        ({"method": "explicit", "basis": ["bara"], "candidates": 9}, "--candidates is for choosing"),
        ({"smoothing": float("nan")}, "finite"),
        ({"keep": "missing.txt"}, "does not exist"),
        ({"encoding": "klingon"}, "unknown"),
        ({"output": "missing/model.h5"}, "folder does not exist"),
    ],
)
def test_a_bad_option_fails_before_any_work(text, options, message):
    with pytest.raises(InputError, match=message):
        gpuvec.build(text, progress=lambda *_: pytest.fail("work began"), **options)


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_more_dimensions_than_candidates_is_an_error(text, method):
    with pytest.raises(InputError, match=r"900 dimensions .* only \d+"):
        gpuvec.build(text, method=method, dims=900)


def test_importing_is_light_and_using_changes_no_global_state(text):
    program = f"""
import logging, random, sys, gpuvec, gpuvec.cli
assert not {{"numpy", "numba", "h5py"}} & set(sys.modules)
import numpy
state = lambda: (random.getstate(), numpy.random.get_state()[1].tolist(), logging.root.handlers[:], logging.root.level)
before = state()
gpuvec.build({str(text)!r}, dims=4)
assert state() == before
assert all(getattr(gpuvec, name) for name in gpuvec.__all__)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
