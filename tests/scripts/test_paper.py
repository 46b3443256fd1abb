import csv
import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import hypergeom

import gpuvec
from gpuvec.selection import stage, word2vec
from tests import topics

SCRIPTS = Path(__file__).parents[2] / "scripts" / "paper"


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPTS)
        yield importlib.import_module


@pytest.fixture(scope="module")
def study(script, tmp_path_factory):
    """A quick study of two corpora, with every experiment run."""
    folder = tmp_path_factory.mktemp("paper")
    (folder / "categories").mkdir()
    for number in range(topics.TOPICS):
        (folder / "categories" / f"{number}.txt").write_text("\n".join(topics.WORDS[number :: topics.TOPICS][:10]))
    line = [topics.write_tagged(folder / f"{seed}.txt", seed) for seed in (0, 1)]
    line += ["--sets", topics.write_pairs(folder / "MEN.txt"), "--categories", folder / "categories"]
    study = script("study").Study(script("study").arguments().parse_args(map(str, [*line, "-o", folder, "--quick"])))
    for experiment in script("run_all").EXPERIMENTS:
        experiment(study)
    return study


def table(study, name):
    with (study.output / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_every_table_and_figure_is_written(study):
    for name in [*(f"table{number}" for number in range(1, 9)), "objectives", "figure2", "figure3"]:
        assert table(study, name)
        assert "| --- |" in (study.output / f"{name}.md").read_text(encoding="utf-8")
    assert all((study.output / f"figure{number}.png").stat().st_size > 10_000 for number in (2, 3))
    assert {"word2vec", "fastText", "SA+G_c"} <= {row["vectors"] for row in table(study, "table8")}
    assert not any(row["MEN"] == "not run" for row in table(study, "verdicts"))


def test_figures_are_those_of_embed_and_evaluate_beside_the_published_ones(study):
    rows = {row["vectors"]: row for row in table(study, "table4") if row["corpus"] == "second"}
    corpus = study.corpora[1]
    models = {
        f"{name}{seed or ''}": gpuvec.embed(corpus.matrix, basis, method="explicit")
        for name in rows
        for seed, basis in enumerate(corpus.bases(name))
    }
    rho = {score.model: score.value for score in gpuvec.evaluate(models, study.sets, resamples=0)}
    for name in ("SA", "A"):
        assert float(rows[name]["MEN"]) == pytest.approx(rho[name], abs=0.006)
    assert (rows["SA"]["MEN published"], rows["SA"]["dims"], rows["random of A"]["seeds"]) == ("66.65", "30", "2")
    [claim] = [
        row for row in table(study, "table4-claims") if (row["corpus"], row["difference"]) == ("second", "SA − A")
    ]
    assert float(claim["MEN"].lstrip("'").split()[0]) == pytest.approx(rho["SA"] - rho["A"], abs=0.006)
    assert float(claim["MEN published"]) == pytest.approx(66.65 - 68.42)


def test_another_script_reuses_the_finished_stages(script, study, monkeypatch, capsys):
    for module, name in ((stage, "select"), (word2vec, "train")):
        monkeypatch.delattr(module, name)
    args = study.args
    line = [
        args.first,
        args.second,
        "--sets",
        *args.sets,
        "--work",
        study.output / "work",
        "-o",
        study.output / "again",
    ]
    monkeypatch.setattr(sys, "argv", ["table3.py", *map(str, line), "--quick"])
    script("study").main(script("table3").table3)
    assert (study.output / "table3.md").read_text(encoding="utf-8") in capsys.readouterr().out


@pytest.mark.parametrize(
    ("interval", "claimed", "expected"),
    [
        ((0.1, 2), None, "holds"),
        ((-1, 1), None, "cannot be told"),
        ((0.1, 2), 5, "does not hold here"),
        ((2.6, 3), 5, "holds"),
        ((-2.9, -2.5), -2, "holds"),
        ((-5, -3.1), -2, "does not hold here"),
    ],
)
def test_verdict_asks_for_most_of_the_published_difference(script, interval, claimed, expected):
    assert script("comparison").verdict(*interval, claimed) == expected


def test_chance_sizes_have_the_known_mean_and_spread(script):
    draw = script("table5").common_by_chance
    assert np.mean(draw(3359, 1000, 3)) == pytest.approx(1000**3 / 3359**2, rel=0.01)
    assert np.std(draw(3359, 1000, 2)) == pytest.approx(hypergeom.std(3359, 1000, 1000), rel=0.03)
