"""Conditions and ranges, which the builder typed as year>=1945 and 1970.., in a reader's words."""

from gpuvec.artifacts.privacy import WITHHELD, public_conditions
from gpuvec.settings.conditions import parse_conditions

_OPERATORS = {"=": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}


def range_in_words(name: str) -> str:
    """Any other name stays as it is."""
    low, dots, high = name.partition("..")
    if not dots or "." in (low[-1:], high[:1]) or not any(map(str.isdigit, name)):
        return name
    return f"{low} to {high}" if low and high else f"from {low} on" if low else f"up to {high}"


def conditions_in_words(where: list[str]) -> str:
    """Less the values that could name someone."""
    public = [condition for condition in public_conditions(where) if condition != WITHHELD]
    clauses = []
    for field, operator, value in parse_conditions(public):
        shown = "a value that the page does not give" if value == WITHHELD else range_in_words(value) or "empty"
        clauses.append(f"{field} {_OPERATORS[operator]} {shown}")
    return "; ".join(dict.fromkeys(clauses)) or "a condition holds that the page does not give"
