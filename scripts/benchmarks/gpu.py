"""The GPU paths beside PyTorch, fast-cooc and gensim. With no argument, it makes a text of 40M invented words.

It needs CuPy. A peer that is not installed leaves its cells empty. Words are only lower-cased. The last rows are whole
commands on copies of the text, a billion words in all: they take minutes, and 4 GB of disk.
"""

import argparse
import functools
import importlib.util
import itertools
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import harness
import numpy as np
from growing import Grown
from harness import Peer, Row

import gpuvec
from gpuvec.artifacts.rows import block_cells
from gpuvec.artifacts.workspace import Workspace
from gpuvec.counting.encoding import Encoder
from gpuvec.counting.pairs import Limits, PairCounter
from gpuvec.counting.plan import make_coding
from gpuvec.counting.vocabulary import choose_vocabulary
from gpuvec.ingestion.source import Text
from gpuvec.linalg.blocks import Block
from gpuvec.runtime import cuda
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.cosine_error import CosineError
from gpuvec.settings.count import FLAT_WINDOW, CountSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.settings.select import COSINE_WORDS, DISTANCE_WORDS, SET_A, SelectSettings, default_size
from gpuvec.tokens.layout import FORM_MASK
from gpuvec.words.sequences import SequenceIndex

PRODUCT_SIDE = 8192
SWARM = SelectSettings()


def measure(text: Text, work: Path, large_words: int, **swarm: int) -> Iterable[Row]:
    runtime = Runtime(ResourceSettings("cuda"))
    device = runtime.choose_device(0)
    print(device.note, file=sys.stderr)
    corpus = gpuvec.ingest(text, work / "corpus.h5", normalize="lower")
    matrix = gpuvec.count(corpus, work / "matrix.h5", device="cuda")
    X = matrix.ppmi[:DISTANCE_WORDS, :SET_A].toarray()
    with device.current():
        for rows in (
            _leave_one_out(X),
            _swarm(matrix, X[:COSINE_WORDS], runtime, device, swarm),
            _counting(corpus, runtime, device),
            _streaming(matrix, device),
            _anchored(corpus, runtime),
            _small_job(X),
        ):
            yield from rows
            device.xp.get_default_memory_pool().free_all_blocks()  # The next peer may have a pool of its own.
    if large_words:
        yield from _large(corpus, large_words, work)


def timed(work: Callable[[], object]) -> float:
    """The median seconds until the GPU has finished, after a first call that compiles."""

    def finished() -> None:
        work()
        cuda.cupy().cuda.Device().synchronize()

    finished()
    return harness.timed(finished)


@functools.cache
def flops() -> float:
    """Floating-point operations a second in a large float32 product, which CuPy keeps off the tensor cores."""
    matrix = cuda.cupy().asarray(np.random.default_rng(0).random((PRODUCT_SIDE, PRODUCT_SIDE), np.float32))
    return 2 * PRODUCT_SIDE**3 / timed(lambda: matrix @ matrix)


def _agree(ours: np.ndarray, theirs: np.ndarray, what: str) -> None:
    """No time is reported for a result that the CPU does not confirm. Each may be 1e-4 from float64."""
    np.testing.assert_allclose(ours, theirs, rtol=2e-4, err_msg=f"{what} differs between the GPU and the CPU")


def _leave_one_out(X: np.ndarray) -> Iterable[Row]:
    _agree(gpuvec.leave_one_out(X[::4], "cuda"), gpuvec.leave_one_out(X[::4], "cpu"), "Leave-one-out")
    count, width = X.shape
    work, resident = f"leave_one_out, {count:,} x {width:,}", cuda.cupy().asarray(X)
    floor = 2 * 7 * count * count / 2 * width / flops()  # Seven instructions a term; the rate counts each as two.
    yield Row(f"{work}, from the host", timed(lambda: gpuvec.leave_one_out(X, "cuda")), floor=floor)
    yield Row(f"{work}, within 4 GiB", timed(lambda: gpuvec.leave_one_out(X, "cuda", "4G")), floor=floor)
    seconds = timed(lambda: gpuvec.leave_one_out(resident))
    if not harness.installed("torch"):
        yield Row(f"{work}, on the GPU", seconds, floor=floor)
        return
    import torch

    rows = torch.from_numpy(X).cuda()
    columns, distances = rows.T.contiguous(), torch.cdist(rows, rows)

    def literal() -> Any:
        rest = rows[:, 1:].contiguous()
        return torch.linalg.norm(torch.cdist(rest, rest) - distances)

    @torch.compile(dynamic=False)
    def downdate(left: Any, right: Any, tile: Any) -> Any:
        squares = (left[:, :, None] - right[:, None, :]) ** 2
        return ((tile - (tile * tile - squares).clamp_min(0).sqrt()) ** 2).sum(dim=(1, 2))

    def tiled(side: int) -> float:
        """One triangle of tiles, each small enough to stay in the cache while every column passes over it."""
        left, right = columns[:, :side].contiguous(), columns[:, -side:].contiguous()
        tile, sides = distances[:side, -side:].contiguous(), count / side
        return timed(lambda: downdate(left, right, tile)) * sides * (sides + 1) / 2

    work += ", on the GPU"
    yield Row(work, seconds, Peer("torch.cdist loop (scaled)", width * timed(literal)), floor)
    best = min(tiled(min(side, count)) for side in (256, 512, 1024))
    yield Row(work, seconds, Peer("torch.compile downdate (scaled from its best tile)", best), floor)


