"""POST /preview: a page as the service sees it, for files that a browser cannot show."""

import cv2
import simplejpeg
from fastapi import APIRouter, Request, Response

from quadtext.arrays import Pixels
from quadtext.steps import Plan, Steps
from quadtext_service.reading import OnePageOptions, PageWork, Reading
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description

PAGE_COUNT_HEADER = "X-Page-Count"
_LONGEST_SIDE = 2400
_JPEG = {
    "description": f"The page as a JPEG, scaled down to at most {_LONGEST_SIDE:,} pixels a side.",
    "content": {"image/jpeg": {}},
    "headers": {
        PAGE_COUNT_HEADER: {"description": "The pages in the file.", "schema": {"type": "integer"}}
    },
}

router = APIRouter()


@router.post(
    "/preview",
    summary="Draw a page as the service sees it",
    response_class=Response,
    responses={200: _JPEG, **UPLOAD_ERRORS},
    openapi_extra=upload_description(OnePageOptions),
)
async def preview(request: Request) -> Response:
    reading = await Reading.receive(request, OnePageOptions)
    jpeg = await reading.only_page(PageWork(lambda page: _plan(page.pixels)))
    headers = {PAGE_COUNT_HEADER: str(reading.document.page_count)}
    return Response(jpeg, media_type="image/jpeg", headers=headers)


def _plan(page: Pixels) -> Plan[bytes]:
    """A plan that asks nothing of the networks. As a plan, the page counts against the budgets."""
    height, width = page.shape[:2]
    if (scale := _LONGEST_SIDE / max(height, width)) < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        page = cv2.resize(page, size, interpolation=cv2.INTER_AREA)
    jpeg: bytes = simplejpeg.encode_jpeg(page, quality=85)

    def steps() -> Steps[bytes]:
        yield from ()
        return jpeg

    return Plan(page, steps())
