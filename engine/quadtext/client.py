"""The HTTP client, sync and async. It imports neither the engine nor its libraries."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, closing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack, overload

import httpx
from pydantic import ValidationError

from quadtext.client_stream import (
    OnError,
    PageStream,
    read_ahead,
    read_ahead_async,
    reported,
    translated,
)
from quadtext.errors import OverloadedError, QuadtextError, ServiceError
from quadtext.schema import (
    BaseOptions,
    ErrorReply,
    FileFormat,
    Options,
    PageOptions,
    ProposalOptions,
    Proposals,
    Result,
    parse_options,
)

__all__ = ["AsyncClient", "Client", "DetectOptions", "PageChoice", "ProposeOptions"]

Image = str | Path | bytes


class PageChoice(TypedDict, total=False):
    """The keywords of every call; `quadtext.schema.PageOptions` describes them."""

    pages: str | int | list[int]
    dpi: float


class DetectOptions(PageChoice, total=False):
    """The keywords of `detect`; `quadtext.schema.Options` describes them."""

    min_score: float
    recognize: bool
    lexicon: str | list[str]
    lexicon_mode: Literal["prefer", "only"]
    allowlist: str
    languages: str | list[str]
    spelling: bool
    scales: list[float]
    region: tuple[float, float, float, float]
    characters: bool
    detector: Literal["textboxes", "proposals", "both"]


class ProposeOptions(PageChoice, total=False):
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

    @overload
    def detect(
        self, image: Image, *, format: Literal["json"] = ..., **options: Unpack[DetectOptions]
    ) -> Result: ...
    @overload
    def detect(
        self, image: Image, *, format: FileFormat, **options: Unpack[DetectOptions]
    ) -> bytes: ...
    def detect(
        self, image: Image, *, format: str = "json", **options: Unpack[DetectOptions]
    ) -> Result | bytes:
        """Read a file, or its bytes. A refusal is raised as its kind in `quadtext.errors`.

        A `format` other than JSON gives the bytes of that file.
        """
        form = _form(image, Options, {**options, "format": format})
        return _detected(self._post("/detect", form).content, format)

    def detect_pages(
        self, image: Image, *, on_error: OnError | None = None, **options: Unpack[DetectOptions]
    ) -> Iterator[Result]:
        """A result for each page, as soon as the service has read it.

        A page that fails raises its error, unless `on_error` takes it; the rest then go on.
        """
        form, stream = _form(image, Options, {**options, "format": "ndjson"}), PageStream(on_error)
        with closing(read_ahead(self._post("/detect", form, stream=True))) as parts:
            for part in parts:
                yield from stream.feed(part)
        stream.finish()

    def propose(self, image: Image, **options: Unpack[ProposeOptions]) -> Proposals:
        form = _form(image, ProposalOptions, options)
        return Proposals.model_validate_json(self._post("/proposals", form).content)

    def heat_map(self, image: Image, **options: Unpack[PageChoice]) -> bytes:
        """A grey PNG file."""
        return self._post("/heatmap", _form(image, PageOptions, options)).content

    def _post(self, route: str, form: dict[str, Any], stream: bool = False) -> httpx.Response:
        for attempt in count():
            with translated():
                request = self._http.build_request("POST", route, **form)
                reply = self._http.send(request, stream=stream)
                if reply.is_success:
                    return reply
                reply.read()
            if (wait := self._wait_after(reply, attempt)) is None:
                break
            time.sleep(wait)
        raise _refusal(reply)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    def _connect(self, **settings: Any) -> None:
        self._http = httpx.AsyncClient(**settings)

    @overload
    async def detect(
        self, image: Image, *, format: Literal["json"] = ..., **options: Unpack[DetectOptions]
    ) -> Result: ...
    @overload
    async def detect(
        self, image: Image, *, format: FileFormat, **options: Unpack[DetectOptions]
    ) -> bytes: ...
    async def detect(
        self, image: Image, *, format: str = "json", **options: Unpack[DetectOptions]
    ) -> Result | bytes:
        """As `Client.detect`."""
        form = await asyncio.to_thread(_form, image, Options, {**options, "format": format})
        return _detected((await self._post("/detect", form)).content, format)

    async def detect_pages(
        self, image: Image, *, on_error: OnError | None = None, **options: Unpack[DetectOptions]
    ) -> AsyncIterator[Result]:
        """As `Client.detect_pages`."""
        form = await asyncio.to_thread(_form, image, Options, {**options, "format": "ndjson"})
        stream = PageStream(on_error)
        reply = await self._post("/detect", form, stream=True)
        async with aclosing(read_ahead_async(reply)) as parts:
            async for part in parts:
                for result in stream.feed(part):
                    yield result
        stream.finish()

    async def propose(self, image: Image, **options: Unpack[ProposeOptions]) -> Proposals:
        form = await asyncio.to_thread(_form, image, ProposalOptions, options)
        return Proposals.model_validate_json((await self._post("/proposals", form)).content)

    async def heat_map(self, image: Image, **options: Unpack[PageChoice]) -> bytes:
        form = await asyncio.to_thread(_form, image, PageOptions, options)
        return (await self._post("/heatmap", form)).content

    async def _post(self, route: str, form: dict[str, Any], stream: bool = False) -> httpx.Response:
        for attempt in count():
            with translated():
                request = self._http.build_request("POST", route, **form)
                reply = await self._http.send(request, stream=stream)
                if reply.is_success:
                    return reply
                await reply.aread()
            if (wait := self._wait_after(reply, attempt)) is None:
                break
            await asyncio.sleep(wait)
        raise _refusal(reply)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _detected(body: bytes, format: str) -> Result | bytes:
    if format == "ndjson":
        stream = PageStream(lambda _: None)
        list(stream.feed(body[body.rfind(b"\n", 0, -1) + 1 :]))
        stream.finish()
    return Result.model_validate_json(body) if format == "json" else body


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


def _refusal(reply: httpx.Response) -> QuadtextError:
    try:
        return reported(ErrorReply.model_validate_json(reply.content).error)
    except ValidationError:  # A proxy's own page.
        busy = reply.status_code == httpx.codes.SERVICE_UNAVAILABLE
        kind = OverloadedError if busy else ServiceError
        return kind(f"{reply.url} answered {reply.status_code} {reply.reason_phrase}")
