"""What the drills share: a client, a clock and a memory gauge."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp

from tests.support.servers import Running

type Figures = dict[str, Any]


def session_at(server: Running) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(server.url, connector=aiohttp.TCPConnector(limit=0))


def lasting(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


def metric(text: str, name: str) -> float:
    return float(text.partition(f"\nquadtext_{name} ")[2].split()[0])


@contextmanager
def peak_memory(server: Running) -> Iterator[Callable[[], int]]:
    """Gives the most megabytes so far that the service and its PDF processes have held at once."""
    most, done = 0.0, threading.Event()

    def watch() -> None:
        nonlocal most
        while not done.wait(0.05):
            most = max(most, server.megabytes())

    (thread := threading.Thread(target=watch)).start()
    try:
        yield lambda: round(max(most, server.megabytes("VmHWM", children=False)))
    finally:
        done.set()
        thread.join()
