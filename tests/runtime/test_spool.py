import contextlib
import itertools
import threading

import pytest

from gpuvec.runtime.spool import Spool, read_ahead


@pytest.mark.parametrize("memory", [0, 1 << 20])
@pytest.mark.parametrize("lanes", [1, 3])
def test_streams_come_whole_and_in_order(tmp_path, memory, lanes):
    streams = [list(range(start, start + 300 * (start % 4))) for start in range(12)]
    assert [list(spool) for spool in read_ahead(streams, lanes, memory, tmp_path, 2)] == streams


def test_an_error_comes_after_the_items_before_it(tmp_path):
    items = iter(Spool(0, tmp_path).fill(6 // number for number in (2, 1, 0)))
    assert [next(items), next(items)] == [3, 6]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_an_endless_stream_is_read_at_once_and_stops_when_abandoned(tmp_path):
    threads = threading.active_count()
    with contextlib.closing(read_ahead([itertools.count(), itertools.count()], 2, 0, tmp_path, 2)) as spools:
        assert list(itertools.islice(next(spools), 50)) == list(range(50))
    assert threading.active_count() == threads
