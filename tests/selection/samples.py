"""Awkward matrices, and the literal float64 definitions that the selectors are held against."""

import numpy as np

import gpuvec


def ppmi_like(rng, rows=150, columns=333, share=0.2):
    """Non-negative and sparse, with the first columns the fullest."""
    shares = np.minimum(share * 0.5 * (np.arange(1, columns + 1) / columns) ** -0.5, 0.9)
    return (rng.uniform(0.5, 2, (rows, columns)) * (rng.random((rows, columns)) < shares)).astype(np.float32)


def _with_zero_rows_and_columns(rng):
    X = ppmi_like(rng, 70)
    X[[0, 33, 69]] = X[:, [0, 100]] = 0
    return X


def _with_duplicates(rng):
    return ppmi_like(rng, 9)[rng.integers(9, size=70)]


def _near_duplicates(rng):
    X = ppmi_like(rng, 35)
    copies = X * (1 + 1e-6 * rng.normal(size=X.shape)).astype(np.float32)
    copies[::2, 7] += 1e-3  # One column carries nearly all of these pairs' distances.
    return np.vstack([X, copies])


def _with_column_scales(rng):
    return ppmi_like(rng, 70, 500, 0.4) * np.where(np.arange(500) % 5, 1, np.geomspace(1e-30, 1, 500))


def _two_distant_groups(rng):
    """The first column is constant within each group, and only the huge distances between them see it."""
    X = rng.uniform(1, 2, (100, 400)) * (rng.random((100, 400)) < 0.3)
    X[30:] *= 3000
    X[:30, 0], X[30:, 0] = 1.1, 0
    return X


MATRICES = {
    "sparse": ppmi_like,
    "signed": lambda rng: ppmi_like(rng, 67, 401, 0.4) * rng.choice(np.float32([-1, 1]), (67, 401)),
    "dense": lambda rng: rng.normal(size=(131, 290)),
    "few columns": lambda rng: rng.normal(size=(45, 3)),
    "one column": lambda rng: rng.normal(size=(33, 1)),
    "one row": lambda rng: rng.normal(size=(1, 20)),
    "all zeros": lambda rng: np.zeros((5, 4)),
    "zero rows": _with_zero_rows_and_columns,
    "duplicates": _with_duplicates,
    "near duplicates": _near_duplicates,
    "offset": lambda rng: rng.normal(size=(50, 300)) + 1e4,
    "float32 offset": lambda rng: (rng.normal(size=(50, 300)) + 1e3 * rng.normal(size=300)).astype(np.float32),
    "huge": lambda rng: ppmi_like(rng, 40).astype(float) * 1e60,
    "tiny": lambda rng: ppmi_like(rng, 40) * np.float32(1e-30),
    "column scales": _with_column_scales,
    "row scales": lambda rng: ppmi_like(rng, 60) * np.geomspace(1e-12, 1e12, 60)[:, None],
    "distant groups": _two_distant_groups,
    "integers": lambda rng: rng.poisson(0.4, (40, 300)),
    "booleans": lambda rng: rng.random((40, 300)) < 0.3,
}


def literal_leave_one_out(X):
    """D − D₋ⱼ is taken as δ² / (D + D₋ⱼ), since the plain difference has no digits left for a faint column."""
    X = np.asarray(X, np.float64)
    total = np.zeros(X.shape[1])
    for row in X:
        squares = (X - row) ** 2
        full = squares.sum(axis=1, keepdims=True)
        both = np.sqrt(full) + np.sqrt(full - squares)
        total += (np.divide(squares, both, out=np.zeros_like(squares), where=both > 0) ** 2).sum(axis=0)
    return np.sqrt(total)


def literal_cosines(X):
    X = np.asarray(X, np.float64)
    lengths = np.sqrt((X * X).sum(axis=1))
    scale = np.outer(lengths, lengths)
    return np.divide(X @ X.T, scale, out=np.zeros_like(scale), where=scale > 0)


def literal_error(X, mask, reference=None):
    return ((literal_cosines(X if reference is None else reference) - literal_cosines(X[:, mask])) ** 2).sum()


def topic_matrix(folder, seed=0):
    """A counted corpus of 60 words in six topics: w0 to w9 are the first."""
    rng = np.random.default_rng(seed)
    topics = [np.where(np.arange(60) // 10 == topic, 6, 1) / np.arange(10, 70) for topic in range(6)]
    sentences = [[f"w{word}" for word in rng.choice(60, 8, p=p / p.sum())] for p in topics * 100]
    corpus = gpuvec.ingest(sentences, folder / "corpus.h5", normalize="lower")
    return gpuvec.count(corpus, folder / "matrix.h5", contexts=40, device="cpu")
