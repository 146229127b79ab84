"""The threads and memory that all requests share, and a page's way through them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from quadtext.reader import Reader
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.runtime.cpu.memory import release_freed_memory
from quadtext.runtime.scheduler import Job, take_turn
from quadtext.steps import Plan
from quadtext_service.batcher import Batcher, Policy, Usage, outcome
from quadtext_service.budget import Budget, MemoryBudget
from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics

# Lexicons in use may take this share on top of the memory budget. Small ones are not counted.
_LEXICON_SHARE, _SMALL_LEXICON_BYTES = 0.1, 1_000_000
_SAMPLE_SECONDS = 0.1


class _Threads:
    """A pool that knows how much waits for it."""

    def __init__(self, count: int, name: str) -> None:
        self.pool, self._count, self._calls = ThreadPoolExecutor(count, name), count, 0

    @property
    def waiting(self) -> int:
        return max(self._calls - self._count, 0)

    async def run[T](self, work: Callable[[], T]) -> T:
        self._calls += 1
        try:
            return await outcome(self.pool.submit(work))
        finally:
            self._calls -= 1


class Processor:
    def __init__(self, reader: Reader, settings: Settings, metrics: Metrics) -> None:
        self.reader, self._metrics = reader, metrics
        info = reader.backend.info
        policy = Policy(
            info.batches or info.workers,
            settings.batch_size or info.batch_size,
            settings.batch_pixels,
            settings.batch_window_ms / 1000,
        )
        self.batcher: Batcher[Job[Any]] = Batcher(
            partial(take_turn, reader.backend), policy, self._record_batch
        )
        self._memory = MemoryBudget(settings.memory_budget_bytes)
        self._lexicons = Budget(round(settings.memory_budget_bytes * _LEXICON_SHARE))
        # Slow work has threads of its own, and more of them, since a PDF may hang one for seconds.
        cores = settings.threads or usable_cores()
        self._quick, self._slow = _Threads(cores + 1, "quick"), _Threads(2 * cores + 2, "slow")
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def waiting(self) -> int:
        """The pages and requests that wait: for memory, for a thread or for a batch."""
        others = self._memory, self._lexicons, self._quick, self._slow
        return len(self.batcher) + sum(each.waiting for each in others)

    async def report_waiting(self) -> None:
        """A wait shows while it lasts, and counts even if its request is then dropped."""
        while True:
            began = time.monotonic()
            await asyncio.sleep(_SAMPLE_SECONDS)
            self._metrics.queue_depth.set(self.waiting)
            self._metrics.waiting_seconds.inc(self.waiting * (time.monotonic() - began))

    async def offload[T](self, work: Callable[[], T], memory: int, *, long: bool = False) -> T:
        """Run off the event loop, once the `memory` bytes that it takes are free."""

        async def run() -> T:
            async with self._memory.reserve(memory, long=long):
                return await self._run(work, memory, long)

        return await self._detached(run())

    async def run_page[T](
        self, plan: Callable[[], Plan[T]], usage: Usage, peak_bytes: int, held_bytes: int
    ) -> T:
        """Decode a page and make its plan within `peak_bytes`, and carry it out in `held_bytes`."""

        def decode() -> Job[T]:
            began = time.perf_counter()
            job = Job(plan())
            job.seconds["decode"] = time.perf_counter() - began
            return job

        async def run() -> T:
            memory, long = max(peak_bytes, held_bytes), usage.long
            async with self._memory.reserve(memory, long=long) as lease:
                with self.batcher.announce():
                    job = await self._run(decode, memory, long)
                lease.shrink(held_bytes)
                try:
                    while not job.done:
                        await self.batcher.submit(job, job.cost, usage)
                finally:
                    job.close()
            for stage, seconds in job.seconds.items():
                self._metrics.stage_seconds.labels(stage).observe(seconds)
            return job.result()

        return await self._detached(run())

    @asynccontextmanager
    async def lexicon_memory(self, size: int) -> AsyncIterator[None]:
        """It is held while its request waits for pages, so it cannot come from their budget."""
        taken = await self._lexicons.take(size) if size > _SMALL_LEXICON_BYTES else 0
        try:
            yield
        finally:
            self._lexicons.give_back(taken)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.batcher.close()
        for threads in (self._quick, self._slow):
            threads.pool.shutdown(cancel_futures=True)
        self.reader.close()

    async def _run[T](self, work: Callable[[], T], memory: int, long: bool) -> T:
        large = self._memory.is_large(memory)

        def trim_and_work() -> T:
            if large:
                release_freed_memory()
            return work()

        return await (self._slow if long or large else self._quick).run(trim_and_work)

    async def _detached[T](self, work: Coroutine[None, None, T]) -> T:
        """A cancelled caller goes on at once, while work in a thread keeps its lease."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        try:
            return await asyncio.shield(task)
        finally:
            task.cancel()

    def _record_batch(self, waits: list[float]) -> None:
        self._metrics.batch_size.observe(len(waits))
        for wait in waits:
            self._metrics.queue_seconds.observe(wait)
