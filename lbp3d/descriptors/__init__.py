"""3DLBP and sigmoid descriptor images, and their regional histograms."""

from lbp3d.descriptors.histograms import regional_histograms
from lbp3d.descriptors.image import descriptor_image

__all__ = ["descriptor_image", "regional_histograms"]
