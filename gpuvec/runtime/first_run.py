"""The first run, which compiles the kernels: saying so, and compiling on several cores.

Numba compiles one function at a time in a process. So while this process compiles each kernel as it needs it, others
fill the cache with those that it will need later. kernels.toml lists them by stage, in the order of their use.
"""

import contextlib
import functools
import gc
import os
import pkgutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from numba.core import event, sigutils

from gpuvec.runtime import code_cache
from gpuvec.runtime.resources import COMPILING, Runtime

KERNEL_LIST = Path(__file__).with_name("kernels.toml")
# With more, the longest kernel would still take as long.
_MOST_WORKERS = 5
_WORKER_BYTES = 1 << 29


@contextlib.contextmanager
def compiling_ahead(stages: Sequence[str], runtime: Runtime) -> Iterator[None]:
    """A context for work that has these stages. Nothing happens unless a kernel is missing from the cache."""
    with contextlib.ExitStack() as workers:
        listener = _Listener(stages, runtime, workers)
        with event.install_listener("numba:compile", listener):
            yield


class _Listener(event.Listener):
    def __init__(self, stages: Sequence[str], runtime: Runtime, workers: contextlib.ExitStack) -> None:
        self._stages, self._runtime, self._workers = stages, runtime, workers
        self._has_started = False

    @functools.cached_property
    def _missing(self) -> list[str]:
        listed = tomllib.loads(KERNEL_LIST.read_text(encoding="utf-8"))
        entries = dict.fromkeys(entry for stage in self._stages for entry in listed.get(stage, []))
        return [entry for entry in entries if not code_cache.is_cached(entry)]

    def on_start(self, compiling: Any) -> None:
        if entry := _entry(compiling):
            self._report(0)
            if entry in self._missing and not self._has_started:
                self._has_started = True
                self._start_workers([later for later in reversed(self._missing) if later != entry])

    def on_end(self, compiling: Any) -> None:
        if _entry(compiling):
            self._report(1)

    def _report(self, done: int) -> None:
        if self._runtime.progress:
            self._runtime.progress(COMPILING, done, 1)

    def _start_workers(self, entries: list[str]) -> None:
        runtime = self._runtime
        if code_cache.writable_folder() is None or not sys.executable:
            return
        count = min(runtime.threads - 1, runtime.memory // _WORKER_BYTES, len(entries) // 4, _MOST_WORKERS)
        environment = os.environ | {
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join([str(code_cache.PACKAGE.parent), *sys.path]),
        }
        silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with contextlib.suppress(OSError):  # This process can compile them all itself.
            for number in range(count):
                command = [sys.executable, "-P", "-m", __name__, *entries[number::count]]
                worker = self._workers.enter_context(subprocess.Popen(command, env=environment, **silent))
                self._workers.callback(worker.kill)


def _entry(compiling: Any) -> str | None:
    """The cache's name for what is being compiled, if that is one of our kernels."""
    cache = compiling.data["dispatcher"]._cache
    return cache.entry(compiling.data["args"]) if isinstance(cache, code_cache.KernelCache) else None


def compile_entry(entry: str) -> None:
    name, _, types = entry.partition(" ")
    if not code_cache.is_cached(entry):
        pkgutil.resolve_name(name).compile(sigutils.normalize_signature(types)[0])


if __name__ == "__main__":
    gc.disable()  # Searching the compiler's objects for cycles would take a tenth of its time.
    for wanted in sys.argv[1:]:
        compile_entry(wanted)
