"""Finding who is in which file: folder layouts, manifests, and the protocols that split them."""

from lbp3d.datasets.dataset import Dataset, Entry, Skipped
from lbp3d.datasets.detect import open_dataset

__all__ = ["Dataset", "Entry", "Skipped", "open_dataset"]
