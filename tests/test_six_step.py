import numpy as np
import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.cli import app
from gpuvec.selection import stage, swarm
from tests import topics
from tests.test_mpi import GPUVEC, needs_mpi, run

SWARM = {"particles": 3, "iterations": 2, "runs": 5, "best_runs": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("six-step")
    gpuvec.ingest(topics.write_tagged(folder / "text.txt", 0), folder / "corpus.h5")
    topics.write_vectors(folder / "vectors.txt", topics.WORDS)
    return folder


def build(folder, **options):
    options = {"method": "six-step", "dims": 40, "vectors": folder / "vectors.txt"} | SWARM | options
    return gpuvec.build(folder / "corpus.h5", **options)


def test_the_model_is_ppmi_over_sfr_and_the_golden_words_of_fr(folder, tmp_path):
    matrix = gpuvec.count(folder / "corpus.h5", tmp_path / "matrix.h5")
    passed = gpuvec.select(matrix, method="rules", vectors=folder / "vectors.txt")
    kept = gpuvec.select(matrix, method="loo", from_=passed, size=70).words
    golden = gpuvec.select(matrix, method="golden", from_=passed, size=70, **SWARM).words
    assert set(golden) - set(kept) and set(golden) & set(kept)
    model = build(folder, dims=70)
    assert model.dimensions == list(dict.fromkeys(kept + golden))
    columns = [matrix.contexts.index(word) for word in model.dimensions]
    np.testing.assert_array_equal(model[matrix.words[3]], matrix.ppmi.toarray()[3, columns])


def test_without_golden_words_the_basis_is_sfr_and_says_so(folder):
    model = build(folder, dims=3, best_runs=5)
    assert len(model.dimensions) == 3
    assert any("0 of the 0 golden words" in note for step in model.history for note in step.notes)


def test_more_dimensions_than_the_rules_pass_are_refused(folder):
    with pytest.raises(gpuvec.InputError, match="the rules pass only"):
        build(folder, dims=300)


def test_work_repeats_only_the_stages_whose_inputs_changed(folder, tmp_path, monkeypatch):
    done, select, search = [], stage.select, swarm.Swarms.search
    monkeypatch.setattr(stage, "select", lambda *given: done.append(given[1].method) or select(*given))
    monkeypatch.setattr(
        swarm.Swarms, "search", lambda self, runs, *rest: done.extend(runs) or search(self, runs, *rest)
    )

    def stages(**options):
        done.clear()
        build(folder, work=tmp_path / "work", vectors=tmp_path / "vectors.txt", **options)
        return done

    topics.write_vectors(tmp_path / "vectors.txt", topics.WORDS)
    assert stages(runs=2) == ["rules", "loo", 0, 1]
    assert stages(runs=3, save_rules=tmp_path / "rules.toml") == [2]
    assert "WF >" in (tmp_path / "rules.toml").read_text()
    assert stages(runs=2, dims=30) == ["loo", 0, 1]
    topics.write_vectors(tmp_path / "vectors.txt", topics.WORDS, seed=1)
    assert stages(runs=2) == ["rules", "loo", 0, 1]


@needs_mpi
def test_ranks_give_the_model_of_one_process(folder, tmp_path):
    flags = [part for name, value in SWARM.items() for part in (f"--{name.replace('_', '-')}", value)]
    flags += ["--method", "six-step", "--dims", 40, "--epochs", 1, "-o", tmp_path / "model.h5"]
    result = run(*GPUVEC, "build", folder / "corpus.h5", *flags, ranks=2)
    assert result.returncode == 0, result.stderr
    assert gpuvec.load(tmp_path / "model.h5").dimensions == build(folder, vectors=None, epochs=1).dimensions


def test_intersect_keeps_the_words_of_both(tmp_path):
    (tmp_path / "a.txt").write_text("owl\nbee\ncat\n")
    (tmp_path / "b.txt").write_text("cat\ndog\nowl\n")
    result = CliRunner().invoke(app, ["intersect", *(f"{tmp_path}/{n}.txt" for n in "ab"), "-o", f"{tmp_path}/c.tsv"])
    assert result.exit_code == 0
    assert gpuvec.load(tmp_path / "c.tsv").words == ["owl", "cat"]
