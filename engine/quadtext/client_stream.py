"""The client's side of a stream of pages, and of errors."""

import asyncio
import queue
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import aclosing, closing, contextmanager

import httpx
from pydantic import TypeAdapter, ValidationError

from quadtext import errors
from quadtext.errors import QuadtextError, ServiceError
from quadtext.schema import ErrorDetail, ErrorReply, LastLine, PageErrorLine, Result

OnError = Callable[[QuadtextError], object]
_Line = Result | PageErrorLine | ErrorReply | LastLine
_LINE: TypeAdapter[_Line] = TypeAdapter(_Line)


class PageStream:
    """Turns the parts of an ndjson reply into results."""

    def __init__(self, on_error: OnError | None) -> None:
        self._on_error, self._rest, self._done = on_error, b"", False

    def feed(self, part: bytes) -> Iterator[Result]:
        # Not httpx's lines, which also end at characters that a JSON string may hold.
        *lines, self._rest = (self._rest + part).split(b"\n")
        for text in lines:
            try:
                line = _LINE.validate_json(text)
            except ValidationError:
                raise ServiceError(f"not a line of a stream of pages: {text[:200]!r}") from None
            if isinstance(line, Result):
                yield line
            elif isinstance(line, LastLine):
                self._done = True
            elif not isinstance(line, PageErrorLine):
                raise reported(line.error)
            elif self._on_error:
                self._on_error(reported(line.error, line.page))
            else:
                raise reported(line.error, line.page)

    def finish(self) -> None:
        if not self._done:
            raise ServiceError("the stream ended before its last page")


def read_ahead(reply: httpx.Response) -> Generator[bytes, None, None]:
    """The reply's parts, taken as they come: the service drops a caller that stops reading."""
    parts: queue.SimpleQueue[bytes | Exception | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def take() -> None:
        try:
            with closing(reply), translated():
                for part in reply.iter_bytes():
                    if abandoned.is_set():
                        break
                    parts.put(part)
        except Exception as error:
            parts.put(error)
        parts.put(None)

    threading.Thread(target=take, daemon=True).start()
    try:
        while (item := parts.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        abandoned.set()


async def read_ahead_async(reply: httpx.Response) -> AsyncGenerator[bytes, None]:
    parts: asyncio.Queue[bytes | None] = asyncio.Queue()

    async def take() -> None:
        async with aclosing(reply):
            with translated():
                async for part in reply.aiter_bytes():
                    parts.put_nowait(part)

    taking = asyncio.create_task(take())
    taking.add_done_callback(lambda _: parts.put_nowait(None))
    try:
        while (item := await parts.get()) is not None:
            yield item
        taking.result()
    finally:
        taking.cancel()
        await asyncio.gather(taking, return_exceptions=True)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        raise ServiceError(f"no whole reply from {error.request.url}: {error!r}") from error


def reported(detail: ErrorDetail, page: int | None = None) -> QuadtextError:
    error = errors.from_code(detail.code, detail.message)
    error.request_id, error.page = detail.request_id, page
    return error
