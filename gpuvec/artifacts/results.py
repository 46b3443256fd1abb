"""A result as a table, which pandas takes and a notebook draws."""

import dataclasses
import html
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gpuvec.errors import ResourceError

if TYPE_CHECKING:
    from pandas import DataFrame

#: For positive and for negative values.
COLOURS = "#2a7f9e", "#c8553d"
#: The rows that a notebook draws.
SHOWN = 20

_BAR_EMS = 12


@dataclasses.dataclass(frozen=True)
class Table:
    """Named columns of one length. A notebook also shows the caption, and bars for the column that `bars` names."""

    columns: Mapping[str, Collection[Any]]
    caption: str = ""
    bars: str | None = None

    @classmethod
    def of_rows(
        cls, names: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = "", bars: str | None = None
    ) -> Self:
        rows = list(rows)
        return cls({name: [row[place] for row in rows] for place, name in enumerate(names)}, caption, bars)

    def to_frame(self) -> "DataFrame":
        """A copy of every row."""
        return data_frame(dict(self.columns))

    def to_html(self, shown: int = SHOWN) -> str:
        """The first rows. Text is escaped, and the classes keep MathJax from reading $x$ as a formula."""
        heads, cells = [], []
        for name, column in self.columns.items():
            values = list(islice(column, shown))
            side = "left" if any(isinstance(value, str | list | tuple) for value in values) else "right"
            heads.append(f'<th style="text-align:{side}">{html.escape(name)}</th>')
            cells.append([f'<td style="text-align:{side}">{html.escape(_text(value))}</td>' for value in values])
            if name == self.bars:
                heads.append("<th></th>")
                cells.append(_bars(values))
        rows = ["".join(row) for row in zip(*cells, strict=True)]
        if more := max(map(len, self.columns.values()), default=0) - len(rows):
            rows.append(f'<td colspan="{len(heads)}" style="text-align:left">and {more:,} more</td>')
        caption = f'<caption style="text-align:left">{html.escape(self.caption)}</caption>' if self.caption else ""
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return (
            f'<table class="tex2jax_ignore mathjax_ignore">{caption}'
            f"<thead><tr>{''.join(heads)}</tr></thead><tbody>{body}</tbody></table>"
        )


class Result:
    """Gives `to_frame()` and a notebook's view to a class that defines `_table`."""

    def _table(self) -> Table:
        raise NotImplementedError

    def to_frame(self) -> "DataFrame":
        """This result as a pandas DataFrame."""
        return self._table().to_frame()

    def _repr_html_(self) -> str:
        return self._table().to_html()


def data_frame(data: Any, **axes: Any) -> "DataFrame":
    """A DataFrame that holds a copy of `data`."""
    try:
        from pandas import DataFrame
    except ImportError as error:
        raise ResourceError("to_frame() needs pandas. Install it with `pip install pandas`.") from error
    return DataFrame(data, copy=True, **axes)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return f"{value:.1e}" if 0 < abs(float(value)) < 0.0005 else f"{value:.3f}"
    return "" if value is None else str(value)


def _bars(values: list[Any]) -> list[str]:
    lengths = np.nan_to_num(np.array(values, float), posinf=0, neginf=0)
    scale = _BAR_EMS / (np.abs(lengths).max(initial=0) or 1)
    return [
        f'<td><div style="height:.8em;width:{scale * abs(length):.2f}em;background:{COLOURS[length < 0]}"></div></td>'
        for length in lengths.tolist()
    ]
