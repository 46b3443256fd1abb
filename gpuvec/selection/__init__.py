"""Choosing the dimension words: a file for each selector."""

from gpuvec.selection.stage import select

__all__ = ["select"]
