"""Connections: dropping those that make no progress, and bounding their number.

uvicorn times out only a connection that is idle after a reply. It waits without end for a first
request, for the rest of a request's head, and for a client to read its reply.
"""

import asyncio
import socket
import sys
import time
from collections import Counter
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics, log

_MOST_HEAD_BYTES = 100_000
# File descriptors kept for the models, logs, metrics and PDF processes.
_SPARE_FILES = 128
# The kernel would take megabytes of a reply at once, which hides whether the client reads them.
_MOST_UNSENT_IN_KERNEL = 65_536
# A Python that was built against old headers lacks the name of this option, which Linux has.
_UNSENT_OPTION = getattr(socket, "TCP_NOTSENT_LOWAT", 25 if sys.platform == "linux" else None)


class Connections:
    """The open connections of one server."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._patience, self._metrics = settings.stall_seconds, metrics
        self._most = _allow_files(settings.max_connections + _SPARE_FILES) - _SPARE_FILES
        # In order of their last request, or of their opening.
        self._open: dict[Connection, None] = {}
        self._dropped = Counter[str]()

    @property
    def sending(self) -> bool:
        return any(each.transport.get_write_buffer_size() for each in self._open)

    def add(self, connection: "Connection") -> None:
        """At the limit, the connection that has been idle longest makes room for the new one."""
        self._open[connection] = None
        if len(self._open) > self._most:
            self.drop(next(each for each in self._open if each.idle), "connection_limit")

    def renew(self, connection: "Connection") -> None:
        if connection in self._open:
            self._open[connection] = self._open.pop(connection)

    def remove(self, connection: "Connection") -> None:
        self._open.pop(connection, None)

    def drop(self, connection: "Connection", reason: str) -> None:
        self.remove(connection)
        connection.transport.abort()
        self._metrics.drops.labels(reason).inc()
        self._dropped[reason] += 1

    def sweep(self) -> None:
        """Drop the stalled ones, and log in one line all that were dropped since the last sweep."""
        now = time.monotonic()
        for connection in list(self._open):
            if reason := connection.stall(now, self._patience):
                self.drop(connection, reason)
        if self._dropped:
            log.warning("connections dropped", open=len(self._open), **self._dropped)
            self._dropped.clear()


class Connection(HttpToolsProtocol):
    """uvicorn's HTTP/1.1 protocol, which also notes how long it has waited for its client."""

    def __init__(self, connections: Connections, **options: Any) -> None:
        super().__init__(**options)
        self._all = connections
        self._awaited_since: float | None = time.monotonic()
        self._head_bytes = 0
        self._unsent, self._sent_at = 0, 0.0

    @property
    def idle(self) -> bool:
        """Whether no request is being answered."""
        answered = self.cycle is None or self.cycle.response_complete
        return answered and not self.transport.get_write_buffer_size()

    def stall(self, now: float, patience: float) -> str | None:
        """What the client has failed to do for `patience` seconds. Admission times an upload."""
        unsent = self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent:
            self._unsent, self._sent_at = unsent, now
        if now - self._sent_at > patience:
            return "unread_reply"
        if self.idle and self._awaited_since and now - self._awaited_since > patience:
            return "unsent_request"
        return None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if _UNSENT_OPTION:
            own = transport.get_extra_info("socket")
            own.setsockopt(socket.IPPROTO_TCP, _UNSENT_OPTION, _MOST_UNSENT_IN_KERNEL)
        self._all.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._all.remove(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._awaited_since = self._awaited_since or time.monotonic()
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _MOST_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers are over {_MOST_HEAD_BYTES:,} bytes.")

    def resume_writing(self) -> None:
        self._sent_at = time.monotonic()
        super().resume_writing()

    def on_message_begin(self) -> None:
        self._awaited_since = self._awaited_since or time.monotonic()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._all.renew(self)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._awaited_since = None
        super().on_message_complete()
        if self.cycle.response_complete:
            # The reply went out before the body's end, whose arrival stopped the keep-alive timer.
            self._unset_keepalive_if_required()
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )


def _allow_files(wanted: int) -> int:
    """Raise the limit on open files towards `wanted`, and give how many of those may be open."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
