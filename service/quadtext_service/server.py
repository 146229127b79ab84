"""Running the application under uvicorn, and draining it on the way out."""

import asyncio
import gc
import socket
import sys

import uvicorn
from fastapi import FastAPI

from quadtext.errors import BackendError
from quadtext_service.app import create_app
from quadtext_service.settings import Settings
from quadtext_service.telemetry import configure_logs, log

# Longer than a proxy keeps an idle connection (nginx: 60 s), so that the proxy closes it first.
_KEEP_ALIVE_SECONDS = 75


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: Settings) -> None:
        config = uvicorn.Config(
            app,
            settings.host,
            settings.port,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._state = app.state
        self.failed = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("ready", url=self.url)

    async def on_tick(self, counter: int) -> bool:
        self.failed = not self._state.processor.batcher.healthy
        return await super().on_tick(counter) or self.failed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The port stays open while draining, so that newcomers get a 503 that they can retry."""
        log.info("draining")
        drain = asyncio.create_task(self._state.gate.drain())
        while not drain.done() and not self.force_exit:
            await asyncio.wait([drain], timeout=0.1)
        await super().shutdown(sockets)


def serve(settings: Settings, listener: socket.socket | None = None) -> None:
    configure_logs(settings.log_level)
    app = create_app(settings)
    # What exists by now lives for good, and need not be walked by each collection.
    gc.freeze()
    # A thread that comes back from a network should not wait 5 ms for its turn in Python.
    sys.setswitchinterval(0.001)
    server = Server(app, settings)
    server.run([listener] if listener else None)
    if server.failed:
        raise BackendError(str(app.state.processor.batcher.fault or "a worker has died"))
