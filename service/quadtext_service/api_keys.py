"""Bearer keys."""

import hmac
from collections.abc import Sequence

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from quadtext.errors import UnauthorizedError

# The probes, and the pages, which hold no data and which a browser opens without a key.
_OPEN_PATHS = ("/healthz", "/readyz", "/", "/docs", "/openapi.json")


class RequireKey:
    def __init__(self, app: ASGIApp, keys: Sequence[SecretStr]) -> None:
        self._app, self._keys = app, [key.get_secret_value().encode() for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not _is_open(scope["path"]):
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            matches = [
                hmac.compare_digest(given.strip().encode("latin-1"), key) for key in self._keys
            ]
            if scheme.lower() != "bearer" or not any(matches):
                raise UnauthorizedError("send a valid API key as 'Authorization: Bearer KEY'")
        await self._app(scope, receive, send)


def _is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith("/static/")
