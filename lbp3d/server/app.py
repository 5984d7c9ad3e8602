"""The application: its routes behind the guard, with every error as one line of JSON."""

from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from lbp3d import __version__
from lbp3d.errors import InputError
from lbp3d.matching.gallery import Gallery
from lbp3d.server import schemas
from lbp3d.server.gallery_routes import gallery_routes, status_of
from lbp3d.server.guard import MAX_REQUEST_BYTES, TOO_LARGE, Guard
from lbp3d.server.live_routes import PAGE_FILES, live_routes
from lbp3d.server.live_view import LiveView
from lbp3d.server.responses import JsonLine, error_response


def create_app(
    gallery: Gallery, token: str, false_match_rate: float, view: LiveView | None = None
) -> FastAPI:
    async def answer_error(_request: Request, error: Exception) -> JsonLine:
        return error_response(*_status_and_message(error, gallery))

    kinds: list[Any] = [InputError, HTTPException, RequestValidationError, OSError, Exception]
    app = FastAPI(
        title="lbp3d",
        summary="Face recognition from depth frames and 3D scans.",
        version=__version__,
        docs_url=None,  # Both of FastAPI's own pages load their scripts from other sites.
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,  # For a body that does not state its length.
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # This only documents what `Guard` does.
        responses={"4XX": {"model": schemas.Error}, "5XX": {"model": schemas.Error}},
        exception_handlers=dict.fromkeys(kinds, answer_error),
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(gallery_routes(gallery, false_match_rate))
    if view:
        app.include_router(live_routes(view))
    app.add_middleware(Guard, token=token, open_paths=PAGE_FILES if view else ())
    return app


def _status_and_message(error: Exception, gallery: Gallery) -> tuple[int, object]:
    if isinstance(error, InputError):
        return status_of(error, gallery), error
    if isinstance(error, HTTPException):
        return error.status_code, TOO_LARGE if error.detail == "Content Too Large" else error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 400, f"{first['loc'][:2][-1]}: {first['msg'].lower()}; see /openapi.json"
    if isinstance(error, OSError):
        return 503, f"{error.strerror or error}; check the server's permissions and free space"
    return 500, f"the server failed ({type(error).__name__}); its log has the details, please report them"
