"""What every request gets: an id, a log line, metrics, and any error as JSON."""

import asyncio
import re
import time
import uuid
from contextlib import suppress
from http import HTTPStatus

import structlog
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from quadtext.errors import DeviceLostError, OverloadedError, QuadtextError
from quadtext_service.telemetry import Metrics, log

_PLAIN_ID = re.compile(r"[\x21-\x7e]{1,128}")
_QUIET_ROUTES = ("/healthz", "/readyz", "/metrics")
_LINGER_SECONDS = 10
_STREAM_HEADER = (b"content-type", b"application/x-ndjson")
_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: frozenset[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, began = Headers(scope=scope), time.perf_counter()
        given = headers.get("x-request-id", "")
        request_id = given if _PLAIN_ID.fullmatch(given) else uuid.uuid4().hex
        structlog.contextvars.bind_contextvars(request_id=request_id)
        scope["state"]["request_id"] = request_id
        unread, status, streamed = scope["method"] == "POST", 0, False
        # Such a client holds its body back until it is asked for.
        waiting = "expect" in headers

        async def noting_receive() -> Message:
            nonlocal unread, waiting
            waiting = False
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def noting_send(message: Message) -> None:
            nonlocal status, streamed
            if message["type"] == "http.response.start":
                status, streamed = message["status"], _STREAM_HEADER in message["headers"]
                own = [
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
                # The server could not tell such a client's next request from this one's body.
                if waiting or status == HTTPStatus.REQUEST_TIMEOUT:
                    own.append((b"connection", b"close"))
                message["headers"] = [*message["headers"], *own]
            await send(message)

        try:
            await self._app(scope, noting_receive, noting_send)
            return
        except Exception as error:
            reply = _error_reply(error, request_id)
        finally:
            if status:
                self._record(scope, status, time.perf_counter() - began)
        if streamed:
            # The stream ends with its error, in place of the line that says it is done.
            await send({"type": "http.response.body", "body": bytes(reply.body) + b"\n"})
        elif not status:
            self._record(scope, reply.status_code, time.perf_counter() - began)
            start = {"status": reply.status_code, "headers": reply.raw_headers}
            await noting_send({"type": "http.response.start", **start})
            await send({"type": "http.response.body", "body": reply.body, "more_body": True})
            if unread and reply.status_code != HTTPStatus.REQUEST_TIMEOUT:
                await _discard_body(receive, 1 if waiting else _LINGER_SECONDS)
            await send({"type": "http.response.body"})

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = scope["path"] if scope["path"] in self._routes else "other"
        self._metrics.requests.labels(route, status).inc()
        if status == HTTPStatus.OK:
            self._metrics.request_seconds.labels(route).observe(seconds)
        write = log.debug if route in _QUIET_ROUTES and status == HTTPStatus.OK else log.info
        write("request", route=route, status=status, ms=round(seconds * 1000, 1))


async def _discard_body(receive: Receive, patience: float) -> None:
    """Closing on a client that is still sending would reset the connection, reply and all."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await asyncio.wait_for(receive(), patience)).get("more_body"):
                pass


def as_shown(error: Exception) -> QuadtextError:
    """What the caller is told of an error: the one place where errors become statuses."""
    if isinstance(error, HTTPException):
        shown = QuadtextError(error.detail)
        shown.status, shown.code = error.status_code, HTTPStatus(error.status_code).name.lower()
    elif isinstance(error, DeviceLostError):
        shown = OverloadedError("the device was lost, and the service is restarting")
        shown.code = error.code
    elif isinstance(error, MemoryError):
        shown = OverloadedError("the service is out of memory")
    elif isinstance(error, QuadtextError) and error.status != HTTPStatus.INTERNAL_SERVER_ERROR:
        shown = error
    else:
        log.error("request failed", exc_info=error)
        shown = QuadtextError("the service failed; its log has the cause")
    # Tracebacks hold the upload and its pixels in reference cycles, which are seldom collected.
    error.__traceback__ = error.__cause__ = error.__context__ = None
    return shown


def _error_reply(error: Exception, request_id: str) -> JSONResponse:
    shown = as_shown(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    body = {"error": {"code": shown.code, "message": str(shown), "request_id": request_id}}
    return JSONResponse(body, shown.status, headers or _ERROR_HEADERS.get(shown.status))
