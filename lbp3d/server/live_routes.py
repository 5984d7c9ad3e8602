"""What `--source` adds: the stream of events, the live view, guided enrolment and the page."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator
from functools import lru_cache, partial
from importlib.resources import files
from io import BytesIO
from typing import Annotated, Any

from fastapi import APIRouter, Form, Header, HTTPException, Response
from fastapi.responses import StreamingResponse

from lbp3d.live.video import box_in_picture, picture_of
from lbp3d.matching.names import clean_name
from lbp3d.scan import Scan
from lbp3d.server.live_view import GuidedEnrolment, LiveView
from lbp3d.server.responses import JsonLine, json_text

PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_RECENT_EVENTS = 40
_SECONDS_A_POLL = 0.02


def live_routes(view: LiveView) -> APIRouter:
    routes = APIRouter()

    @routes.get("/events", response_class=StreamingResponse)
    def events(last_event_id: Annotated[int | None, Header()] = None) -> StreamingResponse:
        """Server-sent events from now on, or from after `Last-Event-ID`. Each is a line of `watch --json`."""
        newest = max((number for number, _, _ in view.events_after(0)), default=0)
        after = newest if last_event_id is None else min(last_event_id, newest)
        return StreamingResponse(_event_stream(view, after), media_type="text/event-stream")

    @routes.get("/live")
    def live() -> JsonLine:
        """What the page shows: the newest frame and its visitors, recent events, and the guided enrolment."""
        frame, visits, _, error = view.step
        scan = frame.scan if frame and frame.scan.depth is not None else None
        shown = [
            {"id": v.id, "identity": v.identity, "reason": v.reason, "box": box_in_picture(scan, v.box)}
            for v in visits
            if scan and v.box
        ]
        recent = view.events_after(0)[-_RECENT_EVENTS:]
        return JsonLine(
            {
                "picture": scan and _data_url(scan),
                "error": error and str(error),
                "visits": shown,
                "events": [event.to_dict() | {"unix_time": when} for _, when, event in recent],
                "enrolment": _progress(view.enrolment),
            }
        )

    @routes.post("/enrolment", status_code=202)
    def start_enrolment(name: Annotated[str, Form()]) -> JsonLine:
        """Enrol the person in view. `GET /live` has the hints to show them, and tells how it ended."""
        if not view.start_enrolment(clean_name(name)):
            raise HTTPException(
                409, "another enrolment is running; wait, or cancel it with DELETE /enrolment"
            )
        return JsonLine(_progress(view.enrolment), 202)

    @routes.delete("/enrolment", status_code=204)
    def cancel_enrolment() -> None:
        """Cancel the guided enrolment, and save nothing of it."""
        view.enrolment = None

    for path, (name, media_type) in PAGE_FILES.items():
        content = files("lbp3d").joinpath("data", "page", name).read_bytes()
        routes.add_route(path, partial(_page_file, content, media_type), ["GET"], include_in_schema=False)
    return routes


def _page_file(content: bytes, media_type: str, _request: object) -> Response:
    return Response(content, media_type=media_type)


async def _event_stream(view: LiveView, after: int) -> AsyncIterator[str]:
    while True:
        is_last_round = not view.is_running
        for number, _, event in view.events_after(after):
            after = number
            yield f"id: {number}\ndata: {json_text(event.to_dict())}\n\n"
        if is_last_round:
            return
        await asyncio.sleep(_SECONDS_A_POLL)


@lru_cache(maxsize=1)
def _data_url(scan: Scan) -> str:
    jpeg = BytesIO()
    picture_of(scan).save(jpeg, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"


def _progress(enrolment: GuidedEnrolment | None) -> dict[str, Any] | None:
    if enrolment is None:
        return None
    state, message, progress = enrolment.state, enrolment.message, enrolment.guide.progress
    return {"name": enrolment.name, "state": state, "message": message, "progress": progress}
