"""Starting `lbp3d serve` as a user does, on a free port of loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

import httpx

TOKEN = "a-token-for-tests"


class Served:
    """A running server, and a client that has its token."""

    def __init__(self, process, token):
        self.process = process
        self.address = self.printed("Listening on ")
        self.token = token or self.printed("Token: ")
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(base_url=self.address, headers=headers, timeout=300, trust_env=False)

    def printed(self, start):
        line = self.process.stdout.readline()
        assert line.startswith(start), line + self.stop()
        return line.removeprefix(start).strip()

    def stop(self):
        """Returns what else it printed."""
        self.process.terminate()
        return "".join(self.process.communicate(timeout=60))


@contextmanager
def serving(gallery_path, *options, token=TOKEN):
    """Its temporary files go to the folder `temporary` beside the gallery."""
    temporary = gallery_path.parent / "temporary"
    temporary.mkdir(exist_ok=True)
    words = [sys.executable, "-m", "lbp3d", "serve", "-g", gallery_path, "--port", "0", *options]
    environment = os.environ | {"LBP3D_TOKEN": token, "TMPDIR": str(temporary)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        list(map(str, words)), env=environment, cwd=gallery_path.parent, **pipes
    ) as process:
        try:
            served = Served(process, token)
            with served.client:
                yield served
        finally:
            process.kill()


def post(client, path, *scans, camera="365,365,71.5,87.5", **fields):
    """A scan is a file, or a name and bytes."""
    files = [("scan", scan if isinstance(scan, tuple) else (scan.name, scan.read_bytes())) for scan in scans]
    return client.post(path, files=files, data=fields | ({"camera": camera} if camera else {}))
