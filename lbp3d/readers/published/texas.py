"""Texas 3DFRD range images: 8-bit, orthographic, and brighter where nearer."""

from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.color import first_color, fitted
from lbp3d.readers.contents import Beside, Contents, check_limit, decoding
from lbp3d.readers.published.landmarks import numbered_landmark

_MM_PER_STEP = 0.32  # of a pixel and of a grey level alike
_NOSE = 18


def beside(path: Path) -> Beside:
    stem = path.stem.rpartition("_")[0]
    number, subject = stem.split("_")[-3:-1]
    folders = [path.absolute().parent.parent / "ManualFiducialPoints", path.parent]
    files = (file for folder in folders for file in sorted(folder.glob(f"*{number}_{subject}_*")))
    return Beside(
        [path.with_name(f"{stem}_Portrait.png")], [f for f in files if "fiducial" in f.name.lower()]
    )


def read(path: Path, color: bool) -> Contents:
    from PIL.PngImagePlugin import PngImageFile

    with decoding("PNG image"), PngImageFile(path) as image:
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        levels = np.asarray(image.convert("L"))
    rows, columns = np.nonzero(levels)
    points = np.stack([columns, -rows, levels[rows, columns]], axis=1, dtype=np.float32)
    places = beside(path)
    mark = numbered_landmark(places.landmarks, _NOSE, 2)
    contents = Contents(points=points, unit=_MM_PER_STEP, nose=_nose(mark, levels))
    if color and (portrait := first_color(places.color)) is not None:
        contents.color = fitted(portrait, *levels.shape)[rows, columns]
    return contents


def _nose(mark: np.ndarray | None, levels: np.ndarray) -> np.ndarray | None:
    if mark is None or not np.isfinite(mark).all():
        return None
    # The files do not say which number is the column: the nose is the nearer of the two readings.
    a, b = map(round, mark)
    height, width = levels.shape
    readings = [(int(levels[r, c]), c, r) for c, r in ((a, b), (b, a)) if 0 <= c < width and 0 <= r < height]
    level, column, row = max(readings, default=(0, 0, 0))
    return np.array([column, -row, level]) if level else None
