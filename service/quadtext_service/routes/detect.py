"""POST /detect."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from fastapi import APIRouter, Request, Response

from quadtext.inputs.document import Document
from quadtext.inputs.pages import PageInfo
from quadtext.outputs import ndjson
from quadtext.reading_task import ReadingTask, ReadPage
from quadtext.schema import MEDIA_TYPES, Options, Result
from quadtext_service import costs
from quadtext_service.middleware import as_shown
from quadtext_service.reading import PageWork, Reading
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description
from quadtext_service.routes.streams import Lines

_ADVICE = "; stream the pages with format=ndjson, or choose fewer with `pages`"
# Some 30 words are written in about the time that it takes to hand them to a thread.
_BRIEF_BYTES = 150_000
_FORMATS = {
    "description": "The words, in the chosen `format`.",
    "content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()},
}

router = APIRouter()


@router.post(
    "/detect",
    summary="Find and read the words in an image or a PDF",
    response_model=Result,
    responses={200: _FORMATS, **UPLOAD_ERRORS},
    openapi_extra=upload_description(Options),
)
async def detect(request: Request) -> Response:
    reading = await Reading.receive(request, Options)
    options, reader = reading.options, reading.reader

    def make_task(document: Document) -> ReadingTask:
        task = ReadingTask(options, reader.model, reader.limits)
        task.check(document)
        return task

    def memory(page: PageInfo) -> int:
        search = 0 if options.detector == "textboxes" else costs.proposal_search(page)
        return search + costs.reading(page, sum(scale**2 for scale in options.scales or [1]))

    task = await reading.open(make_task, options.lexicon, streamed=options.format == "ndjson")
    work = PageWork(task.plan, memory, costs.kept_page)
    if options.format == "ndjson":
        return Lines(_lines(reading, task, work, request.state.request_id))
    pages, document = await reading.all_pages(work, _ADVICE), reading.document
    writing = costs.written_pages(pages, options) + task.write_bytes(document)
    write = partial(b"".join, task.write(pages, document))
    is_brief = options.format == "json" and len(pages) == 1 and writing < _BRIEF_BYTES
    body = write() if is_brief else await reading.offload(write, writing)
    return Response(body, media_type=MEDIA_TYPES[options.format])


async def _lines(
    reading: Reading[Options], task: ReadingTask, work: PageWork[ReadPage], request_id: str
) -> AsyncGenerator[bytes, None]:
    async def line(page: ReadPage) -> bytes:
        memory = costs.written_pages([page], reading.options)
        return await reading.offload(lambda: ndjson.page_line(task.result([page])), memory)

    async with aclosing(reading.each_page(work)) as pages:
        async for number, page in pages:
            if isinstance(page, Exception):
                yield ndjson.error_line(as_shown(page), number, request_id)
            else:
                yield await line(page)
    yield ndjson.last_line(len(reading.document.pages))
