"""Tables 1 and 2 of Dahab et al. (the relatedness of ten words, the commonest stems), and king − man + woman."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

sys.path.append(str(Path(__file__).parents[1]))
from reporting import write_table

import gpuvec
from gpuvec.model.model import Model
from gpuvec.report.plots import save

WORDS = ["dog", "cat", "girl", "boy", "man", "woman", "mother", "father", "mouse", "horse"]
PUBLISHED = {("man", "woman"): 0.83, ("girl", "boy"): 0.76, ("dog", "cat"): 0.50}
STEMS = 10


def cosine(model: Model, word: str, other: str) -> float | None:
    return model.similarity(word, other) if word in model and other in model else None


def heat_map(cosines: Sequence[Sequence[float | None]], title: str) -> Figure:
    values = np.array(cosines, float)
    figure = Figure((6.5, 6), layout="constrained")
    ax = figure.subplots()
    ax.imshow(values, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(values):
        text = "–" if np.isnan(value) else f"{value:.2f}"
        ax.text(column, row, text, ha="center", va="center", color="white" if value > 0.6 else "black")
    ax.set_xticks(range(len(WORDS)), WORDS, rotation=45, ha="right")
    ax.set_yticks(range(len(WORDS)), WORDS)
    ax.set_title(title, parse_math=False)
    return figure


def queen(model: Model) -> list[object]:
    """The best three answers to king − man + woman, and the place of queen."""
    if not all(word in model for word in ("king", "man", "woman", "queen")):
        return ["a word has no vector", None]
    answers = [word for word, _ in model.analogy("man", "king", "woman", top=len(model))]
    return [", ".join(answers[:3]), answers.index(model.words[model.lexicon.row("queen")]) + 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="corpus.h5 files or text; each gets its own model")
    parser.add_argument("--dims", type=int, default=150)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()

    summary: list[list[object]] = [["published", "raw", *PUBLISHED.values(), None, None]]
    stems = {}
    for path in args.corpora:
        for values, raw in (("raw", True), ("PPMI", False)):
            model = gpuvec.build(path, method="spectral", dims=args.dims, raw=raw)
            cosines = [[cosine(model, word, other) for other in WORDS] for word in WORDS]
            title, stem = f"{path.stem}: {values}, {len(model.dimensions)} dimensions", f"table1-{path.stem}-{values}"
            rows = [[word, *row] for word, row in zip(WORDS, cosines, strict=True)]
            write_table(args.out / stem, ["", *WORDS], rows, f"Table 1, {title}")
            save(heat_map(cosines, title), args.out / f"{stem}.png")
            summary.append([path.stem, values, *(cosine(model, *pair) for pair in PUBLISHED), *queen(model)])
            if raw:
                lexicon = model.lexicon
                commonest = zip(model.words[:STEMS], lexicon.counts, strict=False)
                stems[path.stem] = [f"{lexicon.normalizer(word)} {count:,}" for word, count in commonest]
    write_table(args.out / "table2", list(stems), list(zip(*stems.values(), strict=False)), "Table 2: commonest stems")
    header = ["corpus", "values", *map("–".join, PUBLISHED), "king − man + woman", "place of queen"]
    write_table(args.out / "relatedness", header, summary, "The published pairs, and the analogy")


if __name__ == "__main__":
    main()
