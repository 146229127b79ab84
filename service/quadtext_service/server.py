"""Running the application under uvicorn, and draining it on the way out."""

import asyncio
import gc
import socket
import sys
from functools import partial

import uvicorn
from fastapi import FastAPI

from quadtext.errors import BackendError, QuadtextError
from quadtext.runtime.base import Backend
from quadtext_service.app import create_app
from quadtext_service.connections import Connection, Connections
from quadtext_service.settings import Settings
from quadtext_service.telemetry import configure_logs, log

# uvicorn ticks ten times a second.
_TICKS_A_SWEEP = 5


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: Settings) -> None:
        self._connections = Connections(settings, app.state.metrics)
        config = uvicorn.Config(
            app,
            http=partial(Connection, self._connections),  # type: ignore[arg-type]
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._state, self._settings = app.state, settings
        self.failed = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets or bind(self._settings))
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("ready", url=self.url)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_A_SWEEP == 0:
            self._connections.sweep()
        self.failed = not self._state.processor.batcher.healthy
        return await super().on_tick(counter) or self.failed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The port stays open while draining, so that newcomers get a 503 that they can retry."""
        log.info("draining")
        gate, loop = self._state.gate, asyncio.get_running_loop()
        gate.draining = True
        end = loop.time() + self._settings.drain_seconds
        while (gate.held or self._connections.sending) and loop.time() < end:
            if self.force_exit:
                break
            self._connections.sweep()
            await asyncio.sleep(0.05)
        gate.abort_all()
        await super().shutdown(sockets)


def bind(settings: Settings) -> list[socket.socket]:
    """The service's port, and then that of its metrics if it has one. Neither listens yet."""
    listeners = []
    for port in (settings.port, *filter(None, [settings.metrics_port])):
        listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((settings.host, port))
        except OSError as error:
            message = f"cannot listen on {settings.host}, port {port}: {error}"
            raise QuadtextError(message) from error
        listeners.append(listener)
    return listeners


def serve(
    settings: Settings, listeners: list[socket.socket], backend: Backend | None = None
) -> None:
    configure_logs(settings.log_level)
    app = create_app(settings, settings.ready_reader(backend))
    # What exists by now lives for good, and need not be walked by each collection.
    gc.freeze()
    # A thread that comes back from a network should not wait 5 ms for its turn in Python.
    sys.setswitchinterval(0.001)
    server = Server(app, settings)
    server.run(listeners)
    if server.failed:
        raise BackendError(str(app.state.processor.batcher.fault or "a worker has died"))
