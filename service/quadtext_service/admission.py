"""Admission: which uploads are let in, before their bodies are read, and for how long."""

import asyncio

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


class CallerLeftError(QuadtextError):
    """Nobody is there to get this reply; the status is for the logs and metrics."""

    code = "caller_left"
    status = 499


class Gate:
    """The requests under way, and whether more may come in."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings, self._metrics = settings, metrics
        self.draining = False
        self._visits: set[_InFlightRequest] = set()
        self._bytes = 0
        metrics.capacity.set(settings.max_requests)

    def dropped(self, reason: str, error: QuadtextError) -> QuadtextError:
        self._metrics.drops.labels(reason).inc()
        return error

    def enter(self, visit: "_InFlightRequest") -> None:
        if self.draining:
            raise self.dropped("draining", OverloadedError("the service is shutting down"))
        if len(self._visits) >= self.settings.max_requests:
            message = f"the queue is full, at {self.settings.max_requests} requests"
            raise self.dropped("queue_full", OverloadedError(message))
        self._visits.add(visit)
        self._metrics.admitted.inc()

    def hold(self, visit: "_InFlightRequest", size: int) -> None:
        """Count bytes as they arrive; a length that is only declared takes no memory."""
        visit.received += size
        self._bytes += size
        if self._bytes > max(self.settings.upload_budget_bytes, visit.received):
            message = f"uploads under way hold over {self.settings.upload_budget_bytes:,} bytes"
            raise self.dropped("upload_budget", OverloadedError(message))

    def leave(self, visit: "_InFlightRequest") -> None:
        self._visits.remove(visit)
        self._metrics.admitted.dec()
        self._bytes -= visit.received

    async def drain(self) -> None:
        """Refuse new work and wait for what was admitted. What outlasts the limit gets a 503."""
        self.draining = True
        loop = asyncio.get_running_loop()
        end = loop.time() + self.settings.drain_seconds
        while self._visits and loop.time() < end:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        for visit in self._visits:
            visit.abort("draining", OverloadedError("the service is shutting down"))


class _InFlightRequest:
    """One upload, from its admission to its reply."""

    def __init__(self, gate: Gate, headers: Headers, receive: Receive, send: Send) -> None:
        self._gate, self._receive, self._send = gate, receive, send
        self.received = 0
        self._loop = asyncio.get_running_loop()
        self._began = self._loop.time()
        self._clock = asyncio.timeout(gate.settings.deadline_seconds)
        self._watcher: asyncio.Task[None] | None = None
        self._replying = False
        passed = f"the deadline of {gate.settings.deadline_seconds:g} s has passed"
        self._ending: tuple[str, QuadtextError] = ("deadline", DeadlineError(passed))
        growth = 1.37 if "json" in headers.get("content-type", "") else 1  # base64, in lines
        self._most_bytes = growth * gate.settings.max_bytes + _ENVELOPE_BYTES
        self._check_size(int(headers.get("content-length", 0)))

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        self._gate.enter(self)
        try:
            async with self._clock:
                await app(scope, self._receive_body, self._reply)
        except TimeoutError:
            raise self._gate.dropped(*self._ending) from None
        finally:
            self._gate.leave(self)
            if self._watcher:
                self._watcher.cancel()

    def abort(self, reason: str, error: QuadtextError) -> None:
        if not self._replying and not self._clock.expired():
            self._ending = reason, error
            self._clock.reschedule(0)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            limit = self._gate.settings.max_bytes
            raise TooLargeError(f"the upload is over the limit of {limit:,} bytes")

    async def _receive_body(self) -> Message:
        patience = self._gate.settings.stall_seconds
        earned = self._began + self.received / _SLOWEST_BYTES_A_SECOND
        try:
            async with asyncio.timeout_at(min(self._loop.time(), earned) + patience):
                message = await self._receive()
        except TimeoutError:
            error = UploadStalledError(f"the upload stalled for {patience:g} s")
            raise self._gate.dropped("stalled", error) from None
        if message["type"] == "http.disconnect":
            raise self._gate.dropped("disconnect", CallerLeftError("the caller has left"))
        self._gate.hold(self, len(message.get("body", b"")))
        self._check_size(self.received)
        if not message.get("more_body"):
            self._watcher = asyncio.create_task(self._watch())
        return message

    async def _watch(self) -> None:
        """After the body, the server's only message is that the connection has ended."""
        await self._receive()
        self.abort("disconnect", CallerLeftError("the caller has left"))

    async def _reply(self, message: Message) -> None:
        self._replying = True
        await self._send(message)


class Admission:
    """Plain ASGI middleware: FastAPI's own hooks run only after a body has been read."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "POST":
            await _InFlightRequest(self._gate, Headers(scope=scope), receive, send).run(
                self._app, scope
            )
        else:
            await self._app(scope, receive, send)
