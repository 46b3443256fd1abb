"""Queues of intermediate results that move to disk when they outgrow their share of memory."""

import pickle
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Filled once and read once, by one thread or by two at a time.

    Items are stored until the reader has caught up. After that they are handed over, and the filler waits once it
    is `lead` items ahead. The file has no name, so it cannot outlive the process or be tampered with.
    """

    def __init__(self, memory: int, folder: Path, lead: int = 1) -> None:
        self._lead = lead
        self._file = tempfile.SpooledTemporaryFile(max(memory, 1), dir=str(folder))  # noqa: SIM115
        self._changed = threading.Condition()
        self._offsets: deque[int] = deque()
        self._handed: deque[T] = deque()
        self._caught_up = self._ended = False
        self._error: Exception | None = None

    def fill(self, items: Iterable[T]) -> Self:
        """An error in making the items is raised to the reader, after the items before it."""
        try:
            for item in items:
                with self._changed:
                    self._changed.wait_for(lambda: len(self._handed) < self._lead or self._ended)
                    if self._ended:
                        break
                    if self._caught_up:
                        self._handed.append(item)
                    else:
                        offset = self._file.seek(0, 2)
                        pickle.dump(item, self._file, protocol=5)
                        self._offsets.append(offset)
                    self._changed.notify_all()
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

    def wait(self) -> None:
        """Until the last item is stored."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended)

    def __iter__(self) -> Iterator[T]:
        with self._file:
            while True:
                with self._changed:
                    if self._offsets:
                        self._file.seek(self._offsets.popleft())
                        item = pickle.load(self._file)
                    else:
                        self._caught_up = True
                        self._changed.wait_for(lambda: self._handed or self._ended)
                        if not self._handed:
                            break
                        item = self._handed.popleft()
                        self._changed.notify_all()
                yield item
        if self._error:
            raise self._error


def read_ahead(
    streams: Iterable[Iterable[T]], lanes: int, memory: int, folder: Path, lead: int
) -> Generator[Spool[T], None, None]:
    """A spool for each stream, in order, while `lanes` threads fill it and the next few. Read each to its end."""
    pool, pending = ThreadPoolExecutor(lanes), deque[Spool[T]]()
    try:
        for stream in streams:
            pending.append(Spool(memory, folder, lead))
            pool.submit(pending[-1].fill, stream)
            if len(pending) > 2 * lanes:
                yield pending[0]
                pending.popleft()
        yield from pending
    finally:
        for spool in pending:
            spool.end()
        pool.shutdown(cancel_futures=True)
