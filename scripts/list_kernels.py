"""Renew gpuvec/runtime/kernels.toml, the kernels that a first run compiles ahead: python scripts/list_kernels.py

With --check, nothing is written, and the exit status says whether the list is current.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import gpuvec
from gpuvec.cli.about import SAMPLE
from gpuvec.runtime.code_cache import KernelCache
from gpuvec.runtime.first_run import KERNEL_LIST

HEADER = "# Each stage's kernels and their argument types, in order of use. scripts/list_kernels.py writes this.\n"


def used_kernels() -> dict[str, list[str]]:
    """A dispatcher asks its cache once for each kernel, so this must be the first work of its process."""
    entries, load = [], KernelCache.load_overload

    def noting(cache, types, context):
        if not context.typing_context.callstack:  # Otherwise a kernel that is being compiled calls this one.
            entries.append(cache.entry(types))
        return load(cache, types, context)

    KernelCache.load_overload = noting
    with tempfile.TemporaryDirectory() as folder:
        corpus = gpuvec.ingest(SAMPLE, Path(folder) / "corpus.h5", threads=1)
        reading = len(entries)
        gpuvec.build(corpus, threads=1, device="cpu")
    return {"ingest": entries[:reading], "anchored": entries[reading:]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    tables = (f"{stage} = {json.dumps(entries, indent=4)}\n" for stage, entries in used_kernels().items())
    text = "\n".join([HEADER, *tables])
    if not check:
        KERNEL_LIST.write_text(text, encoding="utf-8")
    elif text != KERNEL_LIST.read_text(encoding="utf-8"):
        sys.exit(f"{KERNEL_LIST.name} is out of date. Run python scripts/list_kernels.py.")
