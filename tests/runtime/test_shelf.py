import tempfile

import numpy as np
import pytest

from gpuvec.errors import ResourceError
from gpuvec.runtime.shelf import Shelf


@pytest.mark.parametrize("memory", [0, 500, 1 << 20])
def test_slices_come_back_as_they_were_put(rng, memory):
    arrays = [rng.integers(0, 99, size).astype(dtype) for size in (0, 1, 70) for dtype in (np.uint32, np.int64)]
    with Shelf(memory) as shelf:
        readers = [shelf.put(array) for array in arrays]
        for array, read in zip(arrays, readers, strict=True):
            for start, stop in ((0, len(array)), (len(array) // 3, len(array) // 2)):
                np.testing.assert_array_equal(read(start, stop), array[start:stop], strict=True)


def test_a_folder_that_cannot_be_written_is_named_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with Shelf(8) as shelf:
        shelf.put(np.zeros(1))
        with pytest.raises(ResourceError, match=r"missing.*TMPDIR"):
            shelf.put(np.zeros(1))
