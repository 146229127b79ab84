"""POST /proposals and POST /heatmap."""

from functools import partial

from fastapi import APIRouter, Request, Response

from quadtext.inputs.pages import PageInfo
from quadtext.proposals.tasks import ProposalTask, plan_heat_png
from quadtext.schema import ProposalOptions, Proposals
from quadtext_service import costs
from quadtext_service.reading import OnePageOptions, PageWork, Reading
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description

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
    reading = await Reading.receive(request, ProposalOptions)
    model = reading.reader.model
    task = ProposalTask(reading.options, model.rankers, model.manifest.thresholds)
    sizes = await reading.open(lambda document: [info.page for info in document.pages])

    def memory(page: PageInfo) -> int:
        return costs.reading(page) + costs.proposal_search(page)

    work = PageWork(lambda page: task.plan(page.pixels), memory, lambda page: page.nbytes)
    pages = await reading.all_pages(work, "; choose fewer with `pages`")
    count = min(sum(len(page.scores) for page in pages), reading.options.most)
    writing = costs.written_proposals(count) + sum(page.nbytes for page in pages)

    def write() -> bytes:
        return task.result(pages).model_copy(update={"pages": sizes}).model_dump_json().encode()

    return Response(await reading.offload(write, writing), media_type="application/json")


@router.post(
    "/heatmap",
    summary="Draw the probability of text on a page",
    responses={200: _PNG, **UPLOAD_ERRORS},
    openapi_extra=upload_description(OnePageOptions),
)
async def heatmap(request: Request) -> Response:
    reading = await Reading.receive(request, OnePageOptions)
    plan = partial(plan_heat_png, thresholds=reading.reader.model.manifest.thresholds)
    return Response(await reading.only_page(PageWork(plan, costs.heat_map)), media_type="image/png")
