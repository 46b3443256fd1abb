"""Choosing the dimension words: a file for each selector."""
