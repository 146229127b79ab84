"""One request's way from its upload to the results of its pages."""

import asyncio
import itertools
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from pydantic import Field
from starlette.requests import Request

from quadtext.errors import DeadlineError, DeviceLostError, OverloadedError
from quadtext.inputs.document import Document
from quadtext.inputs.pages import DecodedPage, PageInfo
from quadtext.schema import PageOptions, Pages
from quadtext.steps import Plan
from quadtext_service import costs
from quadtext_service.admission import InFlightRequest
from quadtext_service.batcher import LONG_SECONDS, Usage
from quadtext_service.pace import Pace
from quadtext_service.processing import Processor
from quadtext_service.uploads import Upload

# A request with so many pixels is long from its start.
_LONG_PIXELS = 30_000_000
# Building or writing that takes so much memory is slow too.
_SLOW_BYTES = 30_000_000


class OnePageOptions(PageOptions):
    pages: Pages | None = Field(None, description="The page, counted from 1. The first by default.")

    def page_numbers(self, count: int) -> list[int]:
        return super().page_numbers(count)[:1]


@dataclass(frozen=True, slots=True)
class PageWork[T]:
    """What a route does with each page: its plan, the bytes that it takes, and those it leaves."""

    plan: Callable[[DecodedPage], Plan[T]]
    memory: Callable[[PageInfo], int] = costs.reading
    kept: Callable[[T], int] = sys.getsizeof


class Reading[OptionsT: PageOptions]:
    """A request's options and document. What it holds is let go once its reply has been sent."""

    document: Document

    def __init__(self, request: Request, data: bytes, options: OptionsT) -> None:
        self._data, self.options = data, options
        self._processor: Processor = request.app.state.processor
        self._admitted: InFlightRequest = request.state.admitted
        self.reader = self._processor.reader

    @staticmethod
    async def receive[Kind: PageOptions](request: Request, kind: type[Kind]) -> "Reading[Kind]":
        processor: Processor = request.app.state.processor
        admitted: InFlightRequest = request.state.admitted
        upload = await Upload.receive(request)
        admitted.hold(upload.size)
        parse = partial(upload.parse, kind, processor.reader.limits)
        memory = upload.parsing_bytes
        data, options = await processor.offload(parse, memory) if memory else parse()
        admitted.hold(len(data) + sum(map(sys.getsizeof, vars(options).values())))
        return Reading(request, data, options)

    async def open[T](
        self, make_task: Callable[[Document], T], lexicon: str | None = None, streamed: bool = False
    ) -> T:
        """Measure the pages, and then make the task, which builds the lexicon if there is one."""
        processor, cleanup = self._processor, self._admitted.cleanup
        building, kept = costs.lexicon(lexicon, self.reader.limits.max_lexicon_words)
        await cleanup.enter_async_context(processor.lexicon_memory(kept))

        def open_document() -> T:
            self.document = Document(
                self._data, self.reader.limits, self.options, streamed=streamed
            )
            cleanup.callback(self.document.close)
            return make_task(self.document)

        task = await self.offload(open_document, building + costs.opening(self._data))
        pixels = [page.pixels for page in self.document.pages]
        self._usage = Usage(LONG_SECONDS * sum(pixels) / _LONG_PIXELS)
        self._pace = Pace(pixels, self._admitted.deadline)
        return task

    async def offload[T](self, work: Callable[[], T], memory: int) -> T:
        return await self._processor.offload(work, memory, long=memory > _SLOW_BYTES)

    async def _page[T](self, work: PageWork[T], index: int) -> T:
        info = self.document.pages[index]

        def plan() -> Plan[T]:
            self._pace.begin(info.pixels, loop.time())
            return work.plan(self.document.decode(index))

        loop = asyncio.get_running_loop()
        return await self._processor.run_page(plan, self._usage, info.peak_bytes, work.memory(info))

    async def only_page[T](self, work: PageWork[T]) -> T:
        await self.open(lambda _: None)
        return await self._page(work, 0)

    async def all_pages[T](self, work: PageWork[T], advice: str) -> list[T]:
        """Every page by the request's deadline. `advice` is for one that cannot meet it."""
        count, results = len(self.document.pages), list[T]()
        if count == 1:
            return [await self._page(work, 0)]
        self._admitted.advice = advice
        async with aclosing(self._begun(work)) as pages:
            async for _, page in pages:
                results.append(await page)
                self._admitted.keep(work.kept(results[-1]))
                if seconds := self._pace.hopeless(asyncio.get_running_loop().time()):
                    limit = self._admitted.gate.settings.deadline_seconds
                    message = f"the {count:,} pages would take about {seconds:,.0f} s"
                    error = DeadlineError(f"{message}, and the deadline is {limit:g} s{advice}")
                    raise self._admitted.gate.dropped("too_long", error)
        return results

    async def each_page[T](
        self, work: PageWork[T]
    ) -> AsyncGenerator[tuple[int, T | Exception], None]:
        """Each page's number, and its result or its error. Each has the whole of the deadline."""
        gate = self._admitted.gate
        seconds = gate.settings.deadline_seconds
        async with aclosing(self._begun(work)) as pages:
            async for info, page in pages:
                result: T | Exception
                try:
                    async with asyncio.timeout(seconds):
                        result = await page
                except TimeoutError:
                    late = DeadlineError(f"page {info.number}: it took over {seconds:g} s")
                    result = gate.dropped("deadline", late)
                except (DeviceLostError, OverloadedError):
                    raise
                except Exception as error:
                    result = error
                yield info.number, result

    async def _begun[T](
        self, work: PageWork[T]
    ) -> AsyncGenerator[tuple[PageInfo, asyncio.Task[T]], None]:
        """The pages in order: one at a time for each worker, and few ahead of the caller."""
        workers = self.reader.backend.info.workers
        turns = asyncio.Semaphore(workers)

        async def read(index: int) -> T:
            async with turns:
                return await self._page(work, index)

        tasks = (asyncio.create_task(read(index)) for index in range(len(self.document.pages)))
        ahead = deque(itertools.islice(tasks, 2 * workers))
        try:
            for info in self.document.pages:
                yield info, ahead[0]
                ahead.popleft()
                ahead.extend(itertools.islice(tasks, 1))
        finally:
            for task in ahead:
                if not task.cancel() and not task.cancelled():
                    task.exception()  # Otherwise asyncio logs it as never retrieved.
