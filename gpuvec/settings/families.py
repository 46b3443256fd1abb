"""The families of contexts: what each counts, and what it weighs in an anchored space."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Family:
    """Contexts are the `columns` commonest words (None: all the contexts), or tokens as written, in lower case.

    One that stands d tokens away, from `nearest` to `reach`, adds exp(-decay * d). `sides` are -1 for before and 1 for
    after. With `joined`, a comma, "and" or "or" must stand in between.

    In the space, a cell is weight * log(1 + (r - least) / exp(shift)), where r is exp(PMI) of its count less
    `discount`. A cell with r below `least` is dropped. Each word then moves by `pull` towards its contexts' vectors.
    """

    name: str
    weight: float
    shift: float
    least: float = 0
    discount: float = 0
    pull: float = 0
    contexts: Literal["words", "tokens"] = "words"
    columns: int | None = None
    nearest: int = 1
    reach: int = 1
    decay: float = 0
    sides: tuple[int, ...] = (-1, 1)
    within: Literal["sentence", "document"] = "sentence"
    joined: bool = False


def _position(name: str, offset: int, weight: float) -> Family:
    distance, side = abs(offset), offset // abs(offset)
    return Family(name, weight, 0.5, contexts="tokens", columns=1000, nearest=distance, reach=distance, sides=(side,))


# Its window, decay and columns are options of `count`, and its shift is one of `embed`.
NEAR = Family("near", weight=0.7, shift=0.75, least=0.45, discount=0.05, pull=0.5)
FAMILIES = {
    family.name: family
    for family in (
        NEAR,
        Family("wide", weight=0.75, shift=0.5, least=3.6, columns=10_000, reach=40, decay=0.015, within="document"),
        _position("one before", -1, weight=0.45),
        _position("one after", 1, weight=0.45),
        _position("two before", -2, weight=0.65),
        _position("two after", 2, weight=0.65),
        Family("joined", weight=0.75, shift=1.5, pull=0.3, nearest=2, reach=2, joined=True),
    )
}
