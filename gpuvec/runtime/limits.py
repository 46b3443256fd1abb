"""The cores and memory that this job really has: a container or a scheduler may grant less than the machine holds."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")


def allowed_cores() -> frozenset[int]:
    """The cores that this process may run on."""
    return frozenset(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


def allow_cores(cores: frozenset[int]) -> None:
    """Let every thread of this process run on these cores, BLAS's waiting ones too. A cgroup may withhold some."""
    for thread in psutil.Process().threads():
        with contextlib.suppress(ProcessLookupError):  # It has ended meanwhile.
            os.sched_setaffinity(thread.id, cores)


def core_quota() -> float:
    """The cores' worth of time that the job's control groups grant; infinite without a quota."""
    quotas = [line.split() for line in _group_values("", "cpu.max")]
    quotas += map(
        list, zip(_group_values("cpu", "cpu.cfs_quota_us"), _group_values("cpu", "cpu.cfs_period_us"), strict=False)
    )
    return min((math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit()), default=math.inf)


def free_memory() -> int:
    """Bytes that the job can still take."""
    limits = [*_group_values("", "memory.max"), *_group_values("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *(int(limit) for limit in limits if limit.isdigit())])


def _group_values(controller: str, name: str) -> Iterator[str]:
    """The file `name` of this process's control group and of each above it. Version 2 has the controller ""."""
    if not CGROUP_MEMBERSHIP.exists():
        return
    for line in CGROUP_MEMBERSHIP.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            files = (CGROUP_ROOT / controller / folder / name for folder in (relative, *relative.parents))
            yield from (file.read_text().strip() for file in files if file.exists())
