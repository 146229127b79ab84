"""The dynamic micro-batcher: a queue and worker threads. It knows neither HTTP nor models."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from quadtext.errors import DeviceLostError, OverloadedError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Policy:
    """A batch has at most `items` and `cost`. It waits `window` seconds for announced items."""

    workers: int
    items: int
    cost: int
    window: float = 0.0


@dataclass(slots=True, eq=False)
class _Entry(Generic[T]):
    item: T
    cost: int
    arrived: float = field(default_factory=time.monotonic)
    future: Future[None] = field(default_factory=Future)


class Batcher(Generic[T]):
    """Calls `work` on batches of items, which hold their own results.

    The queue has no bound of its own: callers are admitted before they get here.
    """

    def __init__(
        self,
        work: Callable[[Sequence[T]], None],
        policy: Policy,
        on_batch: Callable[[list[float]], None] = lambda waits: None,
    ) -> None:
        """`on_batch` is told how many seconds each item of a batch waited."""
        self._work, self._policy, self._on_batch = work, policy, on_batch
        self._queue: deque[_Entry[T]] = deque()
        self._changed = threading.Condition()
        self._announced = self._idle = 0
        self._closed = False
        self.fault: DeviceLostError | None = None
        self._threads = [
            threading.Thread(target=self._serve, name=f"batcher-{number}", daemon=True)
            for number in range(policy.workers)
        ]
        for thread in self._threads:
            thread.start()

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def healthy(self) -> bool:
        return self.fault is None and all(thread.is_alive() for thread in self._threads)

    async def submit(self, item: T, cost: int) -> None:
        """Return once the item has been worked on. Cancelling drops it, unless it is in a batch."""
        entry = _Entry(item, cost)
        with self._changed:
            if self._closed:
                raise OverloadedError("the service is shutting down")
            self._queue.append(entry)
            self._changed.notify()
        try:
            await asyncio.wrap_future(entry.future)
        except asyncio.CancelledError:
            with self._changed:
                if entry in self._queue:
                    self._queue.remove(entry)
            raise

    @contextmanager
    def announce(self) -> Iterator[None]:
        """Say that an item is on its way, and may be worth a batch's wait."""
        with self._changed:
            self._announced += 1
        try:
            yield
        finally:
            with self._changed:
                self._announced -= 1
                if self._queue:
                    self._changed.notify()

    def close(self) -> None:
        """Finish the batches under way, and refuse the rest."""
        with self._changed:
            self._closed = True
            while self._queue:
                future = self._queue.popleft().future
                if future.set_running_or_notify_cancel():
                    future.set_exception(OverloadedError("the service is shutting down"))
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while not self._closed:
            self._run_next()

    def _run_next(self) -> None:
        if batch := self._take():
            now = time.monotonic()
            self._on_batch([now - entry.arrived for entry in batch])
            self._run(batch)

    def _take(self) -> list[_Entry[T]]:
        with self._changed:
            self._idle += 1
            while not self._closed and (wait := self._wait()) != 0:
                self._changed.wait(wait)
            # Without a window to fill, the idle workers share what is queued.
            share = -(-len(self._queue) // (1 if self._policy.window else self._idle))
            self._idle -= 1
            batch: list[_Entry[T]] = []
            cost = 0
            while self._queue and len(batch) < min(share, self._policy.items):
                if batch and cost + self._queue[0].cost > self._policy.cost:
                    break
                entry = self._queue.popleft()
                if entry.future.set_running_or_notify_cancel():
                    batch.append(entry)
                    cost += entry.cost
            if self._queue:
                self._changed.notify()
            return batch

    def _wait(self) -> float | None:
        """Seconds until a batch is due; None while the queue is empty."""
        if not self._queue:
            return None
        policy = self._policy
        full = len(self._queue) >= policy.items or sum(e.cost for e in self._queue) >= policy.cost
        if full or not self._announced:
            return 0
        return max(self._queue[0].arrived + policy.window - time.monotonic(), 0)

    def _run(self, batch: list[_Entry[T]]) -> None:
        try:
            self._work([entry.item for entry in batch])
        except Exception as error:
            if isinstance(error, DeviceLostError):
                self.fault = error
            for entry in batch:
                if len(batch) > 1 and self.fault is None:
                    self._run([entry])
                else:
                    entry.future.set_exception(error)
        else:
            for entry in batch:
                entry.future.set_result(None)
