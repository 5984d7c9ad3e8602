"""Face recognition from depth frames and 3D scans."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lbp3d' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"lbp3d.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
