"""`lbp3d serve` as a process: its token, its limits, many clients at once, and a kill."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from threading import Semaphore

import httpx
import numpy as np
from click.testing import CliRunner
from PIL import Image
from recording_writers import encoded
from server_helpers import TOKEN, post, serving

from lbp3d import Gallery
from lbp3d.cli.main import main
from lbp3d.server.guard import MAX_REQUEST_BYTES


def test_a_token_is_made_and_limits_hold_before_the_body_is_sent(gallery):
    with serving(gallery.path, token="") as served:
        assert served.address.startswith("http://127.0.0.1:") and len(served.token) >= 32
        for token, size, status in [("wrong", 999, 401), (served.token, MAX_REQUEST_BYTES + 1, 413)]:
            connection = HTTPConnection(served.address.removeprefix("http://"), timeout=60)
            connection.request(
                "POST", "/identify", headers={"Authorization": f"Bearer {token}", "Content-Length": size}
            )
            assert connection.getresponse().status == status
            connection.close()
        start = b'--x\r\nContent-Disposition: form-data; name="scan"; filename="a.png"\r\n\r\n'
        of_unstated_length = iter([start, *[bytes(2**20)] * (MAX_REQUEST_BYTES // 2**20)])
        response = served.client.post(
            "/identify",
            content=of_unstated_length,
            headers={"Content-Type": "multipart/form-data; boundary=x"},
        )
        assert response.status_code == 413 and "past the limit" in response.json()["error"]
        assert len(served.client.get("/people").json()) == 4
        assert served.stop() == ""


def test_what_stops_it_from_starting_is_one_line(gallery, monkeypatch):
    def refusal(*options):
        result = CliRunner().invoke(
            main, ["serve", "-g", str(gallery.path), *options], catch_exceptions=False
        )
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        return result.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in refusal("--port", str(taken.getsockname()[1]))
    assert "absent.mcap: no such file" in refusal("--port", "0", "--source", "absent.mcap")
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert 'pip install "lbp3d[serve]"' in refusal()


def another_take(path, number):
    """A copy of a frame that differs in one pixel of a corner."""
    depth = np.array(Image.open(path))
    depth[0, 0] = 2000 + number
    return f"{number}.png", encoded(depth, "PNG")


def test_twenty_clients_at_once_and_a_kill_lose_nothing(gallery, model, fronts, samples):
    """Until the kill, eight clients enrol scans of four people, and twelve identify the other four."""
    names, takes, progress = list(fronts), count(), Semaphore(0)

    def keep_asking(client, name):
        answers = []
        while True:
            try:
                if name in names[:4]:
                    response = post(client, "/identify", samples / "probes" / name / "1.png")
                else:
                    response = post(client, "/people", another_take(fronts[name], next(takes)), name=name)
            except httpx.TransportError:
                return name, answers
            answers.append(response)
            if len(answers) == 3:
                progress.release()

    with serving(gallery.path) as served, ThreadPoolExecutor(20) as pool:
        clients = [pool.submit(keep_asking, served.client, name) for name in names[:4] * 3 + names[4:] * 2]
        all_were_served = all(progress.acquire(timeout=300) for _ in clients)
        served.process.kill()
        results = [client.result() for client in clients]
        assert all_were_served and TOKEN not in served.stop()

    assert {answer.status_code for _, answers in results for answer in answers} == {200}
    confirmed = set()
    for name, answers in results:
        if name in names[:4]:
            assert {answer.json()["identity"] for answer in answers} == {name}
        else:
            confirmed |= {(name, answer.json()[0]["id"]) for answer in answers}
    after = Gallery(gallery.path, model)
    assert len(confirmed) >= 24 and confirmed <= {(scan.name, scan.id) for scan in after.scans()}
    assert after.identify(fronts[names[-1]]).identity == names[-1]
