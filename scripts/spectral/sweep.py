"""Vary one setting of spectral vectors at a time, and test each wavelet against the untransformed sum."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))
from reporting import write_table

import gpuvec
from gpuvec.evaluation import evaluate, read_set

Options = dict[str, Any]

WAVELETS = [{"wavelet": name} for name in ("haar", "db4", "sym5", "coif2", "bior2.2")]
# The first variant of each table is its control, and the differences are from that.
TABLES: dict[str, list[Options]] = {
    "transform": [{"magnitude": "sum"}, *WAVELETS, {"magnitude": "l2"}],
    "raw": [{"raw": True, **options} for options in ({"magnitude": "sum"}, WAVELETS[0], {"magnitude": "l2"})],
    "bin-words": [{"bin_words": width} for width in (7, 2, 4, 14, 28)],
    "reach": [{"reach": reach} for reach in (2, 0, 1, 4, 8)],
    "dims": [*({"dims": dims} for dims in (150, 300, 600, 800)), {"dims": None, "pool": True}],
    "transform-600": [{"dims": 600, "magnitude": "sum"}, {"dims": 600, "wavelet": "haar"}],
    "ppmi": [{"dims": 600, "smoothing": s, "shift": k} for s, k in ((0.85, 0.3), (0.75, 0), (1, 0), (0.75, 0.2))],
}


def label(options: Options) -> str:
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    return " ".join(f"--{name}" if value is True else f"--{name} {value}" for name, value in given.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a corpus.h5, or text")
    parser.add_argument("sets", nargs="+", help="similarity files, such as MEN's .dev and .test")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--quick", action="store_true", help="only the first two variants of each table")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()

    sets = [read_set(name) for name in args.sets]
    header = ["setting", *(column for one in sets for column in (one.name, "difference", "pairs"))]
    with tempfile.TemporaryDirectory() as work:
        for name in args.tables:
            models = {
                label(options): gpuvec.build(args.corpus, method="spectral", work=work, **{"dims": 150} | options)
                for options in TABLES[name][: 2 if args.quick else None]
            }
            rows = {setting: [setting] for setting in models}
            for score in evaluate(models, sets):
                rows[score.model] += [*score.describe(), f"{score.covered:,}"]
            caption = f"{name}: ρ×100 with 95% intervals, at 150 dimensions unless stated"
            write_table(args.out / f"sweep-{name}", header, list(rows.values()), caption)


if __name__ == "__main__":
    main()
