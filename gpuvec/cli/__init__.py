"""The command line: parse, call, print. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
import time
import traceback
from typing import Annotated

import typer

import gpuvec
from gpuvec.cli import about, evaluation, queries, scales, stages, studies, views
from gpuvec.errors import GpuvecError, ResourceError
from gpuvec.runtime import ranks

app = typer.Typer(
    help="Word vectors that you can read: every dimension is a word.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (about, stages, queries, scales, evaluation, studies, views):
    app.add_typer(group.app)

# Commands that every MPI rank takes part in. Any other runs on rank 0 alone.
_COLLECTIVE = {"build", "ingest", "count", "select", "spectral", "search"}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gpuvec {gpuvec.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Searching the libraries' objects for cycles, as they load and again at the end, takes a tenth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe's encoding may lack a word's letters.
    # A scheduler ends a job with SIGTERM. Unwinding removes the temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if _takes_part(sys.argv[1:]):
            app(prog_name="gpuvec")
        sys.exit(0)
    except GpuvecError as error:
        _fail(f"Error: {error}")
    except MemoryError as error:
        _fail(f"Error: out of memory ({error}). Lower --memory, or ask for fewer words or dimensions.")
    except OSError as error:
        _fail(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
    except SystemExit as request:
        if request.code and _world().size > 1:
            _fail(None, request.code if isinstance(request.code, int) else 1)
        _world().barrier()  # Idle ranks sleep here. In MPI's own ending they would spin.
        raise
    except Exception:
        _fail(traceback.format_exc())


def _takes_part(arguments: list[str]) -> bool:
    """Whether this process runs the command. All ranks call it."""
    if not arguments or {"--version", "--help", "-h"}.intersection(arguments):
        return _world().is_root
    world = ranks.world()
    if world.size == 1 or arguments[0] in _COLLECTIVE:
        return True
    world.take_node()
    return world.is_root


def _world() -> ranks.Ranks:
    """The job's ranks, or this process alone if MPI does not work."""
    try:
        return ranks.world()
    except ResourceError:
        return ranks.Ranks()


def _fail(message: str | None, code: int = 1) -> None:
    world = _world()
    if not world.is_root:
        # If several ranks failed, the lowest ends the job during this pause, and the message appears once.
        time.sleep(1 + 2 * world.rank / world.size)
    if message:
        print(message, file=sys.stderr, flush=True)
    if world.size > 1:
        time.sleep(0.1)  # The launcher drops output that it has not yet forwarded.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # MPI would add a message of its own.
        world.abort(code)
    sys.exit(code)
