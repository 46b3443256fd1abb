import csv
import importlib
import pkgutil
import sys
from pathlib import Path

import pytest

import gpuvec
from tests import topics

SCRIPTS = Path(__file__).parents[2] / "scripts" / "spectral"
#: Words that SUMO has and the paper compares, in place of the commonest made-up ones.
ENGLISH = dict(
    zip(
        topics.WORDS,
        ["man", "woman", "dog", "cat", "music", "water", "fire", "day", "night", "food", "game", "king"],
        strict=False,
    )
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    sentences = ([ENGLISH.get(word, word) for word in words] for words in topics.sentences(0, 300))
    return gpuvec.ingest(sentences, tmp_path_factory.mktemp("spectral") / "tiny.h5", language="en")


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a script, and gives the rows of one of its tables."""
    monkeypatch.syspath_prepend(SCRIPTS)

    def rows(script, table, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments), "--out", str(tmp_path)])
        importlib.import_module(script).main()
        return list(csv.DictReader((tmp_path / f"{table}.csv").read_text(encoding="utf-8").splitlines()))

    return rows


def test_the_table_of_relatedness_has_the_model_s_cosines(run, corpus):
    row = run("tables", "relatedness", corpus.path)[1]
    model = gpuvec.build(corpus, method="spectral", dims=150, raw=True)
    assert (row["corpus"], float(row["man–woman"])) == ("tiny", pytest.approx(model.similarity("man", "woman")))


def test_a_sweep_scores_each_setting_as_evaluate_does(run, corpus, tmp_path):
    pairs = topics.write_pairs(tmp_path / "pairs.txt")
    rows = run("sweep", "sweep-reach", corpus.path, pairs, "--tables", "reach", "--quick")
    (score,) = gpuvec.evaluate(gpuvec.build(corpus, method="spectral", dims=150), pairs)
    assert [row["setting"].lstrip("'") for row in rows] == ["--reach 2", "--reach 0"]
    assert float(rows[0]["pairs.txt"].split()[0]) == pytest.approx(score.value, abs=1)


def test_sentiment_finds_the_dimension_that_tells_the_labels_apart(run, tmp_path):
    gpuvec.as_model([[1, 0], [0, 1]], ["good", "bad"]).save(tmp_path / "model.h5")
    (tmp_path / "reviews.csv").write_text("text,label\n" + "A good film.,liked\nA bad film.,disliked\n" * 5)
    rows = run("sentiment", "sentiment", tmp_path / "model.h5", tmp_path / "reviews.csv", "--top", 1)
    assert {row["label"]: row["dimension"] for row in rows} == {"liked": "0", "disliked": "1"}


def test_every_function_that_the_scaling_script_times_exists(run):
    for names in importlib.import_module("scaling").PHASES.values():
        assert all(callable(pkgutil.resolve_name(name)) for name in names)
