"""Lists, and conditions that the builder typed as year>=1945, in a reader's words."""

from collections.abc import Sequence

from gpuvec.artifacts.privacy import WITHHELD, public_conditions
from gpuvec.settings.conditions import parse_conditions, range_title

_OPERATORS = {"=": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}


def in_prose(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def conditions_in_words(where: list[str]) -> str:
    """Less the values that could name someone."""
    public = [condition for condition in public_conditions(where) if condition != WITHHELD]
    clauses = []
    for field, operator, value in parse_conditions(public):
        if value == WITHHELD:
            clauses.append(f"some values of {field} are left out")
        else:
            clauses.append(f"{field} {_OPERATORS[operator]} {range_title(value) or 'empty'}")
    return in_prose(list(dict.fromkeys(clauses))) or "some documents are left out"
