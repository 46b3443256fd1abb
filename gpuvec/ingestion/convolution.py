"""A stack of residual maxout convolutions of width three: the encoder of spaCy's small, medium and large pipelines.

Winograd's F(4, 3) gives four positions from six matrix products where the plain form needs twelve.
"""

from typing import NamedTuple

import numpy as np

from gpuvec.runtime.intrinsics import vector_kernel

_FILTER_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
# Positions encoded at a time: enough to repay BLAS for packing the weights, few enough to stay in the cache.
_TILE = 1024


class Layer(NamedTuple):
    """`filters` (6, width, pieces·width) are transformed; `gain` and `shift` are the layer norm's."""

    filters: np.ndarray
    bias: np.ndarray
    gain: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray) -> "Layer":
        """From `weights` (width, pieces, 3·width) and `bias` (width, pieces)."""
        width, pieces = bias.shape
        filters = np.einsum("st,opti->sipo", _FILTER_TRANSFORM, weights.reshape(width, pieces, 3, width))
        arrays = filters.reshape(6, width, -1), bias.T.ravel(), gain, shift
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def classify(
    table: np.ndarray, sequence: np.ndarray, layers: list[Layer], weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """The best class at each position of table[sequence], by `weights` (width, classes) on the encoder's output.

    The first and last len(layers) positions are context only, and get no class.
    """
    reach, width = len(layers), table.shape[1]
    classes = np.empty(len(sequence) - 2 * reach, np.intp)
    states = np.zeros((_TILE + 2, width), np.float32)
    inputs = np.empty((6, _TILE // 4, width), np.float32)
    products = np.empty((6, _TILE // 4, len(layers[0].bias)), np.float32)
    for start in range(0, len(classes), _TILE - 2 * reach):
        part = sequence[start : start + _TILE]
        states[1 : len(part) + 1], states[len(part) + 1 :] = table[part], 0
        for layer in layers:
            _transform(states, inputs)
            np.matmul(inputs, layer.filters, out=products)
            _add_outputs(products, layer.bias, layer.gain, layer.shift, states)
        scores = states[1 + reach : 1 + len(part) - reach] @ weights + bias
        classes[start : start + len(scores)] = scores.argmax(axis=1)
    return classes


@vector_kernel
def _transform(states: np.ndarray, inputs: np.ndarray) -> None:
    two, four, five = np.float32(2), np.float32(4), np.float32(5)
    for group in range(inputs.shape[1]):
        d0, d1, d2 = states[4 * group], states[4 * group + 1], states[4 * group + 2]
        d3, d4, d5 = states[4 * group + 3], states[4 * group + 4], states[4 * group + 5]
        # One output a loop: with more, the compiler gives up on proving that they do not overlap the inputs.
        for i in range(len(d0)):
            inputs[0, group, i] = four * d0[i] - five * d2[i] + d4[i]
        for i in range(len(d0)):
            inputs[1, group, i] = d3[i] + d4[i] - four * (d1[i] + d2[i])
        for i in range(len(d0)):
            inputs[2, group, i] = d4[i] - d3[i] + four * (d1[i] - d2[i])
        for i in range(len(d0)):
            inputs[3, group, i] = d4[i] - d2[i] + two * (d3[i] - d1[i])
        for i in range(len(d0)):
            inputs[4, group, i] = d4[i] - d2[i] - two * (d3[i] - d1[i])
        for i in range(len(d0)):
            inputs[5, group, i] = four * d1[i] - five * d3[i] + d5[i]


@vector_kernel
def _add_outputs(
    products: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray, states: np.ndarray
) -> None:
    """Undo the transform, take the largest piece, normalise, and add to `states`."""
    width = len(gain)
    pieces = np.empty(len(bias), np.float32)
    best = np.empty(width, np.float32)
    for group in range(products.shape[1]):
        m1, m2, m3, m4 = products[1, group], products[2, group], products[3, group], products[4, group]
        for position in range(4):
            edge = products[5 if position == 3 else 0, group]
            has_edge = np.float32(position == 0 or position == 3)
            sign, power = np.float32(1 - 2 * (position % 2)), np.float32(1 << position)
            for i in range(len(bias)):
                pieces[i] = bias[i] + has_edge * edge[i] + m1[i] + sign * m2[i] + power * (m3[i] + sign * m4[i])
            for i in range(width):
                best[i] = pieces[i]
            for start in range(width, len(bias), width):
                piece = pieces[start : start + width]
                for i in range(width):
                    best[i] = max(best[i], piece[i])
            mean = variance = np.float32(0)
            for i in range(width):
                mean += best[i]
            mean /= np.float32(width)
            for i in range(width):
                variance += (best[i] - mean) * (best[i] - mean)
            scale = np.float32(1) / np.sqrt(variance / np.float32(width) + np.float32(1e-8))
            state = states[4 * group + position + 1]
            for i in range(width):
                state[i] += (best[i] - mean) * scale * gain[i] + shift[i]
