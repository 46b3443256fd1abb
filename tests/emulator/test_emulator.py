"""The stand-in is only worth having if it fails where a GPU would."""

import numpy as np
import pytest

from gpuvec.runtime import cuda

REVERSE = """
extern "C" __global__ void reverse(int* values, int shift) {
    __shared__ int copy[64];
    int* own = values + blockIdx.x * 64;
    copy[threadIdx.x] = own[threadIdx.x];
    __syncthreads();
    own[threadIdx.x + shift] = __shfl_xor_sync(~0u, copy[63 - (threadIdx.x ^ 1)], 1);
}"""


def reversed_blocks(source, shift=0):
    cp = cuda.cupy()
    values = cp.arange(1, 129, dtype=np.int32)
    cp.RawKernel(source, "reverse")((2,), (64,), (values, np.int32(shift)))
    return values.tolist()


def test_a_missing_barrier_gives_a_wrong_result(emulated_gpu):
    expected = [*range(64, 0, -1), *range(128, 64, -1)]
    assert reversed_blocks(REVERSE) == expected
    assert reversed_blocks(REVERSE.replace("__syncthreads();", "")) != expected


def test_a_write_past_an_array_is_caught(emulated_gpu):
    with pytest.raises(AssertionError, match="out of bounds"):
        reversed_blocks(REVERSE, shift=1)


def test_host_and_gpu_arrays_do_not_mix(emulated_gpu):
    cp, host = cuda.cupy(), np.ones(3)
    on_gpu = cp.asarray(host)
    for mistake in (lambda: on_gpu + host, lambda: host * on_gpu, lambda: np.asarray(on_gpu), lambda: cp.sort(host)):
        with pytest.raises(TypeError):
            mistake()
    with pytest.raises(TypeError):
        range(on_gpu.argmax())
