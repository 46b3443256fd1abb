import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from gpuvec.errors import InputError
from gpuvec.runtime import cuda
from gpuvec.selection.leave_one_out import leave_one_out
from tests.selection.samples import MATRICES, literal_leave_one_out, ppmi_like


def test_scores_are_the_change_in_the_distance_matrix(rng, device):
    X = ppmi_like(rng, 40, 200, 0.5).astype(float)
    without = (np.delete(X, column, axis=1) for column in range(200))
    expected = [np.linalg.norm(cdist(X, X) - cdist(rest, rest)) for rest in without]
    np.testing.assert_allclose(leave_one_out(X, device), expected, rtol=1e-4)


@pytest.mark.parametrize("name", MATRICES)
def test_every_score_matches_float64(name, rng, device):
    X = MATRICES[name](rng)
    np.testing.assert_allclose(leave_one_out(X, device), literal_leave_one_out(X), rtol=1e-4)


@pytest.mark.parametrize("memory", ["64K", "1G"])
def test_scores_do_not_depend_on_the_blocks(memory, rng, device):
    X = ppmi_like(rng, 193, 300, 0.4)
    X[190], X[130] = X[3], X[70] + np.float32(1e-4)
    np.testing.assert_allclose(leave_one_out(X, device, memory, threads=3), literal_leave_one_out(X), rtol=1e-4)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, np.asfortranarray, list])
def test_any_form_of_a_matrix_gives_the_same_scores(form, rng, device):
    X = ppmi_like(rng, 30, 200)
    np.testing.assert_allclose(leave_one_out(form(X), device), literal_leave_one_out(X), rtol=1e-4)


def test_repeated_sparse_cells_add_up_and_the_input_is_unchanged(device):
    X = sparse.csr_array(([1.0, 2.0, 4.0, 5.0], [1, 1, 0, 2], [0, 2, 3, 4]), shape=(3, 3))
    np.testing.assert_allclose(leave_one_out(X, device), literal_leave_one_out([[0, 3, 0], [4, 0, 0], [0, 0, 5]]))
    assert X.data.tolist() == [1, 2, 4, 5]


def test_a_gpu_array_is_scored_on_either_device(rng, device):
    X = ppmi_like(rng, 30, 200)
    given = X if device == "cpu" else cuda.cupy().asarray(X)
    for request in ("auto", "cpu"):
        np.testing.assert_allclose(leave_one_out(given, request), literal_leave_one_out(X), rtol=1e-4)


@given(st.integers(0, 2**32), st.integers(1, 90), st.integers(1, 250), st.floats(0.02, 1), st.floats(-3, 3))
def test_random_matrices_match_float64(seed, rows, columns, share, offset):
    rng = np.random.default_rng(seed)
    X = (rng.standard_t(5, (rows, columns)) + offset) * (rng.random((rows, columns)) < share)
    np.testing.assert_allclose(leave_one_out(X, "cpu"), literal_leave_one_out(X), rtol=1e-4)


def test_memory_stays_within_the_budget(rng):
    X = sparse.csr_array(ppmi_like(rng, 3000, 1500))
    leave_one_out(X[:70], "cpu")  # Compiling takes memory too.
    tracemalloc.start()
    leave_one_out(X, "cpu", memory="24M")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24 << 20


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1.0, np.nan], [0.0, 1.0]], "NaN"),
        ([[np.inf, np.inf]], "infinite"),
        (sparse.csr_array([[0.0, -np.inf], [0.0, 1.0]]), "infinite"),
        ([1.0, 2.0], "shape"),
        (np.zeros((0, 3)), "shape"),
        ([[1.0], [1.0, 2.0]], "differ in length"),
        ([["a", "b"]], "real numbers"),
        ([[1j, 2]], "real numbers"),
        (np.ma.masked_equal([[1.0, 2.0]], 2), "masked"),
    ],
)
def test_what_is_not_a_finite_matrix_is_refused(X, cause):
    with pytest.raises(InputError, match=cause):
        leave_one_out(X)
