"""The cores and memory that this job really has: a container or a scheduler may grant less than the machine holds."""

import contextlib
import ctypes
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "memory.stat"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "memory.stat"),
}
# A group may stand at its limit, or briefly over it.
_LEAST_MEMORY = 1 << 20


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
    """Bytes that the job can still take: within each control group, its limit less what it holds beyond file caches."""
    rooms = [psutil.virtual_memory().available]
    for controller, names in _MEMORY_FILES.items():
        for folder in _group_folders(controller):
            limit, used, statistics = (_text(folder / name) for name in names)
            if limit.isdigit():
                entries = dict(line.split() for line in statistics.splitlines())
                prefix = "total_" if controller else ""
                caches = sum(int(entries.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))
                rooms.append(int(limit) - max(int(used or 0) - caches, 0))
    return max(min(rooms), _LEAST_MEMORY)


def shrink_above(size: int) -> None:
    """If the process holds more than `size` bytes, hand back the freed ones, which glibc keeps for each thread."""
    if sys.platform == "linux" and psutil.Process().memory_info().rss > size:
        with contextlib.suppress(AttributeError):  # musl has no such call, and keeps none.
            ctypes.CDLL(None).malloc_trim(0)


def _group_values(controller: str, name: str) -> Iterator[str]:
    return filter(None, (_text(folder / name) for folder in _group_folders(controller)))


def _group_folders(controller: str) -> Iterator[Path]:
    """This process's control group, and each above it. Version 2 has the controller ""."""
    for line in _text(CGROUP_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            yield from (CGROUP_ROOT / controller / folder for folder in (relative, *relative.parents))


def _text(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""
