"""An option that takes a file of words takes a list of them, with the same result."""

import numpy as np
import pandas as pd
import pytest

import gpuvec
from tests import topics

WORDS = topics.WORDS[3:9]
SENTENCES = [*topics.sentences(0, 300), *[["rareword", *WORDS]] * 2]


@pytest.fixture(scope="module")
def corpus():
    return gpuvec.ingest(SENTENCES, normalize="lower")


@pytest.mark.parametrize(
    ("method", "option", "words", "others"),
    [
        ("anchored", "keep", ["rareword"], {"min_count": 5}),
        ("anchored", "stopwords", WORDS, {}),
        ("anchored", "phrases", [" ".join(WORDS[:2])], {}),
        ("anchored", "basis", WORDS, {}),
        ("explicit", "from_", WORDS, {"dims": 3}),
        ("spectral", "basis", WORDS, {"stopwords": []}),
        ("spectral", "keep", ["rareword"], {"basis": WORDS, "min_count": 5}),
    ],
)
def test_a_list_gives_the_files_model(corpus, tmp_path, method, option, words, others):
    (tmp_path / "list.txt").write_text("\n".join(words))
    filed, listed = (
        gpuvec.build(corpus, method=method, **others, **{option: given}) for given in (tmp_path / "list.txt", words)
    )
    assert (listed.words, listed.dimensions) == (filed.words, filed.dimensions)
    np.testing.assert_array_equal(listed.vectors, filed.vectors)
    held = listed.dimensions if option == "from_" else listed.words
    assert bool(set(words) & set(held)) == (option != "stopwords")


@pytest.mark.parametrize("kind", [list, tuple, set, np.array, pd.Series, pd.Index])
def test_each_stage_takes_any_collection(corpus, kind):
    matrix = gpuvec.count(corpus, stopwords=kind(WORDS[:2]))
    assert not set(WORDS[:2]) & set(matrix.to_frame()["word"]) and f"{len(matrix.words)} words" in matrix._repr_html_()
    assert set(gpuvec.select(matrix, method="frequent", size=2, from_=kind(WORDS[2:])).words) < set(WORDS[2:])
    assert set(gpuvec.embed(matrix, kind(WORDS[2:])).dimensions) == set(WORDS[2:])


def test_a_changed_list_is_counted_again_and_no_list_is_saved(tmp_path):
    corpus = gpuvec.ingest(SENTENCES, tmp_path / "corpus.h5", normalize="lower")
    for word in WORDS[:2]:
        options = {"stopwords": [word], "keep": ["secretname"], "work": tmp_path / "work"}
        model = gpuvec.build(corpus, tmp_path / "model.h5", **options)
        assert set(WORDS) - set(model.words) == {word}
    assert b"secretname" not in (tmp_path / "model.h5").read_bytes()


@pytest.mark.parametrize("wrong", [[1, 2], [["a"]], iter(WORDS), pd.DataFrame({"word": WORDS}), 5])
def test_what_is_no_list_of_words_is_refused(corpus, wrong):
    with pytest.raises(gpuvec.InputError, match="or a list of words"):
        gpuvec.count(corpus, keep=wrong)


def test_a_mistyped_file_is_not_taken_for_a_word(corpus):
    with pytest.raises(gpuvec.InputError, match="does not exist"):
        gpuvec.embed(gpuvec.count(corpus), ["bassis.tsv"])
