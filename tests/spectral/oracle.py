"""Spectral vectors straight from their definition, dense and slow, with PyWavelets."""

import math
import warnings

import numpy as np
import pywt


def bin_count(length, bin_words):
    return 2 ** max(0, math.ceil(math.log2(length / bin_words)))


def term_signal(document, terms, bin_words):
    """1 in each bin that holds one of `terms`."""
    count = bin_count(len(document), bin_words)
    signal = np.zeros(count)
    for position, word in enumerate(document):
        if word in terms:
            signal[position * count // len(document)] = 1
    return signal


def concordances(documents, words, components, bin_words=7, reach=2):
    """Shape (words, components, B). A document is a list of terms, and a component a set of them."""
    documents = [document for document in documents if document]
    total = np.zeros((len(words), len(components), max(bin_count(len(document), bin_words) for document in documents)))
    for document in documents:
        own = np.array([term_signal(document, {word}, bin_words) for word in words])
        others = np.array([term_signal(document, component, bin_words) for component in components])
        count = own.shape[1]
        for i in range(count):
            near = sum(others[:, k] / 2 ** abs(k - i) for k in range(max(i - reach, 0), min(i + reach + 1, count)))
            total[:, :, i] += np.outer(own[:, i], near)
    return total


def coefficients(signals, wavelet):
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About a level that is "too high".
        levels = pywt.wavedec(signals, wavelet, "periodization", level=int(math.log2(signals.shape[-1])))
    return np.concatenate(levels, axis=-1)


def magnitudes(signals, wavelet="haar", magnitude="l1"):
    if magnitude == "sum":
        return signals.sum(axis=-1)
    return np.linalg.norm(coefficients(signals, wavelet), ord=int(magnitude[1]), axis=-1)
