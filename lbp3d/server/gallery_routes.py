"""Identify, verify, enrol, list and remove: each is one call to the library."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException
from starlette.convertors import PathConvertor, register_url_convertor

from lbp3d.errors import InputError, NoFaceError
from lbp3d.matching.describer import SeveralFacesError
from lbp3d.matching.gallery import Gallery
from lbp3d.matching.guard import RefusedScanError
from lbp3d.matching.tables import NotEnrolledError
from lbp3d.matching.verification import verify as verify_scans
from lbp3d.server import schemas
from lbp3d.server.responses import JsonLine, error_response
from lbp3d.server.uploads import Uploads

_STATUSES = {NotEnrolledError: 404, RefusedScanError: 409, NoFaceError: 422, SeveralFacesError: 422}

Scans = Annotated[Uploads, Depends()]
Rate = Annotated[float, Form(ge=1e-12, lt=1, description="The share of strangers that may pass.")]


class _AnyText(PathConvertor):
    regex = "(?s:.*)"  # Starlette's own drops a last line break, and so would name another person.


register_url_convertor("any_text", _AnyText())


def status_of(error: InputError, gallery: Gallery) -> int:
    """A message starts with the file at fault. If that is the gallery, the client is not to blame."""
    otherwise = 503 if str(error).startswith(f"{gallery.path}: ") else 400
    return _STATUSES.get(type(error), otherwise)


def gallery_routes(gallery: Gallery, usual_rate: float) -> APIRouter:
    routes, describer = APIRouter(), gallery.describer

    @routes.post("/identify", response_model=schemas.Identification)
    def identify(
        uploads: Scans, top: Annotated[int, Form(ge=1)] = 5, false_match_rate: Rate = usual_rate
    ) -> JsonLine:
        """Name the nearest person, or answer with a null identity. Several scans are frames of one clip."""
        scans = uploads.read(describer.reading)
        if not len(gallery):
            raise HTTPException(409, "nobody is enrolled; add people with POST /people")
        answer = gallery.identify(scans, top=top, false_match_rate=false_match_rate)
        return JsonLine({"scan": scans[0].source, **answer.to_dict()})

    @routes.post("/verify", response_model=schemas.Verification)
    def verify(uploads: Scans, false_match_rate: Rate = usual_rate) -> JsonLine:
        """Say whether two scans show the same person."""
        if len(uploads.scan) != 2:
            raise InputError(f"verify compares two scans, not {len(uploads.scan)}; send the scan field twice")
        first, second = uploads.read(describer.reading)
        options = {"color": describer.color, "color_model": describer.embedder}
        answer = verify_scans(first, second, describer.model, false_match_rate=false_match_rate, **options)
        return JsonLine({"scans": [first.source, second.source], **answer._asdict()})

    @routes.get("/people", response_model=list[schemas.Person])
    def list_people() -> JsonLine:
        """Who is enrolled."""
        return JsonLine(gallery.people())

    @routes.post("/people", response_model=list[schemas.Enrolment])
    def enroll(
        name: Annotated[str, Form()], uploads: Scans, force: Annotated[bool, Form()] = False
    ) -> JsonLine:
        """Add scans of a person. If one is refused, the others are saved, and listed as `enrolled`."""
        pairs = [(name, scan) for scan in uploads.read(describer.reading)]
        outcomes = gallery.enroll_many(pairs, jobs=1, force=force)
        enrolled = [one.to_dict() for one in outcomes if not isinstance(one, InputError)]
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                return error_response(status_of(outcome, gallery), outcome, enrolled=enrolled)
        return JsonLine(enrolled)

    @routes.delete("/people/{name:any_text}", status_code=204)
    def remove(name: str) -> None:
        """Erase a person and all their scans."""
        if name not in gallery:
            raise HTTPException(404, f"nobody is named {name!r}; see GET /people")
        gallery.remove(name)

    return routes
