"""The detector on a CPU, with faster copies for the commonest size of canvas.

A network that is compiled for one size skips OpenVINO's planning at each call, and two reorderings
of its input and outputs. That is a seventh of the time, and the answers are the same. Pictures
mostly come from one kind of camera or scanner, so one size takes most of the work.
"""

import math
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from quadtext.runtime.cpu.memory import release_freed_memory
from quadtext.runtime.cpu.network import Network

Size = tuple[int, int]
"""Height and width."""

# The commonest size is first chosen after so many canvases, and anew after each so many more.
_FIRST_CHOICE, _LATER_CHOICES = 24, 2000
# It must have this share of their pixels, to be worth a second of compiling.
_COMMON = 0.4
# The most cores that one canvas is spread over.
_MOST_CORES = 4


class Detectors:
    """`any_size` serves each canvas until the copies are ready, and the other sizes afterwards."""

    def __init__(self, path: Path, threads: int) -> None:
        self._path, self._threads = path, threads
        self.any_size = Network(path, threads, threads)
        self._lock, self._compiler = threading.Lock(), ThreadPoolExecutor(1, "compiler")
        self._pixels, self._until_choice = Counter[Size](), _FIRST_CHOICE
        self._copies: dict[Size, Future[tuple[Network, Network]]] = {}

    def choose(self, size: Size, *, alone: bool) -> Network:
        """`alone` says that the other cores are idle, and may share in this canvas."""
        with self._lock:
            self._count(size)
            copies = self._copies.get(size)
        return copies.result()[alone] if copies and copies.done() else self.any_size

    def close(self) -> None:
        self._compiler.shutdown()

    def _count(self, size: Size) -> None:
        self._pixels[size] += math.prod(size)
        self._until_choice -= 1
        if self._until_choice:
            return
        [(commonest, pixels)] = self._pixels.most_common(1)
        if pixels >= _COMMON * self._pixels.total() and commonest not in self._copies:
            self._copies = {commonest: self._compiler.submit(self._compiled, commonest)}
        self._pixels, self._until_choice = Counter(), _LATER_CHOICES

    def _compiled(self, size: Size) -> tuple[Network, Network]:
        """One copy with a core for each canvas, and one with several for a lone canvas."""
        each = Network(self._path, self._threads, self._threads, size=size)
        cores = min(self._threads, _MOST_CORES)
        spread = Network(self._path, cores, size=size) if cores > 1 else each
        release_freed_memory()
        return each, spread
