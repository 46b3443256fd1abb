"""Choosing the dimension words: a file for each selector."""

from gpuvec.selection.columns import find_columns
from gpuvec.selection.stage import select

__all__ = ["find_columns", "select"]
