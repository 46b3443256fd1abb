import os

import pytest

from gpuvec.runtime import launcher

STEP = {"SLURM_STEP_NUM_TASKS": 4}
ITSELF, PARENT = {"SLURM_TASK_PID": os.getpid()}, {"SLURM_TASK_PID": os.getppid()}
TERMINAL = {"SLURM_PTY_PORT": 40000}


@pytest.mark.parametrize(
    ("environment", "size"),
    [
        pytest.param({}, 1, id="no launcher"),
        pytest.param({"OMPI_COMM_WORLD_SIZE": 3}, 3, id="Open MPI"),
        pytest.param({"PMI_PORT": "localhost:1"} | STEP | PARENT, None, id="a port, through Slurm's daemons"),
        pytest.param({"PMIX_RANK": 0}, None, id="PMIx alone"),
        pytest.param(STEP | ITSELF, 4, id="srun"),
        pytest.param(STEP | PARENT, 4, id="a script under srun"),
        pytest.param(STEP, 1, id="inherited"),
        pytest.param(STEP | {"SLURM_TASK_PID": 1 << 30}, 1, id="a session that outlived its step"),
        pytest.param(STEP | PARENT | TERMINAL | {"PMIX_RANK": 0}, 1, id="typed in srun --pty"),
        pytest.param(STEP | ITSELF | TERMINAL, 4, id="srun typed there"),
        pytest.param(STEP | PARENT | TERMINAL | {"PMI_SIZE": 2}, 2, id="mpiexec typed there"),
    ],
)
def test_only_a_process_that_a_launcher_started_belongs_to_a_job(environment, size, monkeypatch):
    monkeypatch.setattr(os, "environ", {name: str(value) for name, value in environment.items()})
    assert launcher.job_size() == size
