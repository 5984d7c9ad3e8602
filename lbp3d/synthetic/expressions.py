"""Whole expressions. Blend shapes drawn one by one make faces that nobody pulls."""

import numpy as np

# An expression's share of the scans, and the blend shapes that it moves together at full strength.
_EXPRESSIONS: dict[str, tuple[float, dict[str, float]]] = {
    "neutral": (0.44, {}),
    "smile": (0.15, {"mouthSmile": 0.8, "cheekSquint": 0.4, "eyeSquint": 0.3, "mouthDimple": 0.2}),
    "grin": (
        0.16,
        {"mouthSmile": 1.0, "cheekSquint": 0.6, "eyeSquint": 0.45, "mouthUpperUp": 0.35}
        | {"mouthLowerDown": 0.4, "jawOpen": 0.13, "mouthStretch": 0.15, "noseSneer": 0.1},
    ),
    "open": (0.05, {"jawOpen": 0.7, "mouthLowerDown": 0.2, "browInnerUp": 0.3, "eyeWide": 0.3}),
    "speech-a": (0.04, {"jawOpen": 0.3, "mouthLowerDown": 0.3, "mouthUpperUp": 0.15, "mouthStretch": 0.2}),
    "speech-o": (0.03, {"jawOpen": 0.2, "mouthFunnel": 0.5, "mouthPucker": 0.4}),
    "pressed": (0.03, {"mouthPress": 0.6, "mouthRollLower": 0.3, "mouthRollUpper": 0.3, "mouthDimple": 0.3}),
    "pout": (0.015, {"mouthPucker": 0.8, "mouthShrugLower": 0.3}),
    "brows": (0.03, {"browInnerUp": 0.8, "browOuterUp": 0.8, "eyeWide": 0.5}),
    "frown": (0.025, {"browDown": 0.8, "eyeSquint": 0.4, "mouthFrown": 0.5, "mouthShrugLower": 0.4}),
    "disgust": (0.02, {"noseSneer": 0.7, "mouthUpperUp": 0.5, "browDown": 0.6, "cheekSquint": 0.4}),
    "puff": (0.01, {"cheekPuff": 0.8, "mouthPucker": 0.2}),
}


class Expressions:
    """Draws weights for a model's blend shapes."""

    def __init__(self, shapes: np.ndarray) -> None:
        stems = [shape.removesuffix("_L").removesuffix("_R") for shape in shapes.tolist()]
        self._pair = np.unique(stems, return_inverse=True)[1]
        self._blink = np.array(stems) == "eyeBlink"
        self._weights = {
            name: np.array([moves.get(stem, 0) for stem in stems])
            for name, (_, moves) in _EXPRESSIONS.items()
        }

    def draw(self, rng: np.random.Generator, *, neutral: bool) -> tuple[str, np.ndarray]:
        shares = [share for share, _ in _EXPRESSIONS.values()]
        name = "neutral" if neutral else list(_EXPRESSIONS)[rng.multinomial(1, shares).argmax()]
        count = len(self._pair)
        manner = rng.uniform(0.6, 1.3, count)[self._pair] * rng.uniform(0.88, 1.12, count)
        weights = self._weights[name] * manner * rng.uniform(0.35, 1.1)
        # No face is ever quite at rest.
        weights += (rng.exponential(0.05, count) * (rng.random(count) < 0.15))[self._pair]
        if not neutral and rng.random() < 0.15:
            weights[self._blink] = rng.uniform(0.2, 1)
        return name, np.minimum(weights, 1.1)
