"""Real jobs under mpiexec. Starting ranks is slow, so each job does several things.

MPIEXEC names another launcher than the dev extra's MPICH, and MPI4PY_LIBMPI its library.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import gpuvec
from gpuvec.runtime.limits import allowed_cores
from gpuvec.tokens.layout import CHUNK
from tests import mpi_jobs, topics
from tests.spectral.samples import WORDS, made_up_documents

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
MPIEXEC = os.environ.get("MPIEXEC") or shutil.which("mpiexec", path=PATH)
GPUVEC = [sys.executable, "-m", "gpuvec"]
JOBS = [sys.executable, "-m", "tests.mpi_jobs"]


# Open MPI must be allowed more ranks than cores (versions 4 and 5), and root in a container. It needs no network here.
OPEN_MPI = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def needs_mpi(test):
    return pytest.mark.mpi(pytest.mark.skipif(MPIEXEC is None, reason="no mpiexec: install the dev extra")(test))


def run(*command, ranks=None, **environment):
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    line, root = [str(part) for part in (*launcher, *command)], Path(__file__).parents[1]
    # mpiexec ends its ranks itself when this time is up, which killing it from outside would not.
    environment = os.environ | OPEN_MPI | {"MPIEXEC_TIMEOUT": "240"} | environment
    return subprocess.run(line, capture_output=True, text=True, timeout=300, cwd=root, env=environment)


def datasets(path):
    """Everything in an artefact but its history, which may name the job's resources."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None)
    del found["history"]
    return found


def assert_same_artefact(path, other):
    np.testing.assert_equal(datasets(path), datasets(other))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Documents of fewer bins than ranks, and one that spans several chunks and has a term of low IDF."""
    folder, rng = tmp_path_factory.mktemp("mpi"), np.random.default_rng(5)
    (folder / "text").mkdir()
    for number, document in enumerate(made_up_documents(rng)):
        (folder / "text" / f"{number:02}.txt").write_text(" ".join(document) + ".\n")
    sentences = rng.choice([first + second for first in WORDS for second in WORDS[:6]] + WORDS, (CHUNK // 8, 11))
    (folder / "text" / "05-long.txt").write_text("".join(f"Ticket {' '.join(words)}.\n" for words in sentences))
    (folder / "basis.txt").write_text("\n".join(WORDS[::5]))
    return folder


@pytest.fixture(scope="module")
def alone(inputs):
    """What one process makes without MPI. It also fills Numba's cache for the ranks."""
    mpi_jobs.stages(inputs, inputs / "alone")
    return inputs / "alone"


@needs_mpi
@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_every_stage_gives_the_same_on_any_number_of_ranks(inputs, alone, ranks):
    result = run(*JOBS, "stages", inputs, inputs / str(ranks), ranks=ranks)
    assert result.returncode == 0, result.stderr
    assert result.stdout == f"{ranks} ranks\n"
    for name in ("corpus.h5", "matrix.h5", "haar.h5", "db4.h5"):
        assert_same_artefact(inputs / str(ranks) / name, alone / name)
    assert (inputs / str(ranks) / "hits.txt").read_text() == (alone / "hits.txt").read_text()


def assert_same_cosines(found, expected):
    assert found.words == expected.words
    np.testing.assert_allclose(*(model.cosines(range(len(model))) for model in (found, expected)), atol=1e-3)


@needs_mpi
@pytest.mark.parametrize("ranks", [2, 5])
def test_ranks_that_own_rows_build_the_model_of_one_process(tmp_path, ranks):
    expected = list(mpi_jobs.anchored_models())
    result = run(*JOBS, "anchored", tmp_path, ranks=ranks)
    assert result.returncode == 0, result.stderr
    for number, model in enumerate(expected):
        assert_same_cosines(gpuvec.load(tmp_path / f"{number}.h5"), model)
    # With an axis for each topic, no two names tie.
    np.testing.assert_allclose(gpuvec.load(tmp_path / "0.h5").vectors, expected[0].vectors, atol=1e-3)


@needs_mpi
@pytest.mark.usefixtures("emulated_gpu")
def test_each_rank_uses_its_own_card_and_all_go_to_the_cpu_if_one_fails(tmp_path):
    expected = gpuvec.build(topics.sentences(0, 300), normalize="lower", dims=8, device="cpu")
    result = run(*JOBS, "on_cards", tmp_path, ranks=2)
    assert result.returncode == 0, result.stderr
    for name, note in [("cards", "cuda:0 (emulator)"), ("failed", "cpu (CUDA failed: out of memory)")]:
        model = gpuvec.load(tmp_path / f"{name}.h5")
        assert f"Device: {note}." in model.history[-1].notes
        assert_same_cosines(model, expected)


