"""Results that are made before their turn. They wait in memory while they fit, and then on disk."""

import functools
import pickle
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np

from gpuvec.runtime.shelf import Shelf

T = TypeVar("T")

# How many items a thread makes ahead of a reader who is busy with its own.
_LEAD = 4


def shelved(item: T, shelf: Shelf) -> Callable[[], T]:
    """What gives the item back. Its arrays go on the shelf, and are not copied while that has room."""
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(item, protocol=5, buffer_callback=arrays.append)
    views = [np.frombuffer(array.raw(), np.uint8) for array in arrays]
    readers = [functools.partial(shelf.put(view), 0, len(view)) for view in views]
    return lambda: pickle.loads(rest, buffers=[read().data for read in readers])


class Spool(Generic[T]):
    """Filled once and read once, by one thread or two. Items are shelved until the reader has caught up."""

    def __init__(self, memory: int, folder: Path | None) -> None:
        self.shelf = Shelf(memory, folder)
        self._changed = threading.Condition()
        self._items: deque[Callable[[], T]] = deque()
        self._caught_up = self._ended = False
        self._error: Exception | None = None

    def fill(self, items: Iterable[T]) -> Self:
        """An error in making the items is raised to the reader, after the items before it."""
        try:
            for item in items:
                waiting = [item].pop if self._caught_up else shelved(item, self.shelf)
                with self._changed:
                    self._items.append(waiting)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: not self._caught_up or len(self._items) < _LEAD or self._ended)
                    if self._ended:
                        break
        except Exception as error:
            self._error = error
        finally:
            self.end()
        return self

    def end(self) -> None:
        """Take no more items."""
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def __iter__(self) -> Iterator[T]:
        while True:
            with self._changed:
                self._caught_up |= not self._items
                self._changed.wait_for(lambda: self._items or self._ended)
                if not self._items:
                    break
                waiting = self._items.popleft()
                self._changed.notify_all()
            yield waiting()
        self.shelf.close()
        if self._error:
            raise self._error


def read_ahead(
    streams: Sequence[Iterable[T]], lanes: int, memory: int, folder: Path | None
) -> Generator[T, None, None]:
    """The items of all streams in order, while `lanes` threads make them. One lane is the caller's own thread."""
    if lanes == 1:
        for stream in streams:
            yield from stream
        return
    pool, pending, waiting = ThreadPoolExecutor(lanes), deque[Spool[T]](), deque(streams)
    most = min(len(streams), 2 * lanes)
    try:
        while waiting or pending:
            while waiting and len(pending) < most:
                pending.append(Spool(memory // most, folder))
                pool.submit(pending[-1].fill, waiting.popleft())
            yield from pending[0]
            pending.popleft()
    finally:
        for spool in pending:
            spool.end()
        pool.shutdown(cancel_futures=True)
        for spool in pending:
            spool.shelf.close()
