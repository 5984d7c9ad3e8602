import dataclasses

import numpy as np
import pytest

from lbp3d import InputError, normalize, read_scan


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def refusal():
    """The message with which a file is refused, checked to be one line of file, cause and remedy."""

    def refusal(path, **options):
        with pytest.raises(InputError) as caught:
            read_scan(path, **options)
        message = str(caught.value)
        assert message.isprintable() and ": " in message and "; " in message
        return message

    return refusal


@pytest.fixture(scope="session")
def ada(samples):
    scan = read_scan(samples / "gallery/ada/front.png", color=True)
    return dataclasses.replace(scan, landmarks={"nose": np.float32(normalize(scan).pose[:3, 3])})
