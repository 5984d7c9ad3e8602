"""Pictures of frames with boxes and names, and a video of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lbp3d._support.extras import require_extra
from lbp3d._support.files import PathLike, replacing
from lbp3d.errors import InputError
from lbp3d.live.tracker import Visit
from lbp3d.readers.recordings import Frame
from lbp3d.readers.recordings.capture import USUAL_FRAME_RATE
from lbp3d.scan import Scan

_EXTENSIONS = (".mp4", ".mkv", ".mov")
_NAMED, _UNNAMED = (74, 222, 128), (251, 191, 36)
_SURFACE = np.array([225, 232, 240], np.float32)
_LEAST_WIDTH = 480  # Pixels. Smaller frames are enlarged, so that a name fits over a face.
_TICK = Fraction(1, 1000)


def picture_of(scan: Scan) -> Image.Image:
    """A frame's colour, or else its surface under a light that fades with distance."""
    if scan.depth is None or scan.camera is None:
        raise InputError(f"{scan.source}: is a cloud or a mesh, and only depth frames can be drawn")
    if scan.color is not None:
        return Image.fromarray(scan.color)
    down, right = (slope * scan.camera.fx / scan.depth for slope in np.gradient(scan.depth))
    lit = (0.9 - 0.25 * right - 0.35 * down) / np.sqrt(1 + right**2 + down**2)
    known = np.sort(scan.depth[::4, ::4][np.isfinite(scan.depth[::4, ::4])])
    nearest = known[len(known) // 100] if len(known) else 1
    light = (0.25 + 0.75 * lit.clip(0, 1)) * np.minimum(1.15 * nearest / scan.depth, 1) ** 1.5
    return Image.fromarray((np.nan_to_num(light)[..., None] * _SURFACE).astype(np.uint8))


def box_in_picture(scan: Scan, box: Sequence[float]) -> list[float]:
    """A box in the pixels of the camera's own frame, as fractions of the undistorted picture's sides."""
    assert scan.depth is not None and scan.camera is not None
    left, top, right, bottom = box
    across, down = (left + right) / 2, (top + bottom) / 2
    raw_camera = scan.raw[0] if scan.raw else scan.camera
    x, y = raw_camera.rays(np.array([left, across, right, across]), np.array([down, top, down, bottom]))
    columns, rows = scan.camera.cx + scan.camera.fx * x, scan.camera.cy + scan.camera.fy * y
    height, width = scan.depth.shape
    return np.array([columns[0] / width, rows[1] / height, columns[2] / width, rows[3] / height]).tolist()


def draw(scan: Scan, visits: Sequence[Visit]) -> Image.Image:
    """The picture of a frame, with each visitor's box and their name, or the reason why they have none."""
    picture = picture_of(scan)
    zoom = -(-_LEAST_WIDTH // picture.width)
    picture = picture.resize((zoom * picture.width, zoom * picture.height))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(picture.width // 32)
    for visit in visits:
        assert visit.box is not None
        color, label = (_NAMED, visit.identity) if visit.identity else (_UNNAMED, visit.reason or "")
        box = (np.array(box_in_picture(scan, visit.box)) * (picture.size * 2)).tolist()
        pen.rectangle(box, outline=color, width=2)
        corner = (box[0], max(box[1] - 2, picture.width // 24))
        pen.text(corner, label, color, font, anchor="ld", stroke_width=2, stroke_fill="black")
    return picture


@contextmanager
def video_writer(path: PathLike) -> Iterator[Callable[[Frame, Sequence[Visit]], None]]:
    """Yield a function that adds a frame, at its own time, to an H.264 video that only its owner can read."""
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InputError(f"{path}: is not the name of a video; end it in one of {' '.join(_EXTENSIONS)}")
    require_extra("cameras", "--video", "av")
    import av

    with replacing(path, private=True) as scratch, av.open(str(scratch), "w") as container:
        stream = container.add_stream("h264", round(USUAL_FRAME_RATE), {"preset": "veryfast"})
        codec = stream.codec_context
        codec.time_base = _TICK
        latest = -1

        def add(frame: Frame, visits: Sequence[Visit]) -> None:
            nonlocal latest
            picture = draw(frame.scan, visits)
            if latest < 0:  # H.264 wants even sides. Later frames are scaled to the first one's size.
                codec.width, codec.height = picture.width // 2 * 2, picture.height // 2 * 2
            image = av.VideoFrame.from_image(picture)
            latest = max(latest + 1, round(frame.time / _TICK))
            image.pts, image.time_base = latest, _TICK
            container.mux(stream.encode(image))

        yield add
        if latest < 0:
            raise InputError(f"{path}: not written, since no frame could be read")
        container.mux(stream.encode())
