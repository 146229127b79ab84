"""Lending a network's few inference requests to the threads that call it."""

import heapq
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# A call is passed by smaller ones for up to this long for each byte of its input: 1 s for a tile.
_SECONDS_A_BYTE = 3e-7


class Slots[T]:
    """The smallest input goes first, so that a photo does not wait behind a document's tiles."""

    def __init__(self, items: Iterable[T]) -> None:
        self._free, self._lock = list(items), threading.Lock()
        self._waiting: list[tuple[float, int, queue.SimpleQueue[T]]] = []

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @contextmanager
    def lent(self, size: int) -> Iterator[T]:
        mine = queue.SimpleQueue[T]()
        entry = time.monotonic() + size * _SECONDS_A_BYTE, id(mine), mine
        try:
            with self._lock:
                heapq.heappush(self._waiting, entry)
                self._hand_over()
            item = mine.get()
        except BaseException:  # Ctrl-C must not lose a slot.
            with self._lock:
                self._waiting = sorted(each for each in self._waiting if each is not entry)
                self._free += [] if mine.empty() else [mine.get()]
                self._hand_over()
            raise
        try:
            yield item
        finally:
            with self._lock:
                self._free.append(item)
                self._hand_over()

    def _hand_over(self) -> None:
        while self._free and self._waiting:
            heapq.heappop(self._waiting)[2].put(self._free.pop())
