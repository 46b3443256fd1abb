"""Run `gpuvec spectral` on 1, 2, 4 … MPI ranks of one thread each, and report each phase's CPU time."""

import argparse
import functools
import json
import os
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1]))
from reporting import write_table

import gpuvec
from gpuvec.runtime.limits import allowed_cores, core_quota

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
BILLION = 10**9
# In a smaller corpus the spread phases are mostly fixed costs, and scaling them up would flatter the share.
LEAST_WORDS_TO_SCALE = 20_000_000

# The functions that make up each phase. One that is called within another counts for its own phase only.
UNSPREAD = {
    "start-up and the rest": [],
    "loading kernels": ["numba.core.dispatcher.Dispatcher.compile"],
    "choosing terms": ["gpuvec.spectral.stage.find_terms"],
    "choosing components": ["gpuvec.spectral.stage.ontology_components", "gpuvec.spectral.stage.pair_up"],
    "gathering rows": ["gpuvec.spectral.signals._gathered"],
    "vocabulary": ["gpuvec.spectral.terms.Terms.lexicon", "gpuvec.model.model.Model.of_rows"],
    "writing": ["gpuvec.model.model.Model.save"],
}
SPREAD_BY_WORDS = {"stems": ["gpuvec.words.normalizing._normalized"], "PPMI": ["gpuvec.spectral.stage.take_ppmi"]}
SPREAD_BY_TOKENS = {
    "reading terms": ["gpuvec.spectral.bins.Layout.__init__"],
    "concordance": ["gpuvec.spectral.signals._exchange"],
    "messages": ["gpuvec.runtime.ranks.Ranks.all_to_all"],
    "spectra": ["gpuvec.spectral.stage.map_signals"],
}
PHASES = UNSPREAD | SPREAD_BY_WORDS | SPREAD_BY_TOKENS


class Job(NamedTuple):
    """The whole command's wall-clock `seconds`, and for each rank the CPU seconds of each phase."""

    seconds: float
    ranks: list[Counter[str]]

    def slowest(self, phases: Mapping[str, object]) -> float:
        return sum(max(rank[phase] for rank in self.ranks) for phase in phases)


def rank_counts() -> list[int]:
    """The powers of two that this job has cores for."""
    return [1 << power for power in range(int(min(len(allowed_cores()), core_quota())).bit_length())]


def time_job(corpus: Path, ranks: int, *options: object, repeats: int = 3) -> Job:
    """The fastest of `repeats` runs. The first may have to compile."""
    if MPIEXEC is None:
        sys.exit("Error: there is no mpiexec. Load your MPI module, or install the dev extra.")
    jobs = []
    with tempfile.TemporaryDirectory(dir=corpus.parent) as folder:
        command = [MPIEXEC, "-n", ranks, sys.executable, __file__, "--rank", folder, "spectral", corpus, *options]
        command += ["--threads", 1, "--quiet", "-o", Path(folder, "model.h5")]
        for _ in range(repeats):
            start = time.perf_counter()
            subprocess.run(list(map(str, command)), check=True)
            seconds = time.perf_counter() - start
            clocks = [json.loads(Path(folder, f"{rank}.json").read_text()) for rank in range(ranks)]
            jobs.append(Job(seconds, list(map(Counter, clocks))))
    return min(jobs, key=lambda job: job.slowest(PHASES))


def run_rank(folder: str, *arguments: str) -> None:
    """The command line, with a clock around the functions of each phase."""
    from gpuvec import cli
    from gpuvec.runtime.ranks import world

    seconds, phases, last = Counter(), [next(iter(PHASES))], 0.0

    def tick() -> None:
        nonlocal last
        seconds[phases[-1]] += time.thread_time() - last
        last = time.thread_time()

    def clocked(phase: str, function: Callable) -> Callable:
        @functools.wraps(function)
        def call(*arguments: object, **options: object) -> object:
            tick()
            phases.append(phase)
            try:
                return function(*arguments, **options)
            finally:
                tick()
                phases.pop()

        return call

    for phase, names in (PHASES | {"waiting": ["gpuvec.runtime.ranks._sleep_until"]}).items():
        for name in names:
            path, _, attribute = name.rpartition(".")
            owner = pkgutil.resolve_name(path)
            setattr(owner, attribute, clocked(phase, getattr(owner, attribute)))
    sys.argv[1:] = arguments
    try:
        cli.main()
    finally:
        tick()
        Path(folder, f"{world().rank}.json").write_text(json.dumps(seconds))


def phase_table(jobs: Sequence[Job]) -> tuple[list[str], list[list[object]]]:
    """Rank 0's CPU seconds and, with several ranks, those of the slowest other."""
    columns = {}
    for job in jobs:
        columns[f"rank 0 of {len(job.ranks)}"] = job.ranks[0]
        if len(job.ranks) > 1:
            columns[f"slowest other of {len(job.ranks)}"] = functools.reduce(Counter.__or__, job.ranks[1:])
    rows: list[list[object]] = [
        [phase, "no" if phase in UNSPREAD else "yes", *(float(seconds[phase]) for seconds in columns.values())]
        for phase in PHASES
    ]
    return ["phase", "spread", *columns], rows


def unspread_share(corpus: Path, alone: Job, many: Job) -> str:
    """What every rank repeats or one does alone, against the CPU time of one rank."""
    words = int(gpuvec.load(corpus).table.word_counts().sum())
    unspread, whole = many.slowest(UNSPREAD), alone.slowest(PHASES)
    share = f"{unspread:.2f} s cannot be spread: {unspread / whole:.1%} of one rank's {whole:.2f} s, {words:,} words."
    if words < LEAST_WORDS_TO_SCALE:
        return share
    scaled = whole + alone.slowest(SPREAD_BY_TOKENS) * (BILLION / words - 1)
    return f"{share} Scaled to a billion words of the same vocabulary, it is {unspread / scaled:.1%} of {scaled:.0f} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a corpus.h5, best made with --normalize stem")
    parser.add_argument("--ranks", type=int, nargs="+", default=rank_counts())
    parser.add_argument("--dims", type=int, default=800)
    parser.add_argument("--wavelet", default="haar")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    counts, title = sorted({1, *args.ranks}), f"{args.dims} dimensions, {args.wavelet}"
    jobs = [time_job(args.corpus, count, "--dims", args.dims, "--wavelet", args.wavelet) for count in counts]
    rows = [[len(job.ranks), job.seconds, jobs[0].seconds / job.seconds] for job in jobs]
    write_table(args.out / "scaling", ["ranks", "command, s", "speed-up"], rows, title)
    share = unspread_share(args.corpus, jobs[0], jobs[-1])
    write_table(args.out / "phases", *phase_table(jobs), f"CPU seconds at {title}. {share}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rank"]:
        run_rank(*sys.argv[2:])
    else:
        main()
