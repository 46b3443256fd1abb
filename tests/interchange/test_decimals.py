import numpy as np

from gpuvec.interchange.export import decimal_rows


def test_any_float32_reads_back_exactly(rng):
    anything = rng.integers(1 << 32, size=200_000, dtype=np.uint32).view(np.float32)
    tens = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = [tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf), [np.finfo(np.float32).max, 0]]
    values = np.concatenate([anything[np.isfinite(anything)], *edges], dtype=np.float32)
    lines = decimal_rows(values[:, None], " ")
    np.testing.assert_array_equal(np.array(list(map(float, lines)), np.float32), values)


def test_round_numbers_are_short():
    rows = decimal_rows(np.array([[0, 0.1, 100], [-2.5, 0.03125, 1]], np.float32), ",")
    assert rows == [b"0,0.1,100\n", b"-2.5,0.03125,1\n"]
