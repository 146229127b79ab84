"""The one thread that uses a GPU. It batches the records of all callers, in every process.

Each size of input belongs to a lane, which is a stream. A lane has one batch in flight, and what
arrives meanwhile forms the next. So a lone call waits for nothing, and batches grow with the load.
"""

import logging
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from quadtext.arrays import Pixels
from quadtext.errors import DeviceLostError
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.channel import Link
from quadtext.runtime.cuda.records import Size

_Record = tuple[Link, int]
# While batches are in flight, the thread looks at them and at the sockets so often.
_POLL_SECONDS = 30e-6


class Runner(Protocol):
    """What runs batches. Its calls raise MemoryError if they do not fit, or DeviceLostError."""

    classes: int

    def attach(self, block: Pixels) -> int:
        """Let the device read and write these bytes of the host, and give their address there."""

    def detach(self, block: Pixels) -> None: ...

    def start(self, size: Size, addresses: Sequence[int]) -> None:
        """Queue the records at these addresses on their size's lane, which must be idle."""

    def is_idle(self, lane: int) -> bool: ...

    def warm(self, size: Size, count: int) -> None:
        """Prepare for batches of this shape. Their lane must be idle."""

    def close(self) -> None: ...


@dataclass(slots=True)
class _Lane:
    """The sizes that wait take turns."""

    waiting: dict[Size, list[_Record]] = field(default_factory=dict)
    running: list[_Record] = field(default_factory=list)


class Dispatcher:
    """It ends when it is closed, or when the last of its callers has gone."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.calls = 0
        """How often callers have waited for the GPU."""
        self._lanes = [_Lane() for _ in range(buckets.LANES)]
        self._most = {size: buckets.largest_batch(size) for size in buckets.SIZES}
        self._addresses: dict[Link, int] = {}
        self._errands: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._bell, self._ringer = socket.socketpair()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._bell, selectors.EVENT_READ)
        self._ending = False
        self._thread = threading.Thread(target=self._serve, name="dispatcher", daemon=True)
        self._thread.start()

    def connect(self, count: int, nbytes: int) -> list[socket.socket]:
        """The far ends of new links, each with a block of `nbytes`."""

        def add() -> socket.socket:
            link, far_end = Link.pair(nbytes)
            self._addresses[link] = self.runner.attach(link.block)
            self._selector.register(link.socket, selectors.EVENT_READ, link)
            return far_end

        return self.run(lambda: [add() for _ in range(count)])

    def warm(self, shapes: Sequence[buckets.Shape]) -> None:
        def warm_all() -> None:
            for count, height, width in shapes:
                size = Size(height, width)
                try:
                    self.runner.warm(size, count)
                except MemoryError:
                    if count == 1:
                        raise
                    self._halve(size, count)

        self.run(warm_all)

    def run[T](self, errand: Callable[[], T]) -> T:
        """Do something in the dispatcher's thread, while no batch is in flight."""
        future: Future[T] = Future()
        self._errands.append((errand, future))
        self._ringer.send(b".")
        return future.result()

    def close(self) -> None:
        self._ending = True
        with suppress(OSError):  # The thread has ended already.
            self._ringer.send(b".")
        self._thread.join()

    def _serve(self) -> None:
        try:
            while self._is_busy() or not self._ending:
                self._step()
        finally:
            # Whatever ended the thread, no caller may be left waiting.
            for link in list(self._addresses):
                self._drop(link)
            for each in (self.runner, self._selector, self._bell, self._ringer):
                each.close()

    def _is_busy(self) -> bool:
        return any(lane.running or lane.waiting for lane in self._lanes)

    def _step(self) -> None:
        busy = self._is_busy()
        events = self._selector.select(0 if busy else None)
        for key, _ in events:
            if key.data is None:
                self._bell.recv(4096)
            else:
                self._receive(key.data)
        moved = [self._advance(number, lane) for number, lane in enumerate(self._lanes)]
        while self._errands and not any(lane.running for lane in self._lanes):
            errand, future = self._errands.popleft()
            try:
                future.set_result(errand())
            except Exception as error:
                future.set_exception(error)
        if busy and not events and not any(moved):
            time.sleep(_POLL_SECONDS)

    def _receive(self, link: Link) -> None:
        if (places := link.receive()) is None:
            if not link.unfinished:
                self._drop(link)
                self._ending |= not self._addresses
            return
        self.calls += 1
        for size, offset in places:
            waiting = self._lanes[buckets.LANE_OF[size]].waiting
            waiting.setdefault(size, []).append((link, self._addresses[link] + offset))

    def _drop(self, link: Link) -> None:
        del self._addresses[link]
        self._selector.unregister(link.socket)
        link.socket.close()
        self.runner.detach(link.block)

    def _advance(self, number: int, lane: _Lane) -> bool:
        """Answer the lane's batch if it is done, and start its next. Gives whether it did any."""
        moved = False
        try:
            if lane.running and self.runner.is_idle(number):
                moved = self._finish(lane, None)
            if lane.waiting and not lane.running and not self._errands:
                moved = self._start(lane)
        except Exception as error:
            if not isinstance(error, DeviceLostError | MemoryError):
                logging.getLogger(__name__).exception("a batch has failed")
            moved = self._finish(lane, error.with_traceback(None))
        return moved

    def _start(self, lane: _Lane) -> bool:
        size = next(iter(lane.waiting))
        records, most = lane.waiting.pop(size), self._most[size]
        lane.running = records[:most]
        if rest := records[most:]:
            lane.waiting[size] = rest
        try:
            self.runner.start(size, [address for _, address in lane.running])
        except MemoryError:
            if len(lane.running) == 1:
                raise
            self._halve(size, len(lane.running))
            lane.running, lane.waiting[size] = [], records
        return True

    def _finish(self, lane: _Lane, error: Exception | None) -> bool:
        for link, _ in lane.running:
            link.finish_one(error)
        lane.running = []
        return True

    def _halve(self, size: Size, count: int) -> None:
        self._most[size] = most = min(buckets.padded(count) // 2, self._most[size])
        logging.getLogger(__name__).warning(
            "batches of over %d inputs of %d by %d do not fit the GPU", most, *size[::-1]
        )
