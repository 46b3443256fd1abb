"""Tall and sparse products, over NumPy or CuPy."""
