"""The lines of a stream of pages."""

from pydantic import BaseModel

from quadtext.errors import QuadtextError
from quadtext.schema import ErrorDetail, LastLine, PageErrorLine, Result


def page_line(result: Result) -> bytes:
    return _line(result)


def error_line(error: QuadtextError, number: int, request_id: str) -> bytes:
    detail = ErrorDetail(code=error.code, message=str(error), request_id=request_id)
    return _line(PageErrorLine(error=detail, page=number))


def last_line(pages: int) -> bytes:
    return _line(LastLine(done=True, pages=pages))


def _line(value: BaseModel) -> bytes:
    return value.model_dump_json().encode() + b"\n"
