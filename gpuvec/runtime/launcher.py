"""Whether a launcher started this process as one of several, judged from the environment before MPI is loaded."""

import os

_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE")


def job_size() -> int | None:
    """How many processes the launcher started: 1 without a launcher, and None if only MPI can tell."""
    for name in _SIZES:
        if size := _number(name):
            return size
    if "PMI_PORT" in os.environ:
        return None
    if _is_slurm_task():
        return _number("SLURM_STEP_NUM_TASKS") or 1
    return None if "PMIX_RANK" in os.environ and not _in_slurm_terminal() else 1


def least_job_size() -> int:
    """As `job_size`, or else as many as the launcher says that it started on this machine."""
    return job_size() or _number("MPI_LOCALNRANKS") or 1


def _is_slurm_task() -> bool:
    """A step's variables also reach the commands typed in `srun --pty bash`, and sessions that outlive the step."""
    task = _number("SLURM_TASK_PID")
    if task == os.getpid():
        return True
    if not task or _in_slurm_terminal():
        return False
    import psutil

    return any(parent.pid == task for parent in psutil.Process().parents())


def _in_slurm_terminal() -> bool:
    return "SLURM_PTY_PORT" in os.environ


def _number(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else 0
