"""Tiny stores for the tests of training: each person is a smooth random relief, and each scan adds noise."""

import numpy as np
from scipy.ndimage import gaussian_filter

from lbp3d.face.surface import FaceImage
from lbp3d.recipe import Recipe
from lbp3d.store.writer import StoreWriter

RECIPE = Recipe(size=32, mm_per_pixel=5.0, aligned=True)
QUICK = {"streams": ("depth",), "epochs": 6, "steps": 10, "batch_size": 32, "augment": "light", "jobs": 1}


def views_of(person, scan, views=1, size=32, color=False):
    relief = gaussian_filter(np.random.default_rng(person).normal(size=(size, size)), size / 10)
    noise = np.random.default_rng([person, scan, 1]).normal(size=(views, size, size))
    depth = (40 + 15 * relief / relief.std() + noise).astype(np.float32)
    colors = np.clip(3 * depth[..., None].repeat(3, -1), 1, 255).astype(np.uint8) if color else None
    return FaceImage(depth, np.ones(depth.shape, bool), colors)


def write_store(path, people, scans, views=1, *, first=0, recipe=RECIPE, color=False):
    with StoreWriter(path, recipe) as writer:
        for person in range(first, first + people):
            for scan in range(scans):
                images = views_of(person, scan, views, recipe.size, color)
                writer.add(f"{person}/{scan}", f"p{person:04}", images, digest=f"{person}/{scan}")
    return path


def unseen_scans(people):
    depth = np.concatenate([views_of(person, 99).depth for person in people])
    return FaceImage(depth, np.ones(depth.shape, bool), None)
