"""What each added word costs `ingest`, and how much of that more threads or ranks can share.

The first few million words of TEXT are written once and several times over, with other words in each copy, in five
layouts. A figure is the difference between the two sizes, so it leaves out start-up. Words are only lower-cased
there: lemmas cost a call for each distinct spelling, and a pass over a sample that stops growing at 67M tokens.
With --billion, the whole of TEXT is also grown to a billion words, for the default command on all cores.
"""

import argparse
import csv
import functools
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import harness
import numpy as np
from harness import GPUVEC, Peer, Row, once
from reporting import markdown

import gpuvec
from gpuvec.ingestion.source import Source
from gpuvec.reading.files import open_bytes
from gpuvec.runtime.ranks import world
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings

MPIEXEC = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
PY_SPY = shutil.which("py-spy", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
HEADER = [
    "input",
    "ns a word",
    "against plain",
    "under the GIL",
    "on one thread",
    "on one rank",
    "2 threads",
    "2 ranks",
]
HEADER += ["best peer", "speed-up"]
SMALL_BYTES, COPIES, ROUNDS = 20 << 20, 7, 5
PEER_BYTES, FILE_BYTES = 3 << 20, 1 << 20
# The commonest words keep their places in every copy.
_KEPT_WORDS = 256


class Cost(NamedTuple):
    """The words of a run, its seconds, and the processor seconds of its busiest rank and of the thread that leads."""

    words: float
    seconds: float
    busiest: float
    leading: float


def content(text: Path, limit: int | None = None) -> bytes:
    """Whole lines, up to about `limit` bytes."""
    parts: list[bytes] = []
    for file in Source(text, IngestSettings()).files:
        room = -1 if limit is None else max(limit - sum(map(len, parts)), 0)
        with open_bytes(file) as stream:
            parts += [stream.read(room), stream.readline()] if room else []
    return b"".join(parts)


class Copies:
    """A text in which each copy puts for every word another of about its frequency, so that no sentence repeats."""

    def __init__(self, text: bytes) -> None:
        pieces = text.split(b" ")
        ranked = [piece for piece, _ in Counter(pieces).most_common()]
        self._spellings = np.array(ranked, object)
        self._numbers = np.fromiter(map({piece: n for n, piece in enumerate(ranked)}.get, pieces), np.int32)
        self._traded = np.flatnonzero([piece.isalpha() for piece in ranked])[_KEPT_WORDS:]

    def __getitem__(self, copy: int) -> bytes:
        spellings = self._spellings.copy()
        spellings[self._traded] = np.roll(spellings[self._traded], copy)
        return b" ".join(spellings[self._numbers].tolist())


def _sentences(text: bytes) -> list[str]:
    """Short records, as reviews or posts come."""
    lines = (line for line in text.decode().split("\n") if line and line[0] != "<")
    return [sentence for line in lines for sentence in line.replace(". ", ".\n").split("\n")]


def write_layouts(copies: Iterable[bytes], folder: Path) -> None:
    (folder / "many").mkdir(parents=True)
    names = "plain.txt", "lines.txt", "records.csv", "records.jsonl"
    plain, lines, table, objects = files = [(folder / name).open("w", encoding="utf-8", newline="") for name in names]
    rows, numbers = csv.writer(table), itertools.count()
    rows.writerow(("id", "stars", "text"))
    for copy, text in enumerate(copies):
        plain.write(text.decode())
        starts = [0]
        for match in re.finditer(b"^<doc " if text.startswith(b"<doc ") else b"^", text, re.MULTILINE):
            starts += [match.start()] if match.start() >= starts[-1] + FILE_BYTES else []
        for start, stop in itertools.pairwise([*starts, len(text)]):
            (folder / "many" / f"{copy:03}-{start:010}.txt").write_bytes(text[start:stop])
        records = list(zip(_sentences(text), numbers, strict=False))
        lines.writelines(f"{sentence}\n" for sentence, _ in records)
        rows.writerows((number, number % 5, sentence) for sentence, number in records)
        objects.writelines(f'{{"id": {n}, "stars": {n % 5}, "text": {json.dumps(text)}}}\n' for text, n in records)
    for file in files:
        file.close()


LAYOUTS: dict[str, tuple[str, Callable[[Iterable[str]], Iterable[str]]]] = {
    "plain text, one file": ("plain.txt", iter),
    f"plain text, files of {FILE_BYTES >> 20} MiB": ("many", iter),
    "a record a line": ("lines.txt", iter),
    "CSV": ("records.csv", lambda lines: (row[-1] for row in csv.reader(lines))),
    "JSON Lines": ("records.jsonl", lambda lines: (json.loads(line)["text"] for line in lines)),
}


def cost(text: Path, threads: int) -> Cost:
    """Every rank calls this."""
    output, options = text.with_name("corpus.h5"), {"lines": "document"} if text.name == "lines.txt" else {}
    world().on_root(lambda: output.unlink(missing_ok=True))
    before = np.array([time.perf_counter(), time.process_time(), time.thread_time()])
    corpus = gpuvec.ingest(text, output, threads=threads, normalize="lower", mpi=True, **options)
    spent = [time.perf_counter(), time.process_time(), time.thread_time()] - before
    return Cost(int(corpus.table.word_counts().sum()), *np.max(world().all_gather(spent), axis=0).tolist())


def added(folder: Path, name: str, threads: int) -> Cost:
    """What the large text costs more than the small one. Each is taken at its best, as noise only adds."""
    cost(folder / "small" / name, threads)  # Loads the kernels.
    rounds = [[cost(folder / size / name, threads) for size in ("small", "large")] for _ in range(ROUNDS)]
    small, large = np.min(rounds, axis=0)
    return Cost(*(large - small).tolist())


def added_on_two_ranks(folder: Path, name: str) -> Cost | None:
    if not MPIEXEC or not harness.installed("mpi4py"):
        return None
    command = [MPIEXEC, "-n", "2", sys.executable, "-m", "mpi4py", __file__, str(folder), "--as-rank", name]
    return Cost(*json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def gil_share(folder: Path, name: str) -> float | None:
    """Of one thread's added time, by py-spy's samples with and without --gil."""
    if not PY_SPY:
        return None

    def samples(*flags: str) -> int:
        report, counts = folder / "samples.txt", Counter[str]()
        record = [PY_SPY, "record", "--format=raw", "--rate=500", "--nonblocking", "-o", report, *flags]
        subprocess.run([*record, "--", sys.executable, __file__, folder, "--as-sampled", name], capture_output=True)
        for line in report.read_text().splitlines() if report.exists() else ():
            if found := re.search(r";_sample_(small|large) .*\bwrite_(?:tokens|columns) .* (\d+)$", line):
                counts[found[1]] += int(found[2])
        return counts["large"] - counts["small"]

    everything = samples()
    return samples("--gil") / everything if everything > 0 else None


def _sample_small(folder: Path, name: str) -> None:
    cost(folder / "small" / name, 1)


def _sample_large(folder: Path, name: str) -> None:
    cost(folder / "large" / name, 1)


def best_peer(text: Path, texts_of: Callable[[Iterable[str]], Iterable[str]]) -> Peer:
    """The seconds for a word, on the beginning of the text. Neither peer finds sentences, lemmatises or writes."""
    from gensim.corpora import Dictionary
    from gensim.utils import simple_preprocess
    from sklearn.feature_extraction.text import CountVectorizer

    lines = content(text, PEER_BYTES).decode().removesuffix("\n").split("\n")
    words = sum(len(each.split()) for each in texts_of(lines))
    ways = {
        "gensim": lambda: Dictionary(map(simple_preprocess, texts_of(lines))),
        "scikit-learn": lambda: CountVectorizer().fit_transform(texts_of(lines)),
    }
    return min((Peer(name, once(way) / words) for name, way in ways.items()), key=lambda peer: peer.seconds)


def scaling(text: Path, folder: Path) -> Iterator[list[str]]:
    copies = Copies(content(text, SMALL_BYTES))
    write_layouts([copies[0]], folder / "small")
    write_layouts((copies[copy] for copy in range(COPIES)), folder / "large")
    plain = 0.0
    for layout, (name, texts_of) in LAYOUTS.items():
        one, two, ranks = added(folder, name, 1), added(folder, name, 2), added_on_two_ranks(folder, name)
        seconds, gil = one.seconds / one.words, gil_share(folder, name)
        plain, peer = plain or seconds, best_peer(folder / "small" / name, texts_of)
        yield [
            layout,
            f"{1e9 * seconds:.0f}",
            f"{seconds / plain:.2f}x",
            "" if gil is None else f"{gil:.1%}",
            f"{two.leading / one.busiest:.1%}",
            # By Amdahl's law. It includes what each rank does that one process need not.
            f"{2 * ranks.busiest / one.busiest - 1:.1%}" if ranks else "",
            f"{one.seconds / two.seconds:.2f}x",
            f"{one.seconds / ranks.seconds:.2f}x" if ranks else "",
            f"{peer.name}: {1e9 * peer.seconds:.0f} ns",
            f"{peer.seconds / seconds:.1f}x",
        ]


def billion(text: Path, folder: Path, words: int) -> Iterator[Row]:
    whole, output, cores = content(text), folder / "billion.h5", Runtime().threads
    copies, count = Copies(whole), -(-words // len(whole.split()))
    with (path := folder / "billion.txt").open("wb") as file:
        file.writelines(copies[copy] for copy in range(count))
    del copies, whole
    launchers = {f"{cores} threads": []} | ({f"{cores} ranks": [MPIEXEC, "-n", cores]} if MPIEXEC else {})
    for name, launcher in launchers.items():
        seconds, peak = harness.process(*launcher, *GPUVEC, "ingest", path, "-o", output, "--quiet")
        found = gpuvec.load(output).table.word_counts().sum()
        yield Row(f"ingest, {found:,} words, {name}", command=seconds, peak_bytes=peak)
        output.unlink()


def measure(args: argparse.Namespace) -> Iterable[Row]:
    """The whole command, on the text as it is and on short records."""
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder = Path(name)
        write_layouts([content(args.text, SMALL_BYTES)], folder)
        output = folder / "corpus.h5"
        for work, text, layout in (
            ("ingest", args.text, "plain text, one file"),
            ("ingest, CSV", folder / "records.csv", "CSV"),
        ):
            call = functools.partial(gpuvec.ingest, text, output)
            words, peer = call().table.word_counts().sum(), best_peer(folder / LAYOUTS[layout][0], LAYOUTS[layout][1])
            module = "gensim" if peer.name == "gensim" else "sklearn.feature_extraction.text"
            peer = Peer(f"{peer.name} (scaled)", words * peer.seconds, harness.importing(module))
            floor = len(content(text)) / harness.bandwidth() + harness.moving(output)
            yield harness.feature(work, call, ["ingest", text], output, peer, floor, threaded=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, metavar="TEXT", help="a file or folder of plain text")
    parser.add_argument("--work", type=Path, default=harness.WORK, help=f"for 1 GB of texts (default: {harness.WORK})")
    parser.add_argument("--billion", nargs="?", const=10**9, type=int, metavar="WORDS", help="it needs 9 GB of disk")
    parser.add_argument("--as-rank", help=argparse.SUPPRESS)
    parser.add_argument("--as-sampled", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_rank:
        found = added(args.text, args.as_rank, 1)
        world().on_root(lambda: print(json.dumps(found)))
    elif args.as_sampled:
        cost(args.text / "small" / args.as_sampled, 1)  # Loads the kernels.
        _sample_small(args.text, args.as_sampled)
        _sample_large(args.text, args.as_sampled)
    else:
        args.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=args.work) as folder:
            print(markdown(HEADER, []), flush=True)
            for row in scaling(args.text, Path(folder)):
                print(markdown(HEADER, [row]).splitlines()[-1], flush=True)
            if args.billion:
                print()
                harness.print_table(billion(args.text, Path(folder), args.billion))


if __name__ == "__main__":
    main()
