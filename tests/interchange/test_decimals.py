import numpy as np

from gpuvec.interchange.decimals import decimal_rows


def test_any_float32_reads_back_exactly(rng):
    anything = rng.integers(1 << 32, size=200_000, dtype=np.uint32).view(np.float32)
    tens = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = [tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf), [np.finfo(np.float32).max, 0]]
    values = np.concatenate([anything[np.isfinite(anything)], *edges], dtype=np.float32)
    (line,) = decimal_rows(values[None], " ")
    np.testing.assert_array_equal(np.array([float(cell) for cell in bytes(line).split(b" ")], np.float32), values)


def test_round_numbers_are_short():
    rows = decimal_rows(np.array([[0, -0.0, 100], [-2.5, 0.03125, 1e10]], np.float32), ",")
    assert [bytes(row) for row in rows] == [b"0,0,100\n", b"-2.5,0.03125,1e10\n"]
