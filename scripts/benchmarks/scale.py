"""The anchored build under a memory budget: on the text, on ten times as much, and on hard cases.

It writes ten plain copies of the text, each with its own spellings of some words, so that the vocabulary keeps growing.
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import harness
import numpy as np
from harness import GPUVEC, Peer, Row, process

from gpuvec.ingestion.source import Source
from gpuvec.reading.files import open_bytes
from gpuvec.settings.ingest import IngestSettings

MEMORY = "2G"
JUNK_TOKENS, LINE_WORDS = 5_000_000, 20_000_000


def measure(args: argparse.Namespace) -> Iterable[Row]:
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder = Path(name)

        def build(*text: Path) -> tuple[float, int]:
            return process(*GPUVEC, "build", *text, "-o", folder / "model.h5", "--memory", MEMORY, "--device=cpu", "-q")

        copies = [folder / f"copy-{number}" for number in range(10)]
        for number, file in enumerate(Source(args.text, IngestSettings()).files):
            with open_bytes(file) as content:
                text = content.read()
            for copy, letter in zip(copies, [b"", *(bytes([code]) for code in b"bcdfghjkl")], strict=True):
                copy.mkdir(exist_ok=True)
                (copy / f"{number}{file.suffix}").write_bytes(
                    text.replace(b"an", b"an" + letter).replace(b"ri", b"ri" + letter)
                )
        once, peak = build(copies[0])
        yield Row(f"the text, --memory {MEMORY}", command=once, peak_bytes=peak)
        seconds, peak = build(*copies)
        yield Row("ten times the text", peer=Peer("ten times the time", 10 * once), command=seconds, peak_bytes=peak)

        rng = np.random.default_rng(0)
        junk = (f"x{number:x}{'' if number % 20 else '.'}" for number in rng.integers(2**62, size=JUNK_TOKENS).tolist())
        (folder / "junk.txt").write_text(" ".join(junk))
        seconds, peak = build(copies[0], folder / "junk.txt")
        yield Row(f"the text and {JUNK_TOKENS:,} distinct junk tokens", command=seconds, peak_bytes=peak)

        words = np.array([f"w{number}" for number in range(50_000)], object)
        (folder / "line.txt").write_text(" ".join(words[rng.zipf(1.1, LINE_WORDS) % len(words)]))
        seconds, peak = build(folder / "line.txt")
        yield Row(f"one line of {LINE_WORDS:,} words", command=seconds, peak_bytes=peak)


if __name__ == "__main__":
    harness.main(measure)
