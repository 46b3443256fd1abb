import numpy as np
import pytest

from gpuvec.linalg import panels


@pytest.mark.parametrize(("rows", "columns", "share"), [(1, 1, 1), (64, 96, 1), (131, 293, 0.2), (70, 5, 0), (3, 0, 1)])
def test_panel_products_are_the_dot_products_of_the_rows(rows, columns, share, rng):
    X = (rng.integers(-9, 10, (rows, columns)) * (rng.random((rows, columns)) < share)).astype(np.float32)
    packed = panels.to_panels(X)
    counts = panels.count_nonzeros(packed)
    products = np.hstack([panels.multiply(panel, *panels.nonzeros(packed, counts), rows) for panel in packed])
    assert counts.tolist() == np.count_nonzero(X, axis=0).tolist()
    np.testing.assert_array_equal(products, np.pad(X @ X.T, ((0, 0), (0, -rows % panels.LANES))))
