"""The colour of a face: its features, how far to trust them, and photographs that have no depth."""

from lbp3d.color.embedder import OnnxEmbedder
from lbp3d.color.features import describe, describe_picture, quality, recipe_for
from lbp3d.color.photos import align_photo

__all__ = ["OnnxEmbedder", "align_photo", "describe", "describe_picture", "quality", "recipe_for"]
