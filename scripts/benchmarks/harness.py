"""What the benchmarks share: their arguments, timing, the hardware's limits and the table."""

import argparse
import dataclasses
import functools
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

# These would pin OpenBLAS to an older processor's kernels. They must go before NumPy loads, and for both sides.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
sys.path.append(str(Path(__file__).parents[1]))

import numpy as np
from reporting import markdown

import gpuvec
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.base import flag

T = TypeVar("T")

WORK = Path("results/benchmarks")
GPUVEC = [sys.executable, "-m", "gpuvec"]
_PEAK = "import resource,subprocess,sys,time;t=time.perf_counter();subprocess.run(sys.argv[1:],check=True,stdout=-3);"
_PEAK += "print(time.perf_counter()-t,resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
HEADER = ["work", "Python", "threads", "CLI", "CLI, cold", "peak GiB", "peer", "speed-up", "CLI speed-up", "of limit"]
# A measurement is repeated until it has taken this long, and a brief one for at least the shorter time.
PATIENCE, SHORTEST = 6.0, 0.3


@dataclasses.dataclass(frozen=True)
class Peer:
    """`seconds` are those of a call in a warm process, and `start` what a program of its own would add."""

    name: str
    seconds: float
    start: float = 0.0


@dataclasses.dataclass(frozen=True)
class Row:
    """Seconds of a call in a warm process, of that call on one thread, and of a whole command, warm and cold.

    `floor` is the seconds that the work's operations or bytes would take at the hardware's measured limit.
    """

    work: str
    seconds: float | None = None
    peer: Peer | None = None
    floor: float | None = None
    one_thread: float | None = None
    command: float | None = None
    cold: float | None = None
    peak_bytes: int | None = None

    def cells(self) -> list[str]:
        peer, seconds = self.peer, self.seconds
        return [
            self.work,
            _seconds(seconds),
            f"{self.one_thread / seconds:.2f}x" if self.one_thread else "",
            _seconds(self.command),
            _seconds(self.cold),
            f"{self.peak_bytes / 2**30:.2f}" if self.peak_bytes else "",
            f"{peer.name}: {_seconds(peer.seconds)}" if peer else "",
            f"{_figure(peer.seconds / seconds)}x" if peer and seconds else "",
            f"{_figure((peer.seconds + peer.start) / self.command)}x" if peer and self.command else "",
            f"{self.floor / seconds:.{0 if self.floor > 0.03 * seconds else 1}%}" if self.floor else "",
        ]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else np.format_float_positional(value, 3, fractional=False, trim="-")


def _seconds(value: float | None) -> str:
    return "" if value is None else f"{_figure(value)} s" if value >= 0.1 else f"{_figure(1000 * value)} ms"


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*measures: Callable[[], float], most: int = 7) -> list[float]:
    """The median of each measure, taken in turns, so that a drift in the machine's speed meets them alike."""
    rounds: list[list[float]] = []
    spent = 0.0
    while spent < (PATIENCE * len(measures) ** 2 if len(rounds) < most else SHORTEST):
        rounds.append([measure() for measure in measures])
        spent += sum(rounds[-1])
    return [statistics.median_low(times) for times in zip(*rounds, strict=True)]


def timed(work: Callable[[], object]) -> float:
    """The median seconds of a call. One that is long is made just once, so its code must be loaded already."""
    return side_by_side(lambda: once(work))[0]


def feature(
    work: str,
    call: Callable[..., object],
    command: Sequence[object],
    output: Path | None = None,
    peer: Peer | None = None,
    floor: float | None = None,
    threaded: bool = False,
) -> Row:
    """One feature through the command line and through Python. A `threaded` call takes `threads=`.

    Cold is the first run after installing, which compiles. Every run writes a new `output`, as its peer does.
    """

    def fresh(measure: Callable[..., T], *arguments: object) -> T:
        if output:
            output.unlink(missing_ok=True)
        return measure(*arguments)

    line = [*GPUVEC, *command, *(["-o", output, "--quiet"] if output else [])]
    with tempfile.TemporaryDirectory() as cache:
        line = ["env", f"NUMBA_CACHE_DIR={cache}", *line]
        cold, _ = fresh(process, *line)
        runs = [fresh(process, *line) for _ in range(3 if cold < PATIENCE else 1)]
    calls = [call, functools.partial(call, threads=1)] if threaded and Runtime().threads > 1 else [call]
    seconds, *one_thread = side_by_side(*(functools.partial(fresh, once, each) for each in calls))
    command_seconds, peak = sorted(runs)[len(runs) // 2]
    return Row(work, seconds, peer, floor, *one_thread or [None], command_seconds, cold, peak)


def flags(options: Mapping[str, object]) -> list[str]:
    return [f"{flag(name)}={value}" for name, value in options.items()]


def installed(package: str) -> bool:
    """A peer that is not installed leaves its cells empty."""
    return importlib.util.find_spec(package) is not None


@functools.cache
def importing(module: str) -> float:
    return side_by_side(lambda: process(sys.executable, "-c", f"import {module}")[0], most=3)[0]


def process(*command: object) -> tuple[float, int]:
    """The seconds of a whole process, and its peak memory in bytes.

    A small process in between starts it, because a child inherits its parent's peak.
    """
    line = [sys.executable, "-c", _PEAK, *map(str, command)]
    seconds, peak = subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


@functools.cache
def flops() -> float:
    """Floating-point operations a second in a large float32 matrix product."""
    matrix = np.random.default_rng(0).random((3000, 3000), np.float32)
    other = matrix.copy()
    return 2 * 3000**3 / timed(lambda: matrix @ other)


@functools.cache
def bandwidth() -> float:
    """Bytes a second, read plus written, in a large copy on every core."""
    runtime, sides = Runtime(), np.ones((2, 1 << 28), np.uint8)
    parts = np.array_split(sides, runtime.threads, axis=1)
    return sides.nbytes / timed(lambda: list(runtime.map(lambda part: np.copyto(*part), parts)))


def moving(*files: Path) -> float:
    """The seconds that the bytes of these files take through memory, once."""
    return sum(file.stat().st_size for file in files) / bandwidth()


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


def print_table(rows: Iterable[Row]) -> None:
    print(markdown(HEADER, []), flush=True)
    for row in rows:
        print(markdown(HEADER, [row.cells()]).splitlines()[-1], flush=True)


def main(*measures: Callable[[argparse.Namespace], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("texts", nargs="+", type=Path, metavar="TEXT", help="a text file or folder; each gets a table")
    parser.add_argument("--work", type=Path, default=WORK, help=f"where to keep their artefacts (default: {WORK})")
    given = parser.parse_args()
    gpuvec.build([["load", "the", "kernels"]] * 9)
    for text in given.texts:
        args = argparse.Namespace(text=text, work=given.work / text.resolve().name)
        args.work.mkdir(parents=True, exist_ok=True)
        print(f"\n{text.resolve().name}\n")
        print_table(row for measure in measures for row in measure(args))
