"""POST /detect."""

from fastapi import APIRouter, Request, Response

from quadtext.inputs.document import Document
from quadtext.reading_task import ReadingTask
from quadtext.schema import Options, Result
from quadtext_service.processing import Processor
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description
from quadtext_service.uploads import Upload

router = APIRouter()


@router.post(
    "/detect",
    summary="Find and read the words in an image",
    response_model=Result,
    responses=UPLOAD_ERRORS,
    openapi_extra=upload_description(Options),
)
async def detect(request: Request) -> Response:
    processor: Processor = request.app.state.processor
    reader, upload = processor.reader, await Upload.receive(request)

    def prepare() -> tuple[Document, ReadingTask]:
        document, options = upload.parse(Options, reader.limits)
        task = ReadingTask(options, reader.model, reader.limits)
        task.check(document)
        return document, task

    document, task = await processor.offload(prepare)
    pages = await processor.run_pages(document, task.plan)
    body = await processor.offload(lambda: task.result(pages).model_dump_json())
    return Response(body, media_type="application/json")
