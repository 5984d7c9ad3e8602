"""The optional face detector for photographs: OpenCV's cascades for near-frontal faces and for eyes."""

import threading

import numpy as np

from lbp3d.readers.contents import Unusable

_LONGEST_SIDE = 640
_SMALLEST_FACE_SHARE = 1 / 8
# Where the eyes usually lie in the detector's square, as column + row·i, and how far they may be from there.
_USUAL_EYES, _EYE_TOLERANCE = np.array([0.31 + 0.39j, 0.69 + 0.39j]), 0.11
_EYE_SEARCH_SIDE = 160
# A cascade keeps the image that it is working on, so each thread needs its own.
_cascades = threading.local()


def detect_eyes(pixels: np.ndarray) -> np.ndarray | None:
    """The eyes, as column + row·i from left to right, of the face that is most likely the subject."""
    from PIL import Image

    block = -(-max(pixels.shape) // _LONGEST_SIDE)
    grey = Image.fromarray(pixels).reduce(block).convert("L")
    smallest = round(_SMALLEST_FACE_SHARE * min(grey.size))
    centres, sides = _squares("frontalface_alt2", np.asarray(grey), smallest)
    if not len(sides):
        return None
    subject = np.argmax(sides - 2 * np.abs(centres - complex(*grey.size) / 2))
    side = sides[subject]
    corner = centres[subject] - side * (0.5 + 0.5j)
    box = (corner.real, corner.imag, corner.real + side, corner.imag + side)
    face = np.asarray(grey.crop(box).resize((_EYE_SEARCH_SIDE, _EYE_SEARCH_SIDE)))
    found = _squares("eye", face[: _EYE_SEARCH_SIDE * 2 // 3], _EYE_SEARCH_SIDE // 8)[0] / _EYE_SEARCH_SIDE
    distances = np.abs(found - _USUAL_EYES[:, None])
    both_found = (distances < _EYE_TOLERANCE).any(axis=1).all()
    eyes = found[distances.argmin(axis=1)] if both_found else _USUAL_EYES
    return (corner + side * eyes) * block - (0.5 + 0.5j)


def _squares(kind: str, grey: np.ndarray, smallest: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres and sides of what one cascade finds."""
    try:
        import cv2.data
    except ImportError:
        raise Unusable(
            'has no landmarks; put them in a .pts file beside it, or pip install "opencv-python-headless<5"'
        ) from None
    loaded = vars(_cascades)
    if kind not in loaded:
        loaded[kind] = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_{kind}.xml")
    boxes = loaded[kind].detectMultiScale(grey, 1.1, 3, minSize=(smallest, smallest))
    left, top, side, _ = np.reshape(boxes, (-1, 4)).T
    return left + 1j * top + side * (0.5 + 0.5j), side
