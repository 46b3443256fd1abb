"""The full-depth wavelet transform of a concordance signal, in periodization mode, and its magnitude."""

import numpy as np

from gpuvec.spectral import wavelets
from gpuvec.spectral.signals import Signals


def spectrum(signal: np.ndarray, wavelet: str) -> list[np.ndarray]:
    """The approximation, then the details from coarse to fine, of one dense signal whose length is a power of two."""
    import pywt

    # pywt.wavedec gives the same, but warns of boundary effects, which a periodic signal does not have.
    details = []
    while len(signal) > 1:
        signal, detail = pywt.dwt(signal, wavelet, "periodization")
        details.append(detail)
    return [signal, *reversed(details)]


def magnitudes(signals: Signals, wavelet: str, magnitude: str) -> np.ndarray:
    """The magnitude (l1, l2 or sum) of each signal, as float32 of shape (terms, components)."""
    sparse = signals.cells, signals.starts.ravel(), signals.stops.ravel()
    if magnitude == "sum":
        values = wavelets.sums(*sparse)
    elif (wavelet, magnitude) == ("haar", "l1"):
        values = wavelets.haar_l1(*sparse, signals.levels)
    else:
        import pywt

        filters = np.array(pywt.Wavelet(wavelet).filter_bank[:2])
        values = wavelets.filter_bank_norms(*sparse, signals.levels, filters, {"l1": 1, "l2": 2}[magnitude])
    return (values * signals.unit).astype(np.float32).reshape(signals.starts.shape)
