"""A face's colour by SciPy's gridding and scikit-image's histograms of gradients."""

from scipy import interpolate
from skimage.feature import hog

from peer.rendering import pixel_centres


def describe(points, colors):
    picture = interpolate.griddata(points[:, :2], colors, pixel_centres(), fill_value=0)
    return hog(picture, channel_axis=-1)
