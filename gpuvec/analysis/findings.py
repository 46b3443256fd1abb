"""What a study says about one word, whatever it compares."""

import dataclasses
import math
from typing import Any

from gpuvec.analysis.quotes import Quote
from gpuvec.artifacts.results import Result


@dataclasses.dataclass(frozen=True)
class Finding(Result):
    """`distance` is the squared distance between the word's meanings, less what chance adds, so it can be negative.

    `low` and `high` bound its 95% interval. `p` suits a word that was chosen beforehand; `q` allows for all the words
    that were tested, and `significant` says that it is within the false discovery rate. The figures are NaN for a word
    that too few units use, or that is used `only_in` one group. `copies` are the uses that were not counted.
    """

    word: str
    distance: float
    low: float
    high: float
    p: float
    q: float
    significant: bool
    copies: int
    only_in: str | None

    def verdict(self) -> str:
        if self.only_in:
            return f"used only in {self.only_in}, so there is nothing to compare its meaning with"
        if math.isnan(self.p):
            return "used in too few units for a test"
        rate = "" if self.q == self.p else f", q = {self.q:.2g}"
        return f"distance {self.distance:.3f} [{self.low:.3f}, {self.high:.3f}], p = {self.p:.2g}{rate}"


@dataclasses.dataclass(frozen=True)
class Exclusive:
    """A word with `uses` in so many `units` of one `group` or time, and too few `elsewhere` to compare its meaning."""

    word: str
    group: str
    uses: int
    units: int
    elsewhere: int


def json_ready(value: Any) -> Any:
    """As JSON's types. Fields of a dataclass that are left out of its repr are left out here."""
    if isinstance(value, Quote):
        return value.as_json()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, dict):
        return {name: json_ready(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_ready, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def copies_note(copies: int, counted: int) -> list[str]:
    """One sentence, or none if nothing was copied."""
    if not copies:
        return []
    share = copies / (copies + counted)
    return [
        f"{copies:,} of the {copies + counted:,} uses ({share:.{0 if share >= 0.01 else 2}%}) repeat another passage, "
        "exactly or nearly. Each passage counts once."
    ]
