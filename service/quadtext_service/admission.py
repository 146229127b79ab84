"""Admission: which uploads are let in, before their bodies are read, and for how long."""

import asyncio
from contextlib import AsyncExitStack

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from quadtext.errors import (
    DeadlineError,
    OverloadedError,
    QuadtextError,
    TooLargeError,
    UploadStalledError,
)
from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics

# Room for the options and the form's own headers beside an image of the largest size.
_ENVELOPE_BYTES = 100_000
# An upload that trickles is as good as stalled: each so many bytes earn one more second.
_SLOWEST_BYTES_A_SECOND = 8_000
# In shares of the upload budget. A small upload may overdraw it, so that a few large ones do not
# shut out photos. Results may overdraw it further, so that new uploads are refused before they are.
_SMALL_UPLOAD, _SMALL_OVERDRAFT, _RESULTS_OVERDRAFT = 1 / 32, 1 / 4, 1 / 2
# The server takes a piece only once the client has read most of the last.
_PIECE_BYTES = 65_536


class CallerLeftError(QuadtextError):
    """Nobody is there to get this reply; the status is for the logs and metrics."""

    code = "caller_left"
    status = 499


class Gate:
    """The requests under way, the bytes that they hold, and whether more may come in."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings, self._metrics = settings, metrics
        self.draining = False
        self.held: dict[InFlightRequest, int] = {}
        self._bytes = 0
        metrics.capacity.set(settings.max_requests)

    def dropped(self, reason: str, error: QuadtextError) -> QuadtextError:
        self._metrics.drops.labels(reason).inc()
        return error

    def enter(self, request: "InFlightRequest") -> None:
        if self.draining:
            raise self.dropped("draining", OverloadedError("the service is shutting down"))
        if len(self.held) >= self.settings.max_requests:
            message = f"the queue is full, at {self.settings.max_requests} requests"
            raise self.dropped("queue_full", OverloadedError(message))
        self.held[request] = 0
        self._metrics.admitted.inc()

    def add(self, request: "InFlightRequest", size: int) -> None:
        self._bytes += size
        self.held[request] += size

    def allow(self, request: "InFlightRequest", size: int, overdraft: float) -> None:
        """Let the request hold `size` bytes, unless it grows past the budget and is not alone."""
        growth, budget = size - self.held[request], self.settings.upload_budget_bytes
        if growth > 0 and self._bytes + growth > max(budget * (1 + overdraft), size):
            message = f"requests under way hold over {budget:,} bytes"
            raise self.dropped("upload_budget", OverloadedError(message))
        self.add(request, growth)

    def leave(self, request: "InFlightRequest") -> None:
        self._bytes -= self.held.pop(request)
        self._metrics.admitted.dec()

    def abort_all(self) -> None:
        for request in self.held:
            request.abort("draining", OverloadedError("the service is shutting down"))


class InFlightRequest:
    """One upload, from admission until its reply is sent. Routes find it in `state.admitted`."""

    def __init__(self, gate: Gate, headers: Headers, receive: Receive, send: Send) -> None:
        self.gate, self._receive, self._send = gate, receive, send
        self._received = 0
        self._loop = asyncio.get_running_loop()
        self._began = self._loop.time()
        self.deadline = self._began + gate.settings.deadline_seconds
        self._clock = asyncio.timeout_at(self.deadline)
        self._watcher: asyncio.Task[None] | None = None
        self._ending: tuple[str, QuadtextError] | None = None
        self._answered = False
        self.cleanup = AsyncExitStack()
        """Closed once the reply has been sent or given up."""
        self.advice = ""
        """What the error adds if the deadline passes."""
        growth = 1.37 if "json" in headers.get("content-type", "") else 1  # base64, in lines
        self._most_bytes = growth * gate.settings.max_bytes + _ENVELOPE_BYTES
        self._check_size(int(headers.get("content-length", 0)))

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        self.gate.enter(self)
        scope["state"]["admitted"] = self
        try:
            async with self.cleanup, self._clock:
                await app(scope, self._receive_body, self._reply)
        except TimeoutError:
            passed = f"the deadline of {self.gate.settings.deadline_seconds:g} s has passed"
            overdue = "deadline", DeadlineError(passed + self.advice)
            raise self.gate.dropped(*self._ending or overdue) from None
        finally:
            self.gate.leave(self)
            self._ending = None
            if self._watcher:
                self._watcher.cancel()

    def hold(self, size: int) -> None:
        """Charge the upload at the size that it has now, or refuse it."""
        small = size <= self.gate.settings.upload_budget_bytes * _SMALL_UPLOAD
        self.gate.allow(self, size, _SMALL_OVERDRAFT * small)

    def keep(self, size: int) -> None:
        """Charge a page's result too, or refuse the request."""
        self.gate.allow(self, self.gate.held[self] + size, _RESULTS_OVERDRAFT)

    def abort(self, reason: str, error: QuadtextError) -> None:
        if not self._answered and not self._clock.expired():
            self._ending = reason, error
            self._clock.reschedule(0)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            limit = self.gate.settings.max_bytes
            raise TooLargeError(f"the upload is over the limit of {limit:,} bytes")

    async def _receive_body(self) -> Message:
        patience = self.gate.settings.stall_seconds
        earned = self._began + self._received / _SLOWEST_BYTES_A_SECOND
        try:
            async with asyncio.timeout_at(min(self._loop.time(), earned) + patience):
                message = await self._receive()
        except TimeoutError:
            error = UploadStalledError(f"the upload stalled for {patience:g} s")
            raise self.gate.dropped("stalled", error) from None
        if message["type"] == "http.disconnect":
            raise self.gate.dropped("disconnect", CallerLeftError("the caller has left"))
        # Bytes count as they arrive; a length that is only declared takes no memory.
        self._received += len(message.get("body", b""))
        self._check_size(self._received)
        self.hold(self._received)
        if not message.get("more_body"):
            self._watcher = asyncio.create_task(self._watch())
        return message

    async def _watch(self) -> None:
        """After the body, the server's only message is that the connection has ended."""
        await self._receive()
        self.abort("disconnect", CallerLeftError("the caller has left"))

    async def _reply(self, message: Message) -> None:
        """A reply has no deadline, and keeps its request's place until the client has taken it."""
        if message["type"] == "http.response.start" and not (self._ending or self._clock.expired()):
            self._clock.reschedule(None)
        body = message.get("body", b"")
        self.gate.add(self, len(body))
        starts = range(0, len(body), _PIECE_BYTES)
        for start in starts[:-1]:
            piece = body[start : start + _PIECE_BYTES]
            await self._send({**message, "body": piece, "more_body": True})
        await self._send({**message, "body": body[starts[-1] :]} if body else message)
        self.gate.add(self, -len(body))
        self._answered = message["type"] == "http.response.body" and not message.get("more_body")


class Admission:
    """Plain ASGI middleware: FastAPI's own hooks run only after a body has been read."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "POST":
            await InFlightRequest(self._gate, Headers(scope=scope), receive, send).run(
                self._app, scope
            )
        else:
            await self._app(scope, receive, send)
