"""A GPU that is shared with other work, or that fails."""

import sys

import numpy as np
import pytest

import gpuvec
from gpuvec.runtime import cuda, device
from tests import topics
from tests.emulator.arrays import cards


class CUDARuntimeError(RuntimeError):
    __module__ = "cupy_backends.cuda.api.runtime"


@pytest.fixture(scope="module")
def corpus():
    return gpuvec.ingest(topics.sentences(0, 300), normalize="lower")


@pytest.fixture
def eager(emulated_gpu, monkeypatch):
    """`auto` takes the GPU for the smallest job."""
    choose = device.choose
    monkeypatch.setattr(
        device, "choose", lambda request, work, *rest: choose(request, work._replace(seconds=1e6, memory=0), *rest)
    )


@pytest.mark.parametrize("method", ["anchored", "explicit"])
def test_a_build_on_the_second_gpu_leaves_the_first_alone_and_its_own_empty(emulated_gpu, corpus, method):
    model = gpuvec.build(corpus, method=method, dims=8, device="cuda:1", threads=3)
    assert any("cuda:1" in note for step in model.history for note in step.notes)
    assert (cards.opened, cards.pooled) == ({1}, set())


def test_a_thread_that_was_using_another_gpu_gets_it_back(emulated_gpu, corpus):
    cards.select(0)
    gpuvec.build(corpus, dims=8, device="cuda:1")
    assert cards.selected == 0


def test_auto_passes_over_a_cupy_that_lacks_cusolver_before_it_counts(eager, corpus, monkeypatch):
    def missing(*_):
        raise ImportError("libcusolver.so.12: cannot open shared object file")

    linalg = sys.modules["cupy"].linalg
    linalg.eigh = missing
    monkeypatch.setattr(sys.modules["cupy"], "linalg", linalg, raising=False)
    monkeypatch.setattr(cuda.Kernel, "__call__", lambda *_: pytest.fail("a kernel was launched"))
    assert "cpu (CUDA does not work here (libcusolver" in " ".join(gpuvec.build(corpus, dims=8).history[-1].notes)


@pytest.mark.parametrize("kernel", ["count_pairs", "associations", "sparse_product", "greedy_cover"])
def test_under_auto_a_failure_at_any_step_ends_in_the_cpus_model_and_the_reason(eager, corpus, kernel, monkeypatch):
    launch = cuda.Kernel.__call__

    def failing(self, *arguments):
        if self.name == kernel:
            raise CUDARuntimeError("cudaErrorLaunchTimeout: the launch timed out")
        launch(self, *arguments)

    monkeypatch.setattr(cuda.Kernel, "__call__", failing)
    model = gpuvec.build(topics.sentences(0, 300), normalize="lower", dims=8)
    assert "Device: cpu (CUDA failed: cudaErrorLaunchTimeout: the launch timed out)." in model.history[-1].notes
    np.testing.assert_array_equal(model.vectors, gpuvec.build(corpus, dims=8, device="cpu").vectors)
    with pytest.raises(CUDARuntimeError):
        gpuvec.build(corpus, dims=8, device="cuda")
