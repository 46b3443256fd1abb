"""Figures of groups, trends, senses and positions on a scale, drawn from their plain data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gpuvec.errors import InputError
from gpuvec.report.plots import MUTED, NEGATIVE, PLAIN, POSITIVE, NotebookFigure, short

Data = Mapping[str, Any]
_Limits = tuple[float, float] | None

MOST_PANELS = 24

_LINES_A_SIDE = 2
# Okabe and Ito's colours, with dashes and markers that tell the lines apart in grey.
_STYLES = [
    ("#0072b2", "-", "o"), ("#009e73", "--", "s"), ("#d55e00", "-", "^"), ("#cc79a7", "--", "D"),
    ("#e69f00", "-.", "v"), ("#56b4e9", ":", "P"), ("#000000", "-.", "X"), ("#777777", ":", "*"),
]  # fmt: skip
_LETTERS, _TICKS, _MARKED_PERIODS, _COUNTED_PERIODS = 40, 5, 30, 16
_WORDS_A_GROUP, _MOST_ROWS = 5, 20
# The bars of uses take this share of a panel's height.
_BARS = 0.1
_SMALL_PRINT: dict[str, Any] = {"color": MUTED, "fontsize": "x-small"}


class _Line(NamedTuple):
    """A value and a band for each period."""

    label: str
    values: Sequence[float | None]
    low: Sequence[float | None]
    high: Sequence[float | None]


class _Row(NamedTuple):
    label: str
    value: float
    low: float
    high: float


def plot_trend(data: Data, every_line: bool = False) -> Figure:
    """A panel for each word: the dimensions that rose and fell most, or else `every_line`, with 95% bands."""
    figure, panels = _word_panels(data, 6.5, 4.4, 1)
    for (ax,), word in panels:
        rows = word["dimensions"]
        if not every_line:
            sides = ([row for row in rows if (row["change"] > 0) == rose] for rose in (True, False))
            rows = [row for side in sides for row in side[:_LINES_A_SIDE]]
        lines = [_Line(_labelled(row), row["values"], row["low"], row["high"]) for row in rows]
        _over_time(ax, data, word["uses"], lines, "dimensions")
        ax.set_ylabel("value, with 95% band")
        if word["significant"]:
            ax.axvline(word["turn_at"], _BARS, color=MUTED, linestyle=":", linewidth=1)
            side, label = "right" if word["turn_at"] > np.mean(ax.get_xlim()) else "left", f" turn: {word['turn']} "
            ax.text(word["turn_at"], 1, label, transform=ax.get_xaxis_transform(), ha=side, va="top", **_SMALL_PRINT)
    return figure


def plot_differences(data: Data) -> Figure:
    """For each word: the words that each group's meaning is nearer to, and the dimensions that differ most."""
    most = max((max(len(word["dimensions"]), 2 * _WORDS_A_GROUP) for word in data["words"]), default=0)
    figure, panels = _word_panels(data, 11, 1.5 + 0.28 * most, 2)
    titles = {group["name"]: short(group["title"], _LETTERS // 2) for group in data["groups"]}
    for (left, right), word in panels:
        nearer, rows = word["nearer"], []
        is_pair = len(data["groups"]) == 2
        for place, (group, words) in enumerate(nearer.items()):
            sign, after = (2 * place - 1, "") if is_pair else (1, f" ({titles[group]})")
            for one in words[: max(1, min(_WORDS_A_GROUP, _MOST_ROWS // len(nearer)))]:
                figures = (sign * one[name] for name in ("difference", "low", "high"))
                rows.append(_Row(short(one["word"]) + after, *figures))
        first, second = (titles[group] for group in word["dimensions"][0]["groups"])
        sides = f"← nearer in {first}        nearer in {second} →" if is_pair else "nearer than in the other groups →"
        _differences(left, rows[:_MOST_ROWS], f"{sides}\ndifference in cosine, with 95% interval")
        rows = []
        for row in word["dimensions"]:
            after = "" if is_pair else f" ({' − '.join(titles[group] for group in row['groups'][::-1])})"
            rows.append(_Row(_labelled(row) + after, row["difference"], row["low"], row["high"]))
        sides = f"← higher in {first}        higher in {second} →\n" if is_pair else ""
        _differences(right, rows, f"{sides}difference on a dimension, with 95% interval")
    return figure


def plot_senses(data: Data) -> Figure:
    """Each sense's share of the uses: in all, or in each group or period with its 95% interval."""
    senses, parts = data["senses"], data["parts"]
    if parts:
        lines = [_Line(sense["label"], sense["shares"], sense["low"], sense["high"]) for sense in senses]
        figure, ax = _by_part(data, [part["uses"] for part in parts], lines, "senses", "share of uses", (0, 1))
    else:
        figure = NotebookFigure((6.5, 1 + 0.4 * len(senses)), layout="constrained")
        ax = figure.add_subplot()
        bars = ax.barh(range(len(senses)), [sense["share"] for sense in senses], 0.7, color=POSITIVE)
        ax.bar_label(bars, [f"{sense['uses']:,} uses" for sense in senses], padding=4, color=MUTED)
        ax.set_yticks(range(len(senses)), [short(sense["label"], _LETTERS) for sense in senses], **PLAIN)
        ax.set(xlabel="share of uses", xlim=(0, 1.2), xticks=np.linspace(0, 1, 6), ylim=(len(senses) - 0.5, -0.5))
    (ax.yaxis if parts and "middle" in parts[0] else ax.xaxis).set_major_formatter(PercentFormatter(1))
    _set_title(ax, f"senses of {short(data['word'])}")
    return figure


def plot_placement(data: Data) -> Figure:
    """The mean position of the texts, or of each word's uses, in each group or period, with 95% intervals."""
    lines = [_Line(one["word"] or "texts", one["positions"], one["low"], one["high"]) for one in data["placed"]]
    counts = np.sum([one["counts"] for one in data["placed"]], axis=0).tolist()
    figure, ax = _by_part(data, counts, lines, "words", "position")
    (ax.axhline if "middle" in data["parts"][0] else ax.axvline)(0, color=MUTED, linewidth=0.8, zorder=0)
    _set_title(ax, f"from {short(', '.join(data['low']))} to {short(', '.join(data['high']))}")
    return figure


def _by_part(
    data: Data, counts: list[int], lines: list[_Line], what: str, measure: str, limits: _Limits = None
) -> tuple[Figure, Axes]:
    """Lines over periods, or else a row of points for each group."""
    parts = data["parts"]
    is_timeline = "middle" in parts[0]
    height = 4.4 if is_timeline else 1.8 + len(parts) * (0.15 + 0.13 * len(lines))
    figure = NotebookFigure((6.5, height), layout="constrained")
    ax = figure.add_subplot()
    if is_timeline:
        _over_time(ax, data, counts, lines, what, limits)
        ax.set_ylabel(f"{measure}, with 95% band")
        return figure, ax
    drawn = []
    for number, (line, (colour, _, marker)) in enumerate(_styled(lines, what)):
        places = np.arange(len(parts)) + 0.7 * ((number + 0.5) / len(lines) - 0.5)
        values, low, high = np.array(line[1:], float)
        ax.hlines(places, low, high, color=colour)
        drawn += ax.plot(values, places, color=colour, marker=marker, linestyle="")
    names = [f"{short(part['title'])} ({count:,})" for part, count in zip(parts, counts, strict=True)]
    ax.set_yticks(range(len(parts)), names, **PLAIN)
    ax.set(xlabel=f"{measure}, with 95% interval", ylim=(len(parts) - 0.5, -0.5))
    _style_legend(
        figure.legend(drawn, [short(line.label, _LETTERS) for line in lines], loc="outside lower center", ncols=2)
    )
    return figure, ax


def _over_time(ax: Axes, data: Data, counts: list[int], lines: list[_Line], what: str, limits: _Limits = None) -> None:
    """The lines with their bands, above bars for the number of uses that each point rests on."""
    periods = data.get("periods") or data["parts"]
    middles, used, drawn = np.array([period["middle"] for period in periods]), np.array(counts) > 0, []
    for line, (colour, dashes, marker) in _styled(lines, what):
        values, low, high = np.array(line[1:], float)[:, used]
        ax.fill_between(middles[used], low, high, color=colour, alpha=0.15, linewidth=0)
        marker = marker if len(middles) <= _MARKED_PERIODS else ""
        drawn += ax.plot(middles[used], values, color=colour, linestyle=dashes, marker=marker, markersize=4)
    # A period with few uses has a wide band, which may run off the panel rather than flatten the lines.
    values, _, high = np.array([line[1:] for line in lines], float).transpose(1, 0, 2)
    known, widths = np.nan_to_num(values[:, used]), (high - values)[~np.isnan(high)]
    room = 1.5 * (np.median(widths) if len(widths) else 0) + 0.02 * np.abs(known).max(initial=1e-3)
    bottom, top = limits or (known.min(initial=np.inf) - room, known.max(initial=-np.inf) + room)
    if used.any():
        ax.set_ylim(bottom - 2 * _BARS * (top - bottom), top + _BARS / 2 * (top - bottom))
        ax.set_yticks([tick for tick in ax.get_yticks() if bottom - 1e-9 <= tick <= top + 1e-9])
    heights, width = _BARS * np.array(counts) / max(*counts, 1), 0.5 * np.median(np.diff(middles))
    transform = ax.get_xaxis_transform()
    ax.bar(middles, heights, width, transform=transform, color=MUTED, alpha=0.3)
    if len(middles) <= _COUNTED_PERIODS:
        for middle, height, count in zip(middles, heights, counts, strict=True):
            ax.text(middle, height, f"{count:,}", transform=transform, ha="center", va="bottom", **_SMALL_PRINT)
    counted = "texts" if lines[0].label == "texts" and what == "words" else "uses"
    ax.set_xlabel(f"{short(data['by'])} (bars: the {counted} in each period, up to {max(counts):,})", **PLAIN)
    labels = [short(line.label, _LETTERS + 10) for line in lines]
    _style_legend(ax.legend(drawn, labels, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2))
    span = np.ptp(middles)
    if data["dates"] and span < _TICKS:
        step = math.ceil(len(middles) / _TICKS)
        ax.set_xticks(middles[::step], [period["title"].split(" to ")[0] for period in periods[::step]])
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=bool(span >= 2)))
        ax.ticklabel_format(axis="x", useOffset=False, style="plain")


def _differences(ax: Axes, rows: list[_Row], caption: str) -> None:
    """A point whose interval includes 0 is hollow."""
    rows = sorted(rows, key=lambda row: row.value)
    for place, row in enumerate(rows):
        colour = POSITIVE if row.value > 0 else NEGATIVE
        ax.plot([row.low, row.high], [place, place], color=colour)
        ax.plot(row.value, place, "o", color=colour, markerfacecolor=colour if row.low * row.high > 0 else "white")
    ax.axvline(0, color=MUTED, linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(rows)), [row.label for row in rows], fontsize="small", **PLAIN)
    ax.set_xlabel(caption, fontsize="small", **PLAIN)
    ax.set_xlim(np.array([-1, 1]) * np.abs(ax.get_xlim()).max())
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)


def _word_panels(data: Data, width: float, height: float, each: int) -> tuple[Figure, list[tuple[list[Axes], Data]]]:
    """`each` panels side by side for every word that has dimensions."""
    words = [word for word in data["words"] if word["dimensions"]]
    if len(words) > MOST_PANELS:
        raise InputError(f"A plot can show {MOST_PANELS} words, and this has {len(words):,}. Ask for fewer.")
    if not words:
        figure = NotebookFigure((width, 1))
        figure.text(0.5, 0.5, data["verdict"], ha="center", va="center", wrap=True, **PLAIN)
        return figure, []
    columns = 1 if len(words) < 3 or each > 1 else 2
    rows = math.ceil(len(words) / columns)
    figure, panels = NotebookFigure((width * columns, height * rows), layout="constrained"), []
    for number, word in enumerate(words):
        axes = [figure.add_subplot(rows, columns * each, number * each + place + 1) for place in range(each)]
        _set_title(axes[0], short(word["word"]))
        test = f"q = {word['q']:.2g}" if data["search"] else f"p = {word['p']:.2g}"
        axes[-1].set_title(test, loc="right", fontsize="small", color=MUTED)
        panels.append((axes, word))
    return figure, panels


def _set_title(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontweight="bold", **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)


def _styled(lines: list[_Line], what: str) -> Iterator[tuple[_Line, tuple[str, str, str]]]:
    if len(lines) > len(_STYLES):
        raise InputError(f"A plot can follow {len(_STYLES)} {what}, and this has {len(lines)}. Ask for fewer.")
    return zip(lines, _STYLES, strict=False)


def _style_legend(legend: Legend) -> None:
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set(fontsize="small", **PLAIN)


def _labelled(dimension: Data) -> str:
    """The name, with as many words of its label as fit."""
    text = short(dimension["name"])
    for place, word in enumerate(dimension["label"]):
        if len(text) + len(word) >= _LETTERS:
            break
        text += f"{', ' if place else ': '}{word}"
    return text
