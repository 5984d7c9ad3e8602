"""Rank-1 of the built-in colour features alone, by plain dot product, beside regional LBP histograms.

Each row spoils the probes' colour in one way, and gives the quality figure by which fusion would discount it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from skimage.feature import local_binary_pattern
from timing import best_time, print_table

import lbp3d
from lbp3d.color import features_of, quality
from lbp3d.color.texture import RECIPE, unit
from lbp3d.datasets import open_dataset
from lbp3d.face.loading import load_faces
from lbp3d.face.surface import Face
from lbp3d.readers.options import Reading

GAINS = {"as recorded": 1.0, "a quarter as bright": 0.25, "a twentieth as bright": 0.05, "5x as bright": 5.0}


def lbp_histograms(face: Face) -> np.ndarray:
    color = face.render(RECIPE).color
    assert color is not None
    codes = local_binary_pattern(color.sum(axis=2), 8, 1, "nri_uniform").astype(int)
    cells = np.arange(RECIPE.size) * 8 // RECIPE.size
    bins = np.add.outer(8 * cells, cells) * 59 + codes
    return unit(np.sqrt(np.bincount(bins[color.any(axis=2)], minlength=64 * 59)))


def load(folder: Path) -> tuple[np.ndarray, list[Face], int]:
    """The people and faces of the scans that show one, and the number of scans in all."""
    entries = open_dataset(folder).entries
    faces = load_faces([entry.path for entry in entries], Reading(color=True))
    found = [
        (entry.person, face) for entry, face in zip(entries, faces, strict=True) if isinstance(face, Face)
    ]
    return np.array([person for person, _ in found]), [face for _, face in found], len(entries)


def relit(face: Face, gain: float) -> Face:
    return (
        face if face.color is None else replace(face, color=(face.color * gain).clip(0, 255).astype(np.uint8))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with gallery/ and probes/, or a folder of those")
    root = parser.parse_args().data or Path(lbp3d.__file__).parent / "data" / "samples"
    rows = []
    for folder in (place for place in [root, *sorted(root.iterdir())] if (place / "probes").is_dir()):
        (names, gallery, _), (truth, probes, count) = load(folder / "gallery"), load(folder / "probes")
        enrolled = {
            method: np.array([method(face) for face in gallery]) for method in (features_of, lbp_histograms)
        }
        for name, gain in GAINS.items():
            faces = [relit(face, gain) for face in probes]
            best = [
                (np.array([*map(method, faces)]) @ known.T).argmax(axis=1)
                for method, known in enrolled.items()
            ]
            rates = [f"{np.sum(names[found] == truth) / count:.1%}" for found in best]
            rows.append([folder.name, name, *rates, f"{np.mean([quality(face) for face in faces]):.2f}"])
    if not rows:
        parser.error(f"{root} holds no gallery/ and probes/")
    print_table(["Set", "Probes", "Built-in", "Regional LBP", "Mean quality"], rows)
    times = [
        f"{best_time(lambda call=call: call(gallery[0])) * 1000:.2f} ms" for call in (features_of, quality)
    ]
    print_table(["features_of", "quality"], [times])


if __name__ == "__main__":
    main()
