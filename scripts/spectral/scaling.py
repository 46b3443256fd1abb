"""Time spectral vectors on 1, 2, 4 … MPI ranks of one thread each."""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1]))
from reporting import write_table

import gpuvec
from gpuvec.runtime.limits import allowed_cores, core_quota

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))


class Timing(NamedTuple):
    """Seconds of the whole stage once its code is loaded, of rank 0's choice of terms, and of the spread part."""

    stage: float
    preparing: float
    spread: float
    peak_bytes: int


def rank_counts() -> list[int]:
    """The powers of two that this job has cores for."""
    return [1 << power for power in range(int(min(len(allowed_cores()), core_quota())).bit_length())]


def time_job(corpus: Path, ranks: int, repeats: int = 3, **options: object) -> Timing:
    """The fastest of `repeats` runs in one job, which leaves out the first one's loading of code."""
    if MPIEXEC is None:
        sys.exit("Error: there is no mpiexec. Load your MPI module, or install the dev extra.")
    job = json.dumps({"repeats": repeats, **options})
    command = [MPIEXEC, "-n", str(ranks), sys.executable, "-m", "mpi4py", __file__, str(corpus), "--job", job]
    return Timing(*json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def run_job(corpus: Path, repeats: int, **options: object) -> None:
    from gpuvec.pipeline.stages import runtime_for
    from gpuvec.settings.spectral import SpectralSettings
    from gpuvec.spectral import embed

    # Progress is reported from the first block that is read to the last spectrum: the part that is spread.
    moments: list[float] = []
    runtime = runtime_for({"threads": 1}, lambda *_: moments.append(time.perf_counter()), mpi=True)
    runs = []
    for _ in range(repeats):
        moments.clear()
        runtime.ranks.all_gather(None)
        start = time.perf_counter()
        embed(gpuvec.load(corpus), SpectralSettings.pick(options), runtime)
        if runtime.ranks.is_root:
            runs.append((time.perf_counter() - start, moments[0] - start, moments[-1] - moments[0]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peaks = runtime.ranks.all_gather(peak)
    if runtime.ranks.is_root:
        print(json.dumps([*min(runs), max(peaks)]))


def rows(counts: Sequence[int], timings: Sequence[Timing]) -> list[list[object]]:
    first = timings[0]
    return [
        [count, one.stage, first.stage / one.stage, one.spread, first.spread / one.spread, one.peak_bytes / 2**30]
        for count, one in zip(counts, timings, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a corpus.h5, best made with --normalize stem")
    parser.add_argument("--ranks", type=int, nargs="+", default=rank_counts())
    parser.add_argument("--dims", type=int, default=800)
    parser.add_argument("--wavelet", default="haar")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.job:
        run_job(args.corpus, **args.job)
        return
    timings = [time_job(args.corpus, count, dims=args.dims, wavelet=args.wavelet) for count in args.ranks]
    header = ["ranks", "stage, s", "speed-up", "spread part, s", "speed-up", "GiB a rank"]
    write_table(args.out / "scaling", header, rows(args.ranks, timings), f"{args.dims} dimensions, {args.wavelet}")


if __name__ == "__main__":
    main()
