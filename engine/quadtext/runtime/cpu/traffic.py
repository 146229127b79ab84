"""Whether the cores are otherwise idle, judged by how calls have lately overlapped."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Pages spend part of their time outside the networks, so one quiet moment says little.
_QUIET_SECONDS = 0.5


class Traffic:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._calls, self._busy_until = 0, clock()

    @contextmanager
    def call(self) -> Iterator[bool]:
        """Gives whether this call is the only one, and none have lately overlapped."""
        with self._lock:
            self._calls += 1
            alone = self._calls == 1 and self._clock() >= self._busy_until
        try:
            yield alone
        finally:
            with self._lock:
                if self._calls > 1:
                    self._busy_until = self._clock() + _QUIET_SECONDS
                self._calls -= 1
