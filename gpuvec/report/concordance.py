"""The figure of two words' concordance signal and its wavelet spectrum."""

import numpy as np
from matplotlib.figure import Figure

from gpuvec.artifacts.checks import check_type
from gpuvec.report.plots import NEGATIVE, PLAIN, POSITIVE, NotebookFigure
from gpuvec.spectral import Concordance

# More lines than this cannot be told apart, so each line then spans the least and greatest of several values.
_LINES = 2048


def plot_concordance(concordance: Concordance) -> Figure:
    """Above, the signal by bin. Below, the coefficients of each level, from the approximation to the finest details."""
    check_type(concordance, Concordance, "The concordance", "what gpuvec.spectral.concordance returns")
    figure = NotebookFigure((8, 5.5), layout="constrained")
    upper, lower = figure.subplots(2)
    signal, levels = concordance.signal, concordance.spectrum
    places, low, high = _extremes(signal)
    upper.vlines(places * len(signal) - 0.5, low, high, POSITIVE)
    upper.set_title(f"{concordance.word} near {concordance.component}", loc="left", fontweight="bold", **PLAIN)
    upper.set(xlabel="bin", ylabel="concordance", xlim=(-0.5 - len(signal) / 100, len(signal)))
    for index, level in enumerate(levels):
        places, low, high = _extremes(level)
        lower.vlines(index - 0.5 + places, low, high, POSITIVE if index else NEGATIVE)
        lower.axvspan(index - 0.5, index + 0.5, color="black", alpha=0.05 * (index % 2), linewidth=0)
    lower.set_title(f"{concordance.wavelet} spectrum, magnitude {concordance.magnitude:,.1f}", loc="left", **PLAIN)
    lower.set_xticks(range(len(levels)), ["A", *(f"D{level}" for level in range(len(levels) - 1, 0, -1))])
    lower.set(xlabel="level, coarse to fine", ylabel="coefficient", xlim=(-0.5, len(levels) - 0.5))
    for ax in (upper, lower):
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def _extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each line stands, from 0 to 1, and its two ends."""
    groups = values.reshape(min(len(values), _LINES), -1)
    return (np.arange(len(groups)) + 0.5) / len(groups), groups.min(axis=1, initial=0), groups.max(axis=1, initial=0)
