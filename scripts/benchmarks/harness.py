"""What the benchmarks share: their arguments, timing, the hardware's limits and the table."""

import argparse
import dataclasses
import functools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

# These would pin OpenBLAS to an older processor's kernels. They must go before NumPy loads, and for both sides.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
sys.path.append(str(Path(__file__).parents[1]))

import numpy as np
from reporting import markdown

import gpuvec

GPUVEC = [sys.executable, "-m", "gpuvec"]
_PEAK = "import resource,subprocess,sys,time;t=time.perf_counter();subprocess.run(sys.argv[1:],check=True,stdout=-3);"
_PEAK += "print(time.perf_counter()-t,resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


@dataclasses.dataclass(frozen=True)
class Row:
    """`floor` is the seconds that the work's operations or bytes would take at the hardware's measured limit."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    peak_bytes: int | None = None
    floor: float | None = None

    def cells(self) -> list[str]:
        return [
            self.work,
            f"{self.seconds:.3g} s",
            f"{self.peak_bytes / 2**30:.2f} GiB" if self.peak_bytes else "",
            f"{self.peer}: {self.peer_seconds:,.{0 if self.peer_seconds > 99 else 3}f} s" if self.peer_seconds else "",
            f"{self.peer_seconds / self.seconds:,.2f}x" if self.peer_seconds else "",
            f"{self.floor / self.seconds:.0%}" if self.floor else "",
        ]


def timed(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The median seconds of a call."""
    times = []
    for _ in range(repeats + warm_up):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:])


def process(*command: object, repeats: int = 1) -> tuple[float, int]:
    """The median seconds of a whole process, and its peak memory in bytes.

    A small process in between starts it, because a child inherits its parent's peak.
    """
    line = [sys.executable, "-c", _PEAK, *map(str, command)]
    runs = [subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.split() for _ in range(repeats)]
    peak = max(int(run[1]) for run in runs) * (1 if sys.platform == "darwin" else 1024)
    return statistics.median(float(run[0]) for run in runs), peak


@functools.cache
def flops() -> float:
    """Floating-point operations a second in a large float32 matrix product."""
    matrix = np.random.default_rng(0).random((3000, 3000), np.float32)
    other = matrix.copy()
    return 2 * 3000**3 / timed(lambda: matrix @ other)


@functools.cache
def bandwidth() -> float:
    """Bytes a second, read plus written, in a large copy."""
    source, target = np.ones(1 << 28, np.uint8), np.ones(1 << 28, np.uint8)
    return 2 * source.nbytes / timed(lambda: np.copyto(target, source))


def artefact(args: argparse.Namespace, kind: str) -> Path:
    """The corpus, matrix or model of `args.text` under default settings, made once and kept in `args.work`."""
    path = args.work / f"{kind}.h5"
    if not path.exists():
        if kind == "corpus":
            gpuvec.ingest(args.text, path)
        elif kind == "matrix":
            gpuvec.count(artefact(args, "corpus"), path)
        else:
            gpuvec.build(artefact(args, "corpus"), path)
    return path


def main(*measures: Callable[[argparse.Namespace], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("text", type=Path, help="a text file or folder")
    parser.add_argument("--work", type=Path, help="where to keep its artefacts (default: results/benchmarks/NAME)")
    args = parser.parse_args()
    args.work = args.work or Path("results/benchmarks") / args.text.name
    args.work.mkdir(parents=True, exist_ok=True)
    header = ["work", "time", "peak memory", "peer", "speed-up", "share of limit"]
    print(markdown(header, []), flush=True)
    for measure in measures:
        for row in measure(args):
            print(markdown(header, [row.cells()]).splitlines()[-1], flush=True)
