"""The cache of compiled kernels, in copies of the package, and the first run."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gpuvec.runtime import code_cache, first_run

ROOT = Path(__file__).parents[2]
# The kernel keeps a token's sentence flag, a constant of another file.
ENCODE = """
import numpy as np
from gpuvec.counting.encoding import _encode
out = np.zeros(1, np.uint32)
_encode(np.array([1 << 31], np.uint32), np.array([5], np.uint32), out)
print(out[0], "loaded" if _encode.stats.cache_hits else "compiled")
"""


@pytest.fixture
def install(tmp_path):
    shutil.copytree(code_cache.PACKAGE, tmp_path / "gpuvec", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "temporary").mkdir()

    def run(program=ENCODE, **variables):
        environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")} | variables
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    return run


def test_a_kernel_is_compiled_again_after_damage_or_an_upgrade_and_for_another_processor(install, tmp_path):
    assert [install(), install()] == [f"{2**31 + 5} compiled", f"{2**31 + 5} loaded"]
    (cached,) = tmp_path.rglob("gpuvec.counting.encoding._encode-*")
    cached.write_bytes(b"")
    assert install() == install(NUMBA_CPU_NAME="generic") == f"{2**31 + 5} compiled"
    scans = tmp_path / "gpuvec" / "counting" / "scans.py"
    scans.write_text(scans.read_text().replace("1 << 31", "1 << 29"))
    assert install() == "5 compiled"
    assert not cached.parent.exists()


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs user ids")
def test_with_no_writable_install_or_home_the_cache_is_in_a_private_temporary_folder(install, tmp_path):
    for folder in ("gpuvec/__pycache__", "home"):
        (tmp_path / folder).touch()  # Permissions would not stop root, but no folder can be made in a file.
    assert [install().split()[1] for _ in range(2)] == ["compiled", "loaded"]
    (private,) = (tmp_path / "temporary").iterdir()
    private.chmod(0o777)
    assert install().split()[1] == "compiled"


def test_the_first_run_says_so_and_other_processes_compile_what_comes_later(install, tmp_path):
    listed = tomllib.loads(first_run.KERNEL_LIST.read_text())["anchored"]
    entries = [
        entry for entry in listed if "cooccurrence." in entry or "._encode " in entry or "._tally_runs " in entry
    ]
    (tmp_path / "gpuvec" / "runtime" / "kernels.toml").write_text(f"anchored = {[*entries, listed[-1]]!r}")
    program = f"""
import time
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime import code_cache, first_run
labels = set()
with first_run.compiling_ahead(["anchored"], runtime_for({{"threads": 2}}, lambda label, *_: labels.add(label))):
    exec({ENCODE!r})
    deadline = time.monotonic() + 60
    while not all(map(code_cache.is_cached, {entries!r})) and time.monotonic() < deadline:
        time.sleep(0.1)
print(all(map(code_cache.is_cached, {entries!r})), *labels)
"""
    assert install(program).splitlines()[1] == "True Compiling for this machine; later runs start at once"


def test_the_list_of_kernels_is_current():
    done = subprocess.run([sys.executable, ROOT / "scripts" / "list_kernels.py", "--check"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
