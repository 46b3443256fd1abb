"""The `device` fixture: a test that takes it runs once on each device."""

import pytest

from gpuvec.compute import cuda
from gpuvec.errors import ResourceError


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="Fail the CUDA tests, not skip them, without a GPU.")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        try:
            cuda.open_gpu(None, 0)
        except ResourceError as error:
            (pytest.fail if request.config.getoption("--require-gpu") else pytest.skip)(f"no GPU: {error}")
    return request.param
