"""gpuvec's methods beside skip-gram, CBOW, fastText, plain PPMI + SVD and SINr, on the same tokens, words and pairs.

Each model is scored on the items that all cover. Differences from skip-gram have paired 95% intervals. For
another language, give its text and its sets: --halved simlex-german.txt --peers skip-gram --explicit
"""

import argparse
import importlib.util
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import peers
from reporting import write_table

import gpuvec
from gpuvec.artifacts.workspace import Workspace

PEERS = ["skip-gram", "cbow", "fasttext", "svd", "sinr"]
EXPLICIT = ["selected", "window-10"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="text files, a folder or a corpus.h5")
    parser.add_argument("--sets", type=Path, nargs="*", default=[], help="sets to score whole, such as MEN's .test")
    parser.add_argument("--halved", nargs="*", default=["simlex999", "analogies"], help="sets to score one half of")
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="which half")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--explicit", nargs="*", choices=EXPLICIT, default=EXPLICIT, help="which to score, if any")
    parser.add_argument("--work", type=Path, default=Path("results/work"), help="keeps the peers' vectors")
    parser.add_argument("-o", "--output", type=Path, default=Path("results/methods"), help="without a suffix")
    args = parser.parse_args()
    sets = [*map(gpuvec.read_set, args.sets), *(gpuvec.read_set(name, args.split) for name in args.halved)]

    workspace = Workspace(args.work)
    corpus = gpuvec.load(args.text) if args.text.suffix == ".h5" else gpuvec.ingest(args.text, args.work / "corpus.h5")
    anchored, anchored_seconds = built(args.text, args.work, "anchored")
    rows, dims = {"min_count": int(anchored.lexicon.counts.min())}, len(anchored.dimensions)
    matrix = gpuvec.count(corpus, args.work / "baseline.h5", weighting="flat", **rows)
    trainers = {
        "skip-gram": lambda: peers.gensim_vectors("Word2Vec", corpus, matrix, dims, workspace),
        "cbow": lambda: peers.cbow_vectors(matrix, workspace),
        "fasttext": lambda: peers.gensim_vectors("FastText", corpus, matrix, dims, workspace),
        "svd": lambda: peers.svd_vectors(matrix, dims, workspace),
        "sinr": lambda: peers.sinr_vectors(corpus, matrix, workspace),
    }
    if "sinr" in args.peers and not importlib.util.find_spec("sinr"):
        print("sinr is not installed, so it is left out.")
        args.peers.remove("sinr")
    models, seconds = {}, {}
    for name in args.peers:
        vectors, seconds[name] = trainers[name]()
        models[name] = gpuvec.as_model(vectors, matrix.words, like=matrix)
    # Every model has the same words, so that an analogy has the same wrong answers to choose from.
    models["anchored"], seconds["anchored"] = gpuvec.as_model(anchored, like=matrix), anchored_seconds
    if "selected" in args.explicit:
        models["explicit"], seconds["explicit"] = built(args.text, args.work, "explicit")
    if "window-10" in args.explicit:
        first = matrix.contexts[:5000]
        models["window-10 PPMI"] = gpuvec.embed(matrix, gpuvec.Basis(first, [0.0] * len(first)))

    scores = gpuvec.evaluate(models, sets)
    columns = list(dict.fromkeys((score.set, score.measure, score.covered) for score in scores))
    header = ["model", "dims", "seconds", *(f"{name} {measure} ({count:,})" for name, measure, count in columns)]
    table = [
        [name, len(model.dimensions), round(seconds[name]) if name in seconds else None]
        + [
            " ".join(filter(None, [f"{score.value:.1f}", score.describe()[1]]))
            for score in scores
            if score.model == name
        ]
        for name, model in models.items()
    ]
    tenth = np.sort(anchored.vectors, axis=0)[-10:][0]
    leading = np.mean([anchored[name][axis] >= tenth[axis] for axis, name in enumerate(anchored.dimensions)])
    caption = (
        f"Scores x100, then the difference from {next(iter(models))}. Seconds are the whole command for gpuvec, "
        "and the training alone for a peer. "
        f"{leading:.0%} of the anchored names rank in the top 10 of their own axis."
    )
    write_table(args.output, header, table, caption)


def built(text: Path, work: Path, method: str) -> tuple[gpuvec.Model, float]:
    """The model, and the seconds of the command's second run: the first may have to compile."""
    path = work / f"{method}.h5"
    for _ in range(2):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "gpuvec", "build", text, "--method", method, "-qo", path], check=True)
        seconds = time.perf_counter() - start
    return gpuvec.load(path), seconds


if __name__ == "__main__":
    main()
