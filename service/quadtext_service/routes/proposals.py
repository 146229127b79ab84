"""POST /proposals and POST /heatmap."""

from functools import partial

from fastapi import APIRouter, Request, Response

from quadtext.proposals.tasks import ProposalTask, as_png, plan_heat_map
from quadtext.schema import BaseOptions, ProposalOptions, Proposals
from quadtext_service.processing import Processor
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description
from quadtext_service.uploads import Upload

router = APIRouter()
_PNG = {"description": "A grey PNG of the page's size.", "content": {"image/png": {}}}


@router.post(
    "/proposals",
    summary="List the places that may hold a word",
    response_model=Proposals,
    responses=UPLOAD_ERRORS,
    openapi_extra=upload_description(ProposalOptions),
)
async def proposals(request: Request) -> Response:
    processor: Processor = request.app.state.processor
    reader, upload = processor.reader, await Upload.receive(request)
    document, options = await processor.offload(
        lambda: upload.parse(ProposalOptions, reader.limits)
    )
    task = ProposalTask(options, reader.model.rankers, reader.model.manifest.thresholds)
    pages = await processor.run_pages(document, task.plan)
    body = await processor.offload(lambda: task.result(pages).model_dump_json())
    return Response(body, media_type="application/json")


@router.post(
    "/heatmap",
    summary="Draw the probability of text on the first page",
    responses={200: _PNG, **UPLOAD_ERRORS},
    openapi_extra=upload_description(BaseOptions),
)
async def heatmap(request: Request) -> Response:
    processor: Processor = request.app.state.processor
    reader, upload = processor.reader, await Upload.receive(request)
    document, _ = await processor.offload(lambda: upload.parse(BaseOptions, reader.limits))
    picture = await processor.run_page(
        document, 0, partial(plan_heat_map, thresholds=reader.model.manifest.thresholds)
    )
    return Response(await processor.offload(lambda: as_png(picture)), media_type="image/png")
