import numpy as np
import pytest
import pywt

from gpuvec.spectral.signals import Signals
from gpuvec.spectral.spectrum import magnitudes, spectrum
from tests.spectral import oracle


def sparse(dense):
    """Dense integer signals, one a row, as the signals of as many terms with one component."""
    rows, positions = np.nonzero(dense)
    bounds = np.searchsorted(rows, np.arange(len(dense) + 1))
    cells = np.stack([positions, dense[rows, positions]], axis=1)
    return Signals(cells, bounds[:-1, None], bounds[1:, None], dense.shape[1].bit_length() - 1, 0.25)


def samples(rng, length):
    """Empty, a spike at every place near the ends, both ends at once, and random signals from sparse to full."""
    spikes = np.eye(length, dtype=np.int64)[np.r_[-20:20] % length]
    density = np.geomspace(1 / length, 1, 30)[:, None]
    random = rng.integers(1, 1000, (30, length)) * (rng.random((30, length)) < density)
    return np.concatenate([np.zeros((1, length), np.int64), spikes, spikes + 3 * spikes[::-1], random])


@pytest.mark.parametrize("magnitude", ["l1", "l2", "sum"])
@pytest.mark.parametrize("wavelet", ["haar", "db4", "sym5", "coif2", "bior2.2"])
def test_magnitudes_match_pywavelets_at_every_length(rng, wavelet, magnitude):
    for levels in (0, 1, 2, 3, 4, 6, 10):
        dense = samples(rng, 1 << levels)
        expected = oracle.magnitudes(dense / 4, wavelet, magnitude)
        np.testing.assert_allclose(magnitudes(sparse(dense), wavelet, magnitude)[:, 0], expected, rtol=1e-6)


def test_every_discrete_wavelet_matches_pywavelets(rng):
    dense = samples(rng, 512)[::3]
    for wavelet in pywt.wavelist(kind="discrete"):
        found = magnitudes(sparse(dense), wavelet, "l1")[:, 0]
        np.testing.assert_allclose(found, oracle.magnitudes(dense / 4, wavelet), rtol=1e-6, err_msg=wavelet)


def test_haar_does_not_lose_precision_on_a_long_flat_signal():
    flat = np.full((1, 1 << 20), 4 << 30)
    assert magnitudes(sparse(flat), "haar", "l1")[0, 0] == pytest.approx(2**30 * 2**10, rel=1e-6)


def test_the_spectrum_is_the_full_depth_transform(rng):
    signal = rng.random(64)
    np.testing.assert_allclose(np.concatenate(spectrum(signal, "coif2")), oracle.coefficients(signal, "coif2"))
