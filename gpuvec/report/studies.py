"""Figures of a comparison of groups and of a trend, drawn from their plain data."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpuvec.errors import InputError
from gpuvec.report.plots import MUTED, NEGATIVE, PLAIN, POSITIVE, NotebookFigure, short

Data = Mapping[str, Any]

MOST_PANELS = 24

_LINES_A_SIDE = 2
# Okabe and Ito's colours, with dashes and markers that tell the lines apart in grey.
_STYLES = [
    ("#0072b2", "-", "o"), ("#009e73", "--", "s"), ("#d55e00", "-", "^"), ("#cc79a7", "--", "D"),
    ("#e69f00", "-.", "v"), ("#56b4e9", ":", "P"), ("#000000", "-.", "X"), ("#777777", ":", "*"),
]  # fmt: skip
_LETTERS, _TICKS, _MARKED_PERIODS = 40, 5, 30


def plot_trend(data: Data, every_line: bool = False) -> Figure:
    """A panel for each word: the dimensions that rose and fell most, or else `every_line`, with 95% bands."""
    figure, panels = _panels(data, 6.5, 3.8)
    middles = np.array([period["middle"] for period in data["periods"]])
    for ax, word in panels:
        lines = word["dimensions"]
        if not every_line:
            sides = ([line for line in lines if (line["change"] > 0) == rose] for rose in (True, False))
            lines = [line for side in sides for line in side[:_LINES_A_SIDE]]
        if len(lines) > len(_STYLES):
            raise InputError(f"A plot can follow {len(_STYLES)} dimensions, and this has {len(lines)}. Ask for fewer.")
        used, drawn = np.array(word["uses"]) > 0, []
        for line, (colour, dashes, marker) in zip(lines, _STYLES, strict=False):
            values, low, high = (np.array(line[name], float)[used] for name in ("values", "low", "high"))
            ax.fill_between(middles[used], low, high, color=colour, alpha=0.15, linewidth=0)
            marker = marker if len(middles) <= _MARKED_PERIODS else ""
            drawn += ax.plot(middles[used], values, color=colour, linestyle=dashes, marker=marker, markersize=4)
        # A period with few uses has a wide band, which may run off the panel rather than flatten the lines.
        values, high = (np.array([line[name] for line in lines], float) for name in ("values", "high"))
        room = 1.5 * np.nanmedian(high - values) + 0.02 * np.nanmax(np.abs(values))
        ax.set_ylim(np.nanmin(values) - room, np.nanmax(values) + room)
        legend = ax.legend(
            drawn, list(map(_labelled, lines)), loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False
        )
        for text in legend.get_texts():
            text.set(fontsize="small", **PLAIN)
        ax.set_xlabel(short(data["by"]), **PLAIN)
        ax.set_ylabel("value, with 95% band")
        _time_ticks(ax, data, middles)
    return figure


def plot_differences(data: Data) -> Figure:
    """A panel for each word: the dimensions that differ most, with 95% intervals that hold for all at once."""
    rows = max((len(word["dimensions"]) for word in data["words"]), default=0)
    figure, panels = _panels(data, 6.5, 1.3 + 0.28 * rows)
    for ax, word in panels:
        found = sorted(word["dimensions"], key=lambda row: row["difference"])
        contrasts = [" − ".join(short(name, _LETTERS // 2) for name in row["groups"][::-1]) for row in found]
        for place, row in enumerate(found):
            colour, is_sure = POSITIVE if row["difference"] > 0 else NEGATIVE, row["low"] * row["high"] > 0
            ax.plot([row["low"], row["high"]], [place, place], color=colour)
            ax.plot(row["difference"], place, "o", color=colour, markerfacecolor=colour if is_sure else "white")
        ax.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
        is_one = len(set(contrasts)) == 1
        pairs = zip(map(_labelled, found), contrasts, strict=True)
        names = [name if is_one else f"{name} ({contrast})" for name, contrast in pairs]
        ax.set_yticks(range(len(found)), names, fontsize="small", **PLAIN)
        first, second = (short(name, _LETTERS // 2) for name in found[0]["groups"])
        sides = f"← higher in {first}        higher in {second} →\n" if is_one else ""
        ax.set_xlabel(f"{sides}difference, with 95% interval", **PLAIN)
        ax.set_xlim(np.array([-1, 1]) * np.abs(ax.get_xlim()).max())
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
    return figure


def _panels(data: Data, width: float, height: float) -> tuple[Figure, list[tuple[Axes, Data]]]:
    words = [word for word in data["words"] if word["dimensions"]]
    if len(words) > MOST_PANELS:
        raise InputError(f"A plot can show {MOST_PANELS} words, and this has {len(words):,}. Ask for fewer.")
    if not words:
        figure = NotebookFigure((width, 1))
        figure.text(0.5, 0.5, data["verdict"], ha="center", va="center", wrap=True, **PLAIN)
        return figure, []
    columns = 1 if len(words) < 3 else 2
    rows = math.ceil(len(words) / columns)
    figure = NotebookFigure((width * columns, height * rows), layout="constrained")
    panels = [(figure.add_subplot(rows, columns, place), word) for place, word in enumerate(words, 1)]
    for ax, word in panels:
        ax.set_title(short(word["word"]), loc="left", fontweight="bold", **PLAIN)
        test = f"q = {word['q']:.2g}" if data["search"] else f"p = {word['p']:.2g}"
        ax.set_title(test, loc="right", fontsize="small", color=MUTED)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _time_ticks(ax: Axes, data: Data, middles: np.ndarray) -> None:
    span = np.ptp(middles)
    if data["dates"] and span < _TICKS:
        step = math.ceil(len(middles) / _TICKS)
        ax.set_xticks(middles[::step], [period["label"].split("..")[0] for period in data["periods"][::step]])
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=bool(span >= 2)))
        ax.ticklabel_format(axis="x", useOffset=False, style="plain")


def _labelled(dimension: Data) -> str:
    """The name, with as many words of its label as fit."""
    text = short(dimension["name"])
    for place, word in enumerate(dimension["label"]):
        if len(text) + len(word) < _LETTERS:
            text += f"{', ' if place else ': '}{word}"
        else:
            break
    return text
