"""Rules, and the file in which a person can read and edit them."""

import dataclasses
import operator
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpuvec.artifacts import tables
from gpuvec.artifacts.basis import Basis
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.errors import InputError
from gpuvec.selection.rules.features import NAMES, Features

PUBLISHED_FILE = Path(__file__).with_name("published.toml")

_RELATIONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_CONDITION = re.compile(r"\s*(WF|WS|NZ)\s*([<>]=?)\s*(\S+)\s*", re.IGNORECASE)
_UNITS = ("normalized", "raw", "published")
_PREAMBLE = """\
# Rules for `gpuvec select --method rules --rules FILE`.
# A word is in IR if any initial rule holds, and in FR if any final rule holds as well.
# WF is its frequency, WS the sum of its word2vec cosines, NZ the number of its near-zero components.
# Units: "normalized" is a share of the feature's largest value in the corpus at hand; "raw" is the value itself.
"""


class Threshold(NamedTuple):
    feature: int
    relation: str
    threshold: float

    @classmethod
    def rounded(cls, feature: int, relation: str, threshold: float) -> "Threshold":
        """Short enough to read. Rules are rounded as they are learnt, so that their file passes the same words."""
        return cls(int(feature), relation, float(f"{threshold:.6g}"))

    def __str__(self) -> str:
        return f"{NAMES[self.feature]} {self.relation} {str(self.threshold).removesuffix('.0')}"


# A rule holds where all its conditions do.
Rule = tuple[Threshold, ...]


def holds(rule: Rule, values: np.ndarray) -> np.ndarray:
    """A mask over the rows of `values` (words, 3)."""
    mask = np.ones(len(values), bool)
    for feature, relation, threshold in rule:
        mask &= _RELATIONS[relation](values[:, feature], threshold)
    return mask


def any_holds(rules: Iterable[Rule], values: np.ndarray) -> np.ndarray:
    return np.any([holds(rule, values) for rule in rules], axis=0)


@dataclasses.dataclass(frozen=True)
class Rulebook:
    """The `initial` rules give IR, and the `final` ones narrow it to FR. Without any, FR is IR."""

    initial: tuple[Rule, ...]
    final: tuple[Rule, ...] = ()
    units: str = "normalized"

    def apply(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The masks of IR and FR."""
        values = {"normalized": features.normalized, "raw": features.values, "published": features.as_published}
        initial = any_holds(self.initial, values[self.units])
        return initial, initial & any_holds(self.final, values[self.units]) if self.final else initial

    def __str__(self) -> str:
        lines = [f'units = "{self.units}"']
        for name, rules in (("initial", self.initial), ("final", self.final)):
            lines += [f"{name} = [", *(f'    "{" and ".join(map(str, rule))}",' for rule in rules), "]"]
        return "\n".join(lines) + "\n"

    def save(self, path: PathLike) -> None:
        with replacing(path) as temporary:
            temporary.write_text(f"{_PREAMBLE}{self}", encoding="utf-8")

    @classmethod
    def of(cls, basis: Basis) -> "Rulebook":
        """The rules that chose `basis`."""
        return cls.parse(basis.history[-1].settings["rulebook"])

    @classmethod
    def load(cls, path: PathLike) -> "Rulebook":
        return cls.parse(tables.read_text(path), str(path))

    @classmethod
    def parse(cls, text: str, source: str = "The rules") -> "Rulebook":
        try:
            entries = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{source} is not a rules file: {error}. --save-rules writes one to edit.") from error
        unknown = sorted(entries.keys() - {"units", "initial", "final"})
        if unknown:
            raise InputError(f"{source} has the unknown entry {unknown[0]!r}. Use units, initial and final.")
        units = entries.get("units")
        if units not in _UNITS:
            raise InputError(f'{source} needs a line such as units = "raw". The units are {", ".join(_UNITS)}.')
        initial, final = (_rules(entries.get(name, []), units, source) for name in ("initial", "final"))
        if not initial:
            raise InputError(f'{source} has no initial rule. Add a line such as initial = ["WF > 0.01"].')
        return cls(initial, final, units)


def _rules(entry: Any, units: str, source: str) -> tuple[Rule, ...]:
    texts = entry if isinstance(entry, list) else [entry]
    return tuple(
        tuple(_condition(part, units, source) for part in re.split(r"\band\b", str(text), flags=re.IGNORECASE))
        for text in texts
    )


def _condition(text: str, units: str, source: str) -> Threshold:
    match = _CONDITION.fullmatch(text.replace("≥", ">=").replace("≤", "<="))
    # 11,063 could be a count or a decimal.
    threshold = tables.number(match[3]) if match and not re.fullmatch(r"[1-9]\d*,\d{3}", match[3]) else None
    if not match or threshold is None:
        raise InputError(
            f"{source}: {text.strip()!r} is not a condition. Write WF, WS or NZ, then >, >=, < or <=, then a number "
            'with no thousands separator, and join conditions with "and".'
        )
    if units == "normalized" and abs(threshold) > 1:
        raise InputError(f'{source}: {text.strip()!r} is beyond 1, the largest normalized value. Set units = "raw".')
    return Threshold(NAMES.index(match[1].upper()), match[2], threshold)