@needs_mpi
def test_messages_arrive_whole_and_ranks_share_their_node():
    result = run(*JOBS, "messages", ranks=3)
    assert (result.returncode, result.stdout) == (0, "checked on ranks [0, 1, 2]\n"), result.stderr


@needs_mpi
def test_build_needs_no_further_flag_and_reports_once(inputs, alone, tmp_path):
    options = "--method", "spectral", "--basis", inputs / "basis.txt", "-o", tmp_path / "model.h5"
    result = run(*GPUVEC, "build", inputs / "text", *options, "--json", ranks=4)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["output"] == str(tmp_path / "model.h5")
    assert_same_artefact(tmp_path / "model.h5", alone / "haar.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["model.h5"]


@needs_mpi
def test_a_failure_on_one_rank_ends_the_job_at_once_with_one_message(inputs, alone, tmp_path):
    output = tmp_path / "model.h5"
    output.write_text("earlier")
    command = "spectral", alone / "corpus.h5", "--basis", inputs / "basis.txt", "-o", output
    result = run(*JOBS, "fail_on_last_rank", *command, ranks=3)
    assert time.time() - float(result.stdout) < 10
    assert result.returncode == 1
    assert result.stderr.splitlines() == ["Error: scratch/terms: Input/output error."]
    assert ([path.name for path in tmp_path.iterdir()], output.read_text()) == (["model.h5"], "earlier")


@needs_mpi
def test_a_mistake_that_every_rank_meets_is_reported_once(tmp_path):
    result = run(*GPUVEC, "spectral", tmp_path / "absent.h5", "-o", tmp_path / "model.h5", ranks=3)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert "absent.h5 does not exist" in result.stderr


@needs_mpi
@pytest.mark.parametrize("command", ["ingest", "build"])
def test_a_bad_file_that_one_rank_reads_is_reported_once(inputs, tmp_path, command):
    (tmp_path / "z.txt").write_bytes("The café is closed. ".encode("latin-1") * 20)
    result = run(*GPUVEC, command, inputs / "text", tmp_path / "z.txt", "-o", tmp_path / "out.h5", ranks=2)
    assert result.returncode == 1
    assert result.stderr.count("Error") == 1
    assert "z.txt" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["z.txt"]


@needs_mpi
@pytest.mark.skipif(len(allowed_cores()) < 2, reason="binding needs two cores")
def test_a_bound_rank_that_works_alone_gets_its_neighbours_cores():
    result = run(*JOBS, "bound", ranks=2)
    assert (result.returncode, result.stdout) == (0, "2 threads on 2 cores\n"), result.stderr


@needs_mpi
def test_a_launcher_that_gives_only_a_port_starts_one_job():
    if "HYDRA" not in run(MPIEXEC, "--version").stdout:
        pytest.skip("-pmi-port is an option of MPICH")
    assert run("-pmi-port", *GPUVEC, "--version", ranks=2).stdout == f"gpuvec {gpuvec.__version__}\n"


@needs_mpi
def test_a_launcher_that_the_library_does_not_know_is_an_error(alone, tmp_path):
    """Such a launcher starts processes in which the library sees a world of one."""
    slurm_task = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_TASK_PID": str(os.getpid())}
    assert run(*GPUVEC, "--version", **slurm_task).returncode == 0
    result = run(*GPUVEC, "spectral", alone / "corpus.h5", "-o", tmp_path / "model.h5", **slurm_task)
    assert result.returncode == 1
    assert "The launcher started 4 processes, but the MPI library sees 1" in result.stderr
    assert not list(tmp_path.iterdir())


def test_without_an_mpi_library_one_process_works_and_several_are_refused(inputs, alone, tmp_path):
    missing = {"MPI4PY_LIBMPI": str(tmp_path / "libmpi.so")}
    command = *GPUVEC, "spectral", alone / "corpus.h5", "--basis", inputs / "basis.txt", "-o", tmp_path / "model.h5"
    refused = run(*command, PMI_SIZE="2", **missing)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert "MPI cannot be loaded" in refused.stderr
    assert run(*command, **missing).returncode == 0
    assert_same_artefact(tmp_path / "model.h5", alone / "haar.h5")
