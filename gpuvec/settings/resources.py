"""What a run may use. No setting here changes a result beyond rounding."""

import re
from dataclasses import dataclass

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, option

DEFAULT_MEMORY_SHARE = 0.75


@dataclass(frozen=True)
class ResourceSettings(Settings):
    device: str = option("auto", "auto, cpu, cuda or cuda:N.")
    memory: str | int | None = option(None, "Working memory on each node, such as 2G. Default: 3/4 of what is free.")
    threads: int | None = option(None, "CPU threads for each process. Default: the job's cores.", minimum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"--device cannot be {self.device!r}. Give auto, cpu, cuda or cuda:N.")
        if self.memory is not None:
            parse_size(self.memory)


def parse_size(size: str | int) -> int:
    """Bytes in a size such as 512M, 2GB or 1.5GiB. Every unit is a power of 1,024."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", str(size).strip().lower())
    count = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    # A small number with no unit is surely megabytes, as Slurm takes them. As bytes it would make the job crawl.
    if count < (1024 if match and match[2] else 1 << 20):
        raise InputError(f"--memory cannot be {size!r}. Give a size with its unit, such as 512M or 4G.")
    return count


def format_size(count: float) -> str:
    """A number of bytes as people read it."""
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.0f} {unit}" if count >= 10 or unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} TiB"
