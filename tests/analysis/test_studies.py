"""Comparisons and trends as a user meets them."""

import csv
import json
import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.cli import app
from gpuvec.errors import InputError, UnknownWordError
from tests.analysis.speeches import TOPICS, corpus_of, speech, tastes

SIDES = ["<b>$x$", "=1+1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    folder, rng = tmp_path_factory.mktemp("studies"), np.random.default_rng(3)
    texts = [speech(rng, tastes(rng), 60, 0.8 * (n >= 30)).replace("word0", "new york") for n in range(60)]
    texts[0] += " A solitary law0."
    dates = pd.date_range("2020-01-01", periods=60, freq="7D").strftime("%d %B %Y")
    pd.DataFrame({"side": np.repeat(SIDES, 30), "date": dates, "text": texts}).to_csv(folder / "a.csv", index=False)
    gpuvec.ingest(folder / "a.csv", folder / "a.h5", normalize="lower", language="en")
    model.save(folder / "model.h5")
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)

    def invoke(*arguments):
        return CliRunner().invoke(app, [*arguments], catch_exceptions=False).stdout

    return invoke


def test_a_file_a_frame_and_a_corpus_give_one_result(folder, model):
    options = {"normalize": "lower", "language": "en", "model": model}
    sources = folder / "a.csv", pd.read_csv(folder / "a.csv"), folder / "a.h5", gpuvec.load(folder / "a.h5")
    frames = [gpuvec.compare_groups(source, "side", ["New York", "word1"], **options).to_frame() for source in sources]
    assert all(frame.equals(frames[0]) for frame in frames)
    assert frames[0]["word"].tolist() == ["new york", "word1"] and frames[0]["significant"].tolist() == [True, False]
    assert frames[0]["uses in =1+1"][0] == sum(text.count("new york") for text in sources[1]["text"][30:])


def test_a_search_agrees_with_naming_the_word_for_any_threads_and_memory(folder, model):
    options = {"model": model, "permutations": 99}
    named = gpuvec.compare_groups(folder / "a.h5", "side", "word1", **options)["word1"]
    for resources in ({"threads": 1}, {"threads": 3, "memory": "4M"}):
        found = gpuvec.compare_groups(folder / "a.h5", "side", **options, **resources)["Word1"]
        assert (found.p, found.sentences) == (named.p, named.sentences)
        assert found.distance == pytest.approx(named.distance, abs=1e-5)


def test_a_model_can_be_built_on_a_base(folder, model):
    result = gpuvec.compare_groups(folder / "a.h5", "side", "new york", base=model, permutations=199)
    alone = gpuvec.build(folder / "a.h5")
    assert result.found == ["new york"] and len(result.model.dimensions) > len(alone.dimensions)
    with pytest.raises(InputError, match="--model or --base"):
        gpuvec.senses(folder / "a.h5", "york", model, base=model)


def test_a_model_is_built_where_none_is_given(folder):
    result = gpuvec.trend(folder / "a.csv", "date", "new york", step="3m", normalize="lower", language="en")
    assert result.found == ["new york"] and "river0" in result.model and result["new york"].turn.startswith("2020-0")


@pytest.mark.parametrize(("study", "by"), [(gpuvec.compare_groups, "side"), (gpuvec.trend, "date")])
def test_every_result_has_a_frame_a_view_and_plain_data(folder, model, study, by):
    result = study(folder / "a.h5", by, ["new york", "solitary"], model=model)
    assert math.isnan(result["solitary"].p) and result["solitary"].dimensions == [] and "word1" not in result
    data = json.loads(json.dumps(result.as_json(), allow_nan=False))
    assert data["words"][0]["p"] < 0.01 and data["words"][1]["p"] is None and data["found"] == ["new york"]
    assert result["new york"].to_frame()["dimension"][0] == "river"
    views = [part._repr_html_() for part in (result, result["new york"], result["solitary"])]
    assert all("<table" in view and "<b>" not in view for view in views)
    panel = result.plot().axes[0]
    assert panel.get_title("left") == "new york" and result.plot()._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(UnknownWordError, match="not among the 2 words"):
        result["word1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": ["side"]}, "one field"),
        ({"words": []}, "is empty"),
        ({"words": [3]}, "one word"),
        ({"normalize": "stem"}, "already read"),
        ({"model": 3}, "a Model"),
        ({"permutation": 3}, "Try --permutations"),
        ({"min_count": 10_000}, "Lower --min-count"),
    ],
)
def test_a_wrong_argument_is_an_error(folder, model, arguments, message):
    with pytest.raises(InputError, match=message):
        gpuvec.compare_groups(folder / "a.h5", **{"by": "side", "model": model} | arguments)


def test_the_commands_print_and_write(run, folder):
    common = "a.h5", "--model", "model.h5", "--permutations", "199"
    text = run("compare", *common, "--by", "side", "new york", "-o", "a.svg", "-o", "table.csv")
    assert "new york: distance" in text and "\nriver " in text and "side: =1+1, date: " in text
    with (folder / "table.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["word"], row["p"]) == ("new york", "0.005") and row["higher in =1+1"].startswith("river")
    assert "No word differs" in run("compare", *common, "--by", "date", "--groups", "2020-01..2020-03,2020-04..2020-06")
    assert "\nriver" in run("compare", *common, "--by", "side") and "5 periods" in run("trend", *common, "--by", "date")
    assert "2020-07 to 2020-09" in run("trend", *common, "--by", "date", "york", "--step", "3m")
    data = json.loads(run("trend", *common, "--by", "date", "york", "--json", "-o", "b.png", "-d", "law"))
    assert data["kind"] == "trend" and (folder / "b.png").exists()
    for arguments, message in [
        (("a.h5", "york"), "--by party"),
        (("model.h5", "model.h5", "--cluster", "x"), "not for two models"),
        (("a.csv", "--by", "side", "-o", "a.csv"), "a.csv"),
        (("a.h5", "--by", "side", "-o", "a.docx"), "no table or figure"),
    ]:
        with pytest.raises(InputError, match=message):
            run("compare", *arguments)


def test_a_form_that_the_model_keeps_apart_is_studied_apart(tmp_path, rng):
    sentences = (f" The dog had dogs near {topic}0 {topic}1 dogs. " for topic in TOPICS[:8])
    texts = [speech(rng, tastes(rng), 5) + sentence + speech(rng, tastes(rng), 5) for sentence in sentences]
    corpus = gpuvec.ingest(pd.DataFrame({"side": ["a", "b"] * 4, "text": texts}), tmp_path / "a.h5", language="en")
    (tmp_path / "keep.txt").write_text("dogs")
    result = gpuvec.compare_groups(
        corpus, "side", ["dog", "dogs"], model=gpuvec.build(corpus, keep=tmp_path / "keep.txt")
    )
    assert [result[word].uses["a"] for word in result] == [4, 8]


def test_copies_of_one_text_are_no_evidence(model, rng):
    corpus = corpus_of([speech(rng, tastes(rng), 200)] * 12, side=["a", "b"] * 6, year=range(12))
    for study, by in (gpuvec.compare_groups, "side"), (gpuvec.trend, "year"):
        result = study(corpus, by, "word0", model=model)
        assert math.isnan(result["word0"].p) and result["word0"].only_in is None and result.copied >= 11 / 12
        with pytest.raises(InputError, match="repeat another passage"):
            study(corpus, by, model=model)
