"""Results go to stdout; progress and notes go to stderr. Nothing is read as markup, so a word stays text."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpuvec.artifacts.storage import Step

_LOG_SECONDS = 10


def show(as_json: bool, data: Any, lines: Iterable[str]) -> None:
    """Print a result: `data` for programs, or `lines` for people."""
    print(json.dumps(data, ensure_ascii=False, allow_nan=False) if as_json else "\n".join(lines))


def table(rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """Rows as lines with aligned columns. `align` has a < or > for each column."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map("{:{}{}}".format, row, align, widths)).rstrip() for row in rows]


def step_lines(steps: Iterable["Step"]) -> list[str]:
    return [line for step in steps for line in (f"{step.stage}:", *(f"  {note}" for note in step.notes))]


def show_steps(path: object, steps: Sequence["Step"], as_json: bool, quiet: bool) -> None:
    """End a stage with what it decided. Under MPI only rank 0 prints."""
    from gpuvec.runtime.ranks import world

    if world().is_root and (as_json or not quiet):
        data = {"output": str(path), "stages": [vars(step) for step in steps]}
        show(as_json, data, [*step_lines(steps), f"Wrote {path}"])


@contextlib.contextmanager
def progress_bars(quiet: bool) -> Iterator[Callable[[str, float, float], None] | None]:
    """A progress callback: bars on a terminal, and an occasional line in a log."""
    if quiet:
        yield None
    elif not sys.stderr.isatty():
        yield _logger()
    else:
        from rich import console, progress

        label = progress.TextColumn("{task.description}", markup=False)
        columns = label, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
            tasks: dict[str, progress.TaskID] = {}

            def draw(label: str, done: float, total: float) -> None:
                if label not in tasks:
                    tasks[label] = bars.add_task(label)
                bars.update(tasks[label], completed=done, total=total, visible=done < total)

            yield draw


def _logger() -> Callable[[str, float, float], None]:
    from gpuvec.runtime.resources import COMPILING

    last, has_compiled = time.monotonic(), False

    def log(label: str, done: float, total: float) -> None:
        nonlocal last, has_compiled
        if label == COMPILING:
            if not has_compiled:
                print(f"{label}.", file=sys.stderr)
            has_compiled = True
        elif time.monotonic() - last > _LOG_SECONDS:
            last = time.monotonic()
            print(f"{label}: {done / max(total, 1):.0%}", file=sys.stderr)

    return log
