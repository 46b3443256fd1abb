"""The results of studies as lines for a terminal."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from gpuvec.cli import display

if TYPE_CHECKING:
    from gpuvec.analysis.findings import NearerWord
    from gpuvec.analysis.groups import GroupComparison, WordDifference
    from gpuvec.analysis.placement import Placement
    from gpuvec.analysis.quotes import Quote
    from gpuvec.analysis.senses import Senses
    from gpuvec.analysis.study import Study
    from gpuvec.analysis.trends import Trend, WordTrend

# Of more groups than this, a table of words does not show each.
_COLUMN_GROUPS = 3
_NEARER, _HINTS = 5, 3


def comparison(result: "GroupComparison") -> Iterator[str]:
    if result.is_search:
        kinds = ("uses", "higher") if len(result.groups) <= _COLUMN_GROUPS else ()
        yield from _search(result, [f"{kind} in {group}" for kind in kinds for group in result.groups])
        return
    titles = dict(zip(result.groups, result.titles, strict=True))
    for word in result.shown:
        yield from _difference(result[word], titles)


def trend(result: "Trend") -> Iterator[str]:
    if result.is_search:
        yield from _search(result, ["uses", "turn", "rose", "fell"])
        return
    for word in result.shown:
        yield from _change(result[word], [period.title for period in result.periods])


def senses(result: "Senses") -> Iterator[str]:
    yield from ("", result.verdict())
    for number, sense in enumerate(result, 1):
        yield from ("", f"{number}. {sense.label}: {sense.share:.0%} ({sense.uses:,} uses)")
        yield f"  nearest words: {', '.join(sense.nearest)}"
        yield f"  dimensions: {', '.join(dimension.name for dimension in sense.dimensions)}"
        yield from _quoted(sense.sentences)
    if result.parts and len(result) > 1:
        rows = [[result.by or "", "uses", *(f"{n}. {sense.label.split(',')[0]}" for n, sense in enumerate(result, 1))]]
        for at, part in enumerate(result.parts):
            cells = (_estimate(sense.shares[at], sense.low[at], sense.high[at], ".0%") for sense in result)
            rows.append([part["title"], f"{part['uses']:,}", *cells])
        yield from ("", "Shares, with 95% intervals:", *display.table(rows, "<>" + ">" * len(result)))


def placement(result: "Placement") -> Iterator[str]:
    yield from ("", f"From {', '.join(result.scale.low)} (-) to {', '.join(result.scale.high)} (+)")
    for one in result.placed:
        rows = [[result.by or "", f"uses of {one.word}" if one.word else "texts", "position, with 95% interval"]]
        for part, count, value, low, high in zip(
            result.parts, one.counts, one.positions, one.low, one.high, strict=True
        ):
            rows.append([part["title"], f"{count:,}", _estimate(value, low, high, "+.3f")])
        yield from ("", *display.table(rows, "<><"))


def _search(result: "Study[Any]", extra: Sequence[str]) -> Iterator[str]:
    yield from ("", result.verdict())
    if result.found:
        # The words that are shown come first in the table.
        columns = result.table().columns
        rows = [["word", "distance", "95% interval", "p", "q", *extra]]
        for spelling, *cells in zip(result.shown, *(columns[name] for name in extra), strict=False):
            word = result[spelling]
            figures = f"{word.distance:.3f}", _interval(word.low, word.high), f"{word.p:.2g}", f"{word.q:.2g}"
            rows.append([word.word, *figures, *(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)])
        yield from display.table(rows, "<><>>" + "".join("<>"[name.startswith("uses")] for name in extra))
        yield from ("", *(result[word].summary for word in result.shown))
    if result.exclusive:
        rows = [["word", "almost only in", "uses", "units", "uses elsewhere"]]
        for one in result.exclusive[: result.settings.top]:
            rows.append([one.word, one.group, f"{one.uses:,}", f"{one.units:,}", f"{one.elsewhere:,}"])
        yield from ("", "Not tested, as there is too little to compare their meaning with:")
        yield from display.table(rows, "<<>>>")


def _interval(low: float, high: float) -> str:
    return f"[{low:.3f}, {high:.3f}]"


def _estimate(value: float, low: float, high: float, style: str) -> str:
    if math.isnan(value):
        return ""
    return f"{value:{style}}" + ("" if math.isnan(low) else f" [{low:{style}}, {high:{style}}]")


def _heading(word: "WordDifference | WordTrend") -> Iterator[str]:
    yield from ("", f"{word.word}: {word.verdict()}.", *filter(None, [word.summary]))


def _quoted(examples: Iterable["Quote"]) -> Iterator[str]:
    for example in examples:
        yield from (f"  {example.text}", f"    {example.citation}")


def _nearer(heading: str, sides: Iterable[tuple[str, list["NearerWord"]]]) -> Iterator[str]:
    """Only the words that are beyond chance."""
    rows = [
        [side, one.word, f"{one.difference:+.3f}", _interval(one.low, one.high)]
        for side, words in sides
        for one in words[:_NEARER]
        if one.low > 0
    ]
    if rows:
        yield from ("", *display.table([[heading, "word", "cosine gained", "95% interval"], *rows], "<<><"))


def _difference(word: "WordDifference", titles: dict[str, str]) -> Iterator[str]:
    yield from _heading(word)
    yield from _nearer("nearer in", ((titles[group], words) for group, words in word.nearer.items()))
    for group, nearest in word.nearest.items():
        yield from ("", f"{titles[group]}: {word.uses[group]:,} uses, nearest to {', '.join(nearest)}")
        yield from _quoted(word.sentences[group])
    if others := [f"{count:,} in {titles[group]}" for group, count in word.uses.items() if group not in word.nearest]:
        yield from ("", f"{'Too few uses, or units, to describe' if word.nearest else 'Uses'}: {', '.join(others)}.")
    if not word.dimensions:
        return
    sure = [row for row in word.dimensions if row.low * row.high > 0]
    is_pair, has_slope = len(word.dimensions[0].values) == 2, word.dimensions[0].slope is not None
    sides = [titles[group] for group in word.dimensions[0].values] if is_pair else ["of", "against"]
    rows = [["dimension", *sides, "difference", "95% interval", *["slope"] * has_slope, "label"]]
    for row in sure or word.dimensions[:_HINTS]:
        sides = [f"{value:.3f}" for value in row.values.values()] if is_pair else [titles[g] for g in row.groups[::-1]]
        figures = f"{row.difference:+.3f}", _interval(row.low, row.high), *[f"{row.slope or 0:+.3g}"] * has_slope
        rows.append([row.name, *sides, *figures, ", ".join(row.label)])
    yield from ("", "Dimensions that differ:" if sure else "No dimension surely differs. These are only hints:")
    yield from display.table(rows, ("<>>><" if is_pair else "<<<><") + ">" * has_slope + "<")


def _change(word: "WordTrend", periods: list[str]) -> Iterator[str]:
    yield from _heading(word)
    if not word.dimensions:
        return
    yield from _nearer("nearer", [(f"from {word.turn} on", word.towards), (f"before {word.turn}", word.away)])
    lines = sorted(word.dimensions, key=lambda line: -line.change)
    rows = [["dimension", f"change at {word.turn}", "label"]]
    rows += [[line.name, f"{line.change:+.3f}", ", ".join(line.label)] for line in lines]
    yield from ("", *display.table(rows, "<><"), "")
    lines = lines if len(lines) <= 4 else [*lines[:2], *lines[-2:]]
    rows = [["period", "uses", *(line.name for line in lines)]]
    for place, (period, uses) in enumerate(zip(periods, word.uses, strict=True)):
        cells = (f"{line.values[place]:.3f} ± {line.high[place] - line.values[place]:.3f}" for line in lines)
        if uses:
            rows.append([period, f"{uses:,}", *cells])
    yield from display.table(rows, "<>" + ">" * len(lines))
