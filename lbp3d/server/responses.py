"""The server's JSON: one line, as the commands print it."""

import json
from typing import Any

from fastapi.responses import JSONResponse


def json_text(content: Any) -> str:
    """NaN and infinity become null. It is ASCII, since a name from a folder need not be valid Unicode."""
    return json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None))


class JsonLine(JSONResponse):
    def render(self, content: Any) -> bytes:
        return f"{json_text(content)}\n".encode()


def error_response(status: int, error: object, **more: Any) -> JsonLine:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonLine({"error": " ".join(str(error).split()), **more}, status, headers)
