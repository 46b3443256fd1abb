"""Figures. Each function draws on `ax`, or on a new figure, and returns the figure. pyplot is never touched."""

import io
from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.checks import check_type, listed, wrong_type
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.artifacts.results import COLOURS
from gpuvec.errors import InputError
from gpuvec.model.model import Asked, Model
from gpuvec.model.query import resolve
from gpuvec.model.ranking import TOP
from gpuvec.model.scale import Scale

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
HEATMAP_TOP = 3
#: More labels than this along an axis cannot be read.
LABEL_LIMIT = 200

POSITIVE, NEGATIVE = COLOURS
MUTED = "#5f6b73"
_RISING = ["#f7f9f9", "#a9d3dc", POSITIVE, "#12394f"]
_FALLING = ["#6e2315", NEGATIVE, "#efbba6"]
_LONGEST_WORD, _LONGEST_DIMENSION = 30, 48
_CELL_INCHES, _LETTER_INCHES = 0.3, 0.08
# A word is text: $x$ is no formula.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only after pyplot has been started."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot_profile(model: Model, word: Asked, top: int = TOP, ax: Axes | None = None) -> Figure:
    """The strongest dimensions of a word, word arithmetic, a vector or a text, as bars."""
    query = resolve(_checked(model), word, texts=True)
    pairs = [(_labelled(model, name), value) for name, value in model.explain(query, top=top)]
    return _bars(pairs, short(query.name), "dimensions", ax)


def plot_scale(scale: Scale, words: Sequence[str] | None = None, ax: Axes | None = None) -> Figure:
    """Where words or texts lie on a scale, as bars. By default, the words at each end."""
    check_type(scale, Scale, "The scale", "what model.scale(low, high) returns")
    placed = scale.ends() if words is None else scale.place(words)
    title = f"from {short(', '.join(scale.low))} to {short(', '.join(scale.high))}"
    return _bars([(short(word), position) for word, position in placed], title, "words", ax)


def _bars(pairs: list[tuple[str, float]], title: str, what: str, ax: Axes | None) -> Figure:
    if not pairs:
        raise InputError(f"There are no {what} to draw. Give one or more.")
    names, values = zip(*pairs, strict=True)
    _check_labels(names, what)
    ax = _axes(ax, 5 + _room(names, 0), 0.8 + _CELL_INCHES * len(names))
    bars = ax.barh(range(len(names)), values, 0.7, color=[NEGATIVE if value < 0 else POSITIVE for value in values])
    ax.bar_label(bars, fmt="%.2f", padding=4, color=MUTED)
    ax.set_title(title, loc="left", fontweight="bold", **PLAIN)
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
    queries = [resolve(_checked(model), word, texts=True) for word in listed(words, "The words of a heat map")]
    if not queries:
        raise InputError("A heat map needs a word. Give a list of words.")
    _check_labels(queries, "words")
    names = [] if dimensions is None else listed(dimensions, "The dimensions of a heat map")
    names = names or list(dict.fromkeys(name for query in queries for name, _ in model.explain(query, top=top)))
    _check_labels(names, "dimensions")
    rows, columns = [short(query.name) for query in queries], [_labelled(model, name) for name in names]
    values = np.array([query.vector for query in queries])[:, [model.column(name) for name in names]]
    ax = _axes(ax, 1.2 + _room(rows, len(columns), columns[-1:]), 0.3 + _room(columns, len(rows)))
    peak = float(np.abs(values).max()) or 1
    signed = values.min() < 0
    colours = LinearSegmentedColormap.from_list("gpuvec", _FALLING + _RISING if signed else _RISING)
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
    _label(ax.xaxis, columns, rotation=50, ha="left", rotation_mode="anchor")
    _label(ax.yaxis, rows, fontweight="bold")
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    scale = ax.figure.colorbar(mesh, ax=ax, shrink=0.7, aspect=max(5, 1.4 * len(rows)), pad=0.4 / (len(columns) + 2))
    scale.ax.set_ylim(min(0, values.min()), peak)
    scale.ax.spines[:].set_visible(False)
    scale.ax.tick_params(length=0, labelcolor=MUTED, labelsize="small")
    return _figure(ax)


def plot_convergence(source: Basis | Sequence[float] | np.ndarray, ax: Axes | None = None) -> Figure:
    """The swarm's best cost after each iteration: from a basis that `bpso` chose, or a selector's `convergence_`."""
    if isinstance(source, Basis):
        curves = [step.settings["convergence"] for step in source.history if "convergence" in step.settings]
        if not curves:
            raise InputError("This basis records no convergence. `gpuvec select --method bpso` makes one that does.")
        source = curves[-1]
    if np.ndim(source) != 1 or np.asarray(source).dtype.kind not in "fiu":
        raise wrong_type("The source", source, "a Basis, or a list of costs")
    ax = _axes(ax, 6, 3.5)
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


def _checked(model: Model) -> Model:
    check_type(model, Model, "The model", "a Model, as gpuvec.load returns")
    return model


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        return NotebookFigure((width, height), layout="constrained").subplots()
    check_type(ax, Axes, "ax", "one Matplotlib Axes")
    return ax


def _labelled(model: Model, dimension: str) -> str:
    return short(model.label(dimension), _LONGEST_DIMENSION)


def _room(labels: Sequence[str], cells: int, overhanging: Sequence[str] = ()) -> float:
    """Inches for a line of cells and the labels at its ends."""
    letters = max(map(len, labels)) + sum(map(len, overhanging)) / 2
    return _CELL_INCHES * cells + _LETTER_INCHES * letters


def _figure(ax: Axes) -> Figure:
    return cast(Figure, ax.figure.figure)  # The axes may lie in a subfigure.


def _check_labels(labels: Sized, what: str) -> None:
    if len(labels) > LABEL_LIMIT:
        raise InputError(f"A plot can show {LABEL_LIMIT} {what}, and this has {len(labels):,}. Ask for fewer.")


def short(word: str, longest: int = _LONGEST_WORD) -> str:
    return word if len(word) <= longest else word[: longest - 1] + "…"


def _label(axis: Axis, words: Sequence[str], **style: Any) -> None:
    axis.set_ticks(range(len(words)), words, **PLAIN, **style)
    axis.set_tick_params(length=0)
