"""A stand-in for a GPU, so that the CUDA sources and the code that launches them run in every test run.

It finds wrong indexing, wrong types, most missing barriers and host arrays mixed with GPU arrays. It says nothing
about speed, about races between blocks or streams, or about CuPy and the hardware themselves.
"""

import sys

from gpuvec.runtime import cuda
from tests.emulator import arrays, runtime


def install(monkeypatch):
    """Until the test ends, `import cupy` gives the stand-in."""
    module = arrays.module()
    vars(module).update(runtime.names())
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setattr(cuda, "_opened", set())
    arrays.cards.reset()
    arrays.traffic.clear()
    # A kernel must not keep what it compiled for the stand-in, nor use what it compiled for a real GPU.
    monkeypatch.setattr(cuda.Kernel, "_compiled", property(cuda.Kernel._compiled.func))
