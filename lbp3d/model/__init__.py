"""The model file, and the features that it makes of faces."""

from lbp3d.model.model import Model

__all__ = ["Model"]
