"""The HTTP client, sync and async. It imports neither the engine nor its libraries."""

import asyncio
import random
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack

import httpx
from pydantic import ValidationError

from quadtext import errors
from quadtext.errors import OverloadedError, ServiceError
from quadtext.schema import (
    BaseOptions,
    ErrorReply,
    Options,
    ProposalOptions,
    Proposals,
    Result,
    parse_options,
)

__all__ = ["AsyncClient", "Client", "DetectOptions", "ProposeOptions"]

Image = str | Path | bytes
_KINDS = {kind.code: kind for kind in vars(errors).values() if hasattr(kind, "code")}


class DetectOptions(TypedDict, total=False):
    """The keywords of `detect`; `quadtext.schema.Options` describes them."""

    min_score: float
    recognize: bool
    lexicon: str | list[str]
    lexicon_mode: Literal["prefer", "only"]
    allowlist: str
    spelling: bool
    scales: list[float]
    region: tuple[float, float, float, float]
    characters: bool
    detector: Literal["textboxes", "proposals", "both"]


class ProposeOptions(TypedDict, total=False):
    """The keywords of `propose`; `quadtext.schema.ProposalOptions` describes them."""

    strategy: Literal["early_pruning", "late_suppression", "mean_probability", "baseline"]
    ranker: Literal["heatmap", "paper"]
    limit: int


class _Base:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        retries: int = 5,
        timeout: float = 90,
        transport: Any = None,
    ) -> None:
        """A 503 is tried again `retries` times, each after the wait that the service asks for."""
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._retries, self._longest_wait = retries, timeout
        self._connect(base_url=url, headers=headers, timeout=timeout, transport=transport)

    def _connect(self, **settings: Any) -> None:
        raise NotImplementedError

    def _wait_after(self, reply: httpx.Response, attempt: int) -> float | None:
        """Seconds until the next try, with jitter so that refused callers spread out."""
        if reply.status_code != httpx.codes.SERVICE_UNAVAILABLE or attempt >= self._retries:
            return None
        wait = _seconds(reply.headers.get("retry-after", "1"))
        return wait * random.uniform(1, 1.5) if wait <= self._longest_wait else None


class Client(_Base):
    def _connect(self, **settings: Any) -> None:
        self._http = httpx.Client(**settings)

    def detect(self, image: Image, **options: Unpack[DetectOptions]) -> Result:
        """Read a file, or its bytes. A refusal is raised as its kind in `quadtext.errors`."""
        return Result.model_validate_json(self._post("/detect", _form(image, Options, options)))

    def propose(self, image: Image, **options: Unpack[ProposeOptions]) -> Proposals:
        form = _form(image, ProposalOptions, options)
        return Proposals.model_validate_json(self._post("/proposals", form))

    def heat_map(self, image: Image) -> bytes:
        """A grey PNG file."""
        return self._post("/heatmap", _form(image, BaseOptions, {}))

    def _post(self, route: str, form: dict[str, Any]) -> bytes:
        for attempt in count():
            with _translated():
                reply = self._http.post(route, **form)
            if (wait := self._wait_after(reply, attempt)) is None:
                break
            time.sleep(wait)
        return _content(reply)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    def _connect(self, **settings: Any) -> None:
        self._http = httpx.AsyncClient(**settings)

    async def detect(self, image: Image, **options: Unpack[DetectOptions]) -> Result:
        """As `Client.detect`."""
        form = await asyncio.to_thread(_form, image, Options, options)
        return Result.model_validate_json(await self._post("/detect", form))

    async def propose(self, image: Image, **options: Unpack[ProposeOptions]) -> Proposals:
        form = await asyncio.to_thread(_form, image, ProposalOptions, options)
        return Proposals.model_validate_json(await self._post("/proposals", form))

    async def heat_map(self, image: Image) -> bytes:
        return await self._post("/heatmap", await asyncio.to_thread(_form, image, BaseOptions, {}))

    async def _post(self, route: str, form: dict[str, Any]) -> bytes:
        for attempt in count():
            with _translated():
                reply = await self._http.post(route, **form)
            if (wait := self._wait_after(reply, attempt)) is None:
                break
            await asyncio.sleep(wait)
        return _content(reply)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _form(image: Image, kind: type[BaseOptions], options: Mapping[str, Any]) -> dict[str, Any]:
    values = parse_options(kind, dict(options)).model_dump(mode="json", exclude_defaults=True)
    fields = {k: ",".join(map(str, v)) if isinstance(v, list) else v for k, v in values.items()}
    data = image if isinstance(image, bytes) else Path(image).read_bytes()
    return {"files": {"file": ("image", data)}, "data": fields}


def _seconds(retry_after: str) -> float:
    """The header holds seconds, or a date."""
    with suppress(ValueError):
        return max(int(retry_after), 0)
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    return 1


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        raise ServiceError(f"no reply from {error.request.url}: {error!r}") from error


def _content(reply: httpx.Response) -> bytes:
    if reply.is_success:
        return reply.content
    try:
        detail = ErrorReply.model_validate_json(reply.content).error
    except ValidationError:  # A proxy's own page.
        busy = reply.status_code == httpx.codes.SERVICE_UNAVAILABLE
        kind = OverloadedError if busy else ServiceError
        raise kind(f"{reply.url} answered {reply.status_code} {reply.reason_phrase}") from None
    error = _KINDS.get(detail.code, ServiceError)(detail.message)
    error.request_id = detail.request_id
    raise error
