"""Bearer keys."""

import hmac
from collections.abc import Sequence

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from quadtext.errors import UnauthorizedError

# The probes, and the pages, which hold no data and which a browser opens without a key.
_OPEN_PATHS = ("/healthz", "/readyz", "/", "/docs", "/openapi.json")


class RequireKey:
    """The metrics port, where there is one, asks for no key and serves nothing but /metrics."""

    def __init__(self, app: ASGIApp, keys: Sequence[SecretStr], metrics_port: int | None) -> None:
        self._app, self._keys = app, [key.get_secret_value().encode() for key in keys]
        self._metrics_port = metrics_port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_http = scope["type"] == "http"
        if is_http and self._metrics_port and scope["server"][1] == self._metrics_port:
            if (scope["method"], scope["path"]) != ("GET", "/metrics"):
                raise HTTPException(404, "this port serves GET /metrics alone")
        elif is_http and self._keys and not _is_open(scope["path"]):
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            matches = [
                hmac.compare_digest(given.strip().encode("latin-1"), key) for key in self._keys
            ]
            if scheme.lower() != "bearer" or not any(matches):
                raise UnauthorizedError("send a valid API key as 'Authorization: Bearer KEY'")
        await self._app(scope, receive, send)


def _is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith("/static/")
