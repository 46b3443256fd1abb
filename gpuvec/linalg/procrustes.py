"""Orthogonal Procrustes: the rotation that brings one set of vectors closest to another."""

import numpy as np


def best_rotation(products: np.ndarray) -> np.ndarray:
    """From `source.T @ target`, the R for which `source @ R` is closest to `target`. Their widths may differ.

    SciPy's `polar` gives the same, but its import would add a quarter of a second to every build.
    """
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return left @ right
