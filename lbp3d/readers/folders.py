"""Walking folders, and telling scans from the other files in them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from lbp3d._support.files import PathLike
from lbp3d.readers.formats import exr, mat, npz, pfm, png, raw, table, tiff
from lbp3d.readers.registry import PICTURES, format_of

_COMPANION = re.compile(
    r"\..*|~\$.*|thumbs\.db|desktop\.ini|.*\.color\.(png|jpe?g)|.*\.(json|ya?ml|xml|md|log|mtl|lm2|lm3|cal)"
    r"|.*(_points(_txt|_obj)?|fiducial.*|_pose)\.(txt|bin)|.*_metadata(_[\d.]+)?\.(csv|txt)"
    r"|(camera(_matrix)?|k|.*(intrinsics?|extrinsics?|calib|calibration|landmarks))\.(npy|npz|mat|bin)"
    r"|camera(_matrix)?\.(csv|txt)"
)
_COLOR_WORD = re.compile(r"(?<![a-z])(rgb|colou?r|portrait|textures?)(?![a-z])")
# The "folder/name" of a camera's other streams, which may have the size and the type of its depth.
_STREAM = r"({0})/(?!.*depth).*|.*/(?!.*depth).*(?<![a-z])({0})(?![a-z]).*"
_COLOR_STREAM = re.compile(_STREAM.format("rgb|colou?r"))
_OTHER_STREAM = re.compile(_STREAM.format("infrared|confidence"))
_FRAME_OR_PICTURE = (".png", ".tif", ".tiff")
_MESHES = (".bnt", ".obj", ".ply", ".wrl", ".vrml", ".wrz", ".off", ".stl", ".glb", ".pcd", ".raw")
# In bytes. Poses and matrices are far smaller than the first, and lists of landmarks than the second.
_SMALLEST_SCAN, _LARGEST_LANDMARKS = 2048, 16384


def is_scan_file(path: PathLike) -> bool:
    """Whether a file found in a folder is a scan, and not a companion, a note or a stray."""
    path = Path(path)
    kind = format_of(path)
    if kind is None or _is_companion(path):
        return False
    try:
        if kind in (png, tiff):  # Among meshes, an ordinary picture is a texture.
            return not (_mesh_stems(path) and _is_picture(path))
        return not (kind is table and path.suffix.lower() == ".csv" and _is_prose(path))
    except OSError:
        return True  # Reading it will say what is wrong.


def scan_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the scans among files and folders, each folder's in sorted order.

    Of the files named outright, only the companions that a glob would catch beside a scan are left out.
    The rest stay, so that reading them says what is wrong.
    """
    given = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    found: list[Path] = []
    for path in given:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where the folder above is locked)
            found += sorted(filter(is_scan_file, walk(path)))
        elif not (os.access(path, os.F_OK) and _is_companion(path)):
            found.append(path)
    return found or [path for path in given if not path.is_dir()]


def walk(root: Path, on_skip: Callable[[Path, str], object] = lambda folder, reason: None) -> Iterator[Path]:
    """The files that are not hidden, in natural order. Links are followed, but never back up or twice."""

    def on_error(error: OSError) -> None:
        on_skip(Path(error.filename), str(error.strerror).lower())

    def visible(names: list[str]) -> list[str]:
        return sorted((name for name in names if not name.startswith((".", "__MACOSX"))), key=_natural_order)

    seen = set(root.resolve().parents)
    for parent, folders, names in os.walk(root, onerror=on_error, followlinks=True):
        folder = Path(parent)
        if (real := folder.resolve()) in seen:
            on_skip(folder, "the same folder as one already listed")
            folders.clear()
            continue
        seen.add(real)
        folders[:] = visible(folders)
        yield from (folder / name for name in visible(names))


def is_color_image(path: Path) -> bool:
    """Whether a file is a picture that is named as colour, or after a mesh beside it."""
    suffix, stem, folder = path.suffix.lower(), path.stem.lower(), path.parent.name.lower()
    if format_of(path) in (
        raw,
        exr,
        pfm,
    ):  # Only reading one would show what it holds, so ask more of its name.
        return bool(_COLOR_STREAM.fullmatch(f"{folder}/{stem}"))
    if suffix not in (*_FRAME_OR_PICTURE, *PICTURES):
        return False
    is_paired = _COLOR_WORD.search(f"{folder}/{stem}") or stem in _mesh_stems(path)
    return bool(is_paired) and (suffix in PICTURES or _is_picture(path))


def _natural_order(name: str) -> tuple[str, str]:
    """So that frame2 comes before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _is_companion(path: Path) -> bool:
    stem, kind = path.stem.lower(), format_of(path)
    if _COMPANION.fullmatch(path.name.lower()) or _OTHER_STREAM.fullmatch(
        f"{path.parent.name.lower()}/{stem}"
    ):
        return True
    try:
        if kind in (npz, mat, raw) and 0 < path.stat().st_size < _SMALLEST_SCAN and "depth" not in stem:
            return True
        if kind is not table:
            return is_color_image(path)
        size = path.stat().st_size
        if 0 < size < _LARGEST_LANDMARKS and ("landmark" in stem or stem in _mesh_stems(path)):
            return True
        return path.suffix.lower() == ".txt" and (size < _SMALLEST_SCAN or _is_prose(path))
    except OSError:
        return False


def _mesh_stems(beside: Path) -> set[str]:
    # As text, since making paths would take most of the time of listing a dataset.
    folder = os.path.dirname(beside) or "."  # noqa: PTH120
    status = os.stat(folder)  # noqa: PTH116
    return _listed_stems(folder, (status.st_dev, status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=256)
def _listed_stems(folder: str, identity: tuple[int, ...]) -> set[str]:
    """`identity` keeps the cache fresh."""
    names = map(str.lower, os.listdir(folder))  # noqa: PTH208
    return {name.rpartition(".")[0] for name in names if name.endswith(_MESHES)}


def _is_picture(path: Path) -> bool:
    """Whether a PNG or TIFF file holds colour or bytes, and so no depth."""
    if not path.is_file():  # Opening a pipe would wait for ever.
        return False
    from PIL import PngImagePlugin, TiffImagePlugin

    decoder = PngImagePlugin.PngImageFile if path.suffix.lower() == ".png" else TiffImagePlugin.TiffImageFile
    try:
        with decoder(path) as image:
            return not image.mode.startswith(("I", "F"))
    except Exception:  # Pillow may raise anything on damaged bytes. Reading the file will name the damage.
        return False


def _is_prose(path: Path) -> bool:
    """Whether a text file is a note or a manifest, to judge by the letters in its middle."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(path.stat().st_size // 2)
        middle = file.read(1024).lower().replace(b"\0", b"")
    return len(re.findall(rb"[a-z]", re.sub(rb"nan|inf|\de", b"", middle))) > len(middle) / 8
