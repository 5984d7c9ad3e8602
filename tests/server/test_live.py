"""`lbp3d serve --source`: its events, guided enrolment, and the page in a real browser."""

import json
import shutil
import time
from functools import partial
from itertools import islice

import numpy as np
import pytest
from PIL import Image
from recording_writers import write_folder
from server_helpers import serving

from lbp3d import Camera, Gallery
from lbp3d.readers.recordings import open_source
from lbp3d.server import live_view

MARKUP = """<img src=x onerror="document.title='run'"><b>Ada</b> &amp; #1/2 %20"""


@pytest.fixture
def walk(tmp_path, samples):
    """Ada looks at the camera, and then to each side."""
    front, side = (np.asarray(Image.open(samples / f"probes/ada/{number}.png")) for number in (1, 3))
    depths = [front] * 15 + [side] * 15 + [front] * 5 + [side[:, ::-1]] * 15
    return write_folder(tmp_path / "walk", depths, Camera(365, 365, 71.5, 87.5))


def test_events_are_streamed_and_can_be_resumed(gallery, walk):
    def first_events(count, headers):
        with served.client.stream("GET", "/events", headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            lines = list(islice(response.iter_lines(), 3 * count))
        return [
            (int(number[4:]), json.loads(data[6:]))
            for number, data in zip(lines[::3], lines[1::3], strict=True)
        ]

    with serving(gallery.path, "--source", walk) as served:
        assert served.printed("Page: ") == f"{served.address}/"
        events = first_events(2, {"Last-Event-ID": "0"})
        assert [(number, e["event"], e["identity"]) for number, e in events] == [
            (1, "named", "ada"),
            (2, "left", "ada"),
        ]
        assert first_events(1, {"Last-Event-ID": "1"}) == events[1:]
        assert first_events(1, {})[0][0] > 2
        no_token = {"Authorization": "none"}
        assert served.client.get("/", headers=no_token).headers["referrer-policy"] == "no-referrer"
        for method, path in [
            ("GET", "/events"),
            ("GET", "/live"),
            ("POST", "/enrolment"),
            ("DELETE", "/enrolment"),
        ]:
            assert served.client.request(method, path, headers=no_token).status_code == 401
        with served.client.stream("GET", "/events") as open_stream:
            assert served.stop() == ""
            open_stream.read()


def test_an_enrolment_that_takes_too_long_saves_nothing(tmp_path, model, walk, monkeypatch):
    gallery = Gallery(tmp_path / "new.db", model)
    monkeypatch.setattr(live_view, "ENROLMENT_TIME_LIMIT", 0)
    view = live_view.LiveView(partial(open_source, walk), gallery, 0.01)
    assert view.start_enrolment("ada") and not view.start_enrolment("ben")
    with view:
        while view.is_running and view.enrolment.state == "running":
            time.sleep(0.01)
    assert (view.enrolment.state, len(gallery)) == ("failed", 0)


def test_a_source_that_vanishes_is_not_shown_as_live(gallery, walk):
    view = live_view.LiveView(partial(open_source, walk), gallery, 0.01)
    shutil.rmtree(walk)
    with view:
        while view.is_running:
            time.sleep(0.01)
    assert view.step.frame is None and "watching has stopped" in str(view.step.error)


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("needs Chromium")
    playwright.expect.set_options(timeout=120_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path)
        yield browser.new_page(viewport={"width": 1100, "height": 760})
        browser.close()


def test_the_page_enrols_names_and_removes_and_markup_stays_text(page, tmp_path, walk):
    from playwright.sync_api import expect

    addresses, errors = [], []
    page.on("request", lambda request: addresses.append(request.url + request.headers.get("referer", "")))
    page.on("pageerror", errors.append)
    with serving(tmp_path / "new.db", "--source", walk, token="") as served:
        page.goto(served.address)
        page.get_by_label("Token").fill("wrong")
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_role("status")).to_have_text("Wrong token")

        page.goto(served.printed("Page: "))
        expect(page.locator(".box")).to_be_visible()
        assert page.url == f"{served.address}/"
        page.get_by_label("Enrol the person in view").fill(MARKUP)
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#hint")).to_be_visible()
        expect(page.locator("#outcome")).to_have_text(f"{MARKUP} is enrolled")
        expect(page.locator("#people li")).to_have_text([f"{MARKUP}3 scansRemove"])
        expect(page.locator(".box.named")).to_have_text(MARKUP)
        expect(page.locator("#visits")).to_contain_text(MARKUP)
        assert (page.title(), page.locator("img").count(), page.locator("b").count()) == ("lbp3d", 1, 0)
        assert page.locator("#picture").evaluate("image => image.naturalWidth") == 144

        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove").click()
        expect(page.locator("#people li")).to_have_count(0)
        assert served.client.get("/people").json() == []
        served.stop()
        expect(page.get_by_role("status")).to_have_text("The server does not answer")
        expect(page.locator("#picture")).to_be_hidden()
    assert errors == []
    assert all(url.startswith((served.address, "data:")) and served.token not in url for url in addresses)
