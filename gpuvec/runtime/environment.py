"""What this machine offers, and how to get what it lacks."""

import contextlib
import importlib.util
import subprocess
import sys

from gpuvec.errors import ResourceError
from gpuvec.runtime import cuda
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.resources import format_size

# In a process of its own, because a library that does not fit the machine may abort when it loads.
_MPI_PROBE = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.Get_library_version())"


def describe() -> dict[str, str]:
    runtime = Runtime()
    spacy = "installed" if importlib.util.find_spec("spacy") else "missing; for --tagger, install the extra spacy"
    return {
        "Python": sys.version.split()[0],
        "CPU": f"{runtime.threads} threads, and {format_size(runtime.memory)} of working memory by default",
        "GPU": _gpus(),
        "MPI": _mpi(),
        "spaCy": spacy,
    }


def _gpus() -> str:
    try:
        cuda.open_gpu(None)
    except ResourceError as error:
        return f"none: {error}"
    cupy, gpus = cuda.cupy(), []
    for index in range(cupy.cuda.runtime.getDeviceCount()):
        with contextlib.suppress(ResourceError):  # A second card may be too old.
            gpus.append(cuda.open_gpu(index))
    major, minor = divmod(cupy.cuda.runtime.runtimeGetVersion() // 10, 100)
    found = "; ".join(f"cuda:{gpu.number} {gpu.name}, {format_size(gpu.free)} free" for gpu in gpus)
    return f"{found} (CUDA {major}.{minor}, CuPy {cupy.__version__})"


def _mpi() -> str:
    if not importlib.util.find_spec("mpi4py"):
        return "none: install the extra mpi, and load your cluster's MPI module or `pip install mpich`"
    probe = subprocess.run([sys.executable, "-c", _MPI_PROBE], capture_output=True, text=True, check=False)
    if probe.returncode:
        return "none: mpi4py finds no MPI library; load your cluster's MPI module, or `pip install mpich`"
    return " ".join(probe.stdout.splitlines()[0].split())
