"""Spectral vectors: a word's value on a component is the magnitude of the wavelet spectrum of their concordance."""

from gpuvec.spectral.pairs import Concordance, concordance
from gpuvec.spectral.positions import Hit, search
from gpuvec.spectral.stage import embed

__all__ = ["Concordance", "Hit", "concordance", "embed", "search"]
