"""The processor time that cleaning and scanning take for each word, without reading or numbering."""

import argparse
import time
from pathlib import Path

import numpy as np
from reading import content
from reporting import markdown

from gpuvec.tokens import scan
from gpuvec.tokens.interning import PADDING
from gpuvec.tokens.scanning import PARAGRAPH

SAMPLE_BYTES, PART_BYTES, ROUNDS = 16 << 20, 1 << 18, 5


def seconds(text: bytes, language: str) -> float:
    total = 0.0
    for start in range(0, len(text), PART_BYTES):
        part = text[start : start + PART_BYTES]
        buffer = np.frombuffer(bytearray(part + bytes(PADDING)), np.uint8)
        piece = np.array([0]), np.array([len(part)]), np.array([PARAGRAPH]), np.array([False])
        before = time.process_time()
        scan(buffer, *piece, language)
        total += time.process_time() - before
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="+", metavar="TEXT", help="a file or folder of UTF-8 text")
    parser.add_argument("--language", default="en")
    args = parser.parse_args()
    rows = []
    for path in args.texts:
        text = content(path, SAMPLE_BYTES)
        best = min(seconds(text, args.language) for _ in range(ROUNDS))
        rows.append([path.name, f"{best / len(text.split()) * 1e9:.1f}"])
    print(markdown(["text", "ns a word"], rows))


if __name__ == "__main__":
    main()
