"""scikit-image's LBP, and its histograms in a grid of regions."""

import numpy as np
from skimage.feature import local_binary_pattern

GRID, BINS = 8, 59


def lbp_image(depth):
    tenths = np.rint(np.nan_to_num(depth, nan=100) * 10).astype(np.int16)
    return local_binary_pattern(tenths, 8, 1, "nri_uniform").astype(np.uint8)


def histograms(depth):
    """Square roots of unit length, so that a product of two is their Bhattacharyya coefficient."""
    codes = lbp_image(depth)
    rows, columns = (np.arange(side) * GRID // side for side in codes.shape)
    cells = (rows[:, None] * GRID + columns) * BINS + codes
    return np.sqrt(np.bincount(cells.ravel(), minlength=GRID * GRID * BINS) / codes.size).astype(np.float32)
