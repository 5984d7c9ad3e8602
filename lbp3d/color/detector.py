"""The optional face detector for photographs: MTCNN (Zhang et al. 2016), from the `mtcnn` package."""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from lbp3d.readers.contents import Unusable

_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
# Photographs are resized to suit the package's smallest face: asked for a larger one, it finds none at all.
_SHORT_SIDE, _LONG_SIDE, _SMALLEST_FACE = 224, 896, 20
# Its Keras layers are built on their first call, which two threads must not make at once.
_ONE_AT_A_TIME = Lock()


def detect_landmarks(pixels: np.ndarray) -> np.ndarray | None:
    """The five (column, row) points of the face that is most likely the photograph's subject."""
    from PIL import Image

    height, width = pixels.shape[:2]
    scale = min(_SHORT_SIDE / min(height, width), _LONG_SIDE / max(height, width))
    size = np.array([round(width * scale), round(height * scale)])
    if size.min() < _SMALLEST_FACE:
        return None
    small = np.asarray(Image.fromarray(pixels).resize(tuple(size), Image.Resampling.BILINEAR))
    with _ONE_AT_A_TIME:
        faces = _detector().detect_faces(small)
    if not faces:
        return None

    def prominence(face: dict[str, Any]) -> float:
        corner, extent = np.reshape(face["box"], (2, 2))
        return extent[0] - 2 * np.linalg.norm(corner + (extent - size) / 2)

    points = max(faces, key=prominence)["keypoints"]
    return (np.array([points[name] for name in _POINTS]) + 0.5) * (width, height) / size - 0.5


@cache
def _detector() -> Any:
    try:
        from mtcnn import MTCNN
    except ImportError:
        raise Unusable(
            "has no landmarks; put them in a .pts file beside it, or pip install 'lbp3d[photos]'"
        ) from None
    return MTCNN()
