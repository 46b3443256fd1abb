"""From text to a model on the CPU: each stage and each method, beside gensim, hyperhyper and scikit-learn."""

import argparse
import functools
import itertools
import tempfile
from collections.abc import Iterable
from pathlib import Path

import harness
import peers
from harness import GPUVEC, Peer, Row, once, process, timed
from reading import content

import gpuvec
from gpuvec.artifacts.matrix import COUNT_UNIT
from gpuvec.counting.counts import Counts
from gpuvec.embedding.anchored import default_dims
from gpuvec.runtime.resources import Runtime

# gensim's time grows in step with the text, so beyond this many words it gets one sentence in every few.
PEER_WORDS = 30_000_000
# For each dimension, the anchored method multiplies the matrix by about this many dense columns.
_PRODUCT_COLUMNS = 6


def measure(args: argparse.Namespace) -> Iterable[Row]:
    corpus, matrix = (gpuvec.load(harness.artefact(args, kind)) for kind in ("corpus", "matrix"))
    step = max(1, round(corpus.table.word_counts().sum() / PEER_WORDS))
    scaled, gensim = f" (1 in {step}, scaled)" if step > 1 else "", harness.importing("gensim")
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        folder = Path(name)
        output = folder / "out.h5"

        def stage(work: str, name: str, source: Path, peer: Peer | None, floor: float, **options: object) -> Row:
            options |= {"device": "cpu"}
            call = functools.partial(getattr(gpuvec, name), source, output=output, **options)
            command = name, source, *harness.flags(options)
            return harness.feature(work, call, command, output, peer, floor, threaded=True)

        reading = len(content(args.text)) / harness.bandwidth() + harness.moving(corpus.path)
        flat = gpuvec.count(corpus, folder / "flat.h5", weighting="flat")
        # Each pair reads and writes an 8-byte sum.
        counting = 16 * COUNT_UNIT * flat.block(
            "counts", 0, flat.shape[0]
        ).values.sum() / harness.bandwidth() + harness.moving(flat.path)
        yield stage("count, window 10", "count", corpus.path, _hyperhyper(corpus, folder), counting, weighting="flat")

        dims, path = default_dims(Counts.of(matrix, Runtime())), matrix.path
        gpuvec.select(matrix, basis := folder / "basis.tsv", method="frequent")
        written = 4 * matrix.shape[0] * len(gpuvec.load(basis)) + 6 * matrix.ppmi.nnz
        yield stage("embed, explicit", "embed", path, None, written / harness.bandwidth(), basis=basis)
        factorising = _PRODUCT_COLUMNS * 2 * dims * matrix.counts.nnz / harness.flops()
        yield stage("embed, anchored", "embed", path, _svd(matrix, dims), factorising, method="anchored", dims=dims)

        yield stage("build, anchored, from corpus.h5", "build", corpus.path, None, counting + factorising)
        peer = Peer(f"skip-gram{scaled}", _skip_gram(corpus, folder, step, dims), gensim)
        yield stage("build, anchored", "build", args.text, peer, reading + counting + factorising)
        for method, floor in (("explicit", reading + counting), ("spectral", reading)):
            yield stage(f"build, {method}", "build", args.text, peer, floor, method=method)
        work, options = "build, six-step, 1 epoch and 3 small swarms", {"epochs": 1, "runs": 3, "iterations": 2}
        options |= {"method": "six-step", "device": "cpu"}
        call = functools.partial(gpuvec.build, args.text, output, **options)
        yield harness.feature(work, call, ["build", args.text, *harness.flags(options)], output)


def starting(_: argparse.Namespace) -> Iterable[Row]:
    peer = Peer("import numpy, h5py", harness.importing("numpy, h5py"))
    yield Row("import gpuvec", peer=peer, command=harness.importing("gpuvec"))
    yield Row("--help", peer=peer, command=harness.side_by_side(lambda: process(*GPUVEC, "--help")[0])[0])
    with tempfile.TemporaryDirectory() as cache:

        def compiled() -> dict[Path, int]:
            return {path: path.stat().st_mtime_ns for path in Path(cache).rglob("gpuvec.*")}

        demo = "env", f"NUMBA_CACHE_DIR={cache}", *GPUVEC, "demo", "--quiet"
        (cold, _), before = process(*demo), compiled()
        seconds, peak = process(*demo)
        again = len(compiled().items() - before.items())
        yield Row(f"demo; its second run compiles {again} kernels", command=seconds, cold=cold, peak_bytes=peak)


def _hyperhyper(corpus: gpuvec.Corpus, folder: Path) -> Peer | None:
    """Its count of pairs alone, from ids on disk. Ours also gives PPMI and writes both matrices.

    It gets the whole corpus, because on a part it would not start its worker processes.
    """
    if not harness.installed("hyperhyper"):
        return None
    import hyperhyper

    prepared = hyperhyper.Corpus.from_sents(list(corpus), preproc_func=list, keep_n=45_000)
    bunch = hyperhyper.Bunch(folder / "bunch", prepared)
    options = {"window": 10, "dynamic_window": None, "subsample": None, "delete_oov": False}
    seconds = once(lambda: hyperhyper.count_pairs(bunch.corpus, **options))
    return Peer("hyperhyper", seconds, harness.importing("hyperhyper"))


def _svd(matrix: gpuvec.Matrix, dims: int) -> Peer:
    """The SVD alone, with as many power iterations as ours, of the PPMI, which has fewer cells than ours factorises."""
    from sklearn.utils.extmath import randomized_svd

    seconds = timed(functools.partial(randomized_svd, matrix.ppmi, dims, n_iter=2, random_state=0))
    return Peer("scikit-learn's SVD", seconds, harness.importing("sklearn.utils.extmath"))


def _skip_gram(corpus: gpuvec.Corpus, folder: Path, step: int, dims: int) -> float:
    """Training alone, on all cores. One epoch stands for each of the five."""
    from gensim.models import Word2Vec

    text = folder / "sentences.txt"
    peers.write_sentences(itertools.islice(corpus, 0, None, step), text)
    model = Word2Vec(
        workers=Runtime().threads, max_final_vocab=45_000, min_count=1, **peers.SKIP_GRAM | {"vector_size": dims}
    )
    model.build_vocab(corpus_file=str(text))
    epoch = once(lambda: model.train(corpus_file=str(text), total_words=model.corpus_total_words, epochs=1))
    return step * peers.SKIP_GRAM["epochs"] * epoch


if __name__ == "__main__":
    harness.main(measure, starting)
