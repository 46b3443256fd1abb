"""The commands that read a finished model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.artifacts.storage import Step
from gpuvec.cli import app
from tests.models import model_of

WORDS = ["king", "queen", "man", "woman"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, king in ("a.h5", [3, 4, 0]), ("b.h5", [3, 0, 1]):
        vectors = [king, [3, 0, 4], [0, 1, 0], [0, 0, 1]]
        model_of(vectors, WORDS, ["crown", "he", "she"], [40, 30, 20, 10]).save(name)
    Path("pairs.csv").write_text("one,two,score\nking,man,9\nking,queen,5\nking,woman,1\nking,zebra,3\n")


def run(line, *more):
    return CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False).stdout


def rows(line, *more):
    return [row.split() for row in run(line, *more).splitlines()]


def test_queries_print_words_and_figures():
    assert rows("similar a.h5 King -n 2") == [["man", "0.800"], ["queen", "0.360"]]
    assert rows("analogy a.h5 man king woman")[0][0] == "queen"
    assert [row[:2] for row in rows("dimension a.h5 she")] == [
        ["she:", "queen,"],
        ["queen", "4.000"],
        ["woman", "1.000"],
    ]
    assert [row[:2] for row in rows("explain a.h5 king")] == [["king:", "40"], ["he", "4.000"], ["crown", "3.000"]]
    assert "share no dimension" in run("explain a.h5 man woman")


def test_a_dimension_comes_with_its_label():
    assert rows("explain a.h5 woman")[1][-2:] == ["queen,", "woman"]
    assert json.loads(run("explain a.h5 woman --json"))["dimensions"] == [
        {"dimension": "she", "value": 1, "label": ["queen", "woman"]}
    ]
    assert json.loads(run("dimension a.h5 he --json"))["label"] == ["king", "man"]


def test_the_dimensions_are_listed_if_none_is_named():
    assert rows("dimension a.h5")[1:] == [["he", "king,", "man"], ["she", "queen,", "woman"]]
    assert json.loads(run("dimension a.h5 --json"))["dimensions"][1] == {"dimension": "he", "label": ["king", "man"]}


def test_arithmetic_needs_no_quotes():
    assert (
        rows("similar a.h5 king - man + woman")
        == rows("similar a.h5", "king - man + woman")
        == [["queen", f"{1.16 / 1.4**0.5:.3f}"]]
    )
    data = json.loads(run("explain a.h5 King - man + woman queen --json"))
    assert (data["word"], data["other"]) == ("king - man + woman", "queen")
    assert data["cosine"] == pytest.approx((0.36 + 0.8) / 1.4**0.5)


def test_a_scale_places_words_and_tests_lists():
    data = json.loads(run("scale a.h5 --low man --high woman --json -o scale.png"))
    expected = [("queen", pytest.approx(0.8 / 2**0.5)), ("king", pytest.approx(-0.8 / 2**0.5))]
    assert [(row["word"], row["position"]) for row in data["words"]] == expected
    assert [row["dimension"] for row in data["dimensions"]] == ["she", "he"] and Path("scale.png").exists()
    assert rows("scale a.h5 --low man,king --high woman", "a queen")[1][:2] == ["a", "queen"]
    line = "scale a.h5 --low man --high woman --test queen,zebra --against king"
    assert json.loads(run(f"{line} --json"))["test"]["p_higher"] == 0.5 and "vector: zebra" in run(line)


def test_a_shortened_explanation_still_sums_to_the_cosine():
    heading, first, rest = rows("explain b.h5 king queen -n 1")
    assert (heading[-1], first[1], rest[-1]) == tuple(f"{value / (5 * 10**0.5):.3f}" for value in (13, 9, 4))


def test_a_phrase_is_explained_with_its_coverage():
    data = json.loads(run("explain a.h5 --json", "the man", "king"))
    assert data["cosine"] == pytest.approx(0.8) and data["coverage"] == {"the man": 0.5}


def test_evaluate_tells_models_from_sets_and_reports_gaps():
    run("export a.h5 -o a.glove.txt")
    scores = json.loads(run("evaluate a.h5 pairs.csv b.h5 a.glove.txt --json"))
    # Model b ranks the pairs 1, 3, 2 where people rank them 3, 2, 1.
    expected = [("a.h5", 100, None), ("b.h5", -50, -150), ("a.glove.txt", 100, 0)]
    assert [(score["model"], score["value"], score["difference"]) for score in scores] == expected
    shown = run("evaluate a.h5 pairs.csv")
    assert "3/4" in shown and "lacks 1 of its words (zebra)" in shown


def test_compare_shows_counts_and_differences():
    assert rows("compare a.h5 b.h5")[2][:3] == ["king", "40", "40"]
    assert rows("compare a.h5 b.h5 king")[3][:4] == ["he", "4.000", "0.000", "-4.000"]


def test_evidence_shows_the_sentence():
    gpuvec.ingest([["The", "king", "wore", "a", "crown", "."]], "corpus.h5", normalize="lower")
    assert "meet in 1 sentence.\n\nThe king wore a crown.\n" in run("evidence corpus.h5 king crown")


def test_plots_and_the_report_are_written():
    gpuvec.Basis(["he"], [1], (Step("select", {"convergence": [2, 1]}, []),)).save("basis.tsv")
    for line, start in (
        ("a.h5 king -o x.png", b"\x89PNG"),
        ("a.h5 king man -o x.pdf", b"%PDF"),
        ("basis.tsv -o x.svg", b"<?xml"),
    ):
        run(f"plot {line}")
        assert Path(line.split()[-1]).read_bytes().startswith(start)
    assert "commonest 3 of 4" in run("report a.h5 -o x.html --set pairs.csv --words 3")
    assert '"set":"pairs.csv","measure":"similarity","value":"100.0"' in Path("x.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("export a.h5 -o a.h5 --format csv", "also an input"),
        ("report a.h5 -o pairs.csv --set pairs.csv", "also an input"),
        ("plot a.h5 -o x.png", "Name one word"),
        ("scale a.h5 --low man --high woman --test king", "both --test and --against"),
        ("explain a.h5 the old king", "in quotes"),
        ("similar pairs.csv king", "not a gpuvec model"),
        ("evaluate pairs.csv", "not a gpuvec model"),
        ("evaluate a.h5 absent.txt", "does not exist"),
        ("evaluate a.h5 pairs.csv --split test", "Too few items"),
    ],
)
def test_a_mistake_gets_its_cause_and_changes_no_file(line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(gpuvec.GpuvecError, match=message):
        run(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_query_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "gpuvec", "similar", "a.h5", "king"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    imported = {line.split()[-1].partition(".")[0] for line in log.splitlines()}
    assert "h5py" in imported and not imported & {"numba", "scipy", "gensim", "sklearn", "matplotlib", "simplemma"}
