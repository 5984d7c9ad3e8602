"""One mode of a camera: its intrinsics at one size, and whether they can be those of a given frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable

_MOST_OBLONG_PIXEL = 1.5
_WIDEST_RAY = 6.0  # the tangent of about 80°
# A principal point within this share of the focal length from the frame's centre counts as central.
_CENTRAL = 0.03


class CameraMode(NamedTuple):
    """A camera at one frame size.

    Attributes:
        size: the width and height, if they are known.
        resizable: whether a frame of another size and the same shape is known to show the same view.
        unit: the millimetres a count that this camera usually has.
        rectified: the camera of the frames that its driver has already undistorted, as ROS's `P`.
    """

    camera: Camera
    size: tuple[int, int] | None = None
    resizable: bool = False
    unit: float | None = None
    rectified: Camera | None = None

    def resized(self, width: int, height: int) -> Camera | None:
        """The same view at another size, if the shapes agree."""
        if not self.size or abs(self.size[0] * height / self.size[1] - width) > 1:
            return None
        scale, (fx, fy, cx, cy) = width / self.size[0], self.camera.intrinsics
        centre = ((cx + 0.5) * scale - 0.5, (cy + 0.5) * scale - 0.5)
        return Camera(fx * scale, fy * scale, *centre, self.camera.distortion)

    def at_size(self, width: int, height: int) -> Camera | None:
        """The camera of a frame of this size, if this mode makes such frames."""
        if self.size == (width, height):
            return self.camera
        if self.size:
            return self.resized(width, height) if self.resizable else None
        is_turned = _is_central(self.camera, height, width) and not _is_central(self.camera, width, height)
        return None if is_turned else self.camera


def quarter_turned(camera: Camera, width: int, height: int) -> Camera:
    """The camera of a frame that has this size after it was turned on its side, whichever way that was."""
    if not _is_central(camera, height, width):
        raise Unusable(
            f"is {width}×{height} and its camera {height}×{width}, and the way it was turned is unknown; "
            "save frames as the camera gives them, since a face on its side is found too"
        )
    return replace(camera, fx=camera.fy, fy=camera.fx, cx=(width - 1) / 2, cy=(height - 1) / 2)


def _is_central(camera: Camera, width: int, height: int) -> bool:
    return max(abs(camera.cx - (width - 1) / 2), abs(camera.cy - (height - 1) / 2)) < _CENTRAL * camera.fx


def check_fits(camera: Camera, width: int, height: int) -> None:
    """Refuse intrinsics that no camera has for a frame of this size."""
    if not (0 < camera.cx < width and 0 < camera.cy < height):
        raise Unusable(
            f"its camera's principal point ({camera.cx:g}, {camera.cy:g}) lies outside the {width}×{height} "
            "frame; give the intrinsics of this size as fx,fy,cx,cy, and do not crop the frame's centre away"
        )
    if width / 2 > _WIDEST_RAY * camera.fx:
        raise Unusable(
            f"a focal length of {camera.fx:g} is too short for a frame {width} pixels wide; "
            "give fx and fy in pixels, not in millimetres or degrees"
        )


def checked(values: Sequence[float], distortion: Sequence[float] = ()) -> Camera:
    """The camera of fx, fy, cx and cy."""
    found = ", ".join(f"{value:g}" for value in values[:4])
    if len(values) != 4 or not all(abs(value) < 1e6 for value in values) or min(values[:2]) < 10:
        raise Unusable(f"{len(values)} numbers ({found}) are not a camera; give fx, fy, cx and cy in pixels")
    fx, fy, cx, cy = map(float, values)
    if max(fx, fy) > _MOST_OBLONG_PIXEL * min(fx, fy):
        raise Unusable(
            f"the focal lengths in ({found}) are too unequal; give fx, fy, cx and cy in that order"
        )
    return Camera(fx, fy, cx, cy, tuple(distortion))


def from_numbers(values: Sequence[float], distortion: Sequence[float] = ()) -> Camera:
    """The camera of fx, fy, cx and cy, or of a flat 3×3, 3×4 or 4×4 matrix, by rows or by columns."""
    if len(values) in (9, 12, 16):
        step = 3 if len(values) == 9 else 4
        by_rows, by_columns = [values[2], values[step + 2]], values[2 * step : 2 * step + 2]
        if any(by_rows) and any(by_columns):
            raise Unusable("the camera's matrix is not a pinhole's; give fx,0,cx, 0,fy,cy, 0,0,1")
        values = [values[0], values[step + 1], *(by_rows if any(by_rows) else by_columns)]
    return checked(values, distortion)
