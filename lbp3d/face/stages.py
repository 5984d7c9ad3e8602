"""A picture of each stage from a scan to its descriptor images."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lbp3d._support.files import PathLike, replacing
from lbp3d.descriptors.codes import descriptor_codes
from lbp3d.errors import InputError
from lbp3d.face import cylinder
from lbp3d.face.drawing import View, view_from
from lbp3d.face.surface import Face, FaceImage
from lbp3d.face.template import landmarks
from lbp3d.face.views import rescaled, views
from lbp3d.geometry.rotation import transformed
from lbp3d.recipe import Recipe
from lbp3d.scan import Scan

_SIDE, _GAP, _CAPTION, _COLUMNS = 256, 8, 26, 5
_BLANK = (32, 32, 36)
_FORMATS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".pdf")
# From near to far: steps along the viridis colour map.
_RAMP = np.array([(253, 231, 37), (94, 201, 98), (33, 145, 140), (59, 82, 139), (68, 1, 84)])
_FINE = Recipe(128, 1.6)
_LIGHT = np.array([-0.35, 0.45, 0.82])
_HEAD = np.array([[x, y, -50] for x in (-115, 115) for y in (-115, 115)])


class Panel(NamedTuple):
    title: str
    pixels: np.ndarray


def scan_panels(scan: Scan, face: Face | None) -> list[Panel]:
    """The scan and, if a face was found in it, the face's place. Both must be in the same unit."""
    view = _view_of(scan, face)
    if view is None:
        return []
    panels = [Panel("Scan", _tinted(view.depth))]
    if face is None:
        return panels
    to_view = np.linalg.inv(view.to_scan) @ face.pose
    marks, head = (view.camera.project(transformed(p, to_view)) for p in (landmarks(), _HEAD))
    centre, half = head[:, :2].mean(axis=0), 115 * view.camera.fx / head[:, 2].mean()
    surface = Image.fromarray(_shaded(view.camera.unproject(view.depth)))
    box = (*(centre - half + 0.5), *(centre + half + 0.5))
    close = surface.transform((_SIDE, _SIDE), Image.Transform.EXTENT, box, fillcolor=_BLANK)
    draw = ImageDraw.Draw(close)
    for x, y in (marks[17:, :2] - centre + half) * _SIDE / (2 * half):
        draw.ellipse((x - 1.5, y - 1.5, x + 1.5, y + 1.5), fill=(255, 64, 48))
    return [*panels, Panel(f"Found, with quality {face.quality:.2f}", np.asarray(close))]


def _view_of(scan: Scan, face: Face | None) -> View | None:
    if scan.points is not None and face is not None:
        return view_from(scan, face.pose[:3, :3], face.pose[:3, 3])
    return next((view for factor in (1, *scan.other_scales) for view in views(rescaled(scan, factor))), None)


def clip_panels(scan: Scan, face: Face, fused: Face, recipe: Recipe) -> list[Panel]:
    """Every stage of `scan`, which shows `face`. The images are of `fused`: its clip, or `face` again."""
    panels = [
        *scan_panels(scan, face),
        Panel("Unwrapped; filled holes in orange", _shaded(cylinder.to_points(face.radius), ~face.measured)),
        Panel("Repaired, from the front", _front(face)),
    ]
    if fused is not face:
        panels.append(Panel("Fused from all the frames", _front(fused)))
    return panels + image_panels(fused.render(recipe), recipe)


def image_panels(image: FaceImage, recipe: Recipe) -> list[Panel]:
    """What a store keeps of one view."""
    seen = np.isfinite(image.depth)[..., None]
    panels = [
        Panel(f"Depth, {recipe.size} x {recipe.size}", _tinted(image.depth)),
        Panel("Measured", np.where(image.measured[..., None], 255, _BLANK).astype(np.uint8)),
    ]
    for stream, title in (("3dlbp", "3DLBP"), ("sigmoid", "Sigmoid")):
        codes = descriptor_codes(stream, image.depth, recipe)
        grey = np.where(seen, codes / np.iinfo(codes.dtype).max * 255, _BLANK[0]).astype(np.uint8)
        planes = np.block([[grey[..., 0], grey[..., 1]], [grey[..., 2], grey[..., 3]]])
        panels.append(Panel(f"{title}: sign and bits 2, 1, 0", np.dstack([planes] * 3)))
    return panels if image.color is None else [*panels, Panel("Colour", image.color)]


def _tinted(depth: np.ndarray) -> np.ndarray:
    """Near is bright. Colours go by rank, so that a far wall does not flatten the face."""
    known = np.isfinite(depth)
    pixels = np.full((*depth.shape, 3), _BLANK, np.uint8)
    ranks = np.searchsorted(np.sort(depth[known]), depth[known]) / max(1, known.sum())
    pixels[known] = np.transpose([np.interp(ranks, np.linspace(0, 1, len(_RAMP)), part) for part in _RAMP.T])
    return pixels


def _front(face: Face) -> np.ndarray:
    return lit(face.render(_FINE).depth, _FINE)


def lit(depth: np.ndarray, recipe: Recipe) -> np.ndarray:
    """A face's depth image as an RGB picture of its surface."""
    rows, columns = np.indices(depth.shape) * recipe.mm_per_pixel
    return _shaded(np.dstack([columns, -rows, -depth]))


def _shaded(points: np.ndarray, filled: np.ndarray | None = None) -> np.ndarray:
    """A grid of points under one light, which shows noise and detail that colours hide."""
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    with np.errstate(invalid="ignore"):
        light = 0.2 + 0.8 * np.abs(normals @ _LIGHT) / np.linalg.norm(normals, axis=2)
    tint = (235, 235, 235) if filled is None else np.where(filled[..., None], (255, 150, 40), 235)
    return np.where(np.isfinite(light)[..., None], light[..., None] * tint, _BLANK).astype(np.uint8)


def check_picture_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: is not the name of a picture; end it in one of {' '.join(_FORMATS)}")


def save_sheet(panels: Sequence[Panel], path: PathLike) -> None:
    """Write the panels side by side, numbered, in one row or two."""
    check_picture_name(path)
    columns = len(panels) if len(panels) <= _COLUMNS else -(-len(panels) // 2)
    width, height = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, -(-len(panels) // columns) * height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, (title, pixels) in enumerate(panels):
        left, top = _GAP + index % columns * width, index // columns * height
        draw.text((left, top + 6), f"{index + 1}. {title}", "black", font)
        tile = ImageOps.pad(Image.fromarray(pixels), (_SIDE, _SIDE), Image.Resampling.BOX, _BLANK)
        sheet.paste(tile, (left, top + _CAPTION))
    with replacing(path, private=True) as scratch:
        sheet.save(scratch)
