"""The GPU's benchmark seldom runs, so the emulator keeps it working. No time is judged here."""

import importlib
import sys
from collections import Counter
from pathlib import Path

import pytest

import gpuvec
from tests import topics


@pytest.fixture
def script(monkeypatch):
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # The harness drops them.
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[2] / "scripts" / "benchmarks"), *sys.path])
    return importlib.import_module


def test_a_row_gives_each_ratio_against_the_same_kind_of_run(script):
    harness = script("harness")
    row = harness.Row("work", 2, harness.Peer("peer", 10, start=2), floor=0.5, one_thread=3.5, command=3, cold=0.05)
    assert row.cells() == ["work", "2 s", "1.75x", "3 s", "50 ms", "", "peer: 10 s", "5x", "4x", "25%"]


def test_the_gpu_benchmark_has_a_row_for_every_path(script, emulated_gpu, monkeypatch, tmp_path):
    gpu = script("gpu")
    monkeypatch.setattr(gpu, "PRODUCT_SIDE", 8)
    monkeypatch.setattr(gpu, "COSINE_WORDS", 20)
    monkeypatch.setattr(gpu.harness, "PATIENCE", 1e-9)
    monkeypatch.setattr(gpu.harness, "installed", lambda package: package == "gensim")
    sentences = [[word for word in sentence if word in topics.WORDS[:24]] for sentence in topics.sentences(0, 300)]
    rows = list(gpu.measure(sentences, tmp_path, 0, runs=3, iterations=0))
    paths = {"leave_one_out", "swarm", "golden", "swap", "counting", "HDF5", "anchored"}
    assert {row.cells()[0].split()[0].rstrip(",") for row in rows} == paths


def test_the_large_rows_build_from_copies_that_keep_the_counts_true(script, monkeypatch, tmp_path):
    gpu, commands = script("gpu"), []
    corpus = gpuvec.ingest(topics.sentences(0, 300), normalize="lower")

    def process(*command):
        commands.append(command[command.index("--quiet") + 1 :])
        (tmp_path / "large-model.h5").touch()
        return 1.0, 1

    monkeypatch.setattr(gpu.harness, "process", process)
    assert len(list(gpu._large(corpus, 3 * corpus.token_count, tmp_path))) == 3
    assert ("--device=cuda", "--memory=8G") in commands
    large = gpuvec.load(tmp_path / "large.h5")
    assert Counter(word for sentence in large for word in sentence) == dict(
        zip(large.table.words, large.table.word_counts(), strict=True)
    )
    assert list(large)[:300] == list(corpus) != list(large)[300:600]
