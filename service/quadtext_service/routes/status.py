"""The probes, /info and /metrics."""

from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

import quadtext
from quadtext.errors import OverloadedError
from quadtext.reader import Reader
from quadtext.recognition.alphabet import UNKNOWN, alphabet_of
from quadtext.recognition.choices import languages_of
from quadtext.schema import ErrorReply, Limits
from quadtext.thresholds import Thresholds

router = APIRouter()
_UNWELL: dict[str, Any] = {"responses": {503: {"model": ErrorReply}}}
_KEYED: dict[str, Any] = {
    "responses": {401: {"model": ErrorReply}},
    "openapi_extra": {"security": [{}, {"key": []}]},
}


class Status(BaseModel):
    status: Literal["ok"] = "ok"


class RecognizerInfo(BaseModel):
    name: str
    sha256: str
    languages: list[str]


class Info(BaseModel):
    version: str
    backend: str
    backend_reason: str
    device: str
    precision: str
    workers: int
    model: str
    model_hashes: dict[str, str]
    alphabet: str
    languages: list[str]
    recognizers: list[RecognizerInfo]
    thresholds: Thresholds
    limits: Limits


@router.get("/healthz", summary="Whether the process can still do its work", **_UNWELL)
async def healthz(request: Request) -> Status:
    if not request.app.state.processor.batcher.healthy:
        raise HTTPException(503, "a worker or the device is lost")
    return Status()


@router.get("/readyz", summary="Whether to send requests here", **_UNWELL)
async def readyz(request: Request) -> Status:
    if request.app.state.gate.draining:
        raise OverloadedError("the service is shutting down")
    return await healthz(request)


@router.get("/info", summary="The version, back end, model and limits", **_KEYED)
async def info(request: Request) -> Info:
    reader: Reader = request.app.state.processor.reader
    backend, manifest = reader.backend.info, reader.model.manifest
    alphabet = alphabet_of(manifest.alphabet)
    added = [
        RecognizerInfo(name=each.name, sha256=each.sha256, languages=[*languages_of(each.alphabet)])
        for each in reader.model.added
    ]
    return Info(
        version=quadtext.__version__,
        backend=backend.name,
        backend_reason=backend.reason,
        device=backend.device,
        precision=backend.precision,
        workers=backend.workers,
        model=reader.model.name,
        model_hashes=manifest.sha256,
        alphabet="".join(alphabet.classes).replace(UNKNOWN, ""),
        languages=sorted(set(languages_of(alphabet)).union(*(each.languages for each in added))),
        recognizers=added,
        thresholds=manifest.thresholds,
        limits=reader.limits,
    )


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse, **_KEYED)
async def metrics(request: Request) -> Response:
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
