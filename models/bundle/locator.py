"""Training the network that points at noses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lbp3d._support.parallel import ordered_map
from lbp3d.face.locate import THOROUGH, denoise
from lbp3d.face.patches import PATCH_SIZE, cut_patches, find_candidates, ray_frames
from lbp3d.face.pointer import OFFSET_UNIT, Layers, follow
from lbp3d.geometry.rotation import rotation_matrix
from lbp3d.models.bundle.signs import weigh_signs
from lbp3d.models.networks.backend import fastest_precision, keras
from lbp3d.scan import Scan
from lbp3d.synthetic import FaceModel, Settings, Simulator

_SEED = 101
_WIDTHS, _BATCH = (320, 256, 160), 1024
_ROUNDS = ((8_000, 5), (22_000, 5), (22_000, 9))  # New scenes, and epochs over all so far.
# A place this near a nose tip must point at it, and one this far must say that there is none.
_NEAR, _FAR = 70.0, 105.0
_EACH = 9
_TARGETS = 10  # Is a nose near; the way to it; the head's up and forward axes.


def learn_locator(face_model: FaceModel) -> dict[str, np.ndarray]:
    """The arrays of locator.npz. Later rounds add scenes with the places that fooled the network so far."""
    scenes = _scenes(face_model)

    def examples(index: int, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
        return _examples(*scenes(index), layers, np.random.default_rng([_SEED, index]))

    keras.utils.set_random_seed(_SEED)
    hidden = [keras.layers.Dense(width, "relu", dtype=fastest_precision()) for width in _WIDTHS]
    network = keras.Sequential([keras.Input((PATCH_SIZE,)), *hidden, keras.layers.Dense(_TARGETS)])
    seen: list[tuple[np.ndarray, np.ndarray]] = []
    layers: Layers = []
    for count, epochs in _ROUNDS:
        seen += ordered_map(partial(examples, layers=layers), range(len(seen), len(seen) + count))
        layers = _train(network, *map(np.concatenate, zip(*seen, strict=True)), epochs=epochs)
    arrays = {"sign_weights": weigh_signs(layers, face_model)}
    for index, (weights, bias) in enumerate(layers):
        arrays |= {f"weights{index}": weights.astype(np.float16), f"bias{index}": bias}
    return arrays


def _scenes(face_model: FaceModel) -> Callable[[int], tuple[Scan, np.ndarray | None]]:
    """Numbered crops and cluttered frames, each with its true pose, or None if it has no face."""
    settings = Settings(pitch=60, occlusion=0.4, masks=0.05, variety=0.5, enrolment=False)
    crops = Simulator(face_model, replace(settings, multipath=0.5), _SEED)
    rooms = Simulator(face_model, replace(settings, frame=(320, 280), focal=330, clutter=6), _SEED + 1)

    def scene(index: int) -> tuple[Scan, np.ndarray | None]:
        kind, person = index // 4 % 10, index // 4
        if kind < 3:
            return (rooms if kind else crops).faceless(index), None
        simulated = (rooms if kind == 3 else crops).scan(person, index % 4)
        return simulated.scan, simulated.pose

    return scene


def _train(network: keras.Model, *examples: np.ndarray, epochs: int) -> Layers:
    patches, targets = examples
    steps = len(patches) // _BATCH
    rate = keras.optimizers.schedules.CosineDecay(1e-4, steps * epochs, warmup_target=2e-3, warmup_steps=200)
    network.compile(keras.optimizers.AdamW(rate, weight_decay=0.03), _loss, jit_compile=True)
    # Centred inputs learn faster. The shift goes into the first bias afterwards.
    centre = patches[:20_000].mean(axis=0, dtype=np.float32) / 127
    rng = np.random.default_rng(_SEED)
    for _ in range(epochs):
        for rows in rng.permutation(len(patches))[: steps * _BATCH].reshape(-1, _BATCH):
            network.train_on_batch(patches[rows] / np.float32(127) - centre, targets[rows])
    (weights, bias), *rest = ((w.T.copy(), b) for w, b in (layer.get_weights() for layer in network.layers))
    return [(weights, bias - weights @ centre), *rest]


def _loss(targets: Any, outputs: Any) -> Any:
    ops, near = keras.ops, targets[:, 0]
    errors = ops.square(outputs - targets)
    pointing = ops.sqrt(ops.sum(errors[:, 1:4], axis=1) + 0.003)
    turning = ops.sqrt(ops.sum(errors[:, 4:], axis=1) + 0.003)
    return ops.binary_crossentropy(near, outputs[:, 0], from_logits=True) + near * (pointing + 2 * turning)


def _examples(
    scan: Scan, pose: np.ndarray | None, layers: Layers, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patches of one scene as int8, with what the network should say of each."""
    assert scan.depth is not None and scan.camera is not None
    depth, camera = scan.depth, scan.camera
    if pose is not None and rng.random() < 0.15:  # Scanners often keep the face alone.
        middle = pose[:3, :3] @ rng.normal((0, 5, -30), 8) + pose[:3, 3]
        outside = np.linalg.norm(camera.unproject(depth) - middle, axis=2) > rng.uniform(80, 135)
        depth = np.where(outside, np.float32(np.nan), depth)
    if pose is not None and rng.random() < 0.04:  # A shell seen from behind is no face.
        depth, pose = np.float32(-2 * pose[2, 3] + 100) - depth, None
    if pose is None and rng.random() < 0.3:  # The search turns frames too.
        depth = np.ascontiguousarray(depth.T if rng.random() < 0.6 else depth[::-1])
    clean = denoise(depth)
    candidates = rng.permutation(find_candidates(clean, camera))
    nose = np.full(3, 1e6) if pose is None else pose[:3, 3]
    distances = np.linalg.norm(candidates - nose, axis=1)
    others = candidates[distances > _FAR][: (2 if pose is None else 1) * _EACH]
    centres = others + rng.normal(0, 14, others.shape) * (rng.random((len(others), 1)) < 0.5)
    pointed = (
        follow(layers, clean, camera, candidates, THOROUGH.doubtful_places)[1] if layers else np.empty((0, 3))
    )
    misses = np.linalg.norm(pointed - nose, axis=1)
    fooled = pointed[misses > _NEAR + 15][:_EACH]
    centres = np.vstack([centres, fooled + rng.normal(0, 3, fooled.shape)])
    near = np.zeros(len(centres))
    if pose is not None:
        about = nose + rng.normal(0, 1, (_EACH + 3, 3)) * rng.uniform(1, 13, (_EACH + 3, 1))
        found = np.vstack(
            [candidates[distances < _NEAR][:_EACH], pointed[(misses > 10) & (misses < _NEAR)][:5], about]
        )
        centres, near = np.vstack([centres, found]), np.append(near, np.ones(len(found)))
    rolls, sizes = rng.normal(0, 17, len(centres)), rng.normal(1, 0.04, len(centres))
    if pose is not None:
        # Nor is a face on its side or of the wrong size: the search finds those by turning and scaling.
        near[-3:] = 0
        rolls[-3:-1], sizes[-1] = rng.uniform(95, 265, 2), rng.choice([0.4, 0.55, 2.0])
    turns = np.array([rotation_matrix(roll=roll) for roll in rolls]).reshape(-1, 3, 3)
    turns[:, :, 0] *= rng.choice([-1, 1], (len(centres), 1))
    frames = ray_frames(centres) @ turns
    patches = cut_patches(clean, camera, centres, frames * sizes[:, None, None])
    targets = np.zeros((len(centres), _TARGETS), np.float32)
    if pose is not None:
        way = np.einsum("nij,ni->nj", frames, nose - centres) / OFFSET_UNIT
        targets[:] = np.column_stack([near, way, pose[:3, 1] @ frames, pose[:3, 2] @ frames]) * near[:, None]
    return (patches * 127).round().astype(np.int8), targets
