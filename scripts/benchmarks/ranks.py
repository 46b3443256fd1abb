"""The default build from corpus.h5 on threads and on MPI ranks: its time, the largest process, and what is not spread.

python scripts/benchmarks/ranks.py corpus.h5 [--ranks 2] [--against OTHER_CHECKOUT]
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import harness
from reporting import markdown

HEADER = ["run", "seconds", "against one thread", "peak GiB", "against one process", "not spread"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--ranks", type=int, nargs="+", default=[2], help="each gets one thread")
    parser.add_argument(
        "--against", type=Path, help="another checkout of gpuvec, to time on all threads; it must read the corpus"
    )
    parser.add_argument("--repeats", type=int, default=1, help="runs of each, in turns; the median is shown")
    args = parser.parse_args()
    mpiexec = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    with tempfile.TemporaryDirectory() as folder:
        build = (
            sys.executable,
            "-P",
            "-m",
            "gpuvec",
            "build",
            args.corpus,
            "-o",
            Path(folder) / "model.h5",
            "--device=cpu",
            "-q",
        )
        runs = {"one thread": (1, [*build, "--threads=1"]), "all threads": (1, build)}
        runs |= {f"{count} ranks": (count, [mpiexec, "-n", count, *build, "--threads=1"]) for count in args.ranks}
        if args.against:
            runs[f"all threads, {args.against.name}"] = 1, ["env", f"PYTHONPATH={args.against.resolve()}", *build]
        rounds = [[harness.process(*command) for _, command in runs.values()] for _ in range(args.repeats)]
    medians = [sorted(results)[len(results) // 2] for results in zip(*rounds, strict=True)]
    (alone, alone_peak), rows = medians[0], []
    for (name, (ranks, _)), (seconds, peak) in zip(runs.items(), medians, strict=True):
        cells = [name, f"{seconds:.1f}", f"{alone / seconds:.2f}x", f"{peak / 2**30:.2f}", f"{peak / alone_peak:.2f}"]
        # The Karp-Flatt metric. It includes the messages, and what ranks lose by sharing a machine's memory bus.
        rows.append([*cells, f"{(ranks * seconds / alone - 1) / (ranks - 1):.0%}" if ranks > 1 else ""])
    print(markdown(HEADER, rows))


if __name__ == "__main__":
    main()