def _swarm(
    matrix: gpuvec.Matrix, X: np.ndarray, runtime: Runtime, device: Device, options: dict[str, int]
) -> Iterable[Row]:
    size = default_size(X.shape[1])
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(X.shape[1]) < size, (SWARM.particles, 1)), axis=1)
    error, resident = CosineError(X, runtime, device), device.upload(masks)
    _agree(error(resident).get(), gpuvec.cosine_error(X, masks, "cpu"), "F")
    work, seconds = f"swarm evaluation, {len(masks)} masks of {size:,}", timed(lambda: error(resident))
    peer = None
    if harness.installed("torch"):
        import torch

        gathered = torch.from_numpy(np.stack([X[:, mask] for mask in masks])).cuda()
        peer = Peer("float32 torch.bmm alone", timed(lambda: torch.bmm(gathered, gathered.transpose(1, 2))))
    floor = len(masks) * len(X) ** 2 * size / flops()  # One triangle. The tensor cores can pass this rate.
    yield Row(work, seconds, peer, floor)
    swarm = SelectSettings(**options)
    evaluations = swarm.runs * (swarm.iterations + 1)
    seconds = timed(lambda: gpuvec.select(matrix, method="golden", device="cuda", **options))
    yield Row(
        f"golden words, {swarm.runs} swarms",
        seconds,
        peer and Peer(peer.name, peer.seconds * evaluations),
        floor * evaluations,
    )
    yield Row("swap", timed(lambda: gpuvec.select(matrix, method="swap", device="cuda")))


def _counting(corpus: gpuvec.Corpus, runtime: Runtime, device: Device) -> Iterable[Row]:
    """Both sides have every word of the same vocabulary as a context, start from numbers in the host's memory, and end
    with the counts on the card: ours as CSR of exact integers, and the peer's as a dense float32 matrix.
    """
    settings = CountSettings(weighting="flat", contexts=CountSettings.vocabulary)
    table, held = corpus.table, Grown(corpus, 1)
    tokens, counts = held.tokens(0, held.token_count), table.word_counts()
    held.tokens = lambda start, stop: tokens[start:stop]
    vocabulary = choose_vocabulary(table, counts, settings, ())
    coding = make_coding(table, table.form_counts, vocabulary, settings)
    encoder = Encoder(held, coding, SequenceIndex([], table.form_words), runtime)
    limits = Limits.agreed(0, device, runtime, Workspace())

    def ours() -> list[Block]:
        division, no_phrases = limits.divide(held.token_count, runtime.ranks), np.zeros(0, np.int32)
        rows = PairCounter(
            coding.plan, division, lambda own: encoder.load(own, device)[0], no_phrases, limits, Workspace(), None
        )
        return list(rows.own_blocks(lambda _, block: block, device, runtime))

    seconds, peer = timed(ours), None
    if harness.installed("fast_cooc"):
        # Importing the package would need its data set loader too.
        origin = Path(importlib.util.find_spec("fast_cooc").origin)
        count = runpy.run_path(str(origin.with_name("gpu_count.py")))["count_cooc_gpu"]
        rows = np.full(len(counts), -1, np.int32)
        rows[vocabulary.numbers] = np.arange(len(vocabulary.numbers))
        words = table.form_words[tokens & FORM_MASK]
        ids = rows[words[words >= 0]]
        device.xp.get_default_memory_pool().free_all_blocks()
        peer = Peer("fast-cooc", timed(lambda: count(ids, len(vocabulary.numbers), FLAT_WINDOW, device.memory / 2**30)))
    yield Row(f"counting, flat window {FLAT_WINDOW}, {corpus.token_count:,} tokens", seconds, peer)


