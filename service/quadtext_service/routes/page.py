"""The try-it page, the OpenAPI page, and their files."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

FILES = Path(__file__).parents[1] / "web"
# A browser must ask before it reuses a file, or after an upgrade it could mix two versions.
_REVALIDATE = {"Cache-Control": "no-cache"}
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"
_PAGE_HEADERS = {"Content-Security-Policy": _POLICY, **_REVALIDATE}

router = APIRouter(include_in_schema=False)


class PageFiles(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=FILES)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_REVALIDATE)
        return response


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(FILES / "index.html", headers=_PAGE_HEADERS)


@router.get("/docs")
async def openapi_page() -> FileResponse:
    return FileResponse(FILES / "openapi.html", headers=_PAGE_HEADERS)
