"""Corpus, Matrix and Basis, and how files are stored."""
