"""The gallery's routes answer as the commands do, and take nothing from a client on trust."""

import json
import stat
import tempfile
from io import BytesIO
from urllib.parse import quote

import numpy as np
import pytest
from click.testing import CliRunner
from fastapi import UploadFile
from fastapi.testclient import TestClient
from server_helpers import TOKEN, post

from lbp3d import Gallery, read_scan
from lbp3d.cli.main import main
from lbp3d.readers.options import Reading
from lbp3d.server import schemas, uploads
from lbp3d.server.app import create_app


def client_of(gallery):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return TestClient(create_app(gallery, TOKEN, 0.01), headers=headers, raise_server_exceptions=False)


@pytest.fixture
def client(gallery):
    return client_of(gallery)


@pytest.fixture
def probe(samples):
    return samples / "probes" / "ada" / "1.png"


def printed(*words):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


def error_of(response, status):
    assert (response.status_code, response.text.count("\n")) == (status, 1), response.text
    return response.json()["error"]


def npy(array):
    file = BytesIO()
    np.save(file, array)
    return "frame.npy", file.getvalue()


def check_schema(answer, schema):
    assert answer.keys() == schema.model_validate(answer).model_fields_set


def test_identify_answers_as_the_command_does(client, gallery, probe, samples):
    answer = post(client, "/identify", probe, top=2).json()
    assert [answer | {"scan": str(probe)}] == printed("identify", probe, "-g", gallery.path, "--top", 2)
    assert (answer["scan"], answer["identity"]) == ("1.png", "ada")
    check_schema(answer, schemas.Identification)
    check_schema(answer["face"], schemas.Face)
    stranger = post(client, "/identify", samples / "strangers" / "ivy" / "1.png").json()
    assert stranger["identity"] is None and stranger["reason"]
    assert post(client, "/identify", probe, false_match_rate=1e-4).json()["threshold"] > answer["threshold"]


def test_verify_answers_as_the_command_does(client, probe, fronts):
    answer = post(client, "/verify", probe, fronts["ada"]).json()
    assert [answer | {"scans": [str(probe), str(fronts["ada"])]}] == printed("verify", probe, fronts["ada"])
    check_schema(answer, schemas.Verification)
    assert answer["same"] and not post(client, "/verify", probe, fronts["ben"]).json()["same"]
    assert "two scans, not 1" in error_of(post(client, "/verify", probe), 400)


@pytest.mark.parametrize("name", ["eva", "R&D/Éva ?#% <b>", "ada\n"])
def test_people_are_enrolled_listed_and_removed(client, gallery, fronts, name):
    (enrolment,) = post(client, "/people", fronts["eva"], name=name).json()
    assert (enrolment["name"], enrolment["outcome"]) == (name, "added")
    check_schema(enrolment, schemas.Enrolment)
    assert post(client, "/people", fronts["eva"], name=name).json()[0]["outcome"] == "unchanged"
    people = client.get("/people").json()
    assert people == printed("gallery", "list", gallery.path) and {"name": name, "scans": 1} in people
    assert client.delete(f"/people/{quote(name, safe='')}").status_code == 204
    assert name not in gallery
    assert "nobody is named" in error_of(client.delete(f"/people/{quote(name, safe='')}"), 404)


def test_a_refused_scan_says_what_was_saved_and_can_be_forced(client, gallery, probe, fronts):
    refused = post(client, "/people", fronts["eva"], probe, name="eva")
    assert "ada" in error_of(refused, 409)
    assert [scan["scan"] for scan in refused.json()["enrolled"]] == ["front.png"]
    assert post(client, "/people", probe, name="eva", force=True).status_code == 200
    assert gallery.scan_counts["eva"] == 2


def test_colour_comes_beside_its_frame(tmp_path, model, fronts):
    gallery = Gallery(tmp_path / "new.db", model, color=True, camera=(365, 365, 71.5, 87.5))
    client = client_of(gallery)
    assert client.get("/people").json() == []
    assert "nobody is enrolled" in error_of(post(client, "/identify", fronts["ada"], camera=None), 409)
    files = {"scan": ("a.png", fronts["ada"].read_bytes())}
    files["color"] = ("a.png", fronts["ada"].with_suffix(".color.png").read_bytes())
    assert client.post("/people", files=files, data={"name": "ada"}).json()[0]["color"]


def test_a_name_that_is_not_unicode_does_not_break_the_list(client, gallery):
    gallery.rename("ada", "Ren\udce9")
    assert client.get("/people").json()[0]["name"] == "Ren\udce9"


