"""Some kernels choose their instructions by the processor. Their tests run again as if on an older one."""

import os
import subprocess
import sys
from pathlib import Path

import llvmlite.binding
import pytest

TESTS = Path(__file__).parent


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_the_vector_kernels_pass_with_fewer_instructions(features, tmp_path):
    if features and features not in llvmlite.binding.get_host_cpu_features().flatten().split(","):
        pytest.skip(f"this processor lacks {features}")
    files = TESTS / "counting" / "test_token_groups.py", TESTS / "linalg" / "test_bands.py"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not cuda and not emulat", *files]
    older = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(command, env=os.environ | older, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
