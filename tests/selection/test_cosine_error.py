import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from gpuvec.errors import InputError, ResourceError
from gpuvec.linalg.lengths import unit_rows
from gpuvec.runtime import cuda, limits
from gpuvec.runtime.resources import Runtime
from gpuvec.selection.cosine_error import cosine_error
from gpuvec.selection.masked_cosines import CpuMaskedCosines, CudaMaskedCosines
from gpuvec.settings.resources import ResourceSettings
from tests.selection.samples import MATRICES, literal_cosines, literal_error, ppmi_like

# Below this, float64's own rounding is all that F measures.
NOISE = 1e-24


def assert_literal(errors, X, masks):
    np.testing.assert_allclose(errors, [literal_error(X, mask) for mask in masks], rtol=1e-4, atol=NOISE)


@pytest.mark.parametrize("name", MATRICES)
def test_every_error_matches_float64(name, rng, device):
    X = MATRICES[name](rng)[:128, :110]
    masks = rng.random((5, X.shape[1])) < np.array([0, 0.03, 0.3, 0.97, 1])[:, None]
    assert_literal(cosine_error(X, masks, device), X, masks)


def test_the_float32_kernels_alone_are_right_across_tiles_and_batches(rng, device):
    X = ppmi_like(rng, 261, 210, 0.3)
    X[[5, 260]] = 0
    masks = rng.random((3, 210)) < np.array([0.1, 0, 0.5 if device == "cpu" else 0.15])[:, None]
    runtime = Runtime(ResourceSettings(device))
    chosen = runtime.choose_device(0)
    unit = chosen.upload(unit_rows(X, np))
    kernel = (
        CudaMaskedCosines(unit, unit, chosen, 160_000) if chosen.is_gpu else CpuMaskedCosines(unit, unit, runtime, 1)
    )
    np.testing.assert_allclose(kernel(chosen.upload(masks)).tolist(), [literal_error(X, m) for m in masks], rtol=2e-6)
    assert kernel.target_size == pytest.approx((literal_cosines(X) ** 2).sum(), rel=1e-5)


def test_a_mask_on_columns_too_faint_for_float32_still_has_cosines(rng, device):
    X = rng.normal(size=(20, 6)) * [1e30, 1e30, 1e-30, 1e-30, 1e-30, 1]
    masks = np.array([[0, 0, 1, 1, 1, 0], [1, 0, 0, 1, 0, 0]], bool)
    assert_literal(cosine_error(X, masks, device), X, masks)


def test_a_masks_error_does_not_depend_on_its_batch_or_the_threads(rng, device):
    X, masks = ppmi_like(rng, 70, 100), rng.random((4, 100)) < rng.uniform(0.1, 0.4, (4, 1))
    singly = [cosine_error(X, mask, device, threads=1)[0] for mask in masks]
    assert cosine_error(X, masks, device, threads=3).tolist() == singly


def test_sparse_and_gpu_inputs_are_taken(rng, device):
    X, masks = ppmi_like(rng, 30, 60), rng.random((2, 60)) < 0.3
    xp = np if device == "cpu" else cuda.cupy()
    assert_literal(cosine_error(sparse.csc_array(X), masks.astype(int).tolist(), device), X, masks)
    assert_literal(cosine_error(xp.asarray(X), xp.asarray(masks)), X, masks)
    assert cosine_error(X, masks[:0], device).shape == (0,)


@given(st.integers(0, 2**32), st.integers(1, 140), st.integers(1, 250), st.floats(0.02, 1), st.floats(-30, 30))
def test_random_matrices_match_float64(seed, rows, columns, share, offset):
    rng = np.random.default_rng(seed)
    X = ((rng.normal(size=(rows, columns)) + offset) * (rng.random((rows, columns)) < share)).astype(np.float32)
    masks = rng.random((4, columns)) < rng.random((4, 1))
    assert_literal(cosine_error(X, masks, "cpu"), X, masks)


@pytest.mark.parametrize("masks", [[[1, 0]], [[0, 1, 2]], [[0.5, 0, 1]], [[1, 0, 1], [1]], np.ones((1, 1, 3)), "101"])
def test_anything_but_masks_of_the_columns_is_refused(masks):
    with pytest.raises(InputError, match="each of the 3 columns"):
        cosine_error(np.eye(3), masks)


def test_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        cosine_error([[np.nan, 1]], [[True, False]])


def test_cosines_that_cannot_be_held_are_refused_with_the_figure(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 1 << 30)
    with pytest.raises(ResourceError, match=r"100,000 rows .* needs 2\d\d GiB"):
        cosine_error(np.ones((100_000, 2)), [[True, False]], "cpu")


def test_too_little_gpu_memory_is_an_error_only_if_the_gpu_was_asked_for(rng, emulated_gpu):
    X, masks = ppmi_like(rng, 60, 50), rng.random((1, 50)) < 0.5
    with pytest.raises(ResourceError, match="--device cpu"):
        cosine_error(X, masks, emulated_gpu, memory="64K")
    assert_literal(cosine_error(X, masks, "auto", memory="64K"), X, masks)
