"""`compare` of two models."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpuvec.cli import display
from gpuvec.cli.queries import load_model
from gpuvec.errors import InputError
from gpuvec.settings.base import flag
from gpuvec.settings.study import StudySettings

if TYPE_CHECKING:
    from gpuvec.evaluation.comparison import Change


def compare_models(a: Path, rest: list[str], as_json: bool, options: dict[str, Any]) -> None:
    """`rest` is the second model, and perhaps a word."""
    from gpuvec.artifacts.storage import Stored, is_hdf5
    from gpuvec.evaluation.comparison import MIN_COUNT, Comparison

    if a.exists() and (not is_hdf5(a) or Stored(a).kind == "corpus"):
        raise InputError(f"Name the field of {a} that holds the groups, as in --by party. Or give two models.")
    first = load_model(a)
    if len(rest) not in (1, 2):
        raise InputError("Give two models and at most one word, or a corpus and --by FIELD.")
    if unknown := sorted(options.keys() - {"top", "min_count"}):
        raise InputError(f"{flag(unknown[0])} is for a corpus with --by, not for two models. Leave it out.")
    settings = StudySettings.pick({"min_count": MIN_COUNT} | options)
    models = first, load_model(Path(rest[0]))
    comparison = Comparison(*models)
    shared = len(set(models[0].dimensions) & set(models[1].dimensions))
    sizes = " and ".join(dict.fromkeys(f"{len(model.dimensions):,}" for model in models))
    rotated = ", so B is rotated onto A's" if comparison.aligned else ""
    lines = [f"A is {a}, B is {rest[0]}. They share {shared:,} of their {sizes} dimensions{rotated}."]
    data: dict[str, object] = {"shared_dimensions": shared, "aligned": comparison.aligned}
    if len(rest) == 1:
        changes = comparison.most_different(settings.top, settings.min_count)
        data["words"] = list(map(dataclasses.asdict, changes))
        lines += _changes(changes)
    else:
        change = comparison.word(rest[1], settings.top)
        data.update(dataclasses.asdict(change))
        lines += _change(change)
    display.show(as_json, data, lines)


def _changes(changes: list["Change"]) -> list[str]:
    rows = [["word", "count A", "count B", "distance", "typical", "higher in A", "higher in B"]]
    for change in changes:
        counts, distances = map("{:,}".format, change.counts), map("{:.2f}".format, (change.distance, change.typical))
        rows.append([change.word, *counts, *distances, change.higher(True), change.higher(False)])
    legend = "Typical is the median distance of words about as frequent. Low counts can differ this much by chance."
    return [*display.table(rows, "<>>>><<"), legend]


def _change(change: "Change") -> list[str]:
    rows = [
        (name, f"{a:.3f}", f"{b:.3f}", f"{b - a:+.3f}", ", ".join(change.labels[name]))
        for name, a, b in change.dimensions
    ]
    return [
        f"{change.word}: {change.counts[0]:,} occurrences in A, {change.counts[1]:,} in B. Distance "
        f"{change.distance:.2f}; {change.typical:.2f} is typical of words about as frequent.",
        *display.table([("dimension", "A", "B", "B - A", "label"), *rows], "<>>><"),
    ]
