"""The `device` fixture: a test that takes it runs on the CPU, on a GPU, and on a stand-in for one."""

import shutil
import sys

import pytest

from gpuvec.errors import ResourceError
from gpuvec.runtime import cuda
from tests import emulator


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="Fail the CUDA tests, not skip them, without a GPU.")


@pytest.fixture(params=["cpu", "cuda", "emulated"])
def device(request):
    """The value for `device=`. The stand-in exists only in this process, and is slow: keep its inputs small."""
    if request.param == "emulated":
        return request.getfixturevalue("emulated_gpu")
    if request.param == "cuda":
        try:
            cuda.open_gpu(None, 0)
        except ResourceError as error:
            (pytest.fail if request.config.getoption("--require-gpu") else pytest.skip)(f"no GPU: {error}")
    return request.param


@pytest.fixture
def emulated_gpu(monkeypatch):
    if sys.platform != "linux" or not shutil.which("g++"):
        pytest.skip("the GPU emulator needs Linux and g++")
    emulator.install(monkeypatch)
    return "cuda"
