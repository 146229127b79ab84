"""The dynamic micro-batcher: a queue and worker threads. It knows neither HTTP nor models.

Requests are small, medium or long, and a batch holds one kind. Shorter ones go first. A batch under
way cannot be interrupted, so a kind that has no worker gets a spare one.
"""

import asyncio
import bisect
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

from quadtext.errors import DeviceLostError, OverloadedError

LONG_SECONDS = 0.5
"""The workers' time from which a request is long."""
# The times from which a request is of each kind but the smallest.
_KINDS = (0.05, LONG_SECONDS)
# Later items pass an item for at most this long, so that no request starves.
_MOST_HANDICAP_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Policy:
    """A batch has at most `items` and `cost`. It waits `window` seconds for announced items."""

    workers: int
    items: int
    cost: int
    window: float = 0.0


@dataclass(slots=True, eq=False)
class Usage:
    """The workers' time that one request has had, and the least that it is expected to need."""

    expected: float = 0.0
    had: float = 0.0

    @property
    def seconds(self) -> float:
        return max(self.expected, self.had)

    @property
    def long(self) -> bool:
        return self.seconds >= LONG_SECONDS

    @property
    def kind(self) -> int:
        return bisect.bisect(_KINDS, self.seconds)


@dataclass(slots=True, eq=False)
class _Entry[T]:
    item: T
    cost: int
    usage: Usage
    kind: int
    arrived: float
    rank: float
    future: Future[None] = field(default_factory=Future)


async def outcome[T](future: Future[T]) -> T:
    """Await a thread's work. Cancelling drops it if it has not begun, and else waits for it."""
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        if not future.cancel():
            await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
        raise


class Batcher[T]:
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
        self._queue: list[_Entry[T]] = []
        self._changed = threading.Condition()
        # For each busy worker, the kind of its batch.
        self._busy: dict[int, int] = {}
        self._announced = 0
        self._closed = False
        self.fault: DeviceLostError | None = None
        self._threads = [
            threading.Thread(target=self._serve, args=[n], name=f"batcher-{n}", daemon=True)
            for n in range(policy.workers + len(_KINDS))
        ]
        for thread in self._threads:
            thread.start()

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def healthy(self) -> bool:
        return self.fault is None and all(thread.is_alive() for thread in self._threads)

    async def submit(self, item: T, cost: int, usage: Usage | None = None) -> None:
        """Return once the item has been worked on. Cancelling drops it, unless it is in a batch."""
        usage, now = usage or Usage(), time.monotonic()
        rank = now + min(usage.seconds, _MOST_HANDICAP_SECONDS)
        entry = _Entry(item, cost, usage, usage.kind, now, rank)
        with self._changed:
            if self._closed:
                raise OverloadedError("the service is shutting down")
            bisect.insort(self._queue, entry, key=lambda each: each.rank)
            self._wake()
        try:
            await outcome(entry.future)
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
                self._wake()

    def close(self) -> None:
        """Finish the batches under way, and refuse the rest."""
        with self._changed:
            self._closed = True
            while self._queue:
                future = self._queue.pop().future
                if future.set_running_or_notify_cancel():
                    future.set_exception(OverloadedError("the service is shutting down"))
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self, worker: int) -> None:
        while not self._closed:
            self._run_next(worker)

    def _run_next(self, worker: int) -> None:
        if batch := self._take(worker):
            now = time.monotonic()
            self._on_batch([now - entry.arrived for entry in batch])
            self._run(batch)

    def _take(self, worker: int) -> list[_Entry[T]]:
        with self._changed:
            self._busy.pop(worker, None)
            while not self._closed and (wait := self._wait()) != 0:
                self._changed.wait(wait)
            idle = self._policy.workers - len(self._busy)
            due = self._due()
            alike = [entry for entry in due if entry.kind == due[0].kind]
            # Without a window to fill, the idle workers share what is queued.
            share = -(-len(alike) // (1 if self._policy.window else max(idle, 1)))
            batch: list[_Entry[T]] = []
            cost = 0
            for entry in alike[: min(share, self._policy.items)]:
                if batch and cost + entry.cost > self._policy.cost:
                    break
                self._queue.remove(entry)
                if entry.future.set_running_or_notify_cancel():
                    batch.append(entry)
                    cost += entry.cost
            if batch:
                self._busy[worker] = batch[0].kind
            self._wake()
            return batch

    def _wake(self) -> None:
        """A worker woken in vain would take Python's lock from one that is busy."""
        if self._due():
            self._changed.notify()

    def _due(self) -> list[_Entry[T]]:
        """The entries that one more worker may take."""
        if len(self._busy) < self._policy.workers:
            return self._queue
        served = set(self._busy.values())
        return [entry for entry in self._queue if entry.kind not in served]

    def _wait(self) -> float | None:
        """Seconds until a batch is due; None while there is nothing that this worker may take."""
        policy, queue = self._policy, self._due()
        if not queue:
            return None
        full = len(queue) >= policy.items or sum(entry.cost for entry in queue) >= policy.cost
        if full or not self._announced:
            return 0
        return max(queue[0].arrived + policy.window - time.monotonic(), 0)

    def _run(self, batch: list[_Entry[T]]) -> None:
        began = time.monotonic()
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
            seconds = (time.monotonic() - began) / len(batch)
            for entry in batch:
                entry.usage.had += seconds
                entry.future.set_result(None)
