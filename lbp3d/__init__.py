"""Face recognition from depth frames and 3D scans."""

import pkgutil

import lazy_loader

__version__ = "0.3.1"

# Python started in a checkout imports this folder, which has no `cli` or `models`; the installed copy does.
__path__ = pkgutil.extend_path(__path__, __name__)

# The names of __init__.pyi load on first use, so that `import lbp3d` does not pay for NumPy, Numba or HDF5.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
