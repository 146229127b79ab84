"""The application: its parts, wired together and warmed up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

import quadtext
from quadtext.reader import Reader
from quadtext_service.admission import Admission, Gate
from quadtext_service.api_keys import RequireKey
from quadtext_service.middleware import RequestMiddleware
from quadtext_service.processing import Processor
from quadtext_service.routes import detect, page, preview, proposals, status
from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics, log

_ROUTERS = (detect.router, page.router, preview.router, proposals.router, status.router)


def create_app(settings: Settings | None = None, reader: Reader | None = None) -> FastAPI:
    settings = settings or Settings()
    reader = reader or settings.ready_reader()
    metrics = Metrics()
    info = reader.backend.info
    labels = {"backend": info.name, "device": info.device, "precision": info.precision}
    metrics.info.labels(version=quadtext.__version__, **labels).set(1)
    for name in ("tensorrt", "cuda"):
        metrics.backend_failed.labels(name).set(name in info.failed)
    log.info("models loaded", workers=info.workers, reason=info.reason, **labels)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.processor = Processor(reader, settings, metrics)
        reporting = asyncio.create_task(app.state.processor.report_waiting())
        yield
        reporting.cancel()
        app.state.processor.close()

    app: FastAPI = FastAPIOffline(
        title="quadtext",
        summary="Reads text in photos.",
        version=quadtext.__version__,
        lifespan=lifespan,
        static_url="/static/docs",
        docs_url=None,
        redoc_url=None,
        exception_handlers={HTTPException: _pass_outwards},
    )
    app.state.metrics, app.state.gate = metrics, Gate(settings, metrics)
    for router in _ROUTERS:
        app.include_router(router)
    app.mount("/static", page.PageFiles())
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}

    # The last one added is the first to see a request.
    app.add_middleware(Admission, app.state.gate)
    app.add_middleware(RequireKey, settings.api_keys, settings.metrics_port)
    app.add_middleware(RequestMiddleware, metrics, frozenset(schema["paths"]))
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID", preview.PAGE_COUNT_HEADER],
        )
    return app


async def _pass_outwards(request: Request, error: Exception) -> NoReturn:
    """Leave the framework's own errors to `RequestMiddleware`, so that all have one shape."""
    raise error
