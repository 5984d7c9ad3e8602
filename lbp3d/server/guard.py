"""What every request passes before a byte of its body is read: the token, and the limit on its size."""

import os
import secrets
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lbp3d.server.responses import JsonLine, error_response

MAX_REQUEST_BYTES = 64 * 2**20
TOO_LARGE = f"the request is past the limit of {MAX_REQUEST_BYTES:,} bytes; send fewer or smaller scans"

_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. A FastAPI dependency would run only after the uploads were saved.

    Args:
        open_paths: the page's own files. They hold no data, and a browser can send no token for them.
    """

    def __init__(self, app: ASGIApp, token: str, open_paths: Collection[str]) -> None:
        self._app, self._token, self._open_paths = app, os.fsencode(token), open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JsonLine | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").encode("latin-1").partition(b" ")
        has_token = scheme.lower() == b"bearer" and secrets.compare_digest(token.strip(), self._token)
        if not has_token and not (scope["method"] == "GET" and scope["path"] in self._open_paths):
            return error_response(401, "the token is missing or wrong; send Authorization: Bearer TOKEN")
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return error_response(413, TOO_LARGE)
        return None
