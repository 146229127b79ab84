"""A reply that is sent a line at a time."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from quadtext.schema import MEDIA_TYPES


class Lines(StreamingResponse):
    """A line is made only once the client has taken most of the last one."""

    def __init__(self, lines: AsyncGenerator[bytes, None]) -> None:
        # Without this header, nginx holds lines back until its buffer is full.
        super().__init__(lines, 200, {"X-Accel-Buffering": "no"}, MEDIA_TYPES["ndjson"])
        self._lines = lines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Admission watches for the caller's leaving, which Starlette would do here."""
        async with aclosing(self._lines):
            await self.stream_response(send)