def test_each_mistake_gets_one_line_and_a_fitting_status(client, probe):
    assert error_of(post(client, "/identify", ("a.png", b"nonsense")), 400).startswith("a.png: ")
    assert "is empty" in error_of(post(client, "/identify", ("a.ply", b"")), 400)
    assert "not a known kind" in error_of(post(client, "/identify", ("blob", b"x")), 415)
    assert "frame.npy: " in error_of(post(client, "/identify", npy(np.full((176, 144), 800.0))), 422)
    assert error_of(client.post("/identify"), 400).startswith("scan: ")
    assert error_of(client.post("/identify", data={"scan": str(probe)}), 400).startswith("scan: ")
    for field, value in [("top", 0), ("depth_scale", "nan"), ("false_match_rate", 1)]:
        assert field in error_of(post(client, "/identify", probe, **{field: value}), 400)
    assert "name" in error_of(post(client, "/people", probe, name=" "), 400)
    assert "over 32 scans" in error_of(post(client, "/identify", *[probe] * 33), 413)
    assert error_of(client.get("/identify"), 405) and error_of(client.get("/docs"), 404)


def test_the_servers_own_faults_are_not_blamed_on_the_client(client, gallery, monkeypatch):
    gallery.path.write_bytes(b"no longer a gallery" * 999)
    assert error_of(client.get("/people"), 503)
    monkeypatch.setattr(gallery, "people", lambda: 1 / 0)
    assert "ZeroDivisionError" in error_of(client.get("/people"), 500)


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xff"]
)
def test_every_route_needs_the_token(client, gallery, authorization):
    routes = [
        (method, path)
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method in methods
    ]
    assert len(routes) == 5
    for method, path in [*routes, ("get", "/openapi.json"), ("get", "/")]:
        response = client.request(
            method, f"{path.format(name='ada')}?token={TOKEN}", headers={"Authorization": authorization}
        )
        assert "token" in error_of(response, 401) and response.headers["www-authenticate"] == "Bearer"
    assert "ada" in gallery


def test_a_camera_is_numbers_a_name_or_a_files_contents_and_never_a_path(client, probe, samples):
    file = samples / "camera.json"
    assert post(client, "/identify", probe, camera=file.read_text()).json()["identity"] == "ada"
    files = {"scan": ("1.png", probe.read_bytes()), "camera": ("camera.json", file.read_bytes())}
    assert client.post("/identify", files=files).json()["identity"] == "ada"
    assert "kinect-v2 is for 512×424" in error_of(post(client, "/identify", probe, camera="Kinect V2"), 400)
    there, absent = (
        error_of(post(client, "/identify", probe, camera=str(path)), 400) for path in (file, "/no.json")
    )
    assert there == absent and there.startswith("camera: ")


def test_an_upload_is_private_brief_and_blind_to_other_files(client, tmp_path, probe, samples, monkeypatch):
    temporary, reader_for, seen = tmp_path / "temporary", uploads.reader_for, []
    temporary.mkdir()
    (temporary / "camera.json").write_bytes((samples / "camera.json").read_bytes())
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))

    def spy(path):
        top = path.parents[1]
        seen.append((top.parent, stat.S_IMODE(top.stat().st_mode), path.name))
        return reader_for(path)

    monkeypatch.setattr(uploads, "reader_for", spy)
    response = post(client, "/identify", ("../../../escaped.png", probe.read_bytes()), camera=None)
    assert error_of(response, 400).startswith("escaped.png: the camera of this 144×176 frame is unknown")
    assert seen == [(temporary, 0o700, "scan.png")]
    assert [path.name for path in temporary.iterdir()] == ["camera.json"]


def test_a_mesh_gets_no_texture_from_the_servers_disk(tmp_path, samples, monkeypatch):
    (tmp_path / "skin.png").write_bytes((samples / "gallery" / "ada" / "front.color.png").read_bytes())
    (tmp_path / "skin.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    body = "usemtl skin\nv 0 0 0\nv 200 0 0\nv 0 200 0\nvt 0.5 0.5\nf 1/1 2/1 3/1\n"
    for library in (tmp_path / "skin.mtl", "../../skin.mtl"):
        (tmp_path / "a.obj").write_text(mesh := f"mtllib {library}\n{body}")
        assert read_scan(tmp_path / "a.obj", color=True).color is not None
        upload = UploadFile(BytesIO(mesh.encode()), filename="a.obj")
        assert uploads.Uploads([upload]).read(Reading(color=True))[0].color is None
