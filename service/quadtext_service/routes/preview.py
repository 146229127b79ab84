"""POST /preview: a page as the service sees it, for files that a browser cannot show."""

import cv2
import simplejpeg
from fastapi import APIRouter, Request, Response
from pydantic import Field

from quadtext.arrays import Pixels
from quadtext.errors import BadOptionError
from quadtext.schema import BaseOptions
from quadtext.steps import Plan, Steps
from quadtext_service.processing import Processor
from quadtext_service.routes.openapi import UPLOAD_ERRORS, upload_description
from quadtext_service.uploads import Upload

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


class PreviewOptions(BaseOptions):
    page: int = Field(1, ge=1, description="The page's number in its file, counted from 1.")


@router.post(
    "/preview",
    summary="Draw a page as the service sees it",
    response_class=Response,
    responses={200: _JPEG, **UPLOAD_ERRORS},
    openapi_extra=upload_description(PreviewOptions),
)
async def preview(request: Request) -> Response:
    processor: Processor = request.app.state.processor
    limits, upload = processor.reader.limits, await Upload.receive(request)
    document, options = await processor.offload(lambda: upload.parse(PreviewOptions, limits))
    count = len(document.page_pixels)
    if options.page > count:
        raise BadOptionError(f"option 'page': the file's last page is {count}")
    jpeg = await processor.run_page(document, options.page - 1, _plan)
    return Response(jpeg, media_type="image/jpeg", headers={PAGE_COUNT_HEADER: str(count)})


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
