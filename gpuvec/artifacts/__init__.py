"""Corpus, Matrix, Basis and Model, and their files."""
