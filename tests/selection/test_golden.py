import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.workspace import Workspace
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.golden import common_words
from gpuvec.selection.stage import select
from gpuvec.selection.swarm import Swarms
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import SelectSettings
from tests.selection.samples import literal_error, topic_matrix

SMALL = {"method": "golden", "size": 24, "runs": 5, "particles": 2, "iterations": 1}


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    return topic_matrix(tmp_path_factory.mktemp("topics"))


@pytest.fixture
def finished(monkeypatch):
    """The numbers of the swarms that really ran."""
    runs, search = [], Swarms.search
    monkeypatch.setattr(
        Swarms, "search", lambda self, batch, advance: runs.extend(batch) or search(self, batch, advance)
    )
    return runs


def golden(matrix, workspace=None, candidates=None, runtime=None, **options):
    runtime = runtime or Runtime(ResourceSettings("cpu"))
    return select(matrix, SelectSettings(**SMALL | options), runtime, candidates, workspace)


def test_golden_words_are_in_each_of_the_three_best_masks(matrix, device):
    X = matrix.ppmi.toarray()
    swarms = Swarms.of(X, 24, SelectSettings(**SMALL), 0, Runtime(ResourceSettings("cpu")))
    masks = [swarms.search([run])[0].mask for run in range(5)]
    first, second, third, *_ = sorted(masks, key=lambda mask: literal_error(X, mask))
    basis = golden(matrix, runtime=Runtime(ResourceSettings(device)))
    expected = {
        matrix.contexts[column]: np.mean(masks, axis=0)[column] for column in np.flatnonzero(first & second & third)
    }
    assert expected and dict(zip(basis.words, basis.scores, strict=True)) == expected
    assert basis.history[-1].settings["chance_size"] == pytest.approx(40 * 0.6**3)


def test_an_interrupted_run_goes_on_from_its_finished_swarms(matrix, finished, tmp_path):
    def interrupt(label, done, total):
        if done > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        golden(matrix, Workspace(tmp_path), runtime=Runtime(ResourceSettings("cpu", "8K", 1), interrupt))
    finished.clear()
    resumed = golden(matrix, Workspace(tmp_path), runs=6)
    assert finished == [2, 3, 4, 5]
    assert resumed == golden(matrix, runs=6)


def test_saved_swarms_are_not_used_for_other_inputs_or_settings(matrix, finished, tmp_path):
    workspace = Workspace(tmp_path / "work")
    changes = [{}, {"seed": 1}, {"size": 23}, {"social": 1.0}, {"training_words": 30}, {"objective": "difference"}]
    changes.append({"training_words": 30, "spread": True})
    changes.append({"candidates": Basis(matrix.contexts[1:], [0.0] * 39)})
    for change in changes:
        golden(matrix, workspace, **change)
    golden(topic_matrix(tmp_path, seed=1), workspace)
    golden(matrix, workspace, best_runs=2)
    assert len(finished) == 5 * (len(changes) + 1)


def test_no_golden_word_gives_an_empty_basis_that_says_so(matrix):
    basis = golden(matrix, size=1, best_runs=5)
    assert basis.words == [] and "no golden word" in " ".join(basis.history[-1].notes)


def test_more_best_runs_than_runs_are_refused(matrix):
    with pytest.raises(InputError, match="--best-runs"):
        golden(matrix, runs=2)


def test_common_words_keep_the_first_order():
    common = common_words(Basis(["c", "a", "b"], [3.0, 2.0, 1.0]), Basis(["b", "d", "c"], [0.0] * 3))
    assert (common.words, common.scores) == (["c", "b"], [3.0, 1.0])


@pytest.mark.parametrize(("ranks", "runs"), [(2, 5), (4, 3)])
def test_any_number_of_ranks_gives_the_same_words(matrix, ranks, runs, tmp_path):
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or pytest.skip("the dev extra has mpiexec")
    options = [f"--{name}={value}" for name, value in (SMALL | {"runs": runs, "device": "cpu"}).items()]
    command = [sys.executable, "-m", "gpuvec", "select", matrix.path, "-o", tmp_path / "g.tsv", *options]
    subprocess.run([mpiexec, "-n", str(ranks), *command], check=True, timeout=300)
    spread, alone = Basis.load(tmp_path / "g.tsv"), golden(matrix, runs=runs)
    assert spread.words == alone.words
    assert spread.history[-1].settings["run_costs"] == alone.history[-1].settings["run_costs"]


def test_a_damaged_swarm_is_run_again(matrix, finished, tmp_path):
    expected = golden(matrix, Workspace(tmp_path), runs=4)
    next(tmp_path.glob("swarm-2-*")).write_bytes(b"")
    finished.clear()
    assert (golden(matrix, Workspace(tmp_path), runs=4), finished) == (expected, [2])
