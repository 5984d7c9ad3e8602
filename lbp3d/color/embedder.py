"""A user's own pretrained face embedder, in ONNX."""

import json
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d._support.files import PathLike
from lbp3d._support.network import Network
from lbp3d.color.hub import find_model
from lbp3d.color.lighting import blur, fill_holes, seen_pixels
from lbp3d.color.texture import unit
from lbp3d.errors import InputError
from lbp3d.limits import MAX_EMBEDDER_BYTES, MAX_EMBEDDER_FEATURES, MAX_EMBEDDER_SIDE
from lbp3d.readers.contents import Unusable, check_file, decoding, reading
from lbp3d.readers.text import read_sidecar
from lbp3d.recipe import Recipe

# The crop that ArcFace and its kin are trained on: 112 pixels, with the eyes 35 apart on row 52.
_USUAL_SIDE, _FIELD_MM, _CENTRE_MM = 112, 193.0, 22.0
# About as fine as a face's own grid. A finer render would be full of pinholes, so it is enlarged instead.
_RENDERED_SIDE = 112
_SMALLEST_SIDE = 16
_RANGE_KEYS = {"do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"}


class _Preprocessing(NamedTuple):
    """Pixels become (value − centre) / spread, in the order of `channels`."""

    centre: np.ndarray
    spread: np.ndarray
    channels: list[int]
    side: int


class OnnxEmbedder(Network):
    """A network from one colour face to one vector.

    Args:
        source: an .onnx file, a folder that holds one, or "owner/model" or "owner/model/file.onnx" on the
            Hugging Face hub. It gets RGB from −1 to 1, or from 0 to 255 if it scales its own input, as SFace
            and MXNet's ArcFace do. A preprocessor_config.json beside it overrides both.

    Attributes:
        recipe: how a face is drawn for it.
        fingerprint: changes when its features would.
    """

    recipe = Recipe(_RENDERED_SIDE, _FIELD_MM / _RENDERED_SIDE, _CENTRE_MM)

    def __init__(self, source: PathLike) -> None:
        self._source = source
        path, config = find_model(source)
        with reading(source):
            if path.stat().st_size > MAX_EMBEDDER_BYTES:
                raise Unusable(f"is past the limit of {MAX_EMBEDDER_BYTES:,} bytes; use a smaller embedder")
            check_file(path, MAX_EMBEDDER_BYTES)
            exported = path.read_bytes()
            try:
                super().__init__(exported)
            except InputError:
                raise Unusable(
                    "is not a whole ONNX network with one input and its weights inside; export it again"
                ) from None
        self._preprocessing = _read_preprocessing(config, _takes_raw_pixels(exported))
        with reading(source):
            self._channels_first, self._side = _input_format(self._input.shape, self._preprocessing.side)
        digest = sha256(exported)
        digest.update(np.hstack(self._preprocessing).tobytes())
        self.fingerprint = digest.hexdigest()[:16]
        self._length = len(self._run(np.full((self._side, self._side, 3), 128, np.float32)))

    def embed(self, color: np.ndarray) -> np.ndarray:
        """A unit vector for a uint8 face drawn with `recipe`; zeros if it is all black."""
        from PIL import Image

        if not color.any():
            return np.zeros(self._length, np.float32)
        size = (self._side, self._side)
        channels = (Image.fromarray(c).resize(size, Image.Resampling.BILINEAR) for c in _completed(color))
        image = np.dstack([np.asarray(channel) for channel in channels])
        return unit(self._run(image) + self._run(image[:, ::-1]))

    def _run(self, image: np.ndarray) -> np.ndarray:
        centre, spread, channels, _ = self._preprocessing
        image = ((image - centre) / spread)[..., channels]
        try:
            output = self((np.moveaxis(image, 2, 0) if self._channels_first else image)[None])
            features = np.asarray(output, np.float32).squeeze()
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"{self._source}: fails on one float32 picture; use another export") from error
        if features.ndim != 1 or len(features) > MAX_EMBEDDER_FEATURES or not np.isfinite(features).all():
            raise InputError(
                f"{self._source}: its first output, of shape {np.shape(output)}, is not one vector of up to "
                f"{MAX_EMBEDDER_FEATURES:,} finite numbers; give a face embedder"
            )
        return features


def _completed(color: np.ndarray) -> np.ndarray:
    """(3, S, S) with no holes, which an embedder has never seen: an unseen side is the other one mirrored."""
    channels, seen = np.moveaxis(color, 2, 0).astype(np.float32), seen_pixels(color)
    # A small hole is better filled from its rim, since the other side is lit differently.
    borrowed = ~seen & seen[:, ::-1] & (blur(seen, None, len(seen) / 25) < 0.4)
    return fill_holes(np.where(borrowed, channels[..., ::-1], channels), seen | borrowed)


def _input_format(shape: list[int | str | None], open_side: int) -> tuple[bool, int]:
    """Whether an input has its channels first, and its side."""
    if len(shape) == 4 and 3 in (shape[1], shape[3]):
        sides = shape[2:] if shape[1] == 3 else shape[1:3]
        height, width = (side if isinstance(side, int) else open_side for side in sides)
        if _SMALLEST_SIDE <= height == width <= MAX_EMBEDDER_SIDE:
            return shape[1] == 3, height
    raise Unusable(
        f"takes an input of shape {shape}; give a face embedder that takes a square RGB picture "
        f"of {_SMALLEST_SIDE} to {MAX_EMBEDDER_SIDE:,} pixels"
    )


def _takes_raw_pixels(exported: bytes) -> bool:
    """Whether a network wants 0 to 255: it has MXNet's names, or starts by bringing that range near zero."""
    import onnx

    graph = onnx.load_from_string(exported).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    (picture,) = (value.name for value in graph.input if value.name not in constants)
    if (picture, graph.output[0].name) == ("data", "fc1"):
        return True
    for node in graph.node:
        if picture not in node.input:
            continue
        if node.op_type not in ("Identity", "Cast", "Transpose"):
            tensors = [constants[name] for name in node.input if name in constants]
            if node.op_type not in ("Sub", "Add", "Div", "Mul") or not tensors or not tensors[0].data_type:
                return False
            # Such as 127.5 or 1/128. A network for 0 to 1 that standardises has constants near 1.
            size = np.abs(onnx.numpy_helper.to_array(tensors[0])).max()
            return bool(size < 1 / 50 if node.op_type == "Mul" else size > 50)
        picture = node.output[0]
    return False


def _read_preprocessing(path: Path | None, raw_pixels: bool) -> _Preprocessing:
    with reading(path), decoding("preprocessor configuration"):
        config = {} if path is None else json.loads(read_sidecar(path))
        if raw_pixels and not _RANGE_KEYS & config.keys():
            config |= {"do_rescale": False, "do_normalize": False}
        scale = float(config.get("rescale_factor", 1 / 255)) if config.get("do_rescale", True) else 1.0
        mean, deviation = config.get("image_mean", 0.5), config.get("image_std", 0.5)
        centre, spread = (
            np.broadcast_to(np.asarray(value, np.float32), 3) / scale
            for value in ((mean, deviation) if config.get("do_normalize", True) else (0, 1))
        )
        if not (np.isfinite(centre + spread).all() and (spread > 0).all()):
            raise Unusable("has an impossible scale; make image_std and rescale_factor positive")
        size = config.get("crop_size") or config.get("size") or _USUAL_SIDE
        side = int(max(size.values()) if isinstance(size, dict) else size)
        return _Preprocessing(
            centre, spread, [2, 1, 0] if config.get("do_flip_channel_order") else [0, 1, 2], side
        )
