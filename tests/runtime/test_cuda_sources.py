"""Every kernel compiles for the oldest and the newest card that we aim at, and is launched with the types it takes."""

import functools
import importlib
import re
from importlib import resources
from pathlib import Path

import numpy as np
import pytest

from gpuvec.runtime import cuda

NAMES = sorted(file.name[:-3] for file in resources.files("gpuvec.kernels").iterdir() if file.name.endswith(".cu"))
C_TYPES = {
    "bool": np.bool_,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "unsigned int": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
    "float": np.float32,
    "double": np.float64,
}


@functools.cache
def launchers():
    files = Path(cuda.__file__).parents[1].glob("*/*.py")
    names = [f"{file.parent.name}.{file.stem}" for file in files if "Kernel(" in file.read_text(encoding="utf-8")]
    values = [value for name in names for value in vars(importlib.import_module(f"gpuvec.{name}")).values()]
    return {value.name: value for value in values if isinstance(value, cuda.Kernel)}


@pytest.mark.parametrize("capability", [75, 90])
@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_compiles_with_nvrtc_and_without_warnings(name, capability):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    options = [option.encode() for option in (*cuda.COMPILE_OPTIONS, f"--gpu-architecture=sm_{capability}")]
    _, program = nvrtc.nvrtcCreateProgram(cuda.source(name).encode(), name.encode(), 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    binary_size = nvrtc.nvrtcGetCUBINSize(program)[1]
    nvrtc.nvrtcDestroyProgram(program)
    assert log.decode().strip("\0\n") == ""
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS and binary_size


@pytest.mark.parametrize("name", NAMES)
def test_a_launcher_declares_the_parameters_of_its_source(name):
    code = re.sub(r"//.*|__launch_bounds__\(.*?\)|\bconst\b|__restrict__", "", cuda.source(name))
    (parameters,) = re.findall(rf'extern "C" __global__ void\s+{name}\s*\(([^)]*)\)', code)
    kinds = [C_TYPES[" ".join(parameter.replace("*", " ").split()[:-1])] for parameter in parameters.split(",")]
    declared = [[kind] if "*" in text else kind for kind, text in zip(kinds, parameters.split(","), strict=True)]
    assert list(launchers()[name].parameters) == declared


def test_sources_are_ascii():
    """CuPy writes a source to a file in the locale's encoding."""
    assert [name for name in NAMES if not cuda.source(name).isascii()] == []


def test_every_launcher_has_a_source():
    assert sorted(launchers()) == NAMES
