"""Face recognition from depth frames and 3D scans."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Python started in a checkout imports this folder and not the installed copy. There, `lbp3d.cli` and
# `lbp3d.models` lie beside the package.
_ROOT = Path(__file__).parents[1]
if (_ROOT / "setup.cfg").is_file():
    __path__.append(str(_ROOT))

# glibc gives freed memory back to the system, and pays page faults to get it again, until it has seen a block
# as large freed. This one is never touched, and takes a third off the time of reading a large scan.
bytes(31 << 20)

# Loaded on first use, so that `import lbp3d` does not pay for NumPy, Numba or HDF5.
_HOMES = {
    "Camera": "geometry.camera",
    "Face": "face.surface",
    "Gallery": "matching.gallery",
    "InputError": "errors",
    "Model": "model",
    "NoFaceError": "errors",
    "Recipe": "recipe",
    "Scan": "scan",
    "Store": "store",
    "descriptor_image": "descriptors",
    "find_faces": "face.normalize",
    "fuse_frames": "face.clip",
    "normalize": "face.normalize",
    "read_scan": "readers",
    "regional_histograms": "descriptors",
    "verify": "matching.verification",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:  # The same names, for editors and type checkers.
    from lbp3d.descriptors import descriptor_image as descriptor_image
    from lbp3d.descriptors import regional_histograms as regional_histograms
    from lbp3d.errors import InputError as InputError
    from lbp3d.errors import NoFaceError as NoFaceError
    from lbp3d.face.clip import fuse_frames as fuse_frames
    from lbp3d.face.normalize import find_faces as find_faces
    from lbp3d.face.normalize import normalize as normalize
    from lbp3d.face.surface import Face as Face
    from lbp3d.geometry.camera import Camera as Camera
    from lbp3d.matching.gallery import Gallery as Gallery
    from lbp3d.matching.verification import verify as verify
    from lbp3d.model import Model as Model
    from lbp3d.readers import read_scan as read_scan
    from lbp3d.recipe import Recipe as Recipe
    from lbp3d.scan import Scan as Scan
    from lbp3d.store import Store as Store


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lbp3d' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"lbp3d.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