def _streaming(matrix: gpuvec.Matrix, device: Device) -> Iterable[Row]:
    """The share of the limit is that of the slower of reading the arrays alone and one pinned copy of them."""

    def blocks() -> Iterable[tuple[np.ndarray, ...]]:
        return (
            matrix.block("ppmi", rows.start, rows.stop)
            for rows in matrix.parts["ppmi"].ranges(block_cells(device.memory))
        )

    size = sum(array.nbytes for block in blocks() for array in block)
    pinned = np.frombuffer(device.xp.cuda.alloc_pinned_memory(size), np.uint8, size)
    target = device.xp.empty(size, np.uint8)
    floor = max(timed(lambda: sum(1 for _ in blocks())), timed(lambda: target.set(pinned)))
    seconds = timed(lambda: sum(1 for _ in device.stream(blocks())))
    yield Row(f"HDF5 to device, {size / 2**20:,.0f} MiB", seconds, floor=floor)


def _anchored(corpus: gpuvec.Corpus, runtime: Runtime) -> Iterable[Row]:
    on_gpu, on_cpu = (gpuvec.build(corpus, device=device) for device in ("cuda", "cpu"))
    sample = range(0, len(on_cpu), len(on_cpu) // 200 + 1)
    np.testing.assert_allclose(on_gpu.cosines(sample), on_cpu.cosines(sample), atol=1e-3, err_msg="The models differ")
    seconds = timed(lambda: gpuvec.build(corpus, device="cuda"))
    cpu = Peer(f"the CPU, {runtime.threads} threads", harness.timed(lambda: gpuvec.build(corpus, device="cpu")))
    yield Row("anchored build, corpus.h5 to model", seconds, cpu)
    if harness.installed("gensim"):
        from gensim.models import Word2Vec

        model = Word2Vec(sg=1, vector_size=len(on_gpu.dimensions), window=10, sample=1e-4, workers=runtime.threads)
        model.build_vocab(corpus)
        sentences = list(itertools.islice(corpus, 400_000))
        words = sum(map(len, sentences))
        scale = model.epochs * model.corpus_total_words / words  # Training for one epoch overwrites `epochs`.
        part = harness.once(lambda: model.train(sentences, total_words=words, epochs=1))
        peer = Peer(f"skip-gram on {runtime.threads} threads (scaled)", scale * part)
        yield Row("anchored build, corpus.h5 to model", seconds, peer)


def _large(corpus: gpuvec.Corpus, words: int, work: Path) -> Iterable[Row]:
    copies = -(-words // int(corpus.table.word_counts().sum()))
    Grown(corpus, copies).save(work / "large.h5")

    def row(*options: str, peer: Peer | None = None) -> Row:
        command = "build", work / "large.h5", "-o", work / "large-model.h5", "--quiet", *options
        seconds, peak = harness.process(*harness.GPUVEC, *command)
        (work / "large-model.h5").unlink()
        return Row(f"build, {copies} copies, {' '.join(options)}", peer=peer, command=seconds, peak_bytes=peak)

    yield row("--device=cuda")
    yield row("--device=cuda", "--memory=8G")
    alone = row("--device=cpu", "--threads=1")
    yield row("--device=cpu", peer=Peer("one thread", alone.command))


def _small_job(X: np.ndarray) -> Iterable[Row]:
    small = np.ascontiguousarray(X[::90, ::25])
    auto, cpu = (timed(functools.partial(gpuvec.leave_one_out, small, device)) for device in ("auto", "cpu"))
    yield Row(f"leave_one_out, {small.shape[0]} x {small.shape[1]}, on auto", auto, Peer("the CPU", cpu))


def invented(documents: int = 20_000, vocabulary: int = 200_000) -> Iterable[str]:
    """Documents of 100 sentences of 20 words, by Zipf's law. A third of each one's words come from its topic."""
    rng = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    spellings = np.array(
        list(map("".join, itertools.islice(itertools.product(syllables, repeat=3), vocabulary))), object
    )
    for topic in rng.integers(200, size=documents):
        words = (10 * (vocabulary / 10) ** rng.random((100, 20))).astype(int) - 10
        words = np.where(rng.random(words.shape) < 1 / 3, words // 200 * 200 + topic, words)
        yield " ".join(" ".join(sentence).capitalize() + "." for sentence in spellings[words].tolist())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="a text file or folder")
    parser.add_argument("--large-words", type=int, default=10**9, help="of the last rows; 0 leaves them out")
    args = parser.parse_args()
    try:
        cuda.open_gpu(None, 0)
    except gpuvec.ResourceError as error:
        sys.exit(f"This benchmark needs a GPU: {error}.")
    with tempfile.TemporaryDirectory() as work:
        harness.print_table(measure(args.text or invented(), Path(work), args.large_words))
