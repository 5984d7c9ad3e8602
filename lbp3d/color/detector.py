"""The optional face detector for photographs: MTCNN (Zhang et al. 2016), from the `mtcnn` package."""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from lbp3d.readers.contents import Unusable

_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
_LONGEST_SIDE = 512
_SMALLEST_FACE_SHARE = 1 / 8
# Its Keras layers are built on their first call, which two threads must not make at once.
_ONE_AT_A_TIME = Lock()


def detect_landmarks(pixels: np.ndarray) -> np.ndarray | None:
    """The five (column, row) points of the face that is most likely the photograph's subject."""
    from PIL import Image

    block = -(-max(pixels.shape) // _LONGEST_SIDE)
    small = np.asarray(Image.fromarray(pixels).reduce(block))
    smallest = max(20, round(_SMALLEST_FACE_SHARE * min(small.shape[:2])))
    if min(small.shape[:2]) < smallest:
        return None
    with _ONE_AT_A_TIME:
        faces = _detector().detect_faces(small, min_face_size=smallest)
    if not faces:
        return None

    def prominence(face: dict[str, Any]) -> float:
        left, top, width, height = face["box"]
        return width - 2 * np.hypot(left + (width - small.shape[1]) / 2, top + (height - small.shape[0]) / 2)

    points = max(faces, key=prominence)["keypoints"]
    return (np.array([points[name] for name in _POINTS]) + 0.5) * block - 0.5


@cache
def _detector() -> Any:
    try:
        from mtcnn import MTCNN
    except ImportError:
        raise Unusable(
            "has no landmarks; put them in a .pts file beside it, or pip install 'lbp3d[photos]'"
        ) from None
    return MTCNN()
