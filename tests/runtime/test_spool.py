import contextlib
import itertools
import tempfile
import threading

import numpy as np
import pytest

from gpuvec.runtime.spool import read_ahead


@pytest.mark.parametrize("memory", [0, 1 << 20])
@pytest.mark.parametrize("lanes", [1, 3])
def test_streams_come_whole_and_in_order_and_touch_the_disk_only_without_room(tmp_path, monkeypatch, memory, lanes):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    streams = [[np.arange(start, stop) for stop in range(30 * (start % 4))] for start in range(12)]
    found = read_ahead(streams, lanes, memory, None if memory else tmp_path)
    assert [item.tolist() for item in found] == [item.tolist() for items in streams for item in items]


def test_an_error_comes_after_the_items_before_it(tmp_path):
    items = read_ahead([[1], (6 // number for number in (2, 1, 0)), [7]], 2, 0, tmp_path)
    assert [next(items), next(items), next(items)] == [1, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_an_endless_stream_is_read_at_once_and_stops_when_abandoned(tmp_path):
    threads = threading.active_count()
    with contextlib.closing(read_ahead([itertools.count(), itertools.count()], 2, 0, tmp_path)) as items:
        assert list(itertools.islice(items, 50)) == list(range(50))
    assert threading.active_count() == threads
