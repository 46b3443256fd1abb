import numpy as np
import pytest

from gpuvec.ingestion import convolution


def plain_scores(states, layers, weights, bias):
    for filters, offsets, gain, shift in layers:
        padded = np.pad(states, ((1, 1), (0, 0)))
        windows = np.hstack([padded[:-2], padded[1:-1], padded[2:]])
        best = (np.einsum("opi,ti->top", filters, windows) + offsets).max(axis=2)
        states = states + (best - best.mean(1, keepdims=True)) / best.std(1, keepdims=True) * gain + shift
    return states @ weights + bias


@pytest.mark.parametrize(("length", "width", "pieces", "depth"), [(1, 8, 3, 4), (1017, 13, 2, 4), (2500, 24, 1, 2)])
def test_classes_are_those_of_the_plain_convolution(rng, length, width, pieces, depth):
    shapes = (width, pieces, 3 * width), (width, pieces), width, width
    layers = [[rng.normal(size=shape) for shape in shapes] for _ in range(depth)]
    table, weights, bias = (rng.normal(size=shape).astype(np.float32) for shape in ((50, width), (width, 7), 7))
    sequence = rng.integers(50, size=length + 2 * depth)
    classes = convolution.classify(table, sequence, [convolution.Layer.of(*layer) for layer in layers], weights, bias)
    scores = plain_scores(table[sequence], layers, weights, bias)[depth:-depth]
    np.testing.assert_allclose(scores[np.arange(length), classes], scores.max(axis=1), atol=1e-3)
