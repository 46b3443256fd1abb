"""What test_mpi.py runs on every rank: python -m tests.mpi_jobs JOB ARGUMENT..."""

import errno
import os
import sys
import time
import traceback
from pathlib import Path

import numpy as np

import gpuvec
from gpuvec.runtime import limits, ranks
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import ResourceSettings
from tests import topics


def stages(inputs, folder):
    from gpuvec.spectral import search

    inputs, folder, world = Path(inputs), Path(folder), ranks.world()
    folder.mkdir(exist_ok=True)
    corpus, spectral = folder / "corpus.h5", {"method": "spectral", "basis": inputs / "basis.txt", "mpi": True}
    gpuvec.ingest(inputs / "text", corpus, normalize="stem", mpi=True)
    gpuvec.count(corpus, folder / "matrix.h5", mpi=True)
    gpuvec.build(corpus, folder / "haar.h5", **spectral)
    gpuvec.build(corpus, folder / "db4.h5", wavelet="db4", reach=5, memory="8M", threads=2, **spectral)
    hits = search(corpus, "baz", Runtime(ranks=world))
    if world.is_root:
        assert len(hits) > 5
        (folder / "hits.txt").write_text(repr(hits))
        print(f"{world.size} ranks")


def anchored_models(mpi=False):
    """Models of a corpus with every family, phrases and rare words, and of one with fewer rows than there are ranks."""
    corpus = gpuvec.ingest(topics.prose(), normalize="lower")
    options = {"phrases": [" ".join(topics.WORDS[1:3])], "mpi": mpi}
    yield gpuvec.build(corpus, dims=8, device="cpu", **options)
    yield gpuvec.build(corpus, dims=16, device="cpu", memory="600K", threads=2, **options)
    yield gpuvec.build([["a1", "b1", "c1"], ["a1", "b1"]], dims=2, mpi=mpi)


def anchored(folder):
    """Each rank must hold only some of the cells."""
    from gpuvec.counting import symmetry
    from gpuvec.embedding import anchored

    world, vectors, shares = ranks.world(), anchored.anchored_vectors, []
    symmetry.LEAST_SCANS_PER_CELL = 0

    def watched(associations, *rest):
        cells = world.all_gather(associations.bands.cells(associations.bands.height))
        shares.append(max(cells) / sum(cells))
        return vectors(associations, *rest)

    anchored.anchored_vectors = watched
    for number, model in enumerate(anchored_models(mpi=True)):
        assert (model is None) != world.is_root
        if model:
            model.save(Path(folder) / f"{number}.h5")
    assert shares[1] < 1.5 / world.size, shares


def on_cards(folder):
    """Each rank has an emulated GPU. In the second build, that of the last rank fails halfway."""
    import pytest

    from gpuvec.runtime import cuda, device
    from tests import emulator
    from tests.emulator.arrays import cards

    world, patch, launch, choose = ranks.world(), pytest.MonkeyPatch(), cuda.Kernel.__call__, device.choose
    emulator.install(patch)
    patch.setattr(device, "choose", lambda _, *rest: choose("cuda", *rest))
    corpus = gpuvec.ingest(topics.sentences(0, 300), normalize="lower")
    gpuvec.build(corpus, Path(folder) / "cards.h5", dims=8, mpi=True)
    assert cards.opened == {world.rank % 2}

    def failing(self, *arguments):
        if self.name == "sparse_product" and world.rank == world.size - 1:
            raise type("OutOfMemoryError", (MemoryError,), {"__module__": "cupy.cuda.memory"})("out of memory")
        launch(self, *arguments)

    patch.setattr(cuda.Kernel, "__call__", failing)
    gpuvec.build(corpus, Path(folder) / "failed.h5", dims=8, mpi=True)


def rank_and(item):
    return ranks.world().rank, item


def messages():
    world = ranks.world()
    everyone = range(world.size)

    def parcel(source, target):
        values = np.random.default_rng([source, target]).random(30_000 * source + target)
        return {"array": values, "strided": values[::3], "text": "é" * 2500 * target}

    received = world.all_to_all([parcel(world.rank, target) for target in everyone])
    np.testing.assert_equal(received, [parcel(source, world.rank) for source in everyone])
    assert all(item["array"].flags.writeable for item in received)
    np.testing.assert_equal(world.all_gather(parcel(world.rank, 1)), [parcel(source, 1) for source in everyone])
    helped = world.with_help(lambda mapping: [list(mapping(rank_and, range(count))) for count in (0, 2, 7)])
    expected = [[(item % 3, item) for item in range(count)] for count in (0, 2, 7)]
    assert helped == (expected if world.is_root else None)
    assert world.gather(world.rank) == ([0, 1, 2] if world.is_root else None)
    assert world.reduce(str(world.rank), str.__add__) == ("012" if world.is_root else None)

    world.all_gather(None)
    busy = time.process_time()
    assert world.on_root(lambda: time.sleep(1) or "done") == "done"
    assert time.process_time() - busy < 0.2, "a waiting rank must not spin"

    runtime = Runtime(ResourceSettings(memory="300M"), ranks=world)
    assert (runtime.memory, runtime.alone().memory) == (100 << 20, 300 << 20)
    assert sum(world.all_gather(runtime.threads)) <= max(len(limits.allowed_cores()), world.size)
    checked = world.all_gather(world.rank)
    if world.is_root:
        print(f"checked on ranks {checked}")


def bound():
    """Each rank has one core, as Open MPI arranges by default."""
    world = ranks.world()
    cores = sorted(frozenset().union(*world.all_gather(limits.allowed_cores())))
    os.sched_setaffinity(0, {cores[world.rank]})
    runtime = Runtime(ranks=world)
    assert runtime.threads == 1
    if world.is_root:
        alone = runtime.alone()
        print(f"{alone.threads} threads on {min(map(len, alone.map(os.sched_getaffinity, [0, 0])))} cores")
    assert Runtime(ranks=world).threads == 1


def fail_on_last_rank(*arguments):
    """The command line, with a disk fault on one rank while the others wait for its signals."""
    from gpuvec import cli
    from gpuvec.spectral import signals

    def fail(*_):
        print(time.time(), flush=True)
        raise OSError(errno.EIO, "Input/output error", "scratch/terms")

    if ranks.world().rank == ranks.world().size - 1:
        signals.partial_signals = fail
    sys.argv = ["gpuvec", *arguments, "--threads", "1", "--quiet"]
    cli.main()


if __name__ == "__main__":
    try:
        globals()[sys.argv[1]](*sys.argv[2:])
    except Exception:
        traceback.print_exc()
        ranks.world().abort(1)
        raise
