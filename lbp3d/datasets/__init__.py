"""Finding who is in which file: folder layouts, manifests, and the protocols that split them."""

from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.detect import NoScansError, open_dataset

__all__ = ["Dataset", "Entry", "NoScansError", "Skipped", "open_dataset"]
