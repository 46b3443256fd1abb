"""Figures. Each function draws on `ax`, or on a new figure, and returns the figure. pyplot is never touched."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.model import TOP, Model
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.artifacts.results import COLOURS
from gpuvec.errors import InputError

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
HEATMAP_TOP = 3
#: More labels than this along an axis cannot be read.
LABEL_LIMIT = 200

POSITIVE, NEGATIVE = COLOURS
_MUTED = "#5f6b73"
_RISING = ["#f7f9f9", "#a9d3dc", POSITIVE, "#12394f"]
_FALLING = ["#6e2315", NEGATIVE, "#efbba6"]
_LONGEST_LABEL = 30
_CELL_INCHES, _LETTER_INCHES = 0.3, 0.08
# A word is text: $x$ is no formula.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only after pyplot has been started."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot_profile(model: Model, word: str, top: int = TOP, ax: Axes | None = None) -> Figure:
    """A word's strongest dimensions, as bars."""
    names, values = zip(*model.explain(word, top=top), strict=True)
    _check_labels(names, "dimensions")
    ax = ax or _new_axes(6, 0.8 + _CELL_INCHES * len(names))
    bars = ax.barh(range(len(names)), values, 0.7, color=[COLOURS[value < 0] for value in values])
    ax.bar_label(bars, fmt="%.2f", padding=4, color=_MUTED)
    ax.set_title(_short(model.words[model.lexicon.row(word)]), loc="left", fontweight="bold", **PLAIN)
    _label(ax.yaxis, names)
    ax.set(xticks=[], ylim=(len(names) - 0.5, -0.5), xmargin=0.12)
    ax.spines[:].set_visible(False)
    return _figure(ax)


def plot_heatmap(
    model: Model,
    words: Sequence[str],
    dimensions: Sequence[str] | None = None,
    top: int = HEATMAP_TOP,
    ax: Axes | None = None,
) -> Figure:
    """Words by dimensions. Unless named, the dimensions are each word's `top` strongest, in the order of the words."""
    if isinstance(words, str) or isinstance(dimensions, str) or len(words) == 0:
        raise InputError("Give a list of words for a heat map, and a list of dimensions if any.")
    _check_labels(words, "words")
    rows = [model.lexicon.row(word) for word in words]
    if dimensions is None or len(dimensions) == 0:
        dimensions = list(dict.fromkeys(name for word in words for name, _ in model.explain(word, top=top)))
    _check_labels(dimensions, "dimensions")
    columns = [model.column(name) for name in dimensions]
    values = model.vectors[np.ix_(rows, columns)]
    ax = ax or _new_axes(1.2 + _room(words, len(columns), dimensions[-1:]), 0.3 + _room(dimensions, len(rows)))
    peak = float(np.abs(values).max()) or 1
    signed = values.min() < 0
    colours = LinearSegmentedColormap.from_list("gpuvec", _FALLING * bool(signed) + _RISING)
    mesh = ax.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        values,
        cmap=colours,
        vmin=-peak if signed else 0,
        vmax=peak,
        edgecolors="white",
        linewidth=1,
    )
    ax.xaxis.tick_top()
    _label(ax.xaxis, [model.dimensions[column] for column in columns], rotation=50, ha="left", rotation_mode="anchor")
    _label(ax.yaxis, [model.words[row] for row in rows], fontweight="bold")
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    scale = ax.figure.colorbar(mesh, ax=ax, shrink=0.7, aspect=max(5, 1.4 * len(rows)), pad=0.4 / (len(columns) + 2))
    scale.ax.set_ylim(min(0, values.min()), peak)
    scale.ax.spines[:].set_visible(False)
    scale.ax.tick_params(length=0, labelcolor=_MUTED, labelsize="small")
    return _figure(ax)


def plot_convergence(source: Basis | Sequence[float] | np.ndarray, ax: Axes | None = None) -> Figure:
    """The swarm's best cost after each iteration: from a basis that `bpso` chose, or a selector's `convergence_`."""
    if isinstance(source, Basis):
        curves = [step.settings["convergence"] for step in source.history if "convergence" in step.settings]
        if not curves:
            raise InputError("This basis records no convergence. `gpuvec select --method bpso` makes one that does.")
        source = curves[-1]
    ax = ax or _new_axes(6, 3.5)
    ax.plot(np.asarray(source), color=POSITIVE, marker="o", markersize=4)
    ax.set(xlabel="iteration", ylabel="best cost")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.spines[["top", "right"]].set_visible(False)
    return _figure(ax)


def save(figure: Figure, path: PathLike) -> None:
    """Write a figure in the format that the suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"The suffix of {path} names no image format. End the name in {', '.join(SUFFIXES)}.")
    with replacing(path) as temporary:
        figure.savefig(temporary, format=suffix[1:], dpi=150, bbox_inches="tight")


def _new_axes(width: float, height: float) -> Axes:
    return NotebookFigure((width, height), layout="constrained").subplots()


def _room(labels: Sequence[str], cells: int, overhanging: Sequence[str] = ()) -> float:
    """Inches for a line of cells and the labels at its ends."""
    letters = max(len(_short(label)) for label in labels) + sum(len(_short(label)) for label in overhanging) / 2
    return _CELL_INCHES * cells + _LETTER_INCHES * letters


def _figure(ax: Axes) -> Figure:
    return cast(Figure, ax.figure.figure)  # The axes may lie in a subfigure.


def _check_labels(labels: Sequence[str], what: str) -> None:
    if len(labels) > LABEL_LIMIT:
        raise InputError(f"A plot can show {LABEL_LIMIT} {what}, and this has {len(labels):,}. Ask for fewer.")


def _short(word: str) -> str:
    return word if len(word) <= _LONGEST_LABEL else word[: _LONGEST_LABEL - 1] + "…"


def _label(axis: Axis, words: Sequence[str], **style: Any) -> None:
    axis.set_ticks(range(len(words)), [_short(word) for word in words], **PLAIN, **style)
    axis.set_tick_params(length=0)
