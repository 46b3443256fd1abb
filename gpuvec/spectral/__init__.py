"""Spectral vectors: a word's value on a component is the magnitude of the wavelet spectrum of their concordance."""

from gpuvec.spectral.queries import Concordance, Hit, concordance, search
from gpuvec.spectral.stage import embed

__all__ = ["Concordance", "Hit", "concordance", "embed", "search"]
