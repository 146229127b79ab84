"""Threads that share in whichever call has work left."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


class Helpers:
    """A lone call has every core, and no call waits for another's items."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(max(count, 1), "helper")

    def map[T, R](self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """The calling thread works through the items, and idle helpers take from them too."""
        waiting, results = deque(enumerate(items)), dict[int, R]()

        def drain() -> None:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = work(item)

        offers = [self._pool.submit(drain) for _ in range(min(self._count, len(items) - 1))]
        try:
            drain()
        finally:
            waiting.clear()
            begun = [offer for offer in offers if not offer.cancel()]
        for offer in begun:
            offer.result()
        return [results[index] for index in range(len(items))]

    def close(self) -> None:
        self._pool.shutdown()
