"""A request's way from its bytes, through the batcher, to each page's result."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from quadtext.arrays import Pixels
from quadtext.inputs.document import Document
from quadtext.reader import Reader
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.runtime.scheduler import Job, take_turn
from quadtext.steps import Plan
from quadtext_service.batcher import Batcher, Policy
from quadtext_service.budget import PixelBudget
from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics

T = TypeVar("T")


class Processor:
    def __init__(self, reader: Reader, settings: Settings, metrics: Metrics) -> None:
        self.reader, self._metrics = reader, metrics
        info = reader.backend.info
        policy = Policy(
            info.workers,
            settings.batch_size or info.batch_size,
            settings.batch_pixels,
            settings.batch_window_ms / 1000,
        )
        self.batcher: Batcher[Job[Any]] = Batcher(
            partial(take_turn, reader.backend), policy, self._record_batch
        )
        self._pixels = PixelBudget(settings.pixel_budget)
        # One thread more than the cores, so that slow decodes do not shut out quick ones.
        self._pool = ThreadPoolExecutor((settings.threads or usable_cores()) + 1, "decoder")

    async def offload(self, work: Callable[[], T]) -> T:
        """Run off the event loop. Once begun, work holds its caller's permits until it ends."""
        future = self._pool.submit(work)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if not future.cancel():
                await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
            raise

    async def run_page(
        self, document: Document, number: int, plan: Callable[[Pixels], Plan[T]]
    ) -> T:
        """Decode one page within the pixel budget, and carry out the plan made for it."""

        def decode() -> Job[T]:
            began = time.perf_counter()
            job = Job(plan(document.page(number)))
            job.seconds["decode"] = time.perf_counter() - began
            return job

        async with self._pixels.reserve(document.page_pixels[number]):
            with self.batcher.announce():
                job = await self.offload(decode)
            while not job.done:
                self._metrics.queue_depth.set(len(self.batcher) + 1)
                try:
                    await self.batcher.submit(job, job.cost)
                finally:
                    self._metrics.queue_depth.set(len(self.batcher))
        for stage, seconds in job.seconds.items():
            self._metrics.stage_seconds.labels(stage).observe(seconds)
        return job.result()

    async def run_pages(self, document: Document, plan: Callable[[Pixels], Plan[T]]) -> list[T]:
        """Every page, as many at a time as there are workers."""
        numbers, results = iter(range(len(document.page_pixels))), dict[int, T]()

        async def work() -> None:
            for number in numbers:
                results[number] = await self.run_page(document, number, plan)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(document.page_pixels), self.reader.backend.info.workers)):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [results[number] for number in sorted(results)]

    def close(self) -> None:
        self.batcher.close()
        self._pool.shutdown(cancel_futures=True)
        self.reader.close()

    def _record_batch(self, waits: list[float]) -> None:
        self._metrics.queue_depth.set(len(self.batcher))
        self._metrics.batch_size.observe(len(waits))
        for wait in waits:
            self._metrics.queue_seconds.observe(wait)
